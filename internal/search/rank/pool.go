package rank

import (
	"math"
	"slices"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Candidate is a document with its log-odds of being relevant to the query.
type Candidate struct {
	ID    index.ID
	Logit float64
	// SubjectLogit is the subject network's output, which equals Logit until the pool is rescored.
	SubjectLogit float64
}

// Probability converts log-odds to a probability.
func Probability(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

// LogOdds is the inverse of Probability, limited to about ±7.
func LogOdds(probability float64) float64 {
	return math.Log((probability + 1e-3) / (1 - probability + 1e-3))
}

// Pool is the top documents in a scope, which are scored relative to each other.
type Pool struct {
	Candidates []Candidate // in order of retrieval

	search      *Search
	competitors []*matchData
	shared      Features // the features of the query and the library

	mode       Mode
	turnMaxima [len(gapFeatures)]float32

	leaders                           [ownFeatureCount]uint8 // by feature, the index of the best competitor
	meanRetrieval                     float32
	termStrengths                     [maxTerms]float32
	softStrengths, embeddingStrengths [maxSoftTerms]float32
	ngramCounts                       [maxNGrams]float32
}

// BuildPool retrieves the top documents in scope, without scoring them.
func (s *Search) BuildPool(scope Scope) *Pool {
	shortlist := s.SelectCandidates(scope)
	p := &Pool{search: s, competitors: make([]*matchData, 0, len(shortlist)),
		Candidates: make([]Candidate, 0, len(shortlist))}
	var maxima [ownFeatureCount]float32
	for rank, id := range shortlist {
		e := s.extractFeatures(id)
		for i, value := range &e.features {
			if value > maxima[i] {
				maxima[i] = value
				p.leaders[i] = uint8(rank)
			}
		}
		p.competitors = append(p.competitors, e)
		p.Candidates = append(p.Candidates, Candidate{ID: id})
		p.meanRetrieval += s.retrieval[id] / float32(len(shortlist))
		p.shared[poolCosine] += e.features[embeddingCosine] / float32(len(shortlist))
		for i := range s.terms {
			p.termStrengths[i] += e.termStrengths[i]
		}
		for i := range maxSoftTerms {
			p.softStrengths[i] += e.softStrengths[i]
			p.embeddingStrengths[i] += e.embeddingStrengths[i]
		}
		for _, i := range e.ngrams {
			p.ngramCounts[i]++
		}
	}
	size := s.library.Size
	if scope.Only != nil {
		size = len(scope.Only)
	}
	p.shared[librarySize] = log(float32(min(size, 10_000)) + 1)
	s.addQueryFeatures(&p.shared)
	return p
}

// Rank is BuildPool with each candidate scored.
func (s *Search) Rank(scope Scope) *Pool {
	p := s.BuildPool(scope)
	for i, c := range p.Candidates {
		p.Candidates[i] = p.ScoreCandidate(c.ID)
	}
	return p
}

// ScoreCandidate scores a document against those in the pool, whether or not it is one of them.
func (p *Pool) ScoreCandidate(id index.ID) Candidate {
	features := p.ComputeFeatures(id)
	logit := float64(p.search.weights.Subject.ComputeLogOdds(features[:]))
	c := Candidate{ID: id, Logit: logit, SubjectLogit: logit}
	if p.mode != BySubject {
		p.scoreTurn(&c, new(p.ComputeTurnFeatures(c)))
	}
	return c
}

// maxCloseCompetitors is the number of top candidates that a document is contrasted with term by term.
const maxCloseCompetitors = 4

// ComputeFeatures returns the subject network's input for id: its own, pool-relative and query features.
func (p *Pool) ComputeFeatures(id index.ID) Features {
	s := p.search
	f := p.shared
	e := s.extractFeatures(id)
	copy(f[:], e.features[:])
	var isCompeting [PoolSize]bool
	closest := make([]*matchData, 0, maxCloseCompetitors)
	for rank, competitor := range p.competitors {
		isCompeting[rank] = competitor != e && !s.isTiedDuplicate(id, competitor.id)
		if !isCompeting[rank] {
			continue
		}
		f[retrievalRank] += boolToFloat(s.retrieval[competitor.id] > s.retrieval[id])
		if len(closest) < maxCloseCompetitors {
			closest = append(closest, competitor)
		}
		for _, referral := range competitor.referrals {
			if referral.targetKey == e.key {
				f[referredCosine] = max(f[referredCosine], referral.cosine)
				f[referredWeight] = max(f[referredWeight], referral.weight)
			}
		}
	}
	for i, value := range &e.features {
		f[firstGap+i] = value - p.findMaxFeature(&isCompeting, i)
	}
	f[retrievalRank] = sqrt(f[retrievalRank])
	f[retrievalLead] = s.retrieval[id]
	f[retrievalSpread] = s.retrieval[id] - p.meanRetrieval
	if len(closest) > 0 {
		f[retrievalLead] -= s.retrieval[closest[0].id]
	}
	p.addContrastFeatures(&f, e, closest)
	p.addMatchFractions(&f, e, slices.Contains(p.competitors, e))
	f[descriptionLength] = log(1 + min(e.profile.Lengths[index.InDescription], 300))
	f[bodyLength] = log(1 + min(e.profile.Lengths[index.InBody], 8000))
	f[hasExclusions] = min(e.profile.Lengths[index.InExclusions], 1)
	return f
}

// findMaxFeature returns the highest value of feature among the competitors marked in isCompeting, or 0.
func (p *Pool) findMaxFeature(isCompeting *[PoolSize]bool, feature int) (best float32) {
	if leader := p.leaders[feature]; isCompeting[leader] {
		return vector.MaxNonNegative(0, p.competitors[leader].features[feature])
	}
	for rank, competitor := range p.competitors {
		if isCompeting[rank] {
			best = vector.MaxNonNegative(best, competitor.features[feature])
		}
	}
	return best
}

// addContrastFeatures sets the features for query terms that e matches and its closest competitors do not.
func (p *Pool) addContrastFeatures(f *Features, e *matchData, closest []*matchData) {
	s := p.search
	header := e.inHeader
	anywhere := e.inAnyField
	var similarity float32
	f[contrastCosine] = e.features[embeddingCosine]
	for _, competitor := range closest {
		header = header &^ competitor.inHeader
		anywhere = anywhere &^ competitor.inAnyField
		f[contrastCosine] -= competitor.features[embeddingCosine] / float32(len(closest))
		similarity += s.computeSimilarity(e.id, competitor.id) / float32(len(closest))
	}
	// A small lead is more significant between similar documents.
	f[contrastCosine] /= sqrt(max(1.1-similarity, 0.1))
	for i, t := range s.terms {
		f[uniqueHeaderFraction] += float32(header>>i&1) * t.weight / s.weight
		f[uniqueFraction] += float32(anywhere>>i&1) * t.weight / s.weight
	}
}

// addMatchFractions sets the features for e's fraction of the pool's total match strength on each query term and
// n-gram.
func (p *Pool) addMatchFractions(f *Features, e *matchData, inPool bool) {
	s := p.search
	uncounted := boolToFloat(!inPool)
	fraction := func(strength, pooled, smoothing float32) float32 {
		return strength / (pooled + uncounted*strength + smoothing)
	}
	scale := 1 / sqrt(float32(max(len(s.terms), 1)))
	for i, t := range s.terms {
		f[termMatchFraction] += scale * t.baseWeight * fraction(e.termStrengths[i], p.termStrengths[i], 0.1)
		if i < maxSoftTerms {
			f[softMatchFraction] += scale * t.baseWeight * fraction(e.softStrengths[i], p.softStrengths[i], 20)
			f[embeddingMatchFraction] += scale * t.baseWeight * fraction(e.embeddingStrengths[i],
				p.embeddingStrengths[i], 20)
		}
	}
	for _, i := range e.ngrams {
		feature := pairMatchFraction
		if s.ngrams[i].isTrigram {
			feature = tripleMatchFraction
		}
		f[feature] += s.ngrams[i].weight * fraction(1, p.ngramCounts[i], 0.5)
	}
}

func (s *Search) addQueryFeatures(f *Features) {
	var totalWeight float32
	for _, t := range s.terms {
		totalWeight += t.baseWeight
		f[requestMax] = max(f[requestMax], t.baseWeight*boolToFloat(t.row != nil))
		f[unknownFraction] += t.weight / s.weight * boolToFloat(t.row == nil && t.Kind == tokenize.Plain)
		f[absentFraction] += t.weight / s.weight * boolToFloat(t.docCount == 0)
	}
	var stops, anaphora float32
	for _, t := range s.words {
		stops += t.count * boolToFloat(t.Kind == tokenize.Stop)
		anaphora += t.count * boolToFloat(isAnaphoric(t.Stem))
	}
	all := stops + float32(s.length) + 1
	f[stopFraction] = stops / all
	f[anaphoraFraction] = anaphora / all
	f[wordRarity] = totalWeight / float32(len(s.terms)+1)

	var cosines [model.SkillTopics + model.EverydayTopics + model.SmallTalkTopics + model.RoutineTopics]float32
	vector.ComputeCosines(&s.texts[wholeText], cosines[:], s.vectors.Centroids())
	topics, rest := cosines[:model.SkillTopics], cosines[model.SkillTopics:]
	everyday, rest := rest[:model.EverydayTopics], rest[model.EverydayTopics:]
	f[skillTopicCosine] = findMax(topics)
	f[everydayCosine] = findMax(everyday)
	f[smallTalkCosine] = findMax(rest[:model.SmallTalkTopics])
	f[routineCosine] = findMax(rest[model.SmallTalkTopics:])
	for _, cosine := range topics {
		f[skillTopicsMean] += cosine / model.SkillTopics
	}
	f[requestLength] = log(1 + float32(min(s.length, 300)))
	f[requestWeight] = log(1 + totalWeight)
	f[isQuestion] = boolToFloat(s.question)
	f[isUnspaced] = boolToFloat(s.unspaced)
}
