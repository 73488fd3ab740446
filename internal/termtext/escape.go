// Package termtext owns the formatting of untrusted text for a terminal, so that it can neither control the terminal
// nor be invisible.
package termtext

import (
	"strconv"
	"strings"
	"unicode"
)

// Text escapes the control, invisible and bidirectional characters in s, except newlines and tabs.
func Text(s string) string {
	if !strings.ContainsFunc(s, isInvisible) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if isInvisible(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line is Text with each run of whitespace collapsed to one space.
func Line(s string) string {
	return Text(strings.Join(strings.Fields(s), " "))
}

// Clip is Line, truncated to at most limit characters.
func Clip(s string, limit int) string {
	runes := []rune(Line(s))
	if len(runes) <= limit {
		return string(runes)
	}
	return strings.TrimRight(string(runes[:limit-1]), " ") + "…"
}

// QuoteArgument is Line quoted as one POSIX shell argument, for a suggested command.
func QuoteArgument(s string) string {
	s = Line(s)
	if s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:/+@", r)
	}) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func isInvisible(r rune) bool {
	return r != '\n' && r != '\t' && (!unicode.IsGraphic(r) || r == unicode.ReplacementChar)
}
