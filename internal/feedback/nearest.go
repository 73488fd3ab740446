package feedback

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Examples correct the ranker like online kernel logistic regression. An example stores the residuals of the
// ranking for its request, and shifts another request's scores by those residuals times the two requests'
// similarity. An example that was already ranked correctly therefore has no effect.
const (
	maxNeighbours = 48
	minCosine     = 0.1
	cosineWeight  = 0.45 // in the similarity; term overlap has the remaining weight
	// An example shifts log-odds by learningRate × (similarity + bias) × residual.
	learningRate = 3.8
	bias         = 0.12
	// inverseTemperature smooths the ranking's probabilities before residuals are computed.
	inverseTemperature = 0.45
	maxCompetitors     = 8

	// Above closeSimilarity an example also changes whether anything is selected, by closeSlope per unit.
	closeSimilarity  = 0.35
	closeSlope       = 16
	maxRaisedLogOdds = 3
	// Above sameSimilarity, feedback is about the same request, and overrides the ranking.
	sameSimilarity  = 0.85
	overrideLogOdds = 8
)

// Candidate is a capability with its score for a request.
type Candidate struct {
	Capability
	LogOdds float64
}

// Weight is a capability's probability in a ranking, or the ranking's residual for it.
type Weight struct {
	key   uint32
	value float32
}

// ComputeProbabilities returns the softmax of the best maxCompetitors candidates of ranking.
func ComputeProbabilities(ranking []Candidate) (probabilities []Weight) {
	ranking = slices.SortedStableFunc(slices.Values(ranking), func(a, b Candidate) int {
		return cmp.Compare(b.LogOdds, a.LogOdds)
	})
	var total float32
	for _, r := range ranking[:min(len(ranking), maxCompetitors)] {
		weight := float32(math.Exp(inverseTemperature * (r.LogOdds - ranking[0].LogOdds)))
		probabilities = append(probabilities, Weight{r.computeKey(), weight})
		total += weight
	}
	for i := range probabilities {
		probabilities[i].value /= total
	}
	return probabilities
}

// computeResiduals returns the one-hot distribution of expected, minus probabilities.
func computeResiduals(probabilities []Weight, expected Capability) []Weight {
	if expected.Name == "" {
		return nil
	}
	residuals := []Weight{{expected.computeKey(), 1}}
	for _, m := range probabilities {
		if m.key == expected.computeKey() {
			residuals[0].value -= m.value
		} else {
			residuals = append(residuals, Weight{m.key, -m.value})
		}
	}
	return residuals
}

type neighbour struct {
	decodedExample
	similarity     float64
	isCoincidental bool
}

// NearestExamples is the examples that are similar to one request, most similar first.
type NearestExamples struct{ neighbours []neighbour }

// FindNearest returns the examples that are similar to request. A corrupt index is recompiled.
func (l *Learner) FindNearest(request string) (nearest NearestExamples) {
	for range 2 {
		compiled, recent := l.loadExamples()
		if len(recent) == 0 && (compiled == nil || compiled.metadata.Len() == 0) ||
			mmapfile.Guard(func() {
				nearest.neighbours = findNeighbours(ExtractTerms(request), compiled, recent)
			}) == nil {
			break
		}
		l.discardIndex()
	}
	return nearest
}

func findNeighbours(request Terms, compiled *feedbackIndex, recent []decodedExample) (neighbours []neighbour) {
	defer runtime.KeepAlive(compiled)
	type match struct {
		cosine   float32
		position int // in compiled or, if negative, in recent
	}
	matches := make([]match, 0, maxNeighbours+1)
	threshold := float32(minCosine)
	insertMatch := func(cosine float32, position int) {
		rank, _ := slices.BinarySearchFunc(matches, match{cosine, position}, func(x, y match) int {
			if x.cosine > y.cosine || x.cosine == y.cosine && x.position < y.position {
				return -1
			}
			return 1
		})
		matches = slices.Insert(matches, rank, match{cosine, position})
		if len(matches) > maxNeighbours {
			matches = matches[:maxNeighbours]
			threshold = matches[maxNeighbours-1].cosine
		}
	}
	embedding := request.ComputeEmbedding()
	queryVector := embedding.ToQuery()
	for i := range recent {
		if cosine := queryVector.Cosine(recent[i].embedding); cosine >= threshold {
			insertMatch(cosine, -1-i)
		}
	}
	var cosines [256]float32
	for offset := 0; compiled != nil && offset < compiled.embeddings.Len(); offset += len(cosines) {
		batch := compiled.embeddings.Slice(offset, min(offset+len(cosines), compiled.embeddings.Len()))
		vector.ComputeCosines(&queryVector, cosines[:len(batch)], batch)
		for i, cosine := range cosines[:len(batch)] {
			if cosine >= threshold {
				insertMatch(cosine, offset+i)
			}
		}
	}
	neighbours = make([]neighbour, 0, len(matches))
	for _, p := range matches {
		var example decodedExample
		if p.position < 0 {
			example = recent[-1-p.position]
		} else {
			example = compiled.readExample(p.position)
		}
		overlap, isCoincidental := request.computeOverlap(example.terms)
		similarity := cosineWeight*float64(p.cosine) + (1-cosineWeight)*overlap
		neighbours = append(neighbours, neighbour{example, similarity, isCoincidental && similarity <= sameSimilarity})
	}
	// Among examples for the same request, the newest comes first.
	slices.SortFunc(neighbours, func(a, b neighbour) int {
		return cmp.Or(cmp.Compare(b.similarity, a.similarity), cmp.Compare(b.id, a.id))
	})
	// An example that has just been compiled may still be in recent.
	return slices.CompactFunc(neighbours, func(a, b neighbour) bool { return a.id == b.id })
}

// IsEmpty reports whether no example is similar to the request.
func (e NearestExamples) IsEmpty() bool { return len(e.neighbours) == 0 }

// Filter returns the examples that expect no capability, or one for which isAvailable is true.
func (e NearestExamples) Filter(isAvailable func(Capability) bool) NearestExamples {
	return NearestExamples{slices.DeleteFunc(slices.Clone(e.neighbours), func(n neighbour) bool {
		return n.name != "" && !isAvailable(n.getExpected())
	})}
}

func (e NearestExamples) sumShifts() map[uint32]float64 {
	shifts := make(map[uint32]float64, 2*len(e.neighbours))
	for _, n := range e.neighbours {
		for _, m := range n.residuals {
			shifts[m.key] += learningRate * (n.similarity + bias) * float64(m.value)
		}
	}
	return shifts
}

// ListFavoured returns the few capabilities that the examples raise most.
func (e NearestExamples) ListFavoured() (favoured []Capability) {
	const (
		maxFavoured = 4
		minShift    = 1
	)
	shifts := e.sumShifts()
	for _, n := range e.neighbours {
		if n.name != "" && !slices.Contains(favoured, n.getExpected()) &&
			(shifts[n.getExpected().computeKey()] >= minShift || n.similarity > closeSimilarity) {
			favoured = append(favoured, n.getExpected())
		}
	}
	if len(favoured) > maxFavoured { // the closest example's capability stays first
		slices.SortStableFunc(favoured[1:], func(a, b Capability) int {
			return cmp.Compare(shifts[b.computeKey()], shifts[a.computeKey()])
		})
	}
	return favoured[:min(len(favoured), maxFavoured)]
}

// ComputeAdjustments returns a function that gives the change in each capability's log-odds. Distant examples only
// reorder ranking and preserve its best score, so they cannot make an out-of-scope query select a skill.
func (e NearestExamples) ComputeAdjustments(ranking []Candidate) func(Capability) float64 {
	if e.IsEmpty() || len(ranking) == 0 {
		return func(Capability) float64 { return 0 }
	}
	shifts := e.sumShifts()
	closest := e.neighbours[0]
	var leader Candidate
	bestBefore, bestAfter := math.Inf(-1), math.Inf(-1)
	for _, r := range ranking {
		bestBefore = max(bestBefore, r.LogOdds)
		if r.LogOdds+shifts[r.computeKey()] > bestAfter {
			leader, bestAfter = r, r.LogOdds+shifts[r.computeKey()]
		}
	}
	commonShift := bestBefore - bestAfter
	isOverride := closest.isFeedback && closest.similarity > sameSimilarity
	expectedIndex := slices.IndexFunc(ranking, func(r Candidate) bool { return r.Capability == closest.getExpected() })
	switch {
	case closest.name == "":
		commonShift -= closeSlope * max(closest.similarity-closeSimilarity, 0)
		if isOverride {
			commonShift = min(commonShift, -overrideLogOdds-bestAfter)
		}
	case isOverride && expectedIndex >= 0:
		commonShift = min(commonShift, -overrideLogOdds/2-bestAfter)
		shifts[closest.getExpected().computeKey()] = max(bestBefore, maxRaisedLogOdds) -
			ranking[expectedIndex].LogOdds - commonShift
	default:
		supportsLeader := func(n neighbour) bool { return n.getExpected() == leader.Capability && !n.isCoincidental }
		if position := slices.IndexFunc(e.neighbours, supportsLeader); position >= 0 {
			increase := closeSlope * (e.neighbours[position].similarity - closeSimilarity)
			shifts[leader.computeKey()] += max(min(increase, maxRaisedLogOdds-bestBefore), 0)
		}
	}
	return func(c Capability) float64 { return shifts[c.computeKey()] + commonShift }
}
