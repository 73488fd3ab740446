package router

import (
	"runtime"
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/feedback/history"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/mention"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/prompt"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// maxRounds bounds how often a request is ranked again because a selected skill is excluded.
const maxRounds = 8

// routing is one request in progress.
type routing struct {
	*View
	request          *Request
	response         Response
	search           *rank.Search
	cutoff           float64
	analysis         prompt.Analysis
	silenceCause     string // see findSilenceCause
	discussesSkill   bool
	triggered        []index.ID // the skills that declare the request as a trigger
	loaded           []index.ID
	history          history.Evidence
	subquerySearches []*rank.Search // for the request's subqueries
	adjuster         feedbackAdjuster
	requested        []index.ID // by name
	hidden           map[index.ID]bool
	visibilities     map[index.ID]Visibility
	matches          map[index.ID]*rules.Match
	preparedRequest  *rules.Request
}

// Route routes request against this view, without checking the disk. request.Scope is ignored.
func (v *View) Route(request Request) (Response, error) {
	if err := request.validateQuery(); err != nil {
		return Response{}, err
	}
	defer runtime.KeepAlive(v.Snapshot)
	r := v.newRouting(&request)
	defer r.closeSearches()

	selected := r.findMentionedSkills()
	r.excludeDiscussed()
	ranking, chosen := r.selectVisible()
	if len(selected) > 0 {
		// The user named a skill, so only a high-scoring one is added, and in a conversation only for a subquery.
		chosen = slices.DeleteFunc(chosen, func(c *candidate) bool {
			return c.score < additionalSkillCutoff || r.isTurn()
		})
	}
	selected = append(selected, chosen...)
	selected = r.applySkillRelations(append(selected, r.selectForSubqueries(selected)...))
	selected = r.removeLoaded(selected)
	if request.SearchLimit > 0 {
		selected = r.fillSearchResults(selected, ranking)
	}
	for _, c := range selected {
		r.response.Results = append(r.response.Results, r.buildResult(c))
	}
	if request.Top > 0 {
		r.response.Ranked = []Result{}
		for _, c := range r.listTop(selected, ranking) {
			r.response.Ranked = append(r.response.Ranked, r.buildResult(c))
		}
	}
	if r.preparedRequest != nil {
		r.response.Warnings = slices.Compact(r.preparedRequest.Warnings)
	}
	if request.Explain && !r.scoring.byRules {
		r.response.Interpretation = r.buildInterpretation()
	}
	if r.isTurn() {
		r.response.Intents = r.search.Intents().Sketch()
	}
	if r.silenceCause == "" || len(r.response.Results) > 0 {
		r.response.subject = r.analysis.Subject
	}
	return r.response, nil
}

func (v *View) newRouting(request *Request) *routing {
	r := &routing{
		View:     v,
		request:  request,
		analysis: analyzeRequest(request),
		response: Response{
			Query: request.Query, Snapshot: v.Snapshot.ID, Results: []Result{}, Excluded: []Exclusion{}, View: v,
		},
		hidden:       map[index.ID]bool{},
		visibilities: map[index.ID]Visibility{},
		matches:      map[index.ID]*rules.Match{},
	}
	r.cutoff = v.scoring.cutoff
	r.response.Cutoff = v.Cutoff()
	if r.isTurn() {
		r.cutoff = v.scoring.hookCutoff
		r.response.Cutoff = r.cutoff
	}
	r.search = rank.NewSearch(v.library, model.Shipped(), r.analysis.Subject)
	r.loaded = r.findLoaded()
	r.triggered = r.findTriggered()
	r.silenceCause = r.findSilenceCause()
	r.adjuster = r.newAdjuster()
	r.history = r.weighHistory()
	return r
}

func (v *View) isSkillName(name string) bool { return v.Find(name) != nil }

func (r *routing) closeSearches() {
	for _, search := range append(r.subquerySearches, r.search) {
		search.Close()
	}
}

// findMentionedSkills returns the skills that the request asks for by name, and hides those that it declines.
func (r *routing) findMentionedSkills() (requested []*candidate) {
	for _, m := range mention.Find(r.analysis.Typed, r.isSkillName) {
		e := r.Find(m.Name)
		switch {
		case r.hidden[e.ID] || r.isNamed(e.ID):
		case m.Declined:
			r.excludeSkill(e, Exclusion{Reason: "the request declines it"})
		case r.getVisibility(e.ID).IsVisibleByName():
			r.requested = append(r.requested, e.ID)
			requested = append(requested, &candidate{Candidate: rank.Candidate{ID: e.ID}, score: 1, byName: true})
		default:
			// The requested skill is unavailable, and a weak match must not replace it.
			r.checkSelectable(e.ID)
			r.cutoff = max(r.cutoff, fallbackCutoff)
		}
	}
	return requested
}

// selectVisible ranks and selects. A selected skill that is not visible is reported as excluded, and the rest are
// ranked again without it.
func (r *routing) selectVisible() (ranking, chosen []*candidate) {
	if r.listed != nil {
		// Skills that the manifest excludes are reported, but do not affect the final ranking.
		for _, c := range r.selectByScore(r.rankCandidates(rank.Scope{Hidden: r.hidden})) {
			if !slices.Contains(r.listed, c.ID) {
				r.checkSelected(c)
			}
		}
	}
	for range maxRounds {
		ranking = r.rankCandidates(r.getRankScope())
		chosen = r.selectByScore(ranking)
		selectedCount := len(chosen)
		chosen = slices.DeleteFunc(chosen, func(c *candidate) bool { return !r.checkSelected(c) })
		if len(chosen) == selectedCount {
			break
		}
	}
	return ranking, chosen
}

// checkSelected is checkSelectable, and raises the cutoff so that a weak match does not replace an excluded strong
// one.
func (r *routing) checkSelected(c *candidate) bool {
	admitted := r.checkSelectable(c.ID)
	if !admitted && c.score >= fallbackCutoff {
		r.cutoff = max(r.cutoff, fallbackCutoff)
	}
	return admitted
}

func (r *routing) getRankScope() rank.Scope { return rank.Scope{Only: r.listed, Hidden: r.hidden} }

func (r *routing) getVisibility(id index.ID) Visibility {
	visibility, known := r.visibilities[id]
	if !known {
		visibility = r.CheckVisibility(r.Snapshot.Entry(id))
		r.visibilities[id] = visibility
	}
	return visibility
}

// checkSelectable reports whether the skill id may be selected, and records an exclusion if not.
func (r *routing) checkSelectable(id index.ID) bool {
	visibility := r.getVisibility(id)
	if visibility.IsVisible() && !r.isNamed(id) && r.isDeclined(id) {
		r.excludeSkill(r.Snapshot.Entry(id), Exclusion{Reason: "the request declines it"})
		return false
	}
	if block := visibility.Block; block != nil && !r.isNamed(id) {
		exclusion := Exclusion{Reason: block.Reason, Fix: block.Fix, Step: block.Step}
		if block.Step == StepTrusted {
			exclusion.Trust = visibility.Trust
		}
		r.excludeSkill(r.Snapshot.Entry(id), exclusion)
		return false
	}
	return true
}

func (r *routing) isNamed(id index.ID) bool { return slices.Contains(r.requested, id) }

func (r *routing) excludeSkill(e *catalog.Entry, exclusion Exclusion) {
	if !r.hidden[e.ID] {
		r.hidden[e.ID] = true
		exclusion.Skill, exclusion.Entry = e.Name, e
		r.response.Excluded = append(r.response.Excluded, exclusion)
		r.response.examined = append(r.response.examined, e.ID)
	}
}

// listTop returns the best visible skills: those requested by name, then ranking, then the rest in retrieval order.
func (r *routing) listTop(selected, ranking []*candidate) []*candidate {
	best := slices.DeleteFunc(slices.Clone(selected), func(c *candidate) bool { return !c.byName })
	seen := map[index.ID]bool{}
	isEligible := func(id index.ID) bool {
		isNew := !seen[id] && !r.hidden[id] && !r.isNamed(id)
		seen[id] = true
		return isNew && len(best) < r.request.Top && r.getVisibility(id).IsVisible()
	}
	for _, c := range ranking {
		if isEligible(c.ID) {
			best = append(best, c)
		}
	}
	if len(best) < r.request.Top && len(ranking) > 0 {
		rankedCount := len(best)
		for _, id := range r.search.Retrieve(r.getRankScope(), min(r.request.Top, r.library.Size)+2*rank.PoolSize) {
			if isEligible(id) && r.applyRules(id, false) {
				c := r.scoreCandidate(ranking[0].pool, ranking[0].pool.ScoreCandidate(id))
				c.score = min(c.score, ranking[len(ranking)-1].score)
				best = append(best, c)
			}
		}
		r.sortCandidates(best[rankedCount:])
	}
	return best[:min(len(best), r.request.Top)]
}

func (r *routing) buildResult(c *candidate) Result {
	e := r.Snapshot.Entry(c.ID)
	visibility := r.getVisibility(c.ID)
	r.response.examined = append(r.response.examined, c.ID)
	result := Result{Skill: e.Name, Score: rules.Round(c.score), Path: e.Path, Description: e.Description,
		Trust:        visibility.Trust,
		MatchedTerms: r.search.MatchedTerms(c.ID), MatchedKeywords: []string{}, MatchedPatterns: []string{},
		ByName: c.byName, RequiredBy: c.requiredBy, Notes: visibility.Notes, Entry: e}
	if match := r.matchRules(c.ID); match != nil {
		result.MatchedKeywords = match.Keywords
		result.MatchedPatterns = match.Patterns
		result.Components = &rules.Components{Keyword: rules.Round(match.Keyword), Pattern: match.Pattern,
			Intent: rules.Round(match.Intent), Context: match.Context, Priority: rules.Round(match.Priority)}
	}
	if r.request.Explain {
		result.Signals = r.explainScore(c)
		if !r.scoring.byRules {
			r.addSkillIntents(&result)
		}
	}
	return result
}
