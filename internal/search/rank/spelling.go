package rank

import (
	"strings"

	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
)

// maxCorrectionIDF keeps a product's name from being corrected into some other rare word.
const maxCorrectionIDF = 8.5

// findNearestSpelling returns the most frequent known term at edit distance 1 from word, or a nil row.
func findNearestSpelling(word string, vectors model.Vectors) (corrected tokenize.Term, best *model.Row) {
	if len(word) < 5 || len(word) > 20 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return 0, nil
	}
	consider := func(term tokenize.Term) {
		if row := vectors.Find(term); row != nil && row.IDF() < maxCorrectionIDF &&
			(best == nil || row.IDF() < best.IDF()) {
			corrected = term
			best = row
		}
	}
	// A transposition or an insertion may have changed the suffix, so each variant is stemmed.
	for i := 1; i < len(word); i++ {
		consider(tokenize.HashStem(tokenize.Stem(word[:i] + word[i+1:])))
		if i+1 < len(word) {
			consider(tokenize.HashStem(tokenize.Stem(word[:i] + word[i+1:i+2] + word[i:i+1] + word[i+2:])))
		}
	}
	// Substitutions and deletions have too many variants to stem, so they are applied to the stem.
	stem := tokenize.Stem(word)
	for i := 1; i < len(stem); i++ {
		for letter := 'a'; letter <= 'z'; letter++ {
			consider(tokenize.HashStem(stem[:i] + string(letter) + stem[i:]))
			if len(stem) >= 6 {
				consider(tokenize.HashStem(stem[:i] + string(letter) + stem[i+1:]))
			}
		}
	}
	return corrected, best
}
