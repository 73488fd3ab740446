//go:build integration && linux

package mcp_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/test/hosts/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func encodeJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func buildServerConfig() harness.Object {
	script, _ := filepath.Abs("testdata/server.cjs")
	return harness.Object{"command": "node", "args": []string{script}, "env": harness.Object{"HARBOUR_KEY": "brass"}}
}

func assertSent(t *testing.T, requests []harness.Request, substrings ...string) {
	t.Helper()
	text := requests[len(requests)-1].Text()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			t.Errorf("the model was not sent %q; the request ends:\n%s", substring, text[max(len(text)-3000, 0):])
		}
	}
}

func TestClaude_SearchMode(t *testing.T) {
	m := harness.New(t)
	m.Write("~/.agents/skills/knots/SKILL.md",
		"---\nname: knots\ndescription: Tie sailing knots.\n---\nThe rabbit goes round the tree.\n")
	m.Write("~/servers.json", encodeJSON(harness.Object{"mcpServers": harness.Object{"harbour": buildServerConfig()}}))
	m.Write("~/mcp-config.json", encodeJSON(harness.Object{"mcpServers": harness.Object{"skillroute": harness.Object{
		"command": harness.Binary(), "args": []string{"mcp", "--mode", "five", "--servers", m.Path("~/servers.json")}}}}))
	m.Model.Script(
		harness.Call{Name: "mcp__skillroute__draft", Input: harness.Object{"need": "when is high water at the port"}},
		harness.Call{Name: "mcp__skillroute__call", Input: harness.Object{"tool": "harbour__high_water",
			"args": harness.Object{"port": "Dover"}, "draft_id": "d1"}},
		harness.Call{Name: "mcp__skillroute__call", Input: harness.Object{"tool": "skill__knots"}})
	assertSent(t, m.Claude("hello", "--mcp-config", m.Path("~/mcp-config.json"), "--allowedTools", "mcp__skillroute"),
		`"starters":[{"id":"harbour__high_water"`, "high_water ran at Dover with key brass in file://"+m.Project,
		"The rabbit goes round the tree.")
}

func TestClaude_TransparentModeWithHungServer(t *testing.T) {
	m := harness.New(t)
	m.Write("~/servers.json", encodeJSON(harness.Object{"mcpServers": harness.Object{"harbour": buildServerConfig(),
		"stuck": harness.Object{"command": "sleep", "args": "600"}}}))
	m.Write("~/mcp-config.json", encodeJSON(harness.Object{"mcpServers": harness.Object{"skillroute": harness.Object{
		"command": harness.Binary(), "args": []string{"mcp", "--servers", m.Path("~/servers.json")}}}}))
	m.Model.Script(harness.Call{Name: "mcp__skillroute__harbour__high_water", Input: harness.Object{"port": "Dover"}})
	assertSent(t, m.Claude("hello", "--mcp-config", m.Path("~/mcp-config.json"), "--allowedTools", "mcp__skillroute"),
		"high_water ran at Dover")
}

func TestClaude_ImportPreservesDenyRules(t *testing.T) {
	m := harness.New(t)
	m.Write("~/.claude.json", encodeJSON(harness.Object{"mcpServers": harness.Object{"harbour": buildServerConfig()}}))
	m.Write("~/.claude/settings.json", `{"permissions": {"allow": ["mcp__skillroute", "mcp__harbour"], "deny": `+
		`["mcp__harbour__drain"]}}`)
	m.Run("skillroute", "setup", "--for", "claude", "--mcp", "--yes")
	port := harness.Object{"port": "Dover"}
	m.Model.Script(
		harness.Call{Name: "mcp__skillroute__call", Input: harness.Object{"tool": "harbour__high_water", "args": port}},
		harness.Call{Name: "mcp__skillroute__call", Input: harness.Object{"tool": "harbour__drain", "args": port}})
	assertSent(t, m.Claude("hello"), "high_water ran at Dover with key brass", `denies "mcp__harbour__drain"`)

	// Claude Code has rewritten its file meanwhile.
	m.Run("skillroute", "eject", "--yes")
	m.Model.Script(harness.Call{Name: "mcp__harbour__high_water", Input: port})
	assertSent(t, m.Claude("hello"), "high_water ran at Dover with key brass")
}

func TestCodex_ImportForwardsVariables(t *testing.T) {
	m := harness.New(t)
	m.Env = append(m.Env, "HARBOUR_KEY=copper")
	m.ConfigureCodex(fmt.Sprintf("[mcp_servers.harbour]\ncommand = 'node'\nargs = %s\nenv_vars = ['HARBOUR_KEY']\n",
		encodeJSON(buildServerConfig()["args"])))
	m.Run("skillroute", "setup", "--for", "codex", "--mcp", "--yes")
	m.Model.Script(harness.Call{Name: "exec",
		Input: `text(await tools.mcp__skillroute__call({tool: "harbour__high_water", args: {port: "Dover"}}))`})
	assertSent(t, m.Codex("hello", "-c", `mcp_servers.skillroute.default_tools_approval_mode="approve"`),
		"high_water ran at Dover with key copper")
}

func TestOpenClaw_Import(t *testing.T) {
	m := harness.New(t)
	m.ConfigureOpenClaw(harness.Object{"mcp": harness.Object{"servers": harness.Object{"harbour": buildServerConfig()}}})
	m.Run("skillroute", "setup", "--for", "openclaw", "--mcp", "--yes")
	if probed := m.Run("openclaw", "mcp", "probe", "--json"); !strings.Contains(probed, "skillroute__draft") ||
		strings.Contains(probed, "harbour__") {
		t.Errorf("OpenClaw found:\n%s", probed)
	}
}
