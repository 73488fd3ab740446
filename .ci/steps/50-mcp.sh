# Test the MCP endpoint against the reference servers, the TypeScript client and the conformance suite.
. .ci/node.sh
node_in "$TOOLS/node-26" 26
export MCP_PEERS="$TOOLS/mcp-peers"
if ! cmp -s test/mcp/package-lock.json "$MCP_PEERS/installed.json"; then
  mkdir -p "$MCP_PEERS"
  cp test/mcp/package.json test/mcp/package-lock.json "$MCP_PEERS"
  (cd "$MCP_PEERS" && npm ci --no-audit --no-fund --ignore-scripts && cp package-lock.json installed.json)
fi
go test -tags integration -count=1 -run '^TestReal' ./test/mcp
