# shellcheck shell=bash disable=SC2154 # base.sh sets $cache
# A private n8n on loopback, with an owner and an API key.

n8n_version=2.41.1
n8n_packages=$cache/n8n-$n8n_version

# n8n's native modules work only with the version of Node's ABI that they were built for.
n8n_is_installed() {
  node -p process.versions.modules 2>/dev/null | cmp -s - "$n8n_packages/installed"
}

install_n8n() {
  require_node
  n8n_is_installed && return
  require make c++ python3
  local node_home
  node_home=$(node -p 'path.resolve(process.execPath, "../..")')
  [[ -f $node_home/include/node/node.h ]] ||
    fail "n8n needs Node's headers in $node_home/include/node: install them and run this again"
  say "Installing n8n $n8n_version with npm (a few minutes)"
  mkdir -p "$n8n_packages"
  echo '{"private":true}' >"$n8n_packages/package.json"
  logged "$cache/n8n.log" npm install --prefix "$n8n_packages" \
    --ignore-scripts --no-audit --no-fund "n8n@$n8n_version"
  # Of the install scripts skipped above, only these two matter. They compile against Node's own
  # headers, so that nothing is fetched from outside the registry.
  npm_config_nodedir=$node_home CPATH=$node_home/include JOBS=max \
    logged "$cache/n8n.log" npm rebuild --prefix "$n8n_packages" sqlite3 isolated-vm
  node -p process.versions.modules >"$n8n_packages/installed"
}

# start_n8n FOLDER PORT [NAME=VALUE...]: returns at once; await_n8n waits for it.
start_n8n() {
  local folder=$1 port=$2
  shift 2
  mkdir -p "$folder"
  chmod 700 "$folder"
  echo "http://127.0.0.1:$port" >"$folder/url"
  # An empty environment: variables meant for another n8n could name that one's database.
  start_server "$folder" env -i PATH="$PATH" HOME="$folder" N8N_USER_FOLDER="$folder" \
    N8N_HOST=127.0.0.1 N8N_LISTEN_ADDRESS=127.0.0.1 N8N_PORT="$port" \
    N8N_RUNNERS_BROKER_PORT="$(free_port)" N8N_SECURE_COOKIE=false GENERIC_TIMEZONE=UTC \
    N8N_DIAGNOSTICS_ENABLED=false N8N_VERSION_NOTIFICATIONS_ENABLED=false \
    N8N_TEMPLATES_ENABLED=false N8N_DYNAMIC_BANNERS_ENABLED=false \
    N8N_LICENSE_AUTO_RENEW_ENABLED=false \
    N8N_DISABLED_MODULES=community-packages,mcp-registry,instance-ai,insights \
    "$@" "$n8n_packages/node_modules/.bin/n8n" start
}

# await_n8n FOLDER: afterwards FOLDER holds the files url, key and password.
await_n8n() {
  await_server "$1" n8n_answers "$1"
  [[ -s $1/key ]] || create_n8n_key "$1"
}

# /healthz answers long before the routes that we need exist.
n8n_answers() { [[ $(n8n_call "$1" settings) == '{"data"'* ]]; }

n8n_owner=owner@example.com

create_n8n_key() {
  local folder=$1 login scopes key
  [[ -s $folder/password ]] ||
    node -p '"N8-" + crypto.randomUUID()' >"$folder/password"
  login="\"password\":\"$(<"$folder/password")\""
  # The owner exists already when an earlier run was cut off here.
  n8n_call "$folder" owner/setup \
    "{\"email\":\"$n8n_owner\",\"firstName\":\"Local\",\"lastName\":\"Owner\",$login}" &>/dev/null ||
    n8n_call "$folder" login "{\"emailOrLdapLoginId\":\"$n8n_owner\",$login}" >/dev/null
  scopes=$(n8n_call "$folder" api-keys/scopes | json_value 'JSON.stringify(reply.data)')
  key=$(n8n_call "$folder" api-keys "{\"label\":\"flowright\",\"expiresAt\":null,\"scopes\":$scopes}" |
    json_value reply.data.rawApiKey)
  echo "$key" >"$folder/key"
}

# n8n_call FOLDER PATH [JSON]: the editor's own API, which alone can make a key.
n8n_call() {
  curl -fsS --max-time 120 -b "$1/cookies" -c "$1/cookies" -H 'content-type: application/json' \
    ${3:+--data "$3"} "$(<"$1/url")/rest/$2"
}

json_value() { node -p "const reply = JSON.parse(fs.readFileSync(0)); $1"; }
