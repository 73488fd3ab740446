package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/ngram"
	"github.com/skillroute/skillroute/internal/search/tokenize"
)

// Request is a request prepared for matching. It is not for concurrent use.
type Request struct {
	// Warnings names the patterns that timed out.
	Warnings []string

	text      string
	folded    string
	ngrams    ngram.LargeSet
	context   Context
	positions map[tokenize.Term][]int32
	terms     []tokenize.Term
	// The durations are separate so that one skill's slow patterns cannot make another's anti-patterns time out.
	patternDuration, antiPatternDuration time.Duration
}

const maxWarnings = 8

// NewRequest prepares text and its context.
func NewRequest(text string, context Context) *Request {
	text = strings.TrimSpace(text)
	r := &Request{text: text, folded: tokenize.Fold(text), context: context}
	r.indexNGrams()
	return r
}

// phrase matches whole words in any inflection or, in a script that is written without spaces, a substring.
type phrase struct {
	text      string
	terms     []tokenize.Term
	prefilter string
}

func newPhrase(text string) phrase {
	p := phrase{text: text}
	if !strings.ContainsFunc(text, tokenize.IsUnspaced) {
		for _, word := range tokenize.Split(tokenize.Fold(text)) {
			p.terms = append(p.terms, word.Term)
			if word.Kind != tokenize.Stop {
				p.prefilter += getInflectionPrefix(word.Stem) + literalSeparator
			}
		}
	}
	if p.terms == nil {
		p.prefilter = tokenize.Fold(text)
	}
	return p
}

// getInflectionPrefix returns a prefix of every inflection of stem: "polic" for policy and policies, but "d" for die
// and dying.
func getInflectionPrefix(stem string) string {
	if len(stem) == 3 && stem[1:] == "ie" {
		return stem[:1]
	}
	return stem[:max(len(stem)-1, 1)]
}

func (p phrase) matchesRequest(r *Request) bool {
	if p.terms == nil {
		return strings.Contains(r.folded, p.prefilter)
	}
	if r.positions == nil {
		r.positions = map[tokenize.Term][]int32{}
		for index, word := range tokenize.Split(r.folded) {
			r.terms = append(r.terms, word.Term)
			r.positions[word.Term] = append(r.positions[word.Term], int32(index))
		}
	}
	return slices.ContainsFunc(r.positions[p.terms[0]], func(index int32) bool {
		return slices.Equal(r.terms[index:min(int(index)+len(p.terms), len(r.terms))], p.terms)
	})
}

func splitIntents(intents []string) []string {
	parts := strings.FieldsFunc(tokenize.Fold(strings.Join(intents, ".")), func(r rune) bool {
		return r == '.' || r == '_'
	})
	slices.Sort(parts)
	return slices.Compact(parts)
}

// Matcher is a skill's compiled rules. It is safe for concurrent use.
type Matcher struct {
	*Rules
	keywords, antiKeywords, intents []phrase
	patterns, antiPatterns          []*pattern
}

// Compile prepares rules. Each pattern is compiled when a request first needs it.
func Compile(r *Rules) *Matcher {
	return &Matcher{
		Rules:        r,
		keywords:     compileAll(r.Keywords, newPhrase),
		antiKeywords: compileAll(r.AntiKeywords, newPhrase),
		intents:      compileAll(splitIntents(r.Intents), newPhrase),
		patterns:     compileAll(r.Patterns, newPattern),
		antiPatterns: compileAll(r.AntiPatterns, newPattern),
	}
}

func compileAll[T any](texts []string, from func(string) T) []T {
	converted := make([]T, len(texts))
	for i, text := range texts {
		converted[i] = from(text)
	}
	return converted
}

// FindAntiPattern returns the anti-pattern that excludes the skill for this request, or "". One that times out
// excludes the skill, and one that is not a valid expression is matched as a substring.
func (m *Matcher) FindAntiPattern(r *Request) string {
	for i, p := range m.antiPatterns {
		source := m.AntiPatterns[i]
		isMatch, err := false, errTooLong
		if len(source) <= maxPatternBytes {
			isMatch, err = p.matchRequest(r, &r.antiPatternDuration)
		}
		if errors.Is(err, errTimeout) {
			r.addWarning("anti-pattern %q timed out, so its skill is excluded", source)
			return source
		}
		if isMatch || err != nil && strings.Contains(r.folded, tokenize.Fold(source)) {
			return source
		}
	}
	return ""
}

func (r *Request) matchPattern(p *pattern, source string) bool {
	if len(source) > maxPatternBytes {
		return false
	}
	isMatch, err := p.matchRequest(r, &r.patternDuration)
	if errors.Is(err, errTimeout) {
		r.addWarning("pattern %q took too long and was skipped", source)
	}
	return isMatch
}

func (r *Request) addWarning(format string, args ...any) {
	if len(r.Warnings) < maxWarnings {
		r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
	}
}

func (r *Request) findPhrases(phrases []phrase) []string {
	found := []string{}
	for _, p := range phrases {
		if p.matchesRequest(r) {
			found = append(found, p.text)
		}
	}
	return found
}
