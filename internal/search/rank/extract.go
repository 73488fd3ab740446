package rank

import (
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// matchData is one document's match data for the query, independent of the other candidates.
type matchData struct {
	id        index.ID
	key       uint32
	embedding *vector.Packed
	profile   index.Profile
	features  [ownFeatureCount]float32

	// Bit sets of the query terms that the document contains.
	inHeader, inAnyField uint64
	// Match strength for each query term and n-gram, which the pool normalises across candidates.
	termStrengths                     [maxTerms]float32
	softStrengths, embeddingStrengths [maxSoftTerms]float32
	ngrams                            []uint8
	referrals                         []referral
}

// referral is an exclusion that recommends another skill, with its match against the query.
type referral struct {
	targetKey      uint32
	cosine, weight float32
}

func (s *Search) extractFeatures(id index.ID) *matchData {
	for _, e := range s.extracted[:min(len(s.extracted), 4*PoolSize)] {
		if e.id == id {
			return e
		}
	}
	e := s.scratch.allocateMatchData(len(s.extracted))
	*e = matchData{id: id, key: s.library.Key(id), embedding: s.library.Embedding(id), profile: s.library.Profile(id),
		ngrams: e.ngrams[:0], referrals: e.referrals[:0]}
	s.extractTermFeatures(e)
	s.extractNGramFeatures(e)
	s.extractClauseFeatures(e)
	s.extractSoftFeatures(e)
	s.extracted = append(s.extracted, e)
	return e
}

// extractTermFeatures measures the fraction of the query that each field contains, under several weightings.
func (s *Search) extractTermFeatures(e *matchData) {
	segment, number := s.library.Locate(e.id)
	f := &e.features
	var rareTotal, plainTotal, earlyTotal, lateTotal float32
	for i, t := range s.terms {
		rare := t.weight * t.rarity
		plain := sqrt(t.rarity)
		early := t.weight / float32(t.first+4)
		late := t.weight * boolToFloat(t.inTail)
		if t.docCount > 0 {
			rareTotal += rare
			plainTotal += plain
			earlyTotal += early
			lateTotal += late
		}
		counts, level := t.lists[segment].Find(number)
		if level == 0 && t.Kind != tokenize.Pair && t.weight > f[maxWeightMissing] {
			f[maxWeightMissing] = t.weight
		}
		if counts == 0 {
			continue
		}
		fraction := t.weight / s.weight
		impact := float32(level) / 255
		e.termStrengths[i] = impact * impact
		f[bm25Fraction] += fraction * impact
		f[rareFraction] += rare * sqrt(impact)
		f[plainFraction] += plain * impact
		f[earlyFraction] += early * impact
		f[lateFraction] += late * impact
		f[negatedFraction] += fraction * impact * boolToFloat(!t.affirmed)
		var frequency float32
		for feature, field := range [...]index.Field{index.InDescription, index.InUses, index.InHeadings,
			index.InBody} {
			frequency = index.NormalizeFrequency(counts, field, e.profile.Lengths)
			f[descriptionScore+feature] += fraction * frequency / (frequency + 1.5)
		}
		f[bodyDensity] += fraction * sqrt(frequency) / 4
		f[nameFraction] += fraction * float32(counts.In(index.InName))
		inHeader := counts.In(index.InName)+counts.In(index.InDescription) > 0
		if inHeader {
			e.inHeader |= 1 << i
			f[headerFraction] += fraction
			f[earlyHeaderFraction] += early
			f[maxWeightInHeader] = max(f[maxWeightInHeader], t.weight)
		} else if counts.In(index.InExclusions) > 0 {
			f[exclusionOnlyFraction] += fraction
		}
		f[outlineFraction] += fraction * boolToFloat(inHeader ||
			counts.In(index.InUses)+counts.In(index.InHeadings) > 0)
		if level > 0 {
			e.inAnyField |= 1 << i
			f[anywhereFraction] += fraction
		}
	}
	f[bm25Total] = log(1 + f[bm25Fraction]*s.weight)
	f[headerWeight] = log(1 + f[headerFraction]*s.weight)
	f[rareFraction] /= rareTotal + 0.3
	f[plainFraction] /= plainTotal + 0.3
	f[earlyFraction] /= earlyTotal + 0.03
	f[earlyHeaderFraction] /= earlyTotal + 0.03
	f[lateFraction] /= lateTotal + 0.3
}

// extractNGramFeatures looks up the query's n-grams in the document.
func (s *Search) extractNGramFeatures(e *matchData) {
	for i, p := range s.ngrams {
		switch {
		case p.requiredTerms&^e.inAnyField != 0:
		case e.profile.HasNGram(p.hash):
			e.ngrams = append(e.ngrams, uint8(i))
			if p.isTrigram {
				e.features[tripleFraction] += p.weight
			} else {
				e.features[pairFraction] += p.weight
			}
		case !p.isTrigram && e.profile.HasNGram(p.reversed):
			e.features[reversedPairFraction] += p.weight
		}
	}
}

// overlap measures the terms that one clause and the query have in common.
type overlap struct {
	covered, weight, pairs float32
	inOrder                bool
}

func (s *Search) computeOverlap(tokens []index.Token) (o overlap) {
	var total, shared float32
	var follows uint64
	paired := 0
	for _, token := range tokens {
		total += token.Weight
		offset := s.findTermIndex(token.Term)
		if offset < 0 {
			follows = 0
			continue
		}
		if follows>>offset&1 == 1 {
			o.pairs += token.Weight
			paired++
		}
		shared += token.Weight
		o.weight += s.terms[offset].weight
		follows = s.follows[offset]
	}
	o.covered = shared / (total + 0.5)
	o.inOrder = paired > 0 && paired == len(tokens)-1
	o.weight = sqrt(o.weight*sqrt(o.covered)) / 2
	return o
}

// extractClauseFeatures finds the best clause of each kind, by term overlap and by embedding similarity.
func (s *Search) extractClauseFeatures(e *matchData) {
	f := &e.features
	cosines := &s.scratch.clauseCosines
	updateMax := func(feature int, value float32) { f[feature] = vector.MaxNonNegative(f[feature], value) }
	for text := range textCount {
		vector.ComputeCosines(&s.texts[text], cosines[text][:], e.profile.Clauses)
	}
	opened := false
	for i := range e.profile.Clauses {
		clause := &e.profile.Clauses[i]
		cosine := cosines[wholeText][i]
		o := s.computeOverlap(e.profile.Tokens(clause))
		switch clause.Kind {
		case index.Name:
			f[nameCosine] = cosine
			f[nameCovered] = o.covered
			f[nameInOrder] = boolToFloat(o.inOrder)
		case index.Description:
			f[descriptionCosine] = cosine
		case index.Headings:
			f[headingsCosine] = cosine
		case index.Body:
			f[bodyCosine] = cosine
			f[rareTermBodyCosine] = cosines[rareTermText][i]
		case index.Statement:
			updateMax(statementCosine, cosine)
			updateMax(statementCovered, o.covered)
			updateMax(statementWeight, o.weight)
			if !opened {
				f[openingCosine] = cosine
				f[openingCovered] = o.covered
				opened = true
			}
		case index.Phrase:
			updateMax(phraseCosine, cosine)
			updateMax(phraseCovered, o.covered)
			updateMax(phraseWeight, o.weight)
		case index.Use:
			updateMax(useCosine, cosine)
			updateMax(useWeight, o.weight)
		case index.Exclusion:
			updateMax(exclusionCosine, cosine)
			updateMax(exclusionCovered, o.covered)
			updateMax(exclusionWeight, o.weight)
		case index.NonUse:
			updateMax(nonUseCosine, cosine)
		}
		if clause.AlternativeKey != 0 {
			e.referrals = append(e.referrals, referral{clause.AlternativeKey, cosine, o.weight})
		}
		if clause.Kind == index.Name || clause.Kind >= index.Statement && clause.Kind <= index.Use {
			f[clausePairs] += o.pairs
			updateMax(leadClauseCosine, cosines[leadText][i])
			updateMax(tailClauseCosine, cosines[tailText][i])
			updateMax(rareTermClauseCosine, cosines[rareTermText][i])
		}
	}
	f[clausePairs] = log(1 + f[clausePairs])
	f[exclusionLead] = max(f[exclusionCosine]-max(f[statementCosine], f[phraseCosine], f[useCosine]), -0.3)
	f[embeddingCosine] = s.texts[wholeText].Cosine(e.embedding)
}

// Limits on the frontmatter tokens that are compared by embedding with the query's terms, and with its verb.
const (
	maxSoftTokens = 28
	openingTokens = 8
)

// extractSoftFeatures matches each high-weight query term with the most similar frontmatter token.
func (s *Search) extractSoftFeatures(e *matchData) {
	embeddings, weights := s.listHeaderEmbeddings(e)
	named := min(len(weights), len(embeddings))
	var cosines, nearestToName [maxSoftTokens]float32
	var total float32
	for j := range s.softTerms {
		vector.ComputeCosines(&s.softTerms[j], cosines[:], embeddings)
		for i := range named {
			nearestToName[i] = vector.MaxNonNegative(nearestToName[i], cosines[i])
		}
		weight := s.terms[j].weight
		nearest := findMax(cosines[:len(embeddings)])
		if e.inHeader>>j&1 == 1 {
			nearest = 1
		} else {
			e.features[softBest] = max(e.features[softBest], weight*nearest*nearest)
		}
		docCosine := s.softTerms[j].Cosine(e.embedding)
		e.features[softFraction] += weight * nearest
		total += weight
		e.features[termEmbeddingMax] = max(e.features[termEmbeddingMax], docCosine)
		e.softStrengths[j] = approximateExp(nearest)
		e.embeddingStrengths[j] = approximateExp(1.8 * docCosine)
	}
	e.features[softFraction] /= total + 1e-6
	total = 0.5
	for i := range named {
		e.features[softNameCovered] += weights[i] * nearestToName[i]
		total += weights[i]
	}
	e.features[softNameCovered] /= total
	opening := embeddings[:min(len(embeddings), named+openingTokens)]
	vector.ComputeCosines(&s.actionVector, cosines[:], opening)
	e.features[actionInName] = findMax(cosines[:named])
	e.features[actionInOpening] = findMax(cosines[:len(opening)])
}

// listHeaderEmbeddings returns the embeddings of the name's and then the description's tokens, and the weights of the
// name's.
func (s *Search) listHeaderEmbeddings(e *matchData) (embeddings []vector.Packed, nameWeights []float32) {
	embeddings = s.scratch.embeddings[:0]
	nameWeights = s.scratch.weights[:0]
	for i := range e.profile.Clauses {
		clause := &e.profile.Clauses[i]
		if clause.Kind != index.Name && clause.Kind != index.Statement {
			continue
		}
		for _, token := range e.profile.Tokens(clause) {
			if len(embeddings) == maxSoftTokens {
				return embeddings, nameWeights
			}
			if row := s.vectors.Find(token.Term); row != nil {
				embeddings = append(embeddings, row.Embedding)
				if clause.Kind == index.Name {
					nameWeights = append(nameWeights, token.Weight)
				}
			}
		}
	}
	return embeddings, nameWeights
}

// findMax returns the largest of values, or 0.
func findMax(values []float32) (largest float32) {
	for _, value := range values {
		largest = vector.MaxNonNegative(largest, value)
	}
	return largest
}

// approximateExp approximates exp(8x), so that normalising across candidates is a softmax.
func approximateExp(x float32) float32 {
	x = 1 + x/2
	x *= x
	x *= x
	x *= x
	return x * x
}

func boolToFloat(condition bool) float32 {
	if condition {
		return 1
	}
	return 0
}
