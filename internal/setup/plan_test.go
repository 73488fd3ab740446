package setup_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/setup/mcpimport"
	"github.com/skillroute/skillroute/internal/testutil"
)

func setTempHome(t *testing.T) string {
	t.Helper()
	home := fsutil.RealPath(t.TempDir())
	for _, name := range []string{"HOME", "USERPROFILE", "SKILLROUTE_HOME"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME",
		"OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH"} {
		t.Setenv(name, "")
	}
	t.Chdir(home)
	return home
}

func TestBuildHookPlan_InstallAndRevert(t *testing.T) {
	for _, test := range []struct{ host, expectedFile string }{
		{"claude", ".claude/settings.json"},
		{"codex", ".codex/hooks.json"},
		{"gemini", ".gemini/settings.json"},
		{"openclaw", ".openclaw/skillroute-plugin/index.js"},
		{"opencode", ".config/opencode/plugins/skillroute.js"},
		{"cursor", ".cursor/skills/skillroute/SKILL.md"},
	} {
		t.Run(test.host, func(t *testing.T) {
			home := setTempHome(t)
			isInstalled := func() bool { return connector.GetHookState(registry.Open(test.host, home), home).Installed }
			plan, err := setup.BuildHookPlan(registry.Open(test.host, home), setup.Program{Path: "skillroute"})
			testutil.Check(t, err)
			testutil.AssertEqual(t, plan.Edits[0].Path, filepath.Join(home, test.expectedFile))
			testutil.AssertEqual(t, isInstalled(), false)
			testutil.Check(t, journal.Apply(plan.Owner, plan.Edits))
			testutil.AssertEqual(t, isInstalled(), true)
			testutil.Check(t, journal.Apply(plan.Owner, setup.BuildRevertPlan(plan.Owner).Edits))
			testutil.AssertEqual(t, isInstalled(), false)
		})
	}
}

func TestBuildImportPlan(t *testing.T) {
	const servers = `{"mcpServers": {"db": {"command": "db-server"%s}}}`
	const codexServer = "[mcp_servers.db]\ncommand = 'db-server'\n"
	for _, test := range []struct{ name, host, file, content, expectedRejection string }{
		{"claude", "claude", ".claude.json", fmt.Sprintf(servers, ""), ""},
		{"unknown key", "claude", ".claude.json", fmt.Sprintf(servers, `, "x": 1`), "db stays: it uses x"},
		{"cursor", "cursor", ".cursor/mcp.json", fmt.Sprintf(servers, ""), ""},
		{"disabled", "cursor", ".cursor/mcp.json", fmt.Sprintf(servers, `, "disabled": true`), "switched off"},
		{"codex", "codex", ".codex/config.toml", codexServer, ""},
		{"approval", "codex", ".codex/config.toml", codexServer + "default_tools_approval_mode = 'prompt'", "to ask"},
		{"openclaw", "openclaw", ".openclaw/openclaw.json", `{mcp: {servers: {db: {command: "db-server"}}}}`, ""},
		{"no dialect", "gemini", ".gemini/settings.json", fmt.Sprintf(servers, ""), "Codex, Cursor and OpenClaw."},
	} {
		t.Run(test.name, func(t *testing.T) {
			home := setTempHome(t)
			path := filepath.Join(home, test.file)
			testutil.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			testutil.Check(t, os.WriteFile(path, []byte(test.content), 0o600))
			plan, err := mcpimport.BuildImportPlan(registry.Open(test.host, home), setup.Program{Path: "skillroute"})
			testutil.Check(t, err)
			if test.expectedRejection != "" {
				testutil.AssertContains(t, strings.Join(plan.Notes, "\n"), test.expectedRejection)
				testutil.AssertEqual(t, len(plan.Edits), 0)
				return
			}
			testutil.Check(t, journal.Apply(plan.Owner, plan.Edits))
			actual := string(testutil.Must(os.ReadFile(path)))
			testutil.AssertContains(t, actual, "--servers")
			testutil.AssertNotContains(t, actual, "db-server")
			plan, err = mcpimport.BuildEjectPlan(plan.Owner)
			testutil.Check(t, err)
			testutil.Check(t, journal.Apply(plan.Owner, plan.Edits))
			testutil.AssertEqual(t, string(testutil.Must(os.ReadFile(path))), test.content)
		})
	}
}
