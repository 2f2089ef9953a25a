# shellcheck shell=bash disable=SC2154 # base.sh sets $cache
# What tests/clients needs: its npm packages, and a browser.

install_clients() {
  local folder=tests/clients
  require_node
  cmp -s $folder/package-lock.json $folder/node_modules/installed && return
  say "Installing the MCP client, Playwright and the JavaScript checkers with npm"
  logged "$cache/clients.log" npm ci --prefix $folder --ignore-scripts --no-audit --no-fund
  cp $folder/package-lock.json $folder/node_modules/installed
}

# Prints the browser's path.
provide_chromium() {
  command -v chromium || command -v chromium-browser || command -v google-chrome ||
    { from_apt chromium && command -v chromium; } ||
    fail "the web page's test needs Chromium or Chrome: install one, or name it in FLOWRIGHT_TEST_CHROMIUM"
}
