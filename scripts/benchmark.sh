#!/usr/bin/env bash
# Measures nowlake beside its peers, on Linux. docs/speed.md explains the cases.
# Usage: scripts/benchmark.sh [PATTERN [-tune]], as in: scripts/benchmark.sh FirstLoad
# The cases on Spark run if NOWLAKE_TEST_SPARK is set: eval "$(scripts/spark.sh start)"
set -euo pipefail
# shellcheck source=scripts/tools.sh
source "$(dirname "$0")/tools.sh"
cd "$root"

peers=$tools/peers
if ! cmp -s tests/benchmark/requirements.txt "$peers/requirements.txt"; then
  echo "Installing the peers into $peers" >&2
  python3 -m venv "$peers"
  "$peers/bin/pip" install --quiet --disable-pip-version-check -r tests/benchmark/requirements.txt
  cp tests/benchmark/requirements.txt "$peers/"
fi

export NOWLAKE_PEERS_PYTHON=$peers/bin/python
options=(-run '^$' -bench "${1:-.}" -benchtime 1x -timeout 0)
go test ./tests/benchmark "${options[@]}" "${@:2}"
go test ./tests/model ./tests/stream ./tests/report ./connector/commands/report -p 1 "${options[@]}"
