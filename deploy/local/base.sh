# shellcheck shell=bash
# Installs programs and runs servers on loopback, for deploy/quickstart, tests/run and .ci/run.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/flowright
mkdir -p "$cache"

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "error: $*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# require PROGRAM...: stops unless each is installed.
require() {
  local program
  for program; do
    has "$program" || fail "this needs $program: install it and run this again"
  done
}

require_node() {
  require node npm
  (($(node -p 'process.versions.node.split(".")[0]') >= 26)) ||
    fail "this needs Node.js 26, and found $(node --version): upgrade it and run this again"
}

# logged LOG COMMAND...: runs an install step, and shows its output only if it fails.
logged() {
  local log=$1
  shift
  "$@" >"$log" 2>&1 </dev/null && return
  tail -n 20 "$log" >&2
  fail "$1 failed; the whole output is in $log"
}

conda_client() { command -v micromamba || command -v mamba || command -v conda; }

# from_conda FOLDER PACKAGE: installs into the cache unless it is there, and puts it on PATH.
# Returns 1 when there is no client for conda-forge.
from_conda() {
  local prefix=$cache/$1 client
  if [[ ! -f $prefix/installed ]]; then
    client=$(conda_client) || return 1
    say "Installing $1 from conda-forge"
    rm -rf "$prefix"
    logged "$prefix.log" "$client" create -y -p "$prefix" --override-channels -c conda-forge "$2"
    touch "$prefix/installed"
  fi
  PATH=$prefix/bin:$PATH
}

# from_apt PACKAGE: returns 1 unless this is root on a system with apt.
from_apt() {
  ((EUID == 0)) && has apt-get || return 1
  say "Installing $1 with apt"
  logged "$cache/apt.log" apt-get update
  DEBIAN_FRONTEND=noninteractive logged "$cache/apt.log" apt-get install -y --no-install-recommends "$1"
}

# provide PROGRAM: for a program whose package has its name on conda-forge and in Debian.
provide() {
  has "$1" || from_conda "$1" "$1" || from_apt "$1" ||
    fail "this needs $1: install it, or install micromamba and this script will fetch it"
}

free_port() { port_or_another 0; }

port_or_another() {
  python3 - "$1" <<'PYTHON'
import socket, sys
with socket.socket() as probe:
    probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        probe.bind(("127.0.0.1", int(sys.argv[1])))
    except OSError:
        probe.bind(("127.0.0.1", 0))
    print(probe.getsockname()[1])
PYTHON
}

# start_server FOLDER COMMAND...: runs it in a process group of its own, which Ctrl-C and a closed
# terminal do not reach. FOLDER gets its log and its process id.
start_server() {
  local folder=$1
  shift
  mkdir -p "$folder"
  (
    cd "$folder" || exit
    set -m
    nohup "$@" >log 2>&1 </dev/null &
    echo $! >pid
    started_at $! >started
  )
}

# Process ids are reused, so a recorded one counts only together with its start time.
started_at() { LC_ALL=C TZ=UTC ps -o lstart= -p "$1"; }

is_running() {
  [[ -s $1/started && $(started_at "$(<"$1/pid")") == "$(<"$1/started")" ]] &&
    [[ $(ps -o stat= -p "$(<"$1/pid")") != Z* ]]
}

# await_server FOLDER COMMAND...: waits until the command succeeds, or the server ends.
await_server() {
  local folder=$1 deadline=$((SECONDS + 600))
  shift
  until "$@" >/dev/null 2>&1 </dev/null; do
    if ! is_running "$folder" || ((SECONDS > deadline)); then
      tail -n 20 "$folder/log" >&2
      fail "${folder##*/} did not start"
    fi
    sleep 0.5
  done
}

# stop_server FOLDER [SIGNAL]: asks it to end, and ends it after 30 seconds.
stop_server() {
  local deadline=$((SECONDS + 30))
  is_running "$1" || return 0
  kill "-${2:-TERM}" -- "-$(<"$1/pid")"
  while is_running "$1" && ((SECONDS < deadline)); do sleep 0.2; done
  if is_running "$1"; then kill -KILL -- "-$(<"$1/pid")"; fi
  rm "$1/pid" "$1/started"
}

# A proxy in the user's environment must not come between us and our own servers.
no_proxy=127.0.0.1,localhost${no_proxy:+,$no_proxy}
NO_PROXY=127.0.0.1,localhost${NO_PROXY:+,$NO_PROXY}
export no_proxy NO_PROXY
