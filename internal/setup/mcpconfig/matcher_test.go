package mcpconfig

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestCanMatchServer(t *testing.T) {
	for matcher, expected := range map[string]bool{
		".*delete.*": true, "delete": true, "_repo$": true, "mcp__.*__write.*": true, "mcp__gh__merge": true,
		"^mcp": true, "Bash|mcp__g[a-z]__.*": true, "mcp__(db|gh)__.*": true, "(?!Bash).*": true, "(?i)DELETE": true,
		"mcp__.*__(Write|Edit)": true, "Bash, mcp__gh__merge": true, "(Edit|.*drop)": true,

		"Bash": false, "Edit|Write": false, "(Edit|Write)": false, "^(Bash|Read)$": false, "Notebook.*": false,
		"Write|mcp__db__.*": false, "mcp__gh2__.*": false, "mcp__(db|notes)__.*": false, "^delete": false,
		"apply_patch": false, "mcp__db__drop": false,
	} {
		if actual := canMatchServer(matcher, "gh"); actual != expected {
			t.Errorf("canMatchServer(%q) = %v, expected %v", matcher, actual, expected)
		}
	}
}

func TestCanMatchWithPrefix_NoFalseNegative(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 6))
	tokens := []string{"^", "$", "mcp", "__", "gh", "db", "del", ".*", ".",
		"|", "(", ")", "?", "+", "[a-h]", `\b`, `\w+`}
	matchCount := 0
	for range 20_000 {
		pattern := ""
		for range 1 + random.IntN(6) {
			pattern += tokens[random.IntN(len(tokens))]
		}
		compiled, err := regexp.Compile(pattern)
		if err != nil || !compiled.MatchString("mcp__gh__del") && !compiled.MatchString("mcp__gh__a") {
			continue
		}
		matchCount++
		if !canMatchWithPrefix(pattern, "mcp__gh__") {
			t.Fatalf("pattern %q matches a tool of gh, but canMatchWithPrefix returned false", pattern)
		}
	}
	if matchCount < 1000 {
		t.Errorf("only %d generated patterns matched", matchCount)
	}
}

func FuzzCanMatchServer(f *testing.F) {
	for _, matcher := range []string{"", "(", ")(", `\`, "[|]", "(?:a|b)", "()", "a||b"} {
		f.Add(matcher)
	}
	f.Fuzz(func(t *testing.T, matcher string) {
		if !canMatchServer("mcp__gh__.*|"+matcher, "gh") {
			t.Errorf("the alternative %q hides a match", matcher)
		}
	})
}
