package rank

import (
	"math"
	"slices"

	"github.com/skillroute/skillroute/internal/search/index"
)

// Mode selects how a pool combines the subject network and the turn network.
type Mode uint8

// The modes.
const (
	// BySubject uses the subject network alone.
	BySubject Mode = iota
	// BySubjectOrIntent is for a request that explicitly asks for a route. The turn network can only raise a score.
	BySubjectOrIntent
	// ByTurn is for a prompt in a conversation, where a suggestion is unsolicited. It uses the turn network alone.
	ByTurn
)

// intentOffset converts the turn network's log-odds to the subject network's scale, so that a skill which reaches the
// hook's default threshold, 0.5, also reaches route's, 0.2.
const intentOffset = -1.38

// TurnPoolSize is the maximum number of candidates in a pool after Rescore.
const TurnPoolSize = PoolSize + intentPoolSize

// Rescore adds the documents in scope that match the request's intents, and scores every candidate in mode.
// The pool must come from Rank, and its search must have had SetTurn.
func (p *Pool) Rescore(scope Scope, mode Mode) {
	for _, id := range p.search.retrieveByIntent(scope) {
		if !slices.ContainsFunc(p.Candidates, func(c Candidate) bool { return c.ID == id }) {
			p.Candidates = append(p.Candidates, p.ScoreCandidate(id))
		}
	}
	p.mode = mode
	features := make([]TurnFeatures, len(p.Candidates))
	for i := range p.turnMaxima {
		p.turnMaxima[i] = float32(math.Inf(-1))
	}
	for i, c := range p.Candidates {
		features[i] = p.extractTurnFeatures(c)
		for j, feature := range gapFeatures {
			p.turnMaxima[j] = max(p.turnMaxima[j], features[i][feature])
		}
	}
	for i := range p.Candidates {
		p.addGaps(&features[i])
		p.scoreTurn(&p.Candidates[i], &features[i])
	}
}

// ComputeTurnFeatures returns the turn network's input for a candidate of a rescored pool.
func (p *Pool) ComputeTurnFeatures(c Candidate) TurnFeatures {
	features := p.extractTurnFeatures(c)
	p.addGaps(&features)
	return features
}

func (p *Pool) addGaps(features *TurnFeatures) {
	for j, feature := range gapFeatures {
		features[feature+1] = min(features[feature]-p.turnMaxima[j], 0)
	}
}

// scoreTurn sets c.Logit. It overwrites features.
func (p *Pool) scoreTurn(c *Candidate, features *TurnFeatures) {
	c.Logit = float64(p.search.weights.Turn.ComputeLogOdds(features[:]))
	if p.mode == ByTurn {
		return
	}
	// Below its threshold the turn network is left out, so that it cannot reorder weak matches.
	if c.Logit < 0 {
		c.Logit = c.SubjectLogit
	} else {
		c.Logit = max(c.SubjectLogit, c.Logit+intentOffset)
	}
}

// Traits returns the classification of document id.
func (s *Search) Traits(id index.ID) *index.Traits { return s.extractFeatures(id).profile.Traits }
