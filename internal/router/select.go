package router

import (
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/search/mention"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// Selection in auto scoring.
const (
	maxSelected           = 3
	runnerUpFraction      = 0.3    // of the best probability, for a second skill to be selected
	subqueryCutoff        = 0.4    // for a skill that matches one subquery
	turnSubqueryCutoff    = 0.85   // the same in a conversation
	additionalSkillCutoff = 0.6    // for a skill in addition to one requested by name
	fallbackCutoff        = 0.5    // for a skill that replaces an excluded strong match
	searchCutoff          = 0.0002 // for the best result of a search
)

// selectByScore selects from ranking, before visibility is checked.
func (r *routing) selectByScore(ranking []*candidate) (chosen []*candidate) {
	if strategy := r.scoring.strategy; strategy != nil {
		scored := make([]rules.Scored, len(ranking))
		for i, c := range ranking {
			match := r.matchRules(c.ID)
			scored[i] = rules.Scored{
				Score: c.score, Evidence: c.score >= r.scoring.cutoff/10, PatternHit: match != nil && match.Pattern > 0,
			}
			if r.scoring.byRules {
				scored[i].Evidence = match.HasEvidence()
			}
		}
		for _, matchIndex := range strategy.Select(scored) {
			chosen = append(chosen, ranking[matchIndex])
		}
		return chosen
	}
	limit := maxSelected
	if r.isTurn() {
		limit = 1 // a second suggestion is usually wrong
	}
	for _, c := range ranking {
		if c.score < max(r.cutoff, runnerUpFraction*ranking[0].score) || len(chosen) == limit {
			break
		}
		if !r.isNearDuplicate(c, chosen) {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

func (c *candidate) isIn(others []*candidate) bool {
	return slices.ContainsFunc(others, func(other *candidate) bool { return other.ID == c.ID })
}

// isNearDuplicate reports whether c nearly duplicates a skill in chosen. Equivalent tools are never duplicates.
func (r *routing) isNearDuplicate(c *candidate, chosen []*candidate) bool {
	return r.Snapshot.Entry(c.ID).Tool == nil && slices.ContainsFunc(chosen, func(other *candidate) bool {
		return r.search.IsNearDuplicate(c.ID, other.ID)
	})
}

// selectForSubqueries returns a skill for each step of a multi-step request.
func (r *routing) selectForSubqueries(selected []*candidate) (more []*candidate) {
	if r.scoring.strategy != nil || r.discussesSkill {
		return nil
	}
	cutoff := max(subqueryCutoff, r.cutoff)
	if r.isTurn() {
		cutoff = max(turnSubqueryCutoff, r.cutoff)
	}
	if r.request.SearchLimit > 0 {
		cutoff = r.scoring.cutoff
	}
	for _, text := range mention.SplitSubqueries(r.analysis.Subject) {
		subquery := r.newRouting(&Request{Query: text, Context: r.request.Context})
		r.subquerySearches = append(r.subquerySearches, subquery.search)
		// Declined and excluded skills are determined from the whole request, not from each subquery.
		subquery.hidden = maps.Clone(r.hidden)
		subquery.visibilities = r.visibilities
		ranking := subquery.rankCandidates(subquery.getRankScope())
		if len(ranking) > 0 {
			c := ranking[0]
			if c.score >= cutoff && !r.isNearDuplicate(c, slices.Concat(selected, more)) && r.applyRules(c.ID, true) &&
				r.checkSelectable(c.ID) {
				more = append(more, c)
			}
		}
	}
	return more
}

// applySkillRelations removes duplicates, and applies exclusive_with and requires_skills.
func (r *routing) applySkillRelations(queue []*candidate) (selected []*candidate) {
	for i := 0; i < len(queue); i++ {
		c := queue[i]
		e := r.Snapshot.Entry(c.ID)
		if c.isIn(selected) {
			continue
		}
		matchIndex := slices.IndexFunc(selected, func(other *candidate) bool {
			return r.isExclusiveWith(other, c) || r.isExclusiveWith(c, other)
		})
		if matchIndex >= 0 && !c.byName {
			r.excludeSkill(e, Exclusion{Reason: "exclusive_with: " + r.Snapshot.Entry(selected[matchIndex].ID).Name})
			continue
		}
		selected = append(selected, c)
		if e.Rules == nil {
			continue
		}
		for _, name := range e.Rules.RequiresSkills {
			if needed := r.Find(name); needed == nil {
				r.getRulesRequest().Warnings = append(r.getRulesRequest().Warnings,
					e.Name+" requires "+name+", which is not installed")
			} else if !r.hidden[needed.ID] && r.applyRules(needed.ID, true) && r.checkSelectable(needed.ID) {
				queue = append(queue, &candidate{
					Candidate: rank.Candidate{ID: needed.ID}, score: c.score, requiredBy: e.Name,
				})
			}
		}
	}
	return selected
}

func (r *routing) isExclusiveWith(c, other *candidate) bool {
	declared := r.Snapshot.Entry(c.ID).Rules
	e := r.Snapshot.Entry(other.ID)
	return declared != nil && slices.ContainsFunc(declared.ExclusiveWith, func(name string) bool {
		return strings.EqualFold(name, e.Name) || strings.EqualFold(name, e.DirName)
	})
}

// fillSearchResults adds lower-ranked candidates up to Request.SearchLimit, unless none is relevant.
func (r *routing) fillSearchResults(selected, ranking []*candidate) []*candidate {
	selected = selected[:min(len(selected), r.request.SearchLimit)]
	if !r.search.HasCommonWord() {
		return selected
	}
	fill := func(from []*candidate, remaining int) {
		if len(from) == 0 || from[0].score < searchCutoff {
			return
		}
		for _, c := range from {
			if !c.isIn(selected) {
				if len(selected) == r.request.SearchLimit || r.hidden[c.ID] || r.isNearDuplicate(c, selected) ||
					!r.getVisibility(c.ID).IsVisible() {
					continue
				}
				selected = append(selected, c)
			}
			remaining--
			if remaining <= 0 {
				return
			}
		}
	}
	// Many long skills would outrank a few briefly described tools, so each kind has reserved slots.
	if len(r.tools) > 0 && len(r.tools) < r.library.Size {
		fill(r.rankCandidates(rank.Scope{Only: r.tools, Hidden: r.hidden}), (r.request.SearchLimit+1)/2)
		fill(slices.DeleteFunc(slices.Clone(ranking), func(c *candidate) bool { return c.ID >= r.tools[0] }), 1)
	}
	fill(ranking, r.request.SearchLimit)
	r.sortCandidates(selected)
	return selected
}
