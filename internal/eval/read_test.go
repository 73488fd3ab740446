package eval

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func parseAndFormat(name, text, owner string) (string, error) {
	cases, err := parseLines(name, text, AutoDetect)
	if !strings.HasSuffix(name, ".txt") {
		cases, err = parseStructured(name, text, owner)
	}
	var lines []string
	for _, c := range cases {
		lines = append(lines, fmt.Sprintf("%d %s: %s", c.Line, c.Query, c.FormatExpected()))
	}
	return strings.Join(lines, "; "), err
}

func TestReadCases_Formats(t *testing.T) {
	for _, c := range []struct{ name, text, owner, expected string }{
		{"a.txt", "# note\n\nturn a -> b => qa, /verify\n\"find bugs\"\tqa\nqa | find bugs\n#12 is slow => none", "",
			"3 turn a -> b: qa or verify; 4 find bugs: qa; 5 find bugs: qa; 6 #12 is slow: nothing"},
		{"a.txt", "hello there\nwhy is a -> b", "", "1 hello there: nothing; 2 why is a -> b: nothing"},
		{"a.yaml", "Should-Trigger:\n  qa: one\nshould_not_trigger:\n  qa: [two]\n  none: [three]", "",
			"2 one: qa; 4 two: not qa; 5 three: nothing"},
		{"a.yaml", "cases:\n- {query: a, expect: [x, y], reject: z}\n- {prompt: b, expect: }", "",
			"2 a: x or y, and not z; 3 b: nothing"},
		{"a.json", "{\"skill\": \"qa\", \"queries\": [\n{\"query\": \"\\ud83d\\ude00\", \"should_trigger\": " +
			"\"False\"}]}", "qa", "2 😀: not qa"},
		{"a.json", `{"should_trigger": ["a"], "should_not_trigger": [{"query": "b"}]}`, "qa", "1 a: qa; 1 b: not qa"},
	} {
		if actual, err := parseAndFormat(c.name, c.text, c.owner); actual != c.expected || err != nil {
			t.Errorf("%q: got %s, %v; expected %s", c.text, actual, err, c.expected)
		}
	}
}

func TestParseStructured_CaseProject(t *testing.T) {
	cases, err := parseStructured("a.yaml",
		"project: blog\ncases:\n- {query: a, expect: qa, project: shop}\n- {query: b, expect: qa}", "")
	if err != nil || cases[0].Project != "shop" || cases[1].Project != "blog" {
		t.Errorf("got %+v, %v", cases, err)
	}
}

func TestReadCases_Errors(t *testing.T) {
	for _, c := range []struct{ name, text, expected string }{
		{"a.txt", "find bugs => qa\nno arrow here", "a.txt:2: no skill is named"},
		{"a.txt", "My phrasings\nfind bugs => qa", "a.txt:1: no skill is named, though line 2"},
		{"a.yaml", "should_not_trigger: [a]\n---\nshould_not_trigger: [b]", "a.yaml:2: a second YAML document"},
		{"a.yaml", "should_triger: {}", `a.yaml:1: unknown key "should_triger" (did you mean "should_trigger"?)`},
		{"a.yaml", "should_trigger:\n  qa:\n    - todo: find bugs", "a.yaml:3: expected a request (in quotes"},
		{"a.yaml", "should_trigger: [find bugs]", "a.yaml:1: expected each skill's name"},
		{"a.yaml", "- query: a\n  expcet: qa", `a.yaml:2: unknown key "expcet"`},
		{"a.yaml", "- query: a", "a.yaml:1: a case needs expect"},
		{"a.json", "[\n{\"query\": \"a\", \"should_trigger\": true}]",
			"a.json:2: should_trigger does not say which skill"},
		{"a.json", "[\n{\"query\": \"a\"},\n]", "a.json:3: not valid JSON"},
	} {
		if _, err := parseAndFormat(c.name, c.text, ""); err == nil || !strings.HasPrefix(err.Error(), c.expected) {
			t.Errorf("%q: got %v, expected %s", c.text, err, c.expected)
		}
	}
}

func FuzzReadCases(f *testing.F) {
	f.Add(`[{"query": "a", "should_trigger": true}]`)
	f.Add("should_trigger:\n  qa: [a => b]")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range []string{"a.txt", "a.yaml", "a.json"} {
			if _, err := parseAndFormat(name, text, "qa"); err != nil && !strings.HasPrefix(err.Error(), name+":") {
				t.Errorf("the error names no file: %v", err)
			}
		}
		// Any request comes back whole from an author's file, as the standard library writes it.
		if strings.TrimSpace(text) != "" && utf8.ValidString(text) {
			written, _ := json.MarshalIndent([]any{map[string]any{"query": text, "should_trigger": true}}, "", " ")
			if actual, err := parseAndFormat("a.json", string(written), "qa"); actual != "3 "+text+": qa" {
				t.Errorf("%s: got %q, %v", written, actual, err)
			}
		}
	})
}

// Every later release must read this file.
func TestReadBaseline_Version1(t *testing.T) {
	baseline, err := ReadBaseline("testdata/baseline-1.json")
	if err != nil {
		t.Fatal(err)
	}
	s := Summarize([]Outcome{{Case: Case{Project: "site", Query: "find bugs", Expect: []string{"qa"}}},
		{Case: Case{Query: "hello"}, Passed: true}}, baseline)
	if !s.OK() || s.Known != 1 || s.Fixed != 1 {
		t.Errorf("got %+v, expected one known failure and one fixed", s)
	}
}
