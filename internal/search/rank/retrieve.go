package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/skillroute/skillroute/internal/search/index"
)

// PoolSize is the maximum number of documents that are compared in detail.
const PoolSize = 16

// A document more than poolMargin below the top retrieval score is excluded, unless it is in the top minPoolSize.
const (
	poolMargin  = 0.5
	minPoolSize = 6
)

// Scope narrows a search. The zero value is every live document.
type Scope struct {
	Only   []index.ID // if not nil, no others
	Hidden map[index.ID]bool
}

// Compare orders documents by retrieval score, best first.
func (s *Search) Compare(a, b index.ID) int {
	if x, y := s.retrieval[a], s.retrieval[b]; x > y {
		return -1
	} else if x < y {
		return 1
	}
	return cmp.Compare(s.library.Key(a), s.library.Key(b))
}

// Retrieve returns the n best documents by retrieval score.
func (s *Search) Retrieve(scope Scope, n int) []index.ID {
	return s.selectTop(s.retrieval, scope, n, s.Compare)
}

// selectTop returns the n documents in scope with the highest scores. compare must order them by descending score.
func (s *Search) selectTop(scores []float32, scope Scope, n int, compare func(a, b index.ID) int) []index.ID {
	best := make([]index.ID, 0, min(n, len(scores))+1)
	floor := float32(math.Inf(-1))
	consider := func(id index.ID) {
		if !s.library.Live[id] || len(scope.Hidden) > 0 && scope.Hidden[id] {
			return
		}
		offset, _ := slices.BinarySearchFunc(best, id, compare)
		best = slices.Insert(best, offset, id)
		if len(best) > n {
			best = best[:n]
			floor = scores[best[n-1]]
		}
	}
	for _, id := range scope.Only {
		consider(id)
	}
	if scope.Only == nil {
		for id, score := range scores {
			if score >= floor {
				consider(index.ID(id))
			}
		}
	}
	return best
}

// SelectCandidates returns the documents of the pool: the top ones, with at most maxCopies near-duplicates each.
func (s *Search) SelectCandidates(scope Scope) []index.ID {
	const maxCopies = 3
	selected := make([]index.ID, 0, PoolSize)
	for depth := PoolSize + 4; ; depth *= 8 {
		selected = selected[:0]
		retrieved := s.Retrieve(scope, depth)
		for _, id := range retrieved {
			if len(selected) == PoolSize ||
				len(selected) >= minPoolSize && s.retrieval[selected[0]]-s.retrieval[id] > poolMargin {
				return selected
			}
			copies := 0
			for _, other := range selected {
				if s.isTiedDuplicate(id, other) {
					copies++
				}
			}
			if copies < maxCopies {
				selected = append(selected, id)
			}
		}
		if len(retrieved) < depth || depth > 8*PoolSize {
			return selected
		}
	}
}

// minDuplicateCosine is the minimum cosine similarity of two near-duplicates.
const minDuplicateCosine = 0.96

// isTiedDuplicate reports whether two documents are near-duplicates with almost equal retrieval scores.
func (s *Search) isTiedDuplicate(a, b index.ID) bool {
	gap := s.retrieval[a] - s.retrieval[b]
	return gap < 0.04 && gap > -0.04 && s.IsNearDuplicate(a, b)
}

// IsNearDuplicate reports whether the embeddings of a and b are almost equal.
func (s *Search) IsNearDuplicate(a, b index.ID) bool {
	return s.computeSimilarity(a, b) >= minDuplicateCosine
}

// computeSimilarity caches the query vector of a, since one document is compared with several in turn.
func (s *Search) computeSimilarity(a, b index.ID) float32 {
	if s.cachedQueryID != a {
		s.cachedQuery = s.library.Embedding(a).ToQuery()
		s.cachedQueryID = a
	}
	return s.cachedQuery.Cosine(s.library.Embedding(b))
}
