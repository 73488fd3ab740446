//go:build integration && linux

package hosts_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
	"github.com/skillroute/skillroute/test/hosts/harness"
)

// forEachBatch copies the skills in $HOST_SKILLS into root in batches of size, and calls check for each batch.
func forEachBatch(t *testing.T, m *harness.Environment, root string, size int, check func()) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("HOST_SKILLS"), "*", "SKILL.md"))
	for batch := range slices.Chunk(files, size) {
		for _, file := range batch {
			m.Write(root+"/"+filepath.Base(filepath.Dir(file))+"/SKILL.md", m.Read(file))
		}
		check()
		testutil.Check(t, os.RemoveAll(m.Path(root)))
	}
}

// TestOwnLibrary compares the frontmatter rules with the real hosts on any library, with the listing budgets raised.
func TestOwnLibrary(t *testing.T) {
	if !filepath.IsAbs(os.Getenv("HOST_SKILLS")) {
		t.Skip("HOST_SKILLS is not the absolute path of a directory of skills")
	}
	t.Run("claude", func(t *testing.T) {
		m := harness.New(t)
		m.Write("~/.claude/settings.json", `{"env": {"SLASH_COMMAND_TOOL_CHAR_BUDGET": "10000000"}}`)
		builtIn := parseClaudeListing(t, m.Claude("hello"))
		forEachBatch(t, m, "~/.claude/skills", 2000, func() { checkClaude(t, m, builtIn) })
	})
	// Codex's budget has a ceiling, so only its names are compared.
	t.Run("codex", func(t *testing.T) {
		m := newCodex(t)
		m.ConfigureCodex("[skills]\nmax_context_tokens = 10000\n")
		forEachBatch(t, m, "~/.agents/skills", 400, func() { checkCodex(t, m) })
	})
	t.Run("openclaw", func(t *testing.T) {
		m := harness.New(t)
		const many = 10_000_000
		m.ConfigureOpenClaw(object{
			"skills": object{"limits": object{"maxCandidatesPerRoot": 5000, "maxSkillsLoadedPerSource": 5000,
				"maxSkillsInPrompt": many, "maxSkillsPromptChars": many}},
			"models": object{"providers": object{"mock": object{"models": []object{{"id": "m", "name": "m",
				"contextWindow": 5 * many}}}}},
		})
		forEachBatch(t, m, "~/.openclaw/skills", 4000, func() { checkOpenClaw(t, m, "main") })
	})
}
