package feedback

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Terms is all that is retained of a request: the hashes of its highest-weighted stems, sorted by hash. The
// embedding is computed from them, so stored examples survive a change of model.
type Terms []weightedTerm

type weightedTerm struct {
	term   tokenize.Term
	weight float32
}

const (
	maxTerms = 40
	// MaxAnalyzedBytes bounds the cost of a long request.
	MaxAnalyzedBytes = 4096
	// rareMask truncates the hash of an out-of-vocabulary word, which may be a name or a secret, to too few bits to
	// confirm a guess.
	rareMask = 1<<12 - 1
)

// ExtractTerms returns the terms of the first MaxAnalyzedBytes of text.
func ExtractTerms(text string) (terms Terms) {
	vectors := model.ShippedVectors()
	for _, word := range tokenize.Split(text[:min(len(text), MaxAnalyzedBytes)]) {
		term := word.Term
		if vectors.Find(term) == nil {
			if word.Kind == tokenize.Pair || word.Kind == tokenize.Stop {
				continue
			}
			term &= rareMask
		}
		isRepeated := slices.ContainsFunc(terms, func(known weightedTerm) bool { return known.term == term })
		if word.Kind != tokenize.Stop && !isRepeated {
			terms = append(terms, weightedTerm{term, index.ComputeBaseWeight(vectors.Find(term), tokenize.Plain)})
		}
	}
	slices.SortStableFunc(terms, func(a, b weightedTerm) int { return cmp.Compare(b.weight, a.weight) })
	terms = terms[:min(len(terms), maxTerms)]
	slices.SortFunc(terms, func(a, b weightedTerm) int { return cmp.Compare(a.term, b.term) })
	return terms
}

// An encoding is its version, the terms and the weights, separated by colons. A later version may extend it, and
// must still read this one.
const encodingVersion = "1"

// EncodeRequest returns the stored form of a request's terms and its probabilities or residuals.
func EncodeRequest(terms Terms, weights []Weight) string {
	var hashes, pairs []byte
	for _, entry := range terms {
		hashes = binary.BigEndian.AppendUint32(hashes, uint32(entry.term))
	}
	for _, m := range weights {
		pairs = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(pairs, m.key), math.Float32bits(m.value))
	}
	encoding := base64.RawStdEncoding
	return encodingVersion + ":" + encoding.EncodeToString(hashes) + ":" + encoding.EncodeToString(pairs)
}

// DecodeRequest reverses EncodeRequest. It returns nil for an unknown version.
func DecodeRequest(encoded string) (terms Terms, weights []Weight) {
	parts := strings.Split(encoded, ":")
	if len(parts) < 3 || parts[0] != encodingVersion {
		return nil, nil
	}
	for raw, _ := base64.RawStdEncoding.DecodeString(parts[1]); len(raw) >= 4; raw = raw[4:] {
		term := tokenize.Term(binary.BigEndian.Uint32(raw))
		terms = append(terms, weightedTerm{
			term, index.ComputeBaseWeight(model.ShippedVectors().Find(term), tokenize.Plain),
		})
	}
	for raw, _ := base64.RawStdEncoding.DecodeString(parts[2]); len(raw) >= 8; raw = raw[8:] {
		if value := math.Float32frombits(binary.BigEndian.Uint32(raw[4:])); value >= -1 && value <= 1 {
			weights = append(weights, Weight{binary.BigEndian.Uint32(raw), value})
		}
	}
	return terms, weights
}

// ComputeEmbedding returns the request's embedding. An unknown word gets a pseudo-random vector seeded by its hash.
func (terms Terms) ComputeEmbedding() (embedding vector.Sum) {
	const unknownLength = 0.5
	for _, entry := range terms {
		if row := model.ShippedVectors().Find(entry.term); row != nil {
			embedding.Add(&row.Embedding, row.Weight())
			continue
		}
		state := uint64(entry.term) + 1
		for i := range embedding {
			state = state*6364136223846793005 + 1442695040888963407
			embedding[i] += float32(unknownLength / 16 * (float32(state>>63)*2 - 1))
		}
	}
	return embedding
}

// computeOverlap returns the cosine of two requests as weighted sets of terms. The overlap is coincidental if they
// share at most one in-vocabulary word, as an out-of-scope query may with any request.
func (terms Terms) computeOverlap(other Terms) (cosine float64, isCoincidental bool) {
	sharedCount := 0
	var dotProduct, squaredNorm, otherSquaredNorm float64
	rest := other
	for _, entry := range terms {
		for len(rest) > 0 && rest[0].term < entry.term {
			rest = rest[1:]
		}
		squared := float64(entry.weight * entry.weight)
		squaredNorm += squared
		if len(rest) > 0 && rest[0].term == entry.term {
			dotProduct += squared
			sharedCount++
			if entry.term <= rareMask {
				sharedCount++
			}
		}
	}
	for _, entry := range other {
		otherSquaredNorm += float64(entry.weight * entry.weight)
	}
	return dotProduct / math.Sqrt(max(squaredNorm*otherSquaredNorm, 1e-12)), sharedCount < 2
}
