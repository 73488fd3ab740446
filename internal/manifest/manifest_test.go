package manifest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/skillroute/skillroute/internal/testutil"
)

func writeManifest(t *testing.T, text string) string {
	return testutil.WriteFile(t, filepath.Join(t.TempDir(), FileName), text)
}

// Every later release must read this as this one does.
const version1 = `version: 1
files: [AGENTS.md]
surfaces:
  content: [email-craft, qa]
projects:
  blog:
    path: ~/blog
    surfaces: [marketing-site, Content]
    proactive_suggest: no
    skills: [/design-review, qa]
    triggers: {qa: find bugs}
    tools: {allow: , deny: [github]}
    phrasings: tests.yaml
default:
  skills: "*"
`

func TestReadFile_Version1Encodings(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(version1)
	for _, text := range []string{version1, "\ufeff" + version1, strings.ReplaceAll(version1, "\n", "\r\n"), utf16,
		"---\n" + version1 + "---\n"} {
		f, err := Search{}.readFile(writeManifest(t, text))
		if err != nil {
			t.Fatal(err)
		}
		p := f.Project("BLOG")
		actual := []any{p.RoutedSkills().Names(), p.IsExplicitOnly(), []string(p.Files), Selection{User: p}.Triggers(),
			p.Tools.Allow != nil, f.Project(Default).HasSkillList()}
		expected := []any{[]string{"design-review", "qa", "email-craft"}, true, []string{"AGENTS.md"},
			map[string][]string{"qa": {"find bugs"}}, true, false}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Error(diff)
		}
	}
}

func TestParse_ErrorLineAndCause(t *testing.T) {
	for text, expected := range map[string]string{
		"project:\n  a: {}":                              `m:1: unknown key "project" (did you mean "projects"?)`,
		"projects:\n  - a":                               "m:2: expected each project's name",
		"projects:\n  a: [qa]":                           "m:2: expected the project's keys",
		"projects:\n  a:\n    proactive_suggest: maybe":  "m:3: expected true or false",
		"projects:\n  a:\n    skills:\n      - qa: x":    `m:4: unknown key "qa"`,
		"projects:\n  a:\n    skills: [qa, '*']":         `m:2: project a lists "*" beside`,
		"projects:\n  a:\n  A:":                          "m:3: project A is given twice",
		"projects:\n  default:\ndefault:":                "m:3: project default is given twice",
		"projects: {}\n---\nprojects:\n  a:":             "m:2: a second YAML document",
		"version: 2\nlater: true":                        "m:1: written for a newer skillroute",
		"projects:\n  a:\n    tools:\n      alow: [git]": `m:4: unknown key "alow"`,
		"projects:\n  a:\n\tskills: []":                  "m:3: indented with a tab",
		"projects:\n  a:\n    proactive_suggest:":        "m:3: proactive_suggest needs true or false",
		"```yaml\nprojects:\n```":                        "m:1: a Markdown code fence",
		"just words":                                     "m:1: expected projects:",
	} {
		if _, err := Parse("m", text); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %s", text, err, expected)
		}
	}
}

func TestParse_EmptyAllowListThroughAlias(t *testing.T) {
	f, err := Parse("m", "projects:\n  a: &a\n    tools: &t\n      allow:\n  b: {tools: *t}\n  c: {<<: *a}\n  d: *a")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range f.Projects {
		if p.Tools.Allow == nil {
			t.Errorf("%s allows every tool", p.Name)
		}
	}
}

func TestSkills_RepositoryOnlyNarrows(t *testing.T) {
	project := func(skills string) *Project {
		f, err := Parse("m", "default:\n  skills: "+skills)
		if err != nil {
			t.Fatal(err)
		}
		return f.Projects[0]
	}
	identify := strings.NewReplacer("alias", "b").Replace
	for _, c := range []struct{ user, repo, allowed, removed string }{
		{"[a, b]", "[alias, c, a]", "b a", "c"},
		{"[a, b]", "'*'", "a b", ""},
		{"'*'", "[c]", "c", ""},
		{"[]", "[c]", "", "c"},
	} {
		allowed, removed := Selection{User: project(c.user), Repo: project(c.repo)}.Skills(identify)
		if allowed == nil || !slices.Equal(allowed, strings.Fields(c.allowed)) ||
			!slices.Equal(removed.Names(), strings.Fields(c.removed)) {
			t.Errorf("%+v: allowed %v, removed %v", c, allowed, removed)
		}
	}
}

func TestEditor(t *testing.T) {
	add := func(first bool) func(*Editor) error {
		return func(e *Editor) error { _, err := e.AddSkill("p", "x", first); return err }
	}
	remove := func(e *Editor) error { return e.RemoveSkill("p", "x") }
	project := func(e *Editor) error { return e.AddProject("q", Entry{Skills: []string{"x"}}) }
	drop := func(e *Editor) error { return e.RemoveProject("P") }
	trigger := func(e *Editor) error { return e.AddTrigger("p", "x", "say: hi, now") }
	for _, c := range []struct {
		edit          func(*Editor) error
		before, after string
	}{
		{add(false), "projects:\n  p: # é\n", "projects:\n  p: # é\n    skills: [x]\n"},
		{add(false), "projects:\n  p: {}\n", "projects:\n  p:\n    skills: [x]\n"},
		{add(false), "projects: {p: {path: é}}", "projects: {p: {skills: [x], path: é}}"},
		{add(false), "projects:\n  p:\n    skills: # none\n", "projects:\n  p:\n    skills: [x] # none\n"},
		{add(false), "projects:\n  p:\n    skills: a, b # two\n", "projects:\n  p:\n    skills: [a, b, x] # two\n"},
		{add(false), "projects:\r\n  p:\r\n    skills:\r\n    - a",
			"projects:\r\n  p:\r\n    skills:\r\n    - a\r\n    - x\r\n"},
		{add(false), "\ufeffprojects:\n  p: {skills: [é, 'b']}", "\ufeffprojects:\n  p: {skills: [é, 'b', x]}"},
		{add(true), "projects:\n  p: {skills: [a, x]}", "projects:\n  p: {skills: [x, a]}"},
		{add(false), "projects:\n  o: {skills: &s [a]}\n  p: {skills: *s}",
			"projects:\n  o: {skills: &s [a]}\n  p: {skills: [a, x]}"},
		{add(false), "projects:\n  p: {skills: &s [a]}\n  o: {skills: *s}", ""},
		{remove, "projects:\n  p: {skills: [/x, a, \"x\"]}", "projects:\n  p: {skills: [a]}"},
		{remove, "projects:\n  p:\n    skills: [\n      x, # why\n      a,\n    ]",
			"projects:\n  p:\n    skills: [\n      # why\n      a,\n    ]"},
		{remove, "surfaces: {s: [x]}\nprojects:\n  p: {surfaces: s}", ""},
		{drop, "projects:\n  # first\n  p: # a\n    skills:\n    - x\n    # b\n  # second\n  q:",
			"projects:\n  # first\n  # second\n  q:"},
		{drop, "projects:\r\n  p: {skills: [x]}", "projects:\r\n"},
		{drop, "projects: {p: {}, q: {}}", ""},
		{drop, "projects:\n  p: &p {skills: [x]}\n  q: *p", ""},
		{trigger, "projects:\n  p:\n    skills: [x]\n",
			"projects:\n  p:\n    skills: [x]\n    triggers:\n      x: ['say: hi, now']\n"},
		{trigger, "projects:\n  p:\n    triggers:\n      /X: one # a\n",
			"projects:\n  p:\n    triggers:\n      /X: [one, 'say: hi, now'] # a\n"},
		{trigger, "projects:\n  p: {triggers: {x: ['it''s']}}",
			"projects:\n  p: {triggers: {x: ['it''s', 'say: hi, now']}}"},
		{trigger, "projects:\n  p: {triggers: &t {y: a}}\n  q: {triggers: *t}", ""},
		{project, "# mine", "# mine\nprojects:\n  q:\n    skills:\n      - x\n"},
		{project, "projects: {} # later\n", "projects: # later\n  q:\n    skills:\n      - x\n"},
		{project, "projects:\n    p:\n        skills: []\n        # more\n# end\n",
			"projects:\n    p:\n        skills: []\n        # more\n    q:\n        skills:\n            - x\n# end\n"},
	} {
		e, err := Edit(writeManifest(t, c.before))
		if err != nil {
			t.Fatal(err)
		}
		if err = c.edit(e); (err != nil) != (c.after == "") {
			t.Errorf("%q: got error %v", c.before, err)
		} else if err == nil {
			err = e.Save()
			if actual, _ := os.ReadFile(e.Path); string(actual) != c.after || err != nil {
				t.Errorf("%q: got %q, %v; expected %q", c.before, actual, err, c.after)
			}
		}
	}
}

// FuzzEdit checks that each edit of a valid manifest is applied or rejected, preserves comments, and affects only the
// named skill.
func FuzzEdit(f *testing.F) {
	f.Add(version1)
	f.Add("projects:\n  p: # a\n    skills: # b\n      - qa # c\n  q: {skills: [qa, b]} # d\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("m", text)
		if err != nil || len(file.Projects) == 0 {
			return
		}
		e, name := &Editor{File: file, text: source{text, "\n"}}, file.Projects[0].Name
		_, _ = e.AddSkill(name, "qa", true)
		_ = e.AddTrigger(name, "qa", "find bugs")
		removed := e.RemoveSkill(name, "qa") == nil
		_ = e.AddProject("added", Entry{})
		if strings.Count(e.text.String(), " #") < strings.Count(text, " # ") {
			t.Errorf("%q lost a comment: %q", text, e.text)
		}
		others := slices.DeleteFunc(file.Projects[0].Skills.Names(), func(name string) bool {
			return strings.EqualFold(name, "qa")
		})
		if actual := e.Project(name).Skills.Names(); removed && !slices.Equal(actual, others) {
			t.Errorf("%q: the list became %q", text, actual)
		}
		if before := len(e.Projects); e.RemoveProject(name) == nil &&
			(e.Project(name) != nil || len(e.Projects) != before-1) {
			t.Errorf("%q: removing %s left %q", text, name, e.text)
		}
	})
}
