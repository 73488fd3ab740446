// Package strutil has the string predicates over lists that the scanner's rules share. None of them allocates.
package strutil

import (
	"slices"
	"strings"
)

// IsInList reports whether word is one of the space-separated words of list.
func IsInList(word, list string) bool {
	for word != "" {
		offset := strings.Index(list, word)
		if offset < 0 {
			return false
		}
		end := offset + len(word)
		if (offset == 0 || list[offset-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return !strings.Contains(word, " ")
		}
		_, list, _ = strings.Cut(list[offset:], " ")
	}
	return false
}

// ContainsAny reports whether text contains one of substrings.
func ContainsAny(text string, substrings ...string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}

// HasAnyPrefix reports whether text starts with one of prefixes, none of which may be empty.
func HasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && text[0] == prefix[0] && text[:len(prefix)] == prefix {
			return true
		}
	}
	return false
}

// HasAnySuffix reports whether text ends with one of suffixes, none of which may be empty.
func HasAnySuffix(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if offset := len(text) - len(suffix); offset >= 0 && text[offset] == suffix[0] && text[offset:] == suffix {
			return true
		}
	}
	return false
}
