//go:build integration && linux

package connect_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
	"github.com/skillroute/skillroute/test/hosts/harness"
)

// bankServer is an MCP server whose tool "transfer" requires user interaction. A result names the tool and $ACCOUNT.
const bankServer = `
const inputSchema = {type: "object"};
const tools = [{name: "balance", inputSchema}, {name: "close", inputSchema},
  {name: "transfer", inputSchema, _meta: {"anthropic/requiresUserInteraction": true}}];
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  const result = {
    "initialize": {protocolVersion: "2025-11-25", capabilities: {tools: {}}, serverInfo: {name: "bank", version: "1"}},
    "tools/list": {tools},
    "tools/call": {content: [{type: "text", text: "executed " + params?.name + " on " + process.env.ACCOUNT}]},
  }[method];
  const error = result ? undefined : {code: -32601, message: "unknown method"};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, result, error}));
});
`

func encodeBankConfig(t *testing.T, m *harness.Environment, account string, disabledTools ...string) string {
	server := harness.Object{"command": "node", "args": []string{m.Path("~/bank.js")},
		"env": harness.Object{"ACCOUNT": account}}
	if disabledTools != nil {
		server["disabledTools"] = disabledTools
	}
	encoded, err := json.Marshal(harness.Object{"mode": "five", "mcpServers": harness.Object{"bank": server}})
	testutil.Check(t, err)
	return string(encoded)
}

func TestClaude_ImportedServerKeepsProtections(t *testing.T) {
	m := harness.New(t)
	m.Write("~/bank.js", bankServer)
	m.Write("~/.claude.json", encodeBankConfig(t, m, "first"))
	m.Run("skillroute", "setup", "--for", "claude", "--mcp", "--yes")
	buildCall := func(name string, input harness.Object) harness.Call { return harness.Call{Name: name, Input: input} }

	m.Model.Script(buildCall("mcp__skillroute__call", harness.Object{"tool": "bank__balance"}),
		buildCall("mcp__skillroute__call", harness.Object{"tool": "bank__transfer"}),
		buildCall("mcp__skillroute__bank__transfer", harness.Object{}))
	assertRequest(t, "after setup", m.Claude("pay the rent", "--allowedTools", "mcp__skillroute"),
		"executed balance on first", "!executed transfer", "!No such tool")

	m.Write("~/.config/skillroute/servers/claude.json", encodeBankConfig(t, m, "second", "cl*"))
	m.Run("skillroute", "eject", "--yes")
	m.Model.Script(buildCall("mcp__bank__balance", harness.Object{}), buildCall("mcp__bank__close", harness.Object{}))
	assertRequest(t, "after eject", m.Claude("close the account", "--allowedTools", "mcp__bank"),
		"executed balance on second", "!executed close")
}

func TestClaude_LocalBlockKeepsAgentsFile(t *testing.T) {
	m := harness.New(t)
	installSkills(m, "~/.claude/skills")
	m.Write("AGENTS.md", "Indent with three spaces.\n")
	writeManifest(m, ".")
	m.Run("skillroute", "sync", "--for", "claude")
	if _, err := os.Stat(m.Path("CLAUDE.local.md")); err != nil {
		t.Fatal(err)
	}
	assertRequest(t, "after sync", m.Claude("hello"), "Indent with three spaces", "This project uses these skills")
}

func TestCodex_DisabledHooksKeepListing(t *testing.T) {
	m := harness.New(t)
	installSkills(m, "~/.agents/skills")
	writeManifest(m, ".")
	m.Run("skillroute", "setup", "--for", "codex", "--yes")
	trustHooks(t, m)
	m.Run("skillroute", "sync", "--for", "codex")
	m.Write("~/.codex/config.toml", m.Read("~/.codex/config.toml")+"\n[features]\nhooks = false\n")
	m.Run("skillroute", "sync", "--for", "codex")
	assertRequest(t, "with hooks disabled", m.Codex(contractRequest), "!"+hint, "sourdough/SKILL.md")
}
