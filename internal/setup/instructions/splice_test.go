package instructions

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSplice(t *testing.T) {
	const pair = Start + "\nnew\n" + End
	for name, test := range map[string]struct{ text, expected string }{
		"empty":            {"", pair + "\n"},
		"no last line end": {"a", "a\n\n" + pair + "\n"},
		"CRLF":             {"a\r\n", "a\r\n\r\n" + Start + "\r\nnew\r\n" + End + "\r\n"},
		"mixed line ends":  {"a\r\n" + Start + "\nold\n" + End + "\r\nb", "a\r\n" + pair + "\r\nb"},
		"pair on one line": {Start + End + "\n", pair + "\n"},
		"tight spelling": {"<!--Skill-Routing:start-->\n<!--skill-routing:end-->",
			"<!--Skill-Routing:start-->\nnew\n<!--skill-routing:end-->"},
		"in a longer fence":   {"````\n```\n" + Start + "\n````\n", "````\n```\n" + Start + "\n````\n\n" + pair + "\n"},
		"in a list's fence":   {"- ~~~\n  " + End + "\n  ~~~\n", "- ~~~\n  " + End + "\n  ~~~\n\n" + pair + "\n"},
		"indented as code":    {"    " + Start + "\n", "    " + Start + "\n\n" + pair + "\n"},
		"quoted in prose":     {"Mind `" + Start + "`.\n", "Mind `" + Start + "`.\n\n" + pair + "\n"},
		"inline, not a fence": {"```a``` b\n" + Start + "\n" + End, "```a``` b\n" + pair},
	} {
		if actual, err := Splice(test.text, "new\n"); actual != test.expected || err != nil {
			t.Errorf("%s: got %q, %v; expected %q", name, actual, err, test.expected)
		}
	}
}

func TestSplice_InvalidMarkers(t *testing.T) {
	for text, expected := range map[string]string{
		"a\n" + Start + "\n":                         "line 2: a start marker has no end",
		"a\r\n\r\n" + End:                            "line 3: an end marker has no start",
		End + "\n" + Start:                           "line 1: an end marker has no start",
		strings.Repeat(Start+"\n"+End+"\n", 2):       "line 3: a second start marker",
		Start + "\n" + End + "\n" + End:              "line 3: an end marker has no start",
		"a\n```go\n" + Start + "\n" + End + "\nmore": "line 2: this code fence is never closed",
	} {
		if _, err := Splice(text, "new\n"); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %s", text, err, expected)
		}
	}
}

// checkSplice checks that Splice is idempotent, and that a different body changes only the text between the markers.
func checkSplice(t *testing.T, text, trigger string) {
	body := "1. `/qa`. Use when: " + escapeMarkdown(trigger) + "\n"
	once, err := Splice(text, body)
	if err != nil {
		return
	}
	if twice, err := Splice(once, body); twice != once || err != nil {
		t.Fatalf("%q: the second splice gave %q, %v after %q", text, twice, err, once)
	}
	direct, _ := Splice(text, "other\n")
	if after, _ := Splice(once, "other\n"); after != direct {
		t.Fatalf("%q: %q left a trace: %q", text, body, after)
	}
	if pair, _, _ := findPair(text); pair == nil && !strings.HasPrefix(once, text) {
		t.Fatalf("%q: appending changed the text: %q", text, once)
	} else if pair != nil && (!strings.HasPrefix(once, text[:pair[0].to]) ||
		!strings.HasSuffix(once, text[pair[1].from:])) {
		t.Fatalf("%q: bytes outside the markers changed: %q", text, once)
	}
}

func TestSplice_RandomText(t *testing.T) {
	pieces := []string{Start, End, "\n", "\n", "\n", "\r\n", "\r", "```", "~~~", "text", " ", "    ", "- ", "<!--", "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	generateText := func() (text string) {
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 20000 {
		checkSplice(t, generateText(), generateText())
	}
}

func FuzzSplice(f *testing.F) {
	f.Add("a\n"+Start+"\nold\n"+End+"\n", End)
	f.Fuzz(checkSplice)
}

func TestRemove_RevertsSplice(t *testing.T) {
	for _, text := range []string{"", "a\n", "a\r\n\r\n"} {
		with, _ := Splice(text, "new\n")
		if actual, err := Remove(with); actual != text || err != nil {
			t.Errorf("got %q, %v; expected %q", actual, err, text)
		}
	}
}
