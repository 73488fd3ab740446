package intent

import (
	"math"
	"slices"

	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// namespace gives the same n-gram a different hash in each section of a text.
type namespace uint64

const (
	promptWords namespace = iota + 1
	promptOpening
	promptFlags
	replyWords
	skillName
	skillDescription
	skillOpening
	skillOutline
	skillBody
	skillNameLength
)

func (n namespace) hashNGram(first, second tokenize.Term) uint32 {
	hash := (uint64(first)<<32 | uint64(second) + uint64(n)*0x2545f4914f6cdd1d) * 0x9e3779b97f4a7c15
	return uint32((hash^hash>>32)*0xbf58476d1ce4e5b9>>32) | 1
}

// appendNGrams appends each distinct term, and each distinct bigram if withBigrams, with a Euclidean norm of weight.
func (n namespace) appendNGrams(features *model.Features, terms []tokenize.Term, withBigrams bool, weight float32) {
	var buffer [256]uint32
	keys := buffer[:0]
	for i, term := range terms {
		keys = append(keys, n.hashNGram(0, term))
		if withBigrams && i > 0 {
			keys = append(keys, n.hashNGram(terms[i-1], term))
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	value := weight / float32(math.Sqrt(float64(len(keys))))
	for _, key := range keys {
		features.Sparse = append(features.Sparse, model.SparseFeature{Key: key, Value: value})
	}
}

// embedTerms returns the sum of the terms' vectors, with a Euclidean norm of weight. Frequent words count for more
// than they do in retrieval, since verbs and function words carry the intent.
func embedTerms(vectors model.Vectors, terms []tokenize.Term, weight float32) (sum vector.Sum) {
	for _, term := range terms {
		if row := vectors.Find(term); row != nil {
			sum.Add(&row.Embedding, float32(math.Sqrt(float64(row.Weight()))))
		}
	}
	scale := weight / max(sum.Length(), 1e-6)
	for i := range sum {
		sum[i] *= scale
	}
	return sum
}
