//go:build integration && linux

package connect_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/test/hosts/harness"
)

// BenchmarkListing reports what 300 skills add to a request, and how many of them and of their
// descriptions reach the model: at first, with `listing: names`, and in a project that lists ten.
func BenchmarkListing(b *testing.B) {
	const skills, listed = 300, 10
	describe := func(i int) string {
		return fmt.Sprintf("Handles task %03d. Use when asked for task %03d. %s End of %03d.", i, i,
			strings.Repeat("It does one careful thing. ", 7)+"Now.", i)
	}
	for _, test := range []struct {
		name, host, root, project string
		sendPrompt                func(*harness.Environment) []harness.Request
	}{
		{"claude-1M", "claude", "~/.claude/skills", ".",
			func(m *harness.Environment) []harness.Request { return m.Claude("hello") }},
		{"claude-200k", "claude", "~/.claude/skills", ".", func(m *harness.Environment) []harness.Request {
			return m.Claude("hello", "--model", "claude-haiku-4-5")
		}},
		{"codex", "codex", "~/.agents/skills", ".",
			func(m *harness.Environment) []harness.Request { return m.Codex("hello") }},
		{"openclaw", "openclaw", "~/.openclaw/skills", "~/.openclaw/workspace",
			func(m *harness.Environment) []harness.Request {
				return m.OpenClaw("hello", "--session-id", fmt.Sprint("s", len(m.Model.Requests())))
			}},
	} {
		b.Run(test.name, func(b *testing.B) {
			m := harness.New(b)
			m.Write(test.project+"/note.txt", "")
			bare := len(test.sendPrompt(m)[0])
			report := func(when string) {
				request := test.sendPrompt(m)[0]
				text := request.Text()
				named := 0
				whole := 0
				for i := range skills {
					named += min(strings.Count(text, fmt.Sprintf("task-%03d", i)), 1)
					whole += min(strings.Count(text, describe(i)), 1)
				}
				b.Logf("%s: %+d bytes on a request of %d; %d skills named, %d descriptions whole", when,
					len(request)-bare, bare, named, whole)
			}
			var names []string
			for i := range skills {
				m.WriteSkill(fmt.Sprintf("%s/task-%03d", test.root, i), describe(i))
				if i%(skills/listed) == 0 {
					names = append(names, fmt.Sprintf("task-%03d", i))
				}
			}
			report("at first")
			m.Run("skillroute", "setup", "--for", test.host, "--yes")
			if test.host == "codex" {
				trustHooks(b, m)
			}
			if test.host == "claude" {
				m.Write("~/.config/skillroute/config.yaml", "listing: names\n")
				m.Run("skillroute", "sync", "--for", test.host)
				report("names alone")
				m.Write("~/.config/skillroute/config.yaml", "")
			}
			m.Write("~/.config/skillroute/skill-routing.yaml", fmt.Sprintf("projects:\n  p:\n    path: %s\n    "+
				"skills: [%s]\n", m.Path(test.project), strings.Join(names, ", ")))
			m.Run("skillroute", "sync", "--for", test.host)
			report("ten listed")
		})
	}
}
