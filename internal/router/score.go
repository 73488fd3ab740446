package router

import (
	"cmp"
	"maps"
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// candidate is a skill or tool being scored for one request.
type candidate struct {
	rank.Candidate // the score from text alone
	pool           *rank.Pool
	added          []rank.Signal
	score          float64
	byName         bool
	requiredBy     string
}

// addSignal adds value to c's log-odds, under name.
func (c *candidate) addSignal(name string, value float64) {
	if value != 0 {
		c.added = append(c.added, rank.Signal{Name: name, Value: value})
	}
}

func (c *candidate) sumLogOdds() float64 {
	sum := c.Logit
	for _, signal := range c.added {
		sum += signal.Value
	}
	return sum
}

// rankCandidates scores the best documents in scope, and those from listExtraCandidates.
func (r *routing) rankCandidates(scope rank.Scope) []*candidate {
	others := r.listExtraCandidates(scope)
	// Anti-patterns are applied first, so that the skills they remove do not affect the others' scores.
	for round := 0; round < maxRounds && r.library.HasAnyRules(); round++ {
		hiddenBefore := len(r.hidden)
		for _, id := range r.search.SelectCandidates(scope) {
			r.applyRules(id, false)
		}
		if len(r.hidden) == hiddenBefore {
			break
		}
	}
	pool := r.search.Rank(scope)
	r.rescorePool(pool, scope)
	byID := map[index.ID]*candidate{}
	for _, c := range pool.Candidates {
		if r.applyRules(c.ID, false) {
			byID[c.ID] = r.scoreCandidate(pool, c)
		}
	}
	for _, id := range others {
		if byID[id] == nil && r.scoring.byRules {
			byID[id] = r.scoreCandidate(pool, rank.Candidate{ID: id})
		} else if byID[id] == nil {
			byID[id] = r.scoreCandidate(pool, pool.ScoreCandidate(id))
		}
	}
	ranking := slices.Collect(maps.Values(byID))
	r.sortCandidates(ranking)
	r.applyPriority(ranking)
	return ranking
}

// listExtraCandidates returns the documents that rules, feedback or history require to be scored, whether or not
// retrieval finds them.
func (r *routing) listExtraCandidates(scope rank.Scope) (ids []index.ID) {
	outOfScope := func(id index.ID) bool {
		return !r.library.Live[id] || r.hidden[id] || scope.Only != nil && !slices.Contains(scope.Only, id)
	}
	ruledOut := func(id index.ID) bool { return outOfScope(id) || !r.applyRules(id, true) }
	if r.scoring.byRules {
		return slices.DeleteFunc(r.library.ListWithRules(), ruledOut)
	}
	if r.library.HasAnyRules() {
		// Thousands of skills may share one keyword, so those closest to the request are matched first.
		prefiltered := slices.DeleteFunc(r.library.ListRuleCandidates(r.getRulesRequest()), outOfScope)
		slices.SortFunc(prefiltered, r.search.Compare)
		for _, id := range prefiltered {
			if len(ids) < 2*rank.PoolSize && r.matchRules(id).HasEvidence() && !ruledOut(id) {
				ids = append(ids, id)
			}
		}
	}
	return append(ids, slices.DeleteFunc(slices.Concat(r.triggered, r.adjuster.listCandidates(), r.findFavoured()),
		ruledOut)...)
}

func (r *routing) sortCandidates(ranking []*candidate) {
	slices.SortFunc(ranking, func(a, b *candidate) int {
		if order := cmp.Or(cmp.Compare(b.score, a.score), r.priority[a.ID]-r.priority[b.ID]); order != 0 {
			return order
		}
		return cmp.Compare(r.Snapshot.Entry(a.ID).Name, r.Snapshot.Entry(b.ID).Name)
	})
}

// nearTie is the largest gap to the best skill, in log-odds, at which the manifest's order decides.
const nearTie = 1.0

// applyPriority moves to the front the skill that the manifest lists first, among those within nearTie of the best.
func (r *routing) applyPriority(ranking []*candidate) {
	if r.listed == nil || r.scoring.byRules || len(ranking) == 0 {
		return
	}
	best, first := ranking[0], ranking[0]
	for _, c := range ranking {
		position, listed := r.priority[c.ID]
		if listed && position < r.priority[first.ID] && best.sumLogOdds()-c.sumLogOdds() < nearTie {
			first = c
		}
	}
	if first != best {
		first.addSignal("manifest order", best.sumLogOdds()-first.sumLogOdds()+0.05)
		first.score = rank.Probability(first.sumLogOdds())
		r.sortCandidates(ranking)
	}
}

func (r *routing) getRulesRequest() *rules.Request {
	if r.preparedRequest == nil {
		r.preparedRequest = rules.NewRequest(r.analysis.Typed, r.request.Context.Context)
	}
	return r.preparedRequest
}

func (r *routing) getMatcher(e *catalog.Entry) *rules.Matcher {
	if r.scoring.byRules {
		return e.Matcher()
	}
	return e.DeclaredMatcher()
}

// matchRules returns the match of a skill's rules with the request, or nil if it has none.
func (r *routing) matchRules(id index.ID) *rules.Match {
	match, known := r.matches[id]
	if !known && (r.scoring.byRules || r.library.HasRules(id)) {
		match = r.getMatcher(r.Snapshot.Entry(id)).Match(r.getRulesRequest(), r.scoring.weights)
		r.matches[id] = match
	}
	return match
}

// applyRules reports whether the request matches none of the skill's anti-patterns. Otherwise it hides the skill,
// and reports it as excluded if it was relevant to the request.
func (r *routing) applyRules(id index.ID, matched bool) bool {
	if !r.library.HasRules(id) || r.isNamed(id) {
		return true
	}
	e := r.Snapshot.Entry(id)
	pattern := r.getMatcher(e).FindAntiPattern(r.getRulesRequest())
	if pattern != "" && (matched || len(r.search.MatchedTerms(id)) > 0) && r.getVisibility(id).IsVisibleByName() {
		r.excludeSkill(e, Exclusion{Reason: "anti_pattern: " + pattern})
	} else if pattern != "" {
		r.hidden[id] = true
	}
	return pattern == ""
}

func (r *routing) scoreCandidate(pool *rank.Pool, scored rank.Candidate) *candidate {
	c := &candidate{Candidate: scored, pool: pool}
	match := r.matchRules(scored.ID)
	if r.scoring.byRules {
		c.score = match.Total()
		return c
	}
	if match != nil {
		addRuleSignals(c, match)
	}
	c.addSignal("your history", r.history.LogOdds(r.library.Key(c.ID)))
	r.applyOverrides(c)
	r.adjuster.adjustScore(c)
	c.score = rank.Probability(c.sumLogOdds())
	return c
}

// declaredFloor is the minimum log-odds to which a rule match is added, because a declared phrase may be absent
// from the skill's text.
const declaredFloor = -2.5

// addRuleSignals turns the terms of the rules' formula into log-odds.
func addRuleSignals(c *candidate, match *rules.Match) {
	defaultWeights := rules.DefaultWeights()
	keywords := 0.0
	if match.Keyword > 0 {
		for _, keyword := range match.Keywords {
			keywords += computeSpecificity(keyword)
		}
	}
	keywords = min(keywords, 4) * match.Weights.Keyword / defaultWeights.Keyword
	patterns := 3.5 * match.Pattern * match.Weights.Pattern / defaultWeights.Pattern
	intents := 2 * match.Intent * match.Intent * match.Weights.Intent / defaultWeights.Intent
	if hits := keywords + patterns + intents; hits > 0 {
		lift := max(declaredFloor-c.Logit, 0) * min(hits/2, 1) / hits
		c.addSignal("declared keywords", keywords*(1+lift))
		c.addSignal("declared patterns", patterns*(1+lift))
		c.addSignal("declared intents", intents*(1+lift))
	}
	c.addSignal("declared context", match.Context*match.Weights.Context/defaultWeights.Context)
	c.addSignal("declared priority",
		1.5*(match.Priority-rules.DefaultPriority/100.0)*match.Weights.Priority/defaultWeights.Priority)
	c.addSignal("declared anti-keywords", -10*match.Penalty)
}

// computeSpecificity returns the log-odds of one keyword match: "NDA" is more discriminative than "review".
func computeSpecificity(keyword string) float64 {
	idf := float32(0)
	for _, word := range tokenize.Split(keyword) {
		if row := model.ShippedVectors().Find(word.Term); row != nil {
			idf += row.IDF()
		} else {
			idf += model.UnknownIDF
		}
	}
	return min(0.5+0.45*float64(idf), 3)
}

// explainScore lists what each signal added: to the score under rules, and to its log-odds otherwise.
func (r *routing) explainScore(c *candidate) []rank.Signal {
	var signals []rank.Signal
	switch {
	case c.byName:
		return []rank.Signal{{Name: "asked for by name", Value: 1}}
	case r.scoring.byRules:
		m := r.matchRules(c.ID)
		signals = []rank.Signal{{
			Name: "keywords", Value: m.Weights.Keyword * m.Keyword,
		}, {Name: "patterns", Value: m.Weights.Pattern * m.Pattern},
			{Name: "intents", Value: m.Weights.Intent * m.Intent}, {
				Name: "context", Value: m.Weights.Context * m.Context,
			},
			{Name: "priority", Value: m.Weights.Priority * m.Priority}, {Name: "anti-keywords", Value: 0 - m.Penalty}}
	case c.pool != nil:
		signals = append(c.pool.Explain(c.ID), c.added...)
	}
	for i := range signals {
		signals[i].Value = rules.Round(signals[i].Value)
	}
	return signals
}
