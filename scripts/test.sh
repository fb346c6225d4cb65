#!/usr/bin/env bash
# Runs every check, installing the tools that it needs into .tools (or $NOWLAKE_TOOLS).
# A suite whose runtime is missing is skipped and named; under CI=true that fails.
# Arguments go to go test, as in: scripts/test.sh -count=1
set -euo pipefail
# shellcheck source=scripts/tools.sh
source "$(dirname "$0")/tools.sh"
cd "$root"

golangci_lint=github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
actionlint=github.com/rhysd/actionlint/cmd/actionlint@v1.7.12

failed=() skipped=() servers=()
scratch=$(mktemp -d)

clean_up() {
  for server in ${servers[@]+"${servers[@]}"}; do
    "scripts/$server.sh" stop "$scratch/$server"
  done
  rm -rf "$scratch"
}
trap clean_up EXIT

# check NAME COMMAND... runs one check. A failure is remembered, and the rest still run.
check() {
  local name=$1 start=$SECONDS status
  shift
  echo "== $name"
  set +e
  (set -e && "$@")
  status=$?
  set -e
  ((status == 0)) || failed+=("$name")
  echo "   $((SECONDS - start)) s"
}

# serve NAME VARIABLE runs scripts/NAME.sh, which prints the line that exports
# VARIABLE, unless VARIABLE names a running server already.
serve() {
  [[ -n ${!2:-} ]] && return
  servers+=("$1")
  check "start $1" start_server "$1"
  eval "$(cat "$scratch/$1.env")"
}

start_server() { "scripts/$1.sh" start "$scratch/$1" >"$scratch/$1.env"; }

# sources PATTERN lists the project's own files, whether or not they are committed.
sources() {
  find . \( -name '.?*' ! -name .ci -o -name dist -o -path "./${tools#"$root"/}" \) -prune -o -type f -name "$1" -print
}

formatting() {
  local unformatted
  unformatted=$(sources '*.go' | xargs gofmt -l)
  [[ -z $unformatted ]] || { echo "Run gofmt -w on:" "$unformatted" && false; }
}

lint() {
  local program
  program=$(go_tool $golangci_lint)
  "$program" run --allow-serial-runners ./...
}

workflows() {
  local program
  program=$(go_tool $actionlint)
  PATH=$venv/bin:$PATH "$program"
}

static_build() { CGO_ENABLED=0 GOOS=linux GOARCH=$1 go build -o "$scratch/nowlake-$1" ./cmd/nowlake; }

shell_scripts() { sources '*.sh' | xargs "$venv/bin/shellcheck" --external-sources .ci/run tests/bundle/testdata/*; }

python_sources() {
  sources '*.py' | xargs "$venv/bin/ruff" check
  sources '*.py' | xargs "$venv/bin/ruff" format --check
  sources '*.py' | xargs "$venv/bin/mypy" --strict
}

check gofmt formatting
check "go vet" go vet ./...
check golangci-lint lint
check "static build for amd64" static_build amd64
check "static build for arm64" static_build arm64

if have_python; then
  check "install Python tools" install_python_tools
  check shellcheck shell_scripts
  [[ -z $(sources '*.py') ]] || check "ruff and mypy" python_sources
else
  skipped+=("shellcheck, ruff, mypy and the tests that run Python: they need Python 3.10 or later, with venv")
fi

check actionlint workflows

if [[ -n ${NOWLAKE_TEST_SPARK:-} ]] || { have_python && have_java; }; then
  serve spark NOWLAKE_TEST_SPARK
else
  skipped+=("the Databricks engine's tests on Spark: they need Python 3.10 and Java 17, or later")
fi

if [[ -n ${NOWLAKE_TEST_KAFKA:-} ]] || { have_python && have_java; }; then
  serve kafka NOWLAKE_TEST_KAFKA
else
  skipped+=("the tests on Kafka: they need Python 3.10 and Java 17, or later")
fi

have_browser || skipped+=("the report's tests in a browser: they need Chromium or Chrome on PATH")

check "go test -race" go test -race -timeout 30m "$@" ./...

echo
for suite in ${skipped[@]+"${skipped[@]}"}; do
  echo "SKIPPED: $suite"
done
if [[ ${CI:-} == true && ${#skipped[@]} -gt 0 ]]; then
  failed+=("CI=true allows no skipped suite")
fi
for name in ${failed[@]+"${failed[@]}"}; do
  echo "FAILED: $name"
done
((${#failed[@]} == 0)) && echo "PASSED in $SECONDS s"
