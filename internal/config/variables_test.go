package config

import (
	"strings"
	"testing"
)

func formatLookup(name, fallback string, _ bool) string { return "<" + name + "|" + fallback + ">" }

func TestExpandVariables(t *testing.T) {
	for written, expected := range map[string]string{
		"${A}${env:B}/${C:-d:-e}": "<A|><B|>/<C|d:-e>",
		"$A costs $5, ${unclosed": "$A costs $5, ${unclosed",
		"$${A} $$${B}":            "${A} $${B}",
	} {
		if actual := ExpandVariables(written, formatLookup); actual != expected {
			t.Errorf("%s: got %s, expected %s", written, actual, expected)
		}
	}
}

func FuzzExpandVariables_EscapedText(f *testing.F) {
	f.Add("a $${b} ${c:-d} $")
	f.Fuzz(func(t *testing.T, text string) {
		if actual := ExpandVariables(strings.ReplaceAll(text, "${", "$${"), formatLookup); actual != text {
			t.Errorf("got %q", actual)
		}
	})
}
