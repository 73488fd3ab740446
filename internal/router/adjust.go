package router

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/rank"
)

// ToolIdentifier is implemented by an entry's Tool whose ID differs from its name.
type ToolIdentifier interface{ ToolID() string }

// toolIndex maps the tool IDs of one snapshot to documents.
type toolIndex struct {
	snapshot *catalog.Snapshot
	byID     map[string]index.ID
}

// feedbackAdjuster applies this user's feedback and tool ratings to one request. It only changes candidates'
// scores, so the visibility checks still apply.
type feedbackAdjuster struct {
	routing *routing // nil if there is nothing to apply
	nearest feedback.NearestExamples
	entries map[feedback.Capability]*catalog.Entry
	applied map[*rank.Pool]*adjustment
}

// adjustment is the score changes for one pool.
type adjustment struct {
	getFeedbackShift func(feedback.Capability) float64
	rating           map[index.ID]float64
}

func (r *routing) newAdjuster() feedbackAdjuster {
	if r.router.options.NoLearning || r.scoring.byRules {
		return feedbackAdjuster{}
	}
	nearest := r.router.learner.FindNearest(r.analysis.Subject)
	if nearest.IsEmpty() && !r.Scope.Tools {
		return feedbackAdjuster{}
	}
	return feedbackAdjuster{r, nearest, map[feedback.Capability]*catalog.Entry{}, map[*rank.Pool]*adjustment{}}
}

// filterAvailable drops the examples that expect an absent or excluded capability.
func (f feedbackAdjuster) filterAvailable(pool *rank.Pool) feedback.NearestExamples {
	r := f.routing
	return f.nearest.Filter(func(c feedback.Capability) bool {
		e, known := f.entries[c]
		if !known {
			e = r.findCapabilityEntry(c)
			f.entries[c] = e
		}
		return e != nil && !r.hidden[e.ID] && r.library.Live[e.ID] &&
			(r.listed == nil || pool == nil || isInPool(pool, e.ID) || slices.Contains(r.listed, e.ID))
	})
}

func isInPool(pool *rank.Pool, id index.ID) bool {
	return slices.ContainsFunc(pool.Candidates, func(c rank.Candidate) bool { return c.ID == id })
}

// findCapabilityEntry returns nil for a capability that this view cannot rank.
func (v *View) findCapabilityEntry(c feedback.Capability) *catalog.Entry {
	if !c.IsTool {
		return v.Find(c.Name)
	}
	if !v.Scope.Tools {
		return nil
	}
	tools := v.router.toolIndex.Load()
	if tools == nil || tools.snapshot != v.Snapshot {
		tools = &toolIndex{v.Snapshot, map[string]index.ID{}}
		for id := index.ID(len(v.library.Live) - 1); id >= 0 && v.Snapshot.Entry(id).Tool != nil; id-- {
			tools.byID[toCapability(v.Snapshot.Entry(id)).Name] = id
		}
		v.router.toolIndex.Store(tools)
	}
	if id, ok := tools.byID[c.Name]; ok {
		return v.Snapshot.Entry(id)
	}
	return nil
}

func toCapability(e *catalog.Entry) feedback.Capability {
	if tool, ok := e.Tool.(ToolIdentifier); ok {
		return feedback.Capability{Name: tool.ToolID(), IsTool: true}
	}
	return feedback.Capability{Name: e.Name, IsTool: e.Tool != nil}
}

// listCandidates returns documents to score even if retrieval missed them.
func (f feedbackAdjuster) listCandidates() (ids []index.ID) {
	if f.routing != nil {
		for _, favoured := range f.filterAvailable(nil).ListFavoured() {
			ids = append(ids, f.entries[favoured].ID)
		}
	}
	return ids
}

// adjustScore adds the feedback and rating signals to c.
func (f feedbackAdjuster) adjustScore(c *candidate) {
	if f.routing == nil || c.pool == nil {
		return
	}
	if f.applied[c.pool] == nil {
		f.applied[c.pool] = f.computeAdjustment(c.pool)
	}
	c.addSignal("learned wording", f.applied[c.pool].getFeedbackShift(toCapability(f.routing.Snapshot.Entry(c.ID))))
	c.addSignal("tool rating", f.applied[c.pool].rating[c.ID])
}

func (f feedbackAdjuster) computeAdjustment(pool *rank.Pool) *adjustment {
	r := f.routing
	nearest := f.filterAvailable(pool)
	var ranking []feedback.Candidate
	ids := map[feedback.Capability]index.ID{}
	addCandidate := func(c *rank.Candidate) {
		capability := toCapability(r.Snapshot.Entry(c.ID))
		ranking = append(ranking, feedback.Candidate{Capability: capability, LogOdds: c.Logit})
		ids[capability] = c.ID
	}
	for i := range pool.Candidates {
		addCandidate(&pool.Candidates[i])
	}
	for _, favoured := range nearest.ListFavoured() {
		if id := f.entries[favoured].ID; !isInPool(pool, id) {
			addCandidate(new(pool.ScoreCandidate(id)))
		}
	}
	a := &adjustment{getFeedbackShift: nearest.ComputeAdjustments(ranking)}
	if !r.Scope.Tools {
		return a
	}
	for i := range ranking {
		ranking[i].LogOdds += a.getFeedbackShift(ranking[i].Capability)
	}
	slices.SortStableFunc(ranking, func(a, b feedback.Candidate) int { return cmp.Compare(b.LogOdds, a.LogOdds) })
	r.router.toolCalls.RecordRanking(r.request.Query, ranking)
	// Reordered tools exchange scores, so ratings never raise the best score.
	a.rating = map[index.ID]float64{}
	for position, from := range r.router.toolCalls.ReorderByRating(ranking) {
		const tieBreaker = 0.01
		a.rating[ids[ranking[from].Capability]] = ranking[position].LogOdds - ranking[from].LogOdds +
			tieBreaker*float64(from-position)
	}
	return a
}

// rankQuery returns the view's current ranking for query, with feedback applied.
func (v *View) rankQuery(query string) (ranking []feedback.Candidate) {
	defer runtime.KeepAlive(v.Snapshot)
	r := v.newRouting(&Request{Query: query})
	defer r.search.Close()
	for _, c := range r.rankCandidates(r.getRankScope()) {
		ranking = append(ranking, feedback.Candidate{
			Capability: toCapability(v.Snapshot.Entry(c.ID)), LogOdds: c.sumLogOdds(),
		})
	}
	return ranking
}
