# shellcheck shell=bash
# Redis and PostgreSQL on loopback, for tests. One that is started again in its folder has its port again.

port_of() { if [[ -s $1/url ]]; then sed -E 's|.*:([0-9]+).*|\1|' "$1/url"; else free_port; fi; }

# start_redis FOLDER [OPTION...]: afterwards FOLDER holds the file url.
start_redis() {
  local folder=$1 port
  provide redis-server
  port=$(port_of "$folder")
  start_server "$folder" redis-server --bind 127.0.0.1 --port "$port" --save '' --appendonly no "${@:2}"
  await_server "$folder" redis-cli -p "$port" ping
  echo "redis://127.0.0.1:$port" >"$folder/url"
}

# start_postgres FOLDER: afterwards FOLDER holds the file url. Every user must be able to enter
# FOLDER's parents.
start_postgres() {
  local folder=$1 port as_user=(env)
  provide_postgres
  port=$(port_of "$folder")
  mkdir -p "$folder/data"
  # PostgreSQL refuses to run as root.
  if ((EUID == 0)); then
    chown nobody "$folder/data"
    as_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  fi
  [[ -s $folder/url ]] ||
    logged "$folder/initdb.log" "${as_user[@]}" initdb --pgdata "$folder/data" --username flowright \
      --auth trust --encoding UTF8 --no-locale --no-sync
  start_server "$folder" "${as_user[@]}" postgres -D "$folder/data" -h 127.0.0.1 -p "$port" \
    -c unix_socket_directories= -c fsync=off -c max_connections=300
  await_server "$folder" pg_isready -h 127.0.0.1 -p "$port" -U flowright -d postgres
  echo "postgres://flowright@127.0.0.1:$port/postgres" >"$folder/url"
}

# apt comes first: what root installs in its own cache, the user nobody cannot run.
provide_postgres() {
  find_postgres || { from_apt postgresql && find_postgres; } || from_conda postgresql postgresql ||
    fail "this needs PostgreSQL: install it, or install micromamba and this script will fetch it"
}

# Debian keeps the server's programs off PATH.
find_postgres() {
  local folder
  for folder in /usr/lib/postgresql/*/bin; do
    if [[ -x $folder/initdb ]]; then PATH=$folder:$PATH; fi
  done
  has initdb
}
