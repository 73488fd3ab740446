#!/usr/bin/env bash
# Installs the agent hosts at the verified versions under $TOOLS/hosts, with the Node that they need.
set -euo pipefail
node=26
packages=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 openclaw@2026.9.6)

dir="${TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/skillroute-ci}/hosts"
expected="node $node ${packages[*]}"
[ "$(cat "$dir/installed" 2>/dev/null)" != "$expected" ] || [ ! -x "$dir/node/bin/node" ] || exit 0
rm -rf "$dir"
mkdir -p "$dir"
. "$(dirname "$0")/../../.ci/node.sh"
node_in "$dir/node" "$node"
npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund --loglevel error "${packages[@]}"
# Claude Code's own install script puts its native program in place.
(cd "$dir/node_modules/@anthropic-ai/claude-code" && node install.cjs)
echo "$expected" >"$dir/installed"
