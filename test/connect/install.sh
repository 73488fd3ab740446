#!/usr/bin/env bash
# Installs Gemini CLI and OpenCode under $TOOLS/more-hosts, beside the hosts that other tests use too.
set -euo pipefail
packages=(@google/gemini-cli@0.72.0 opencode-ai@1.19.5)

"$(dirname "$0")/../hosts/install.sh"
tools="${TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/skillroute-ci}"
dir="$tools/more-hosts"
[ "$(cat "$dir/installed" 2>/dev/null)" != "${packages[*]}" ] || exit 0
rm -rf "$dir"
mkdir -p "$dir/bin"
PATH="$tools/hosts/node/bin:$PATH" npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund --loglevel error "${packages[@]}"
# OpenCode's skill tool needs ripgrep, and would download it. Codex brings one.
ln -s "$dir/node_modules/.bin/gemini" "$(find "$dir"/node_modules/opencode-linux-* -name opencode -type f | sort | head -1)" \
  "$(find "$tools/hosts/node_modules/@openai" -name rg -type f | head -1)" "$dir/bin/"
echo "${packages[*]}" >"$dir/installed"
