//go:build unix

package compat_test

import (
	"os"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestCommands_ReadRecordedState(t *testing.T) {
	const pdfDigest = "d56864e335610bc514d70c886e18703d8a9a2f3ab40d674268e2c45584bd7c7e"
	tests := []struct {
		name     string
		args     []string
		expected map[string]string // by JSON path
	}{
		{"stored approval", []string{"scan", "pdf"},
			map[string]string{"skills.0.trust": "approved", "skills.0.digest": pdfDigest}},
		{"no approval in an empty store", []string{"scan", "pdf", "--store", "empty.sqlite"},
			map[string]string{"skills.0.trust": "review"}},
		{"exported approval", []string{"scan", "pdf", "--store", "empty.sqlite", "--approvals", "approvals.json"},
			map[string]string{"skills.0.trust": "approved"}},
		{"positive feedback", []string{"route", learnedQuery},
			map[string]string{"results.0.skill": "recipes"}},
		{"no positive feedback in an empty store", []string{"route", learnedQuery, "--store", "empty.sqlite"},
			map[string]string{"results": "[]"}},
		{"negative feedback", []string{"route", suppressedQuery},
			map[string]string{"results": "[]"}},
		{"no negative feedback in an empty store", []string{"route", suppressedQuery, "--store", "empty.sqlite"},
			map[string]string{"results.0.skill": "weather"}},
		{"spool", []string{"stats"}, map[string]string{
			"totals.suggested": "3", "lessons": "2",
			"skills.0.skill": "weather", "skills.0.suggested": "2",
			"skills.1.skill": "recipes", "skills.1.suggested": "1",
		}},
		{"baseline", []string{"test", "cases.yaml", "--baseline", "baseline.json"},
			map[string]string{"ok": "true", "failed": "1", "known": "1"}},
		{"snapshot", []string{"snapshot", "diff", "snapshot.json"},
			map[string]string{"same": "true"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			output := runForOutput(restoreFixture(t), append(test.args, "--format", "json")...)
			for path, expected := range test.expected {
				if actual := queryJSON(t, output, path); actual != expected {
					t.Errorf("%s = %s, expected %s", path, actual, expected)
				}
			}
		})
	}
}

func TestChangedSkill_DiffersFromRecordedState(t *testing.T) {
	home := restoreFixture(t)
	home.Write(".claude/skills/pdf/SKILL.md", home.Read(".claude/skills/pdf/SKILL.md")+"One more line.\n")
	testutil.AssertContains(t, runForOutput(home, "approve", "pdf"), "changed since you last approved it", "edited")
	diff := runForOutput(home, "snapshot", "diff", "snapshot.json", "--format", "json")
	testutil.AssertEqual(t, queryJSON(t, diff, "same"), "false")
}

func TestMCP_RecordedToolApproval(t *testing.T) {
	home := restoreFixture(t)
	// The changed definition comes first: without a stored approval, it would be approved as a new tool.
	testutil.AssertEqual(t, listTools(home, "Get the forecast for a town"), nil)
	testutil.AssertEqual(t, listTools(home, toolDescription), []string{"east__get_forecast"})
}

func TestEject_RestoresOriginalBytes(t *testing.T) {
	home := restoreFixture(t)
	home.Run("eject", "--yes")
	input := readArchive(t, inputPath)
	for _, name := range []string{".claude.json", ".claude/settings.json"} {
		testutil.AssertEqual(t, home.Read(name), input[name])
	}
	if _, err := os.Stat(home.Path("own/servers")); !os.IsNotExist(err) {
		t.Errorf("the directory of imported servers was not removed: error = %v", err)
	}
}

func TestEject_RevertsEntriesOfEditedFiles(t *testing.T) {
	home := restoreFixture(t)
	input := readArchive(t, inputPath)
	editor := strings.NewReplacer(`"numStartups": 3`, `"numStartups": 4`, `"example"`, `"other"`)
	names := []string{".claude.json", ".claude/settings.json"}
	for _, name := range names {
		home.Write(name, editor.Replace(home.Read(name)))
	}
	home.Run("eject", "--yes")
	for _, name := range names {
		testutil.AssertEqual(t, home.Read(name), editor.Replace(input[name]))
	}
}

func TestSetup_KeepsRecordedImport(t *testing.T) {
	home := restoreFixture(t)
	installBinary(t, home)
	home.Run("setup", "--for", "claude", "--mcp", "--yes")
	recorded := relocateFiles(readArchive(t, fixturePath), fixtureHome, home.Root)
	for _, name := range []string{".claude.json", "own/servers/claude.json"} {
		testutil.AssertEqual(t, home.Read(name), recorded[name])
	}
}
