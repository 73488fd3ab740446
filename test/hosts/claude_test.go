//go:build integration && linux

package hosts_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/testutil"
	"github.com/skillroute/skillroute/test/hosts/harness"
)

// checkClaude predicts first, with no transcript to learn from.
func checkClaude(t *testing.T, m *harness.Environment, builtIn []listedSkill) diagnose.HostRecord {
	t.Helper()
	testutil.Check(t, os.RemoveAll(m.Path("~/.claude/projects")))
	predicted := predictHost(t, m, "claude", "")
	requireEqual(t, predicted, parseClaudeListing(t, m.Claude("hello")), builtIn...)
	return predicted
}

func TestClaudeLayouts(t *testing.T) {
	m := harness.New(t)
	builtIn := parseClaudeListing(t, m.Claude("hello"))
	writeEdgeCases(t, m, "~/.claude/skills")
	m.Write("~/.claude/skills/SKILL.md", formatFrontmatter("in-root", "Lies in the root itself."))
	writeRoots(m, "~/.claude/skills", "sub/.claude/skills", ".claude/skills", "sub/below/.claude/skills",
		".agents/skills", "../.claude/skills")
	m.Write("~/.claude/commands/plain.md", "Loses to the skill.\n")
	m.Write(".claude/commands/group/command.md", formatFrontmatter("ignored", "A command in a directory."))
	m.Run("claude", "plugin", "marketplace", "add", writeMarketplace(m))
	for _, plugin := range []string{"kit", "spare", "solo"} {
		m.Run("claude", "plugin", "install", plugin+"@market")
	}
	m.Run("claude", "plugin", "disable", "spare@market")
	m.Write("~/.claude/settings.json", strings.Replace(m.Read("~/.claude/settings.json"), "{",
		`{"skillOverrides": {"switched-off": "off", "folded": "off", "when": "name-only", "twin": "off", `+
			`"kit:plain": "off"}, "permissions": {"deny": ["Skill(crlf)"]},`, 1))
	m.Write(".claude/settings.local.json", `{"skillOverrides": {"folded": "on", "hash": "user-invocable-only"}}`)
	m.Write(".claude/settings.json", `{"skillOverrides": {"literal": "off"}}`)
	m.Write("sub/.claude/settings.json", `{"skillOverrides": {"star": "off"}}`)
	m.Write("sub/.claude/settings.local.json", `{"skillOverrides": {"stars": "off", "hash": "on"}}`)
	requireRoutable(t, m, checkClaude(t, m, builtIn))

	m.Dir = m.Path("sub")
	requireRoutable(t, m, checkClaude(t, m, builtIn))

	// Outside a checkout, the search goes on upwards.
	m.WriteSkill("~/work/.claude/skills/above", "Lies above the working directory.")
	m.Write("~/work/notes/file", "")
	m.Dir = m.Path("~/work/notes")
	checkClaude(t, m, builtIn)

	m.Write("~/work/notes/.claude/settings.json", `{"permissions": {"deny": ["Skill"]}}`)
	checkClaude(t, m, builtIn)
}

func TestClaudeBudget(t *testing.T) {
	m := harness.New(t)
	builtIn := parseClaudeListing(t, m.Claude("hello"))
	names := writeLibrary(m, "~/.claude/skills", 280)
	for i := range 20 {
		m.Write(fmt.Sprint(".claude/skills/project-", i, "/SKILL.md"),
			formatFrontmatter(fmt.Sprint("alias-", i), "Belongs to the project."))
	}
	m.Write(".claude/commands/command.md", formatFrontmatter("command", "Shares the budget."))
	for _, settings := range []string{`{}`, `{"model": "claude-sonnet-4-6"}`, `{"model": "claude-sonnet-4-6[1m]"}`,
		`{"skillListingBudgetFraction": 0.02, "skillListingMaxDescChars": 300}`,
		`{"disableBundledSkills": true}`, `{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "15000"}, "skillOverrides": ` +
			`{"dataviz": "off", "project-3": "name-only"}}`} {
		m.Write("~/.claude/settings.json", settings)
		if listing := checkClaude(t, m, builtIn).Listing; listing.Dropped == 0 {
			t.Errorf("with %s the library does not overflow", settings)
		}
	}

	m.Write("~/.claude/settings.json", `{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "14000"}}`)
	var uses []string
	for i, name := range names[200:240] {
		uses = append(uses, fmt.Sprintf(`%q: {"usageCount": %d, "lastUsedAt": %d}`, name, 1+i*7%13,
			time.Now().Add(-time.Duration(i)*25*time.Hour).UnixMilli()))
	}
	m.Write("~/.claude.json", `{"skillUsage": {`+strings.Join(uses, ", ")+`}}`)
	checkClaude(t, m, builtIn)
}

func TestClaudeTranscript(t *testing.T) {
	m := harness.New(t)
	for _, name := range []string{"kept", "edited", "removed"} {
		m.WriteSkill("~/.claude/skills/"+name, "As it was: <old>.")
	}
	m.Claude("hello")
	if sessions := predictHost(t, m, "claude", "").Sessions; len(sessions) != 1 || sessions[0].State != "current" ||
		!slices.Equal(sessions[0].Skills, []string{"edited", "kept", "removed"}) {
		t.Fatalf("sessions: %+v", sessions)
	}
	m.WriteSkill("~/.claude/skills/added", "Is new.")
	m.WriteSkill("~/.claude/skills/edited", "As it is.")
	testutil.Check(t, os.RemoveAll(m.Path("~/.claude/skills/removed")))
	if actual := fmt.Sprint(predictHost(t, m, "claude",
		"").Sessions[0].Changes); actual != "[{added added ended} {edited edited ended} {removed removed ended}]" {
		t.Errorf("changes: %s", actual)
	}
}

func TestClaudeRunningSession(t *testing.T) {
	m := harness.New(t)
	m.WriteSkill("~/.claude/skills/kept", "Is there from the start.")
	claude := m.Command("claude", "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
	prompts, _ := claude.StdinPipe()
	answers, _ := claude.StdoutPipe()
	testutil.Check(t, claude.Start())
	defer func() { prompts.Close(); _ = claude.Wait() }()
	go func() { _, _ = io.Copy(io.Discard, answers) }()
	fmt.Fprintln(prompts, `{"type": "user", "message": {"role": "user", "content": "hello"}}`)
	deadline := time.Now().Add(2 * time.Minute) // a real host can take longer to start than testutil.WaitTimeout
	for len(predictHost(t, m, "claude", "").Sessions) == 0 {
		if time.Now().After(deadline) {
			t.Fatal("no transcript was written")
		}
		time.Sleep(time.Second)
	}
	m.WriteSkill("~/.claude/skills/added", "Is new.")
	if actual := fmt.Sprint(predictHost(t, m, "claude", "").Sessions[0].Changes); actual != "[{added added idle}]" {
		t.Errorf("changes: %s", actual)
	}
}
