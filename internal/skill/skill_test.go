package skill

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestParse_FrontmatterRecovery(t *testing.T) {
	for _, c := range []struct{ text, name, description, problems string }{
		{"---\nname: a\ndescription: Do it.\n---\nBody", "a", "Do it.", ""},
		{"--- \nName: 7\nDescription: >-\n  Do\n  it.\n---", "7", "Do it.", ""},
		{"---\n# note\ndescription: [Do, it.]\n---\n", "directory", "Do it.", ""},
		{"---\nname: a\ndescription: Use when: x\n  and y\n---\n", "a", "Use when: x and y", "invalid-yaml:3"},
		{"---\ndescription: \"Say \"hi\" now\"\n---\n", "directory", `Say "hi" now`, "invalid-yaml:2"},
		{"---\ndescription: \"Quoted\" then more\n---\n", "directory", `"Quoted" then more`, "invalid-yaml:2"},
		{"---\nargument-hint: [a] [b]\ndescription: Do it.\n---\n", "directory", "Do it.", "invalid-yaml:2"},
		{"---\ndescription: |\nDo it.\n---\n", "directory", "Do it.", "invalid-yaml:2"},
		{"---\nname：a\ndescription：做。\n---\n", "a", "做。", "invalid-yaml:2"},
		{"---\ndescription: Old.\ndescription: New.\n---\n", "directory", "New.", "duplicate-key:3"},
		{"---\ndescription: From #80 up\n---\n", "directory", "From #80 up", "comment-in-description:2"},
		{"\n<!-- made by a tool -->\n---\ndescription: Do it.\n---\n", "directory", "Do it.", "late-frontmatter:3"},
		{"---\ndescription: Do it.\n\n# Title\n", "directory", "Do it.", "open-frontmatter:1"},
		{"# Title\n\nFold a\ncrane.\n\nMore.", "directory", "Fold a crane.", "no-frontmatter:1"},
		{"---\nname: a\n---\nFold it.", "a", "Fold it.", "no-description:1"},
		{"---\nname: \"a\\e[2J\"\ndescription: Do it.\n---\n", "directory", "Do it.", "name:2"},
		{"", "directory", "", "empty:1"},
	} {
		s := Parse("directory", c.text)
		var problems []string
		for _, p := range s.Problems {
			problems = append(problems, fmt.Sprintf("%s:%d", p.Code, p.Line))
		}
		if s.Name != c.name || s.Description != c.description || strings.Join(problems, " ") != c.problems {
			t.Errorf("%q\n gives %q, %q, %q", c.text, s.Name, s.Description, problems)
		}
	}
}

func TestParseClauses(t *testing.T) {
	for _, test := range []struct{ description, expected string }{
		{
			`Audit a page. Use when: "audit the design", "does this look right". Do NOT use for broken links (that is qa).`,
			"+audit the design|+does this look right|-broken links (that is qa)>qa",
		},
		{
			"Plan dinners. Use when the user asks for a meal plan.",
			"+the user asks for a meal plan",
		},
		{
			"Triggers on 'what's due', 'park this'. Not for calendars; use agenda instead.",
			"+what's due|+park this|-calendars>agenda",
		},
		{
			"Write posts. For launches, see launch. For ads, use `paid-ads`.",
			"-For launches, see launch>launch|-For ads, use `paid-ads`>paid-ads",
		},
		{
			"Count boxes. SKIP when: sign-in fails (auth-setup), costs matter (use economics).",
			"-sign-in fails (auth-setup)>auth-setup|-costs matter (use economics)>economics",
		},
		{
			"Lint code (not for Python) in any editor.",
			"-Python",
		},
		{
			"Search fast. Use ripgrep for large trees. Use tabs instead of spaces.",
			"",
		},
		{
			"当用户需要审查合同时使用。不适用于起草合同。",
			"+需要审查合同时使用|-起草合同",
		},
		{
			"Токены. НЕ для профиля (используй my-profile).",
			"-профиля (используй my-profile)>my-profile",
		},
	} {
		c := ParseClauses(test.description, "self")
		var actual []string
		for _, trigger := range c.Triggers {
			actual = append(actual, "+"+trigger)
		}
		for _, exclusion := range c.Exclusions {
			actual = append(actual, strings.Join(append([]string{"-" + exclusion.Text}, exclusion.Instead...), ">"))
		}
		if strings.Join(actual, "|") != test.expected {
			t.Errorf("%s\n  actual: %s\nexpected: %s", test.description, strings.Join(actual, "|"), test.expected)
		}
	}
}

func TestParse_TriggersOutsideDescription(t *testing.T) {
	s := Parse("a", "---\ndescription: Do it.\nwhen_to_use: The build is red.\ntriggers: fix ci, ci broke\n---\n"+
		"## When to use\n- A job times out\n\n```\n# not a heading\n```\n"+
		"## When NOT to use\n- Writing new pipelines\n## Steps\n- Read the log\n")
	actual := []any{s.Triggers, s.Uses, s.NonUses, len(s.Headings)}
	expected := []any{
		[]string{"The build is red", "fix ci", "ci broke"},
		[]string{"A job times out"},
		[]Exclusion{{Text: "Writing new pipelines"}},
		3,
	}
	testutil.AssertEqual(t, actual, expected)
}

func TestParse_RequirementNotations(t *testing.T) {
	expected := &frontmatter.Requirements{OS: []string{"darwin"}, Bins: []string{"jq", "gh"}}
	for _, metadata := range []string{
		"\n  openclaw:\n    os: darwin\n    requires:\n      bins: jq, gh",
		` {"clawdbot": {"os": ["darwin"], "requires": {"bins": ["jq", "gh"]}}}`,
		` '{openclaw: {os: ["darwin"], requires: {bins: ["jq", "gh",]}}}'`,
	} {
		actual := Parse("a", "---\ndescription: Do it.\nmetadata:"+metadata+"\n---\n").Requires
		if !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s gives %+v", metadata, actual)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("---\nname: a\ndescription: Use when: \"x\" (not for y; use z-z). 不适用于\n" +
		"metadata: {routing: {patterns: ['(']}}\n---\n## When to use\n- x")
	f.Add("---\na: &a [*a, *a]\ndescription: *a\ntriggers: *a\n---")
	f.Fuzz(func(t *testing.T, text string) {
		s := Parse("directory", text)
		s.ReadRules("routing.yaml", text)
		if s.Name == "" || utf8.ValidString(text) && !utf8.ValidString(strings.Join(s.Statements, "")) &&
			!strings.Contains(text, "binary") {
			t.Fatalf("name %q, statements %q", s.Name, s.Statements)
		}
	})
}
