package frontmatter

import (
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestDialects(t *testing.T) {
	dialects := [...]Dialect{ParseClaude, ParseOpenClaw, ParseCodex, ParseGemini, ParseOpenCode, ParseCursor}
	type results = [len(dialects)]string // the description, or the code of the problem
	for _, test := range []struct {
		name, text string
		expected   results
	}{
		{"valid", "---\nname: a\ndescription: x\n---\n", results{"x", "x", "x", "x", "x", "x"}},
		{"CRLF", "---\r\nname: a\r\ndescription: x\r\n---\r\n", results{"x", "x", "x", "x", "x", "x"}},
		{"byte order mark", "\ufeff---\nname: a\ndescription: x\n---\n",
			results{"x", "x", CodeInvalid, CodeInvalid, "x", CodeUnknown}},
		{"unquoted colon", "---\nname: a\ndescription: x: y\n---\n",
			results{"x: y", "x: y", "x: y", "x: y", "x: y", CodeUnknown}},
		{"no name", "---\ndescription: x\n---\n", results{"x", "x", "x", CodeInvalid, CodeInvalid, CodeUnknown}},
		{"no frontmatter", "# Title\n",
			results{"Title", CodeInvalid, CodeInvalid, CodeInvalid, CodeInvalid, CodeUnknown}},
		{"duplicate key", "---\nname: a\ndescription: x\ndescription: y\n---\n",
			results{"y", CodeInvalid, CodeInvalid, "y", "y", "y"}},
		{"dashes in a value", "---\nname: a\ndescription: x---y\n---\n",
			results{"x", "x---y", "x---y", "x---y", "x---y", "x---y"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			document := &Document{Text: test.text}
			var actual results
			for i, parse := range dialects {
				fields, problem := parse(document)
				actual[i] = fields.Description
				if problem != nil {
					actual[i] = problem.Code
				}
			}
			testutil.AssertEqual(t, actual, test.expected)
		})
	}
}

func TestExtractFirstLine_CountsUTF16Units(t *testing.T) {
	for _, test := range []struct{ body, expected string }{
		{"", "Skill"},
		{strings.Repeat("a", 100), strings.Repeat("a", 100)},
		{strings.Repeat("a", 101), strings.Repeat("a", 97) + "..."},
		{strings.Repeat("🦀", 51), strings.Repeat("🦀", 48) + "..."},
	} {
		testutil.AssertEqual(t, extractFirstLine(test.body), test.expected)
	}
}

func TestRequirements_LenientParserMatchesOpenClaw(t *testing.T) {
	for _, test := range []struct {
		name, metadata string
		expected       *Requirements
	}{
		{"absent", "\n  author: a", nil},
		{"always true", "\n  openclaw:\n    always: true", &Requirements{Always: true}},
		{"always yes", "\n  openclaw:\n    always: yes", &Requirements{}},
		{"always quoted", "\n  openclaw:\n    always: 'true'", &Requirements{}},
		{"key case", "\n  openclaw:\n    primaryenv: A\n    skillKey: b", &Requirements{SkillKey: "b"}},
		{"separators", "\n  openclaw:\n    os: linux, darwin win32",
			&Requirements{OS: []string{"linux", "darwin", "win32"}}},
		{"legacy key", ` {"clawdbot": {"requires": {"anyBins": ["a", 1]}}}`, &Requirements{AnyBins: []string{"a"}}},
		{"JSON5 string", ` '{openclaw: {requires: {env: ["A",]}}}'`, &Requirements{Env: []string{"A"}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			text := "---\ndescription: x\nmetadata:" + test.metadata + "\n---\n"
			fields, problem := ParseOpenClaw(&Document{Text: text})
			testutil.AssertEqual(t, problem, nil)
			testutil.AssertEqual(t, fields.Requirements, test.expected)
			testutil.AssertEqual(t, ParseRequirements(FindMetadata(ParseLenient(text).Mapping)), test.expected)
		})
	}
}

func TestDecodeStrict(t *testing.T) {
	for text, expected := range map[string]map[string]any{
		"---\nname: a\ndate: 2026-01-02\n---\n": {"name": "a", "date": "2026-01-02"},
		"\n---\nname: a\n---\n":                 nil,
		"---\nname: a\n":                        nil,
		"---\nname: a: b\n---\n":                nil,
		"---\nname: a\nname: b\n---\n":          nil,
	} {
		testutil.AssertEqual(t, DecodeStrict(text), expected)
	}
}
