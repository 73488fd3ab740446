package detect

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/ngram"
)

// A pattern is written as slots with spaces between them. A slot lists its choices with |, and
// joins the words of one choice with _. ~N before a slot lets up to N other words of the same
// sentence come first; +N does so within the same clause.
type pattern[Label any] struct {
	label Label
	slots []slot
}

type slot struct {
	gap        int
	sameClause bool
	*alternatives
}

type alternatives struct {
	choices [][]string
	starts  ngram.SmallSet // of the choices' first words
}

func parseChoices(field string) *alternatives {
	a := &alternatives{choices: make([][]string, 0, strings.Count(field, "|")+1)}
	for choice := range strings.SplitSeq(field, "|") {
		separator := "_"
		if first, _ := utf8.DecodeRuneInString(choice); first >= utf8.RuneSelf &&
			unicode.In(first, unicode.Han, unicode.Hiragana) {
			separator = ""
		}
		words := strings.Split(choice, separator)
		a.choices = append(a.choices, words)
		a.starts.Add(hashWord(words[0]))
	}
	return a
}

// hashWord hashes the length and three bytes of a non-empty word, for a prefilter that costs less than a map lookup.
func hashWord(word string) ngram.Hash {
	first, middle, last := uint32(word[0]), uint32(word[len(word)/2]), uint32(word[len(word)-1])
	return ngram.HashPacked(first | middle<<8 | last<<16 | uint32(len(word))<<24)
}

// patternSet indexes patterns by their first word.
type patternSet[Label any] struct {
	starts ngram.SmallSet
	byWord map[string][]patternStart[Label]
	parsed map[string]*alternatives // many patterns share a slot
}

// patternStart is a pattern with one of the choices of its first slot.
type patternStart[Label any] struct {
	*pattern[Label]
	words []string
}

func newPatternSet[Label any]() *patternSet[Label] {
	return &patternSet[Label]{byWord: map[string][]patternStart[Label]{}, parsed: map[string]*alternatives{}}
}

func (set *patternSet[Label]) addPatterns(label Label, sources ...string) *patternSet[Label] {
	for _, source := range sources {
		p := &pattern[Label]{label: label}
		var next slot
		for field := range strings.FieldsSeq(source) {
			if field[0] == '~' || field[0] == '+' {
				next.gap, _ = strconv.Atoi(field[1:])
				next.sameClause = field[0] == '+'
				continue
			}
			if set.parsed[field] == nil {
				set.parsed[field] = parseChoices(field)
			}
			next.alternatives = set.parsed[field]
			p.slots = append(p.slots, next)
			next = slot{}
		}
		for _, choice := range p.slots[0].choices {
			set.starts.Add(hashWord(choice[0]))
			set.byWord[choice[0]] = append(set.byWord[choice[0]], patternStart[Label]{p, choice})
		}
	}
	return set
}

// forEachMatch calls found with the label and the token range of every match.
func (set *patternSet[Label]) forEachMatch(tokens []token, found func(label Label, from, to int)) {
	for from, first := range tokens {
		if !set.starts.Has(hashWord(first.word)) {
			continue
		}
		var matched *pattern[Label]
		for _, s := range set.byWord[first.word] {
			if s.pattern == matched || len(s.words) > 1 && !hasWordPrefix(tokens[from:], s.words) {
				continue
			}
			if to := matchSlots(s.slots[1:], tokens, from+len(s.words)); to >= 0 {
				matched = s.pattern
				found(s.label, from, to)
			}
		}
	}
}

func (set *patternSet[Label]) hasMatch(tokens []token) (found bool) {
	set.forEachMatch(tokens, func(Label, int, int) { found = true })
	return found
}

// matchSlots matches slots at tokens[index], and returns the index after the match, or -1.
func matchSlots(slots []slot, tokens []token, index int) int {
	if len(slots) == 0 {
		return index
	}
	s := &slots[0]
	for start := index; start <= index+s.gap && start < len(tokens); start++ {
		word := tokens[start].word
		if s.starts.Has(hashWord(word)) {
			for _, choice := range s.choices {
				if choice[0] != word || !hasWordPrefix(tokens[start:], choice) {
					continue
				}
				if end := matchSlots(slots[1:], tokens, start+len(choice)); end >= 0 {
					return end
				}
			}
		}
		if word == sentenceBreak || word == clauseBreak && s.sameClause {
			break
		}
	}
	return -1
}

func hasWordPrefix(tokens []token, words []string) bool {
	return len(tokens) >= len(words) && slices.EqualFunc(tokens[:len(words)], words, func(t token, word string) bool {
		return t.word == word
	})
}
