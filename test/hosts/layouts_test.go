//go:build integration && linux

package hosts_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skillroute/skillroute/internal/testutil"
	"github.com/skillroute/skillroute/test/hosts/harness"
)

func formatFrontmatter(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\n"
}

// writeEdgeCases writes every edge case of frontmatter and directory layout under root.
func writeEdgeCases(t *testing.T, m *harness.Environment, root string) {
	table, err := os.ReadFile("testdata/headers.txt")
	testutil.Check(t, err)
	for line := range strings.Lines(string(table)) {
		if dir, quoted, _ := strings.Cut(strings.TrimSpace(line), " "); dir != "#" {
			text, err := strconv.Unquote(quoted)
			if err != nil {
				t.Fatalf("%s: %v", dir, err)
			}
			m.Write(root+"/"+dir+"/SKILL.md", text)
		}
	}
	for _, dir := range []string{".dotted", ".git", ".system", ".hidden/in-hidden", "node_modules/in-modules",
		"plain/inner", "group/two-deep",
		"a/b/c/d/e/six-deep", "a/b/c/d/e/f/seven-deep", "skills/a/b/c/d/e/under-skills", "with space", "synced",
		"code-review",
		"unpacked/skills/in-plugin", "switched-off", "policy"} {
		m.WriteSkill(root+"/"+dir, "Lies in "+dir+".")
	}
	m.Write(root+"/unpacked/.claude-plugin/plugin.json", `{"name": "unpacked-kit"}`)
	m.Write(root+"/policy/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
	m.WriteSkill(root+"/long", strings.Repeat("Goes on at length. ", 100)+"The end.")
	m.Write(root+"/lower/skill.md", formatFrontmatter("lower", "Is spelt in lower case."))
	m.Write(root+"/loose.md", formatFrontmatter("loose", "Has no directory."))
	m.Write(root+"/twin-a/SKILL.md", formatFrontmatter("twin", "The first twin."))
	m.Write(root+"/twin-b/SKILL.md", formatFrontmatter("twin", "The second twin."))
	m.Write(root+"/latin/SKILL.md", formatFrontmatter("latin", "Has a Latin-1 body.")+"caf\xe9\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian,
		unicode.UseBOM).NewEncoder().String(formatFrontmatter("wide", "Is saved as UTF-16."))
	m.Write(root+"/wide/SKILL.md", wide)
	for _, size := range []int{256_000, 256_001, 1_000_000, 1_000_001} {
		text := formatFrontmatter(fmt.Sprint("size-", size), "Is large.")
		m.Write(fmt.Sprint(root, "/size-", size, "/SKILL.md"), text+strings.Repeat("\n", size-len(text)))
	}

	for _, name := range []string{"linked", "file-linked", "hard-linked"} {
		m.WriteSkill("~/elsewhere/"+name, "Lies elsewhere.")
	}
	m.WriteSkill("~/allowed/allowed-link", "Lies in an allowed place.")
	m.Write("~/elsewhere/nameless/SKILL.md", "---\ndescription: Takes its name from a directory.\n---\n")
	m.CreateSymlink(root+"/linked", "~/elsewhere/linked")
	m.CreateSymlink(root+"/linked-again", "~/elsewhere/linked")
	m.CreateSymlink(root+"/allowed-link", "~/allowed/allowed-link")
	m.CreateSymlink(root+"/nameless-link", "~/elsewhere/nameless")
	m.CreateSymlink(root+"/link-within", root+"/colon")
	m.CreateSymlink(root+"/dead", "~/nowhere")
	m.CreateSymlink(root+"/group/circle", root+"/group")
	m.CreateSymlink(root+"/file-linked/SKILL.md", "~/elsewhere/file-linked/SKILL.md")
	m.Write(root+"/linked-beside/real.md", formatFrontmatter("linked-beside", "Links to a file beside it."))
	m.CreateSymlink(root+"/linked-beside/SKILL.md", root+"/linked-beside/real.md")
	m.Write(root+"/hard-linked/note", "")
	testutil.Check(t, os.Link(m.Path("~/elsewhere/hard-linked/SKILL.md"), m.Path(root+"/hard-linked/SKILL.md")))
}

// writeRoots gives each root a unique skill, one that all roots have, and one shared with each adjacent root.
func writeRoots(m *harness.Environment, roots ...string) {
	for i, root := range roots {
		m.WriteSkill(fmt.Sprint(root, "/own-", i), "Lies in "+root+".")
		m.WriteSkill(root+"/everywhere", "The copy in "+root+".")
		m.WriteSkill(fmt.Sprint(root, "/pair-", i), "The copy in "+root+".")
		m.WriteSkill(fmt.Sprint(root, "/pair-", i+1), "The copy in "+root+".")
	}
}

// writeLibrary writes skills whose names and descriptions vary in length and script.
func writeLibrary(m *harness.Environment, root string, count int) (names []string) {
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("review deploy the a report Chart invoice résumé <b> R&D it's 会议记录 🦀 données " +
		"spreadsheet of with and Use when")
	stems := []string{"pdf", "PDF-tools", "api_doc", "api-doc", "apidoc", "écrire", "3d", "zip", "meeting-notes"}
	for i := range count {
		description := "Does"
		for range 2 + random.IntN(90) {
			description += " " + words[random.IntN(len(words))]
		}
		names = append(names, fmt.Sprint(stems[random.IntN(len(stems))], "-", i))
		m.WriteSkill(root+"/"+names[i], description+".")
	}
	return names
}

// writeMarketplace writes a marketplace of three plugins, which both Claude Code and Codex can install.
func writeMarketplace(m *harness.Environment) string {
	m.Write("~/market/.claude-plugin/marketplace.json",
		`{"name": "market", "owner": {"name": "test"}, "plugins": [{"name": "kit", "source": "./kit"}, {"name": `+
			`"spare", "source": "./spare"}, {"name": "solo", "source": "./solo"}]}`)
	m.Write("~/market/kit/.claude-plugin/plugin.json", `{"name": "kit", "version": "1.0.0", "skills": ["./more"]}`)
	m.Write("~/market/kit/skills/renamed/SKILL.md", formatFrontmatter("new-name", "Is named unlike its directory."))
	m.Write("~/market/kit/skills/bare/SKILL.md", "No header.\n")
	m.Write("~/market/kit/commands/command.md", "---\ndescription: A command of a plugin.\n---\nBody.\n")
	m.WriteSkill("~/market/kit/skills/plain", "Shares a name with a skill of the user.")
	m.WriteSkill("~/market/kit/more/extra", "Lies where the manifest says.")
	for _, plugin := range []string{"spare", "solo"} {
		m.Write("~/market/"+plugin+"/.claude-plugin/plugin.json", `{"name": "`+plugin+`", "version": "2.0.0"}`)
		m.WriteSkill("~/market/"+plugin+"/skills/only", "The one skill of "+plugin+".")
	}
	return m.Path("~/market")
}
