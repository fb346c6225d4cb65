#!/usr/bin/env bash
# From a clone to filled tables: loads the secrets, deploys the job, runs it and counts the rows.
# It is safe to run again.
#
#   scripts/install.sh [TARGET] [options for databricks, such as --var warehouse_id=ID or --profile NAME]
#
# TARGET is dev unless given. scripts/load-secrets.sh lists the credentials to export first.
set -euo pipefail
cd "$(dirname "$0")/.."

options=("$@")
if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  sed -n '2,7s/^# \{0,1\}//p' scripts/install.sh
  exit
elif (($# > 0)) && [[ $1 != -* ]]; then
  options=(--target "$@")
fi

for program in databricks go; do
  command -v $program >/dev/null || { echo "install.sh: install $program first; docs/databricks.md says which version" >&2 && exit 2; }
done

bundle() { databricks bundle "$@" ${options[@]+"${options[@]}"}; }

# Before anything is changed, this names a missing variable or a failed sign-in.
deployment=$(bundle validate --output json)

echo "== Loading the secrets"
bundle run load_secrets
if [[ $deployment == *'"ingestion_definition"'* ]]; then
  echo "== Creating the connection"
  bundle run create_connection
fi
echo "== Deploying"
bundle deploy
echo "== Running the job"
bundle run servicenow_ingest
echo "== Counting rows"
bundle run row_counts
