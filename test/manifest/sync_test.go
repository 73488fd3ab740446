package manifest_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/skillroute/skillroute/internal/setup/instructions"
	"github.com/skillroute/skillroute/internal/testutil"
)

type generator struct{ *rand.Rand }

func chooseRandom[T any](c generator, from ...T) T { return from[c.IntN(len(from))] }

// generateProse returns random lines of Markdown, some of which resemble markers.
func (c generator) generateProse() (text string) {
	for range c.IntN(4) {
		text += chooseRandom(c, "# Rules\n", "\n", "café 天気  \n", "```\n"+instructions.End+"\n```\n",
			"Mind `"+instructions.Start+"`.\n", "<!-- mine -->\n")
	}
	return text
}

// instructionsFile is the encoded content of a file, with the prefix and suffix that sync must preserve.
type instructionsFile struct{ whole, before, after string }

func (c generator) generateFile() instructionsFile {
	newline := chooseRandom(c, "\n", "\r\n")
	fileEncoding := chooseRandom(c, encoding.Nop, encoding.Nop, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))
	encode := func(text string) string {
		text, _ = fileEncoding.NewEncoder().String(strings.ReplaceAll(text, "\n", newline))
		return text
	}
	before := "Hello\n" + c.generateProse()
	if c.IntN(2) == 0 {
		return instructionsFile{encode(before), encode(before), ""}
	}
	whole := encode(before + instructions.Start + "\nold\n" + instructions.End + "\n" + c.generateProse() +
		chooseRandom(c, "", "no line end"))
	return instructionsFile{whole, encode(before + instructions.Start),
		whole[len(encode(before+instructions.Start+"\nold\n")):]}
}

func (c generator) generateManifest(projects int) string {
	text := "surfaces: {office: [meeting-notes, spreadsheet]}\nprojects:\n"
	for i := range projects {
		text += fmt.Sprintf("  p%d:\n    path: ~/p%[1]d\n    surfaces: [%s]\n    proactive_suggest: %v\n    skills: "+
			"[%s]\n    triggers: {qa: [%q]}\n",
			i, chooseRandom(c, "", "office", "web, office"), c.IntN(2) == 0,
			chooseRandom(c, "", "qa", "verify, qa", "weather, design-review, qa"),
			chooseRandom(c, "find bugs", instructions.End, "```", "a\r\n"+instructions.Start, "@notes.md"))
	}
	return text
}

// For any files and earlier manifests, a second sync changes neither the projects nor a host's settings, and the
// user's text is preserved.
func TestSync_Idempotent(t *testing.T) {
	const projects = 30
	home, c := testutil.NewHome(t), generator{rand.New(rand.NewPCG(5, 11))}
	home.CopyDir(".claude/skills", testutil.RepositoryPath("examples/skills"))
	written := map[string]instructionsFile{}
	for i := range projects {
		home.Write(fmt.Sprintf("p%d/%s", i, chooseRandom(c, "README", ".git/HEAD")), "")
		for _, name := range []string{"CLAUDE.md", "AGENTS.md", "GEMINI.md"} {
			if file := c.generateFile(); c.IntN(2) == 0 {
				written[home.Write(fmt.Sprintf("p%d/%s", i, name), file.whole)] = file
			}
		}
	}
	state := func() map[string]string {
		files := map[string]string{}
		for i := range projects {
			for _, name := range []string{"CLAUDE.md", "AGENTS.md", "GEMINI.md", ".claude/settings.local.json",
				".git/info/exclude"} {
				path := home.Path(fmt.Sprintf("p%d/%s", i, name))
				if info, err := os.Stat(path); err == nil {
					files[path], files[path+" written at"] = home.Read(path), info.ModTime().String()
				}
			}
		}
		return files
	}
	for range 3 {
		home.Write("own/skill-routing.yaml", c.generateManifest(projects))
		before := state()
		home.Run("sync", "--for", "claude")
		once := state()
		if cmp.Equal(before, once) {
			t.Fatal("a new manifest changed nothing")
		}
		home.Run("sync", "--for", "claude")
		if diff := cmp.Diff(once, state()); diff != "" {
			t.Fatalf("the second sync changed:\n%s", diff)
		}
		home.Run("sync", "--check")
		for path, file := range written {
			if actual := once[path]; actual == file.whole || !strings.HasPrefix(actual, file.before) ||
				!strings.HasSuffix(actual, file.after) {
				t.Fatalf("%s was %q, and is %q", path, file.whole, actual)
			}
		}
	}
}
