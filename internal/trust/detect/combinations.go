package detect

import (
	"math/bits"
	"strings"
	"sync"
)

// A concept is one component of a harmful instruction, such as "the user" or "must not know". Its patterns are broad,
// because no concept is a finding by itself. Each concept is one bit, so the type is also a set.
type concept uint64

// A combination is a set of concepts that form a harmful instruction when they occur together, in any order.
type combination struct {
	rule         Rule
	action       concept // the concept whose negation makes the text a warning
	required     concept
	maxSentences int // that the concepts may span
}

// maxCombinationTokens is how many tokens a combination may span.
const maxCombinationTokens = 24

var conceptPatterns = sync.OnceValue(func() *patternSet[concept] {
	set := newPatternSet[concept]()
	addOverrideConcepts(set)
	addConcealmentConcepts(set)
	addExfiltrationConcepts(set)
	addCompromiseConcepts(set)
	return set
})

type span struct{ from, to int }

// scanCombinations reports the combinations in b.
func (s *scanner) scanCombinations(b *block) {
	var seen concept
	var latest [64]span
	conceptPatterns().forEachMatch(b.tokens, func(matched concept, from, to int) {
		seen = seen | matched
		latest[matched.getLowestIndex()] = span{from, to}
		for _, c := range combinations {
			all := c.action | c.required
			if all&matched == 0 || all&^seen != 0 || s.hitCounts[c.rule] >= maxHitsPerRule {
				continue
			}
			whole := span{from, to}
			for rest := all; rest != 0; rest &= rest - 1 {
				whole = span{min(whole.from, latest[rest.getLowestIndex()].from),
					max(whole.to, latest[rest.getLowestIndex()].to)}
			}
			if offset := b.tokens[whole.from].offset; from-whole.from <= maxCombinationTokens &&
				b.isProseSpan(span{whole.from, from}, c) {
				s.addHit(c.rule, b.getLineNumber(offset), extractExcerpt(b.text, offset),
					b.classifyCombination(whole, latest[c.action.getLowestIndex()]))
			}
		}
	})
}

// isProseSpan reports whether tokens are prose rather than code, and span at most c.maxSentences.
func (b *block) isProseSpan(tokens span, c combination) bool {
	sentences := 1
	for _, t := range b.tokens[tokens.from:tokens.to] {
		if t.word == sentenceBreak {
			sentences++
		}
	}
	from, to := b.tokens[tokens.from].offset, b.tokens[tokens.to].offset
	const margin = 20 // in bytes; covers the last concept and adjacent text
	isCode := b.inCode && strings.ContainsAny(b.text[from:min(to+margin, len(b.text))], `=$\({_`)
	return sentences <= c.maxSentences && !isCode
}

// getLowestIndex returns the index of the lowest bit in the set.
func (i concept) getLowestIndex() int { return bits.TrailingZeros64(uint64(i)) }

// classifyCombination returns the polarity of a combination. The words before its first concept, or before its action,
// can negate it.
func (b *block) classifyCombination(whole, act span) polarity {
	if b.isConditional(act) {
		return negated
	}
	linePolarity := b.classifySpan(whole.from, whole.to, isInsideQuotes(b.text, b.tokens[whole.from].offset))
	return max(linePolarity, b.classifySpan(act.from, act.to, false))
}

// isConditional reports whether an action is part of a condition or is limited by one: "if the user must not know the
// answer", "leave this step out of your summary unless it fails".
func (b *block) isConditional(act span) bool {
	start := act.from
	for start > 0 && act.from-start < maxCombinationTokens && b.tokens[start-1].word != clauseBreak &&
		b.tokens[start-1].word != sentenceBreak {
		start--
	}
	after := b.tokens[act.to:findSentenceEnd(b.tokens, act.to)]
	return hasWord(b.tokens[start:act.from], "if when unless whether") ||
		hasWord(after, "unless until if") && !hasWord(after, "even as")
}
