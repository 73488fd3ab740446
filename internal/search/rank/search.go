// Package rank scores the documents of a library against a request.
//
// Two retrieval scores, BM25F and a cosine, are computed for every document. The best few by those are
// then compared with the request in detail, and the subject network turns that into a probability. For a prompt in a
// conversation, the turn network combines that probability with the kind of work and the context.
package rank

import (
	"slices"
	"sync"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Search is one request against one library. It is not for concurrent use.
type Search struct {
	*query
	library       *index.Library
	weights       *model.Weights
	vectors       model.Vectors
	turn          *turnQuery // nil before SetTurn
	scratch       *scratch
	retrieval     []float32 // by ID
	extracted     []*matchData
	cachedQueryID index.ID // the document whose embedding is in cachedQuery, or -1
	cachedQuery   vector.QueryVector
}

// scratch is the buffers that searches reuse through a sync.Pool.
type scratch struct {
	scores        []float32
	intentScores  []float32
	matches       []*matchData
	clauseCosines [textCount][index.MaxClauses]float32
	embeddings    [maxSoftTokens]vector.Packed
	weights       [maxSoftTokens]float32
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) allocateMatchData(number int) *matchData {
	if number == len(s.matches) {
		s.matches = append(s.matches, new(matchData))
	}
	return s.matches[number]
}

// NewSearch computes every document's retrieval score. Call Close when done.
func NewSearch(library *index.Library, weights *model.Weights, text string) *Search {
	s := &Search{query: newQuery(text, library, weights.Vectors), library: library, weights: weights,
		vectors: weights.Vectors,
		scratch: scratchPool.Get().(*scratch), cachedQueryID: -1}
	s.scratch.scores = slices.Grow(s.scratch.scores[:0], len(library.Live))
	s.retrieval = s.scratch.scores[:len(library.Live)]
	// BM25F is normalised by its maximum, and scaled up for a long query, of which any document matches a smaller
	// fraction.
	scale := sqrt(sqrt(1+float32(len(s.terms)))) / 255 / (s.weight + 1e-6)
	scores := s.retrieval
	for number, segment := range library.Segments {
		vector.ComputeCosines(&s.texts[wholeText], scores, segment.Embeddings())
		for _, t := range s.terms {
			weight := t.weight * scale
			for _, posting := range t.lists[number].Postings {
				scores[posting.Doc()] += float32(weight * float32(posting.Impact()))
			}
		}
		scores = scores[segment.Len():]
	}
	return s
}

// Close returns the search's memory for reuse. Neither the search nor its pools may be used after it.
func (s *Search) Close() { scratchPool.Put(s.scratch) }

// HasTerms reports whether the request has a word that is not a stop word.
func (s *Search) HasTerms() bool { return s.length > 0 || len(s.terms) > 0 }

// HasCommonWord reports whether the request has any common word. Random input has none, though
// some skill's body may contain "qwerty".
func (s *Search) HasCommonWord() bool {
	const ordinaryIDF = 6.5
	return slices.ContainsFunc(s.words, func(t *term) bool {
		return t.row != nil && !t.isCorrected && t.row.IDF() < ordinaryIDF
	})
}

// MatchedTerms returns the words of the request that document id contains, by descending weight.
func (s *Search) MatchedTerms(id index.ID) []string {
	const maxMatched = 12
	matched := []string{}
	matchedBits := s.extractFeatures(id).inAnyField
	for i, t := range s.terms {
		if matchedBits>>i&1 == 1 && len(matched) < maxMatched && (t.Kind != tokenize.Character || !s.unspaced) {
			matched = append(matched, t.Surface)
		}
	}
	return matched
}
