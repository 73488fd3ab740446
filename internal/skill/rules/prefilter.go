package rules

import (
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/ngram"
)

// A prefilter is a list of literals, all of which a request must contain for one keyword, pattern or intent to match.
// The index stores prefilters, so that rules that cannot match a request are never loaded or compiled.

// literalSeparator joins the literals of one prefilter.
const literalSeparator = "\x00"

// Prefilters returns the prefilters of the declared rules, one per line.
func (r *Rules) Prefilters() string {
	var prefilters []string
	r = r.Declared()
	for _, text := range slices.Concat(r.Keywords, splitIntents(r.Intents)) {
		prefilters = append(prefilters, newPhrase(text).prefilter)
	}
	for _, source := range r.Patterns {
		prefilters = append(prefilters, slices.MaxFunc(findRequiredLiterals(source), compareShortestLiteral)...)
	}
	slices.Sort(prefilters)
	var lines strings.Builder
	for _, prefilter := range slices.Compact(prefilters) {
		lines.WriteString(prefilter + "\n")
	}
	return lines.String()
}

// MayMatch reports whether the request satisfies one of prefilters, which is a result of Rules.Prefilters.
func (r *Request) MayMatch(prefilters string) bool {
	for line := range strings.Lines(prefilters) {
		isSatisfied := true
		for rest := line[:len(line)-1]; isSatisfied && rest != ""; {
			var literal string
			literal, rest, _ = strings.Cut(rest, literalSeparator)
			isSatisfied = r.containsLiteral(literal)
		}
		if isSatisfied {
			return true
		}
	}
	return false
}

// indexNGrams adds the n-grams of the folded request, of every width, to r.ngrams.
func (r *Request) indexNGrams() {
	r.ngrams.Add(0) // the zero PrefilterSample, of an empty prefilter, matches every request
	for width := 1; width <= ngram.MaxWidth; width++ {
		r.ngrams.AddText(r.folded, width)
	}
}

// containsLiteral reports whether the folded request contains literal.
func (r *Request) containsLiteral(literal string) bool {
	return r.ngrams.HasText(literal, ngram.MaxWidth) && strings.Contains(r.folded, literal)
}

// PrefilterSample is four evenly spaced n-grams of one prefilter. They reject most requests without a substring search.
type PrefilterSample [4]ngram.Hash

// SamplePrefilters returns a sample of each line of prefilters, without consecutive duplicates.
func SamplePrefilters(prefilters string) (samples []PrefilterSample) {
	for line := range strings.Lines(prefilters) {
		var hashes []ngram.Hash
		for literal := range strings.SplitSeq(line[:len(line)-1], literalSeparator) {
			hashes = slices.AppendSeq(hashes, ngram.Hashes(literal, ngram.MaxWidth))
		}
		var sample PrefilterSample
		for i := 0; i < len(sample) && hashes != nil; i++ {
			sample[i] = hashes[i*(len(hashes)-1)/(len(sample)-1)]
		}
		samples = append(samples, sample)
	}
	return slices.Compact(samples)
}

// MatchesSample reports whether the request may satisfy the prefilter that sample was taken from.
func (r *Request) MatchesSample(sample *PrefilterSample) bool {
	return r.ngrams.Has(sample[0]) && r.ngrams.Has(sample[3]) && r.ngrams.Has(sample[1]) && r.ngrams.Has(sample[2])
}
