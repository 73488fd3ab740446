package config

import (
	"strings"
)

// ExpandVariables replaces each ${NAME}, ${env:NAME} and ${NAME:-fallback} with what lookup returns.
// $${ stands for a literal ${, and any other dollar sign is left alone.
func ExpandVariables(text string, lookup func(name, fallback string, hasFallback bool) string) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		reference, after, closed := strings.Cut(rest, "}")
		switch {
		case opened && strings.HasSuffix(before, "$"):
			out.WriteString(before + "{")
			text = rest
		case closed:
			out.WriteString(before + lookup(strings.Cut(strings.TrimPrefix(reference, "env:"), ":-")))
			text = after
		default:
			return out.String() + text
		}
	}
}
