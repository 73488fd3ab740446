package skill

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skillroute/skillroute/internal/ngram"
)

// exclusionMarkers make the rest of a sentence an exclusion. At one offset, the longest marker applies.
var exclusionMarkers = [...]string{
	"do not use", "do not use for", "do not use when", "do not use this skill", "do not use this skill for",
	"do not use it for", "don't use", "don't use for", "don't use when", "never use for", "never use this",
	"avoid using for", "avoid for", "avoid when", "do not trigger", "do not trigger for", "do not trigger on",
	"do not trigger when", "don't trigger", "does not trigger", "not triggered by", "should not trigger",
	"do not invoke", "do not implicitly", "do not activate", "do not apply", "do not load", "should not be used",
	"not for", "not when", "not intended for", "not meant for", "not suitable for", "not designed for",
	"not to be used", "not a replacement for", "not a substitute for", "does not cover", "doesn't cover",
	"does not handle", "doesn't handle", "does not apply", "when not to use", "skip for", "skip when", "skip on",
	"skip if", "skip this skill", "out of scope", "anti-triggers", "negative triggers", "不适用于", "不适用", "不適用於", "不適用",
	"不用于", "不用於", "不要用于", "不适合", "不触发", "不要触发", "不应触发", "请勿用于", "勿用于", "不负责", "不处理", "не для", "не используй",
	"не использовать", "не подходит для",
}

// leadingExclusionMarkers are exclusion markers only at the start of a clause.
var leadingExclusionMarkers = [...]string{
	"skip", "exclude", "excludes", "excluding", "not", "does not", "doesn't", "unlike", "distinct from", "排除",
}

// triggerMarkers introduce the conditions for using a skill.
var triggerMarkers = [...]string{
	"use when", "use whenever", "use for", "use to", "use if", "use after", "use before", "use during", "use on",
	"use only", "use it when", "use it for", "use it to", "use this when", "use this whenever", "use this for",
	"use this to", "use this skill", "use this skill when", "use this skill whenever", "use this skill for",
	"use this skill to", "use proactively", "also use when", "used when", "used for", "useful when", "useful for",
	"when to use", "this skill should be used when", "when the user", "when a user", "when users",
	"whenever the user", "when you need", "when asked", "if the user", "trigger", "triggers", "trigger on",
	"triggers on", "trigger when", "triggers when", "triggered by", "triggered when", "triggers include",
	"trigger phrases", "trigger phrases include", "trigger keywords", "keywords:", "when:", "invoke when",
	"invoke for", "activate when", "activates when", "activates on", "activates for", "apply when", "applies when",
	"load when", "run when", "当用户", "當用戶", "當使用者", "适用于", "適用於", "适用场景", "使用场景", "触发词", "触发", "觸發", "用于", "используй",
	"используйте", "использовать когда", "когда пользователь",
}

// findMarker returns the offset and length of the first of markers in the lower-case text, or an offset of -1. Each
// marker must have at least three bytes.
func findMarker(lower string, markers []string) (offset, length int) {
	// Most texts contain no marker, which their trigrams show without a search for each marker.
	var trigrams ngram.SmallSet
	trigrams.AddText(lower, 3)
	offset = -1
	for _, marker := range markers {
		if !trigrams.Has(ngram.HashTrigram(marker)) || !trigrams.Has(ngram.HashTrigram(marker[len(marker)-3:])) {
			continue
		}
		found := indexWord(lower, marker)
		if found >= 0 && (offset < 0 || found < offset || found == offset && len(marker) > length) {
			offset = found
			length = len(marker)
		}
	}
	return offset, length
}

func startsWithMarker(text string) bool {
	lower := foldCase(text[:min(len(text), 40)])
	trigger, _ := findMarker(lower, triggerMarkers[:])
	exclusion, _ := findMarker(lower, exclusionMarkers[:])
	return trigger == 0 || exclusion == 0
}

// indexWord is strings.Index for a match at ASCII word boundaries.
func indexWord(text, word string) int {
	for from := 0; ; {
		offset := strings.Index(text[from:], word)
		if offset < 0 {
			return -1
		}
		offset += from
		end := offset + len(word)
		if (offset == 0 || !isWithinWord(text[offset-1], word[0])) &&
			(end == len(text) || !isWithinWord(text[end], word[len(word)-1])) {
			return offset
		}
		from = offset + 1
	}
}

func isWithinWord(a, b byte) bool { return isNameRune(rune(a)) && isNameRune(rune(b)) }

func isNameRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' || r == '_'
}

// foldCase converts ASCII and basic Cyrillic letters to lower case. Unlike strings.ToLower, it preserves byte offsets.
func foldCase(text string) string {
	lower := []byte(text)
	for offset, r := range text {
		if r >= 'A' && r <= 'Z' {
			lower[offset] += 'a' - 'A'
		} else if r >= 'А' && r <= 'Я' {
			copy(lower[offset:], string(unicode.ToLower(r)))
		}
	}
	return string(lower)
}

// isRedirect reports whether lower is an implicit exclusion, such as "for X, see other" or "use other for X".
func isRedirect(lower, skillName string) bool {
	alternatives := findAlternatives(lower, skillName)
	if len(alternatives) == 0 {
		return false
	}
	instead := indexWord(lower, "instead") >= 0 && indexWord(lower, "instead of") < 0
	first, _, _ := strings.Cut(lower, " ")
	switch first {
	case "for", "if":
		return true
	case "use", "see", "prefer":
		fields := strings.Fields(lower)
		return strings.Contains(strings.Join(fields[:min(3, len(fields))], " "), alternatives[0]) &&
			(strings.Contains(alternatives[0], "-") || instead ||
				len(fields) > 1 && strings.ContainsAny(fields[1][:1], "`/$"))
	}
	return instead
}

// findAlternatives returns the skill names after "use", "see" or "that is", and hyphenated names alone in brackets.
func findAlternatives(lower, skillName string) []string {
	var names []string
	for _, prefix := range [...]string{
		"use ", "see ", "prefer ", "that is ", "that's ", "route to ", "defer to ", "handled by ", "belongs to ",
		"→", "->", "(", "（", "используй ", "用",
	} {
		for rest := lower; ; {
			offset := indexWord(rest, prefix)
			if offset < 0 {
				break
			}
			rest = rest[offset+len(prefix):]
			name, after := cutLeadingName(rest)
			bracket := prefix == "(" || prefix == "（"
			isClosed := strings.HasPrefix(after, ")") || strings.HasPrefix(after, "）")
			if bracket && (!strings.Contains(name, "-") || !isClosed) {
				continue
			}
			if name != "" && !strings.EqualFold(name, skillName) && len(names) < 8 && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// cutLeadingName returns a possible skill name at the start of text: one word that is hyphenated, has markup, or is
// not followed by the rest of a noun phrase.
func cutLeadingName(text string) (name, after string) {
	text = strings.TrimPrefix(strings.TrimLeft(text, " "), "the ")
	bare := strings.TrimLeft(text, "`*/$'\"")
	end := strings.IndexFunc(bare, func(r rune) bool { return !isNameRune(r) && r != ':' })
	if end < 0 {
		end = len(bare)
	}
	name = strings.Trim(bare[:end], ":-")
	after = strings.TrimLeft(bare[end:], "`*'\"")
	switch name {
	case "", "this", "it", "that", "a", "an", "for", "when", "whenever", "only", "to", "if", "in",
		"on", "with", "as", "them", "also", "below", "above", "instead":
		return "", after
	}
	next, _, _ := strings.Cut(strings.TrimLeft(after[:min(len(after), 20)], " "), " ")
	switch strings.TrimRight(next, ".,;)") {
	case "instead", "skill", "for", "when", "or":
		return name, after
	}
	if len(bare) < len(text) || strings.Contains(name, "-") || !strings.HasPrefix(after, " ") {
		return name, after
	}
	return "", after
}

// ContainsTriggerMarker reports whether text contains a phrase that introduces triggers, such as "use when".
func ContainsTriggerMarker(text string) bool {
	offset, _ := findMarker(foldCase(text), triggerMarkers[:])
	return offset >= 0
}
