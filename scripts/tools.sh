# shellcheck shell=bash
# Sourced by the scripts that install test tools. Everything lands in $tools.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${NOWLAKE_TOOLS:-$root/.tools}
mkdir -p "$tools"
tools=$(cd "$tools" && pwd)
venv=$tools/venv

have_python() {
  python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null
}

have_java() {
  [[ $(java -version 2>&1) =~ version\ \"([0-9]+) ]] && ((BASH_REMATCH[1] >= 17))
}

# have_browser looks for the same programs as tests/report.
have_browser() {
  command -v google-chrome >/dev/null || command -v chromium >/dev/null || command -v chromium-browser >/dev/null
}

install_python_tools() {
  cmp -s "$root/scripts/requirements.txt" "$venv/requirements.txt" && return
  echo "Installing the Python tools and Spark into $venv" >&2
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$root/scripts/requirements.txt" >&2
  cp "$root/scripts/requirements.txt" "$venv/"
}

# go_tool PACKAGE@VERSION prints the path of that program, installing it if need be.
go_tool() {
  local program=${1##*/}
  local folder=$tools/${program/@/-}
  if [[ ! -x $folder/${program%@*} ]]; then
    echo "Installing $program into $folder" >&2
    CGO_ENABLED=0 GOBIN=$folder go install "$1" || return
  fi
  echo "$folder/${program%@*}"
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# await_port NAME PID PORT LOG returns once a server listens on loopback, and fails if it dies first.
await_port() {
  for _ in $(seq 600); do
    (: <"/dev/tcp/127.0.0.1/$3") 2>/dev/null && return
    kill -0 "$2" 2>/dev/null || break
    sleep 0.5
  done
  echo "$1 did not start. The end of $4:" >&2
  tail -n 30 "$4" >&2
  return 1
}

# stop_server FOLDER ends the server whose number is in FOLDER/pid, and removes the folder.
stop_server() {
  local pid
  pid=$(cat "$1/pid" 2>/dev/null) || return 0
  # The number may have gone to another process since: ours has the folder in its arguments.
  if [[ $(ps -ww -o args= -p "$pid") == *"$1"* ]]; then
    kill -KILL "$pid"
  fi
  rm -rf "$1"
}
