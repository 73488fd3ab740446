package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/skill/rules"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Routing is whether skillroute routes the skill, independently of whether a host lists it.
type Routing struct {
	Routed bool   `json:"routed"`
	State  string `json:"state"`
	Reason string `json:"reason"`
	Fix    string `json:"fix"`
	Path   string `json:"path,omitempty"`
	Trust  string `json:"trust,omitempty"`
	Steps  []Step `json:"steps"`
}

func (s *inspection) explainRouting(name string, entry *catalog.Entry) Routing {
	if entry == nil {
		return Routing{State: "missing", Reason: "no skill has this name in the directories searched" +
			suggest.Hint(name,
				s.view.ListNames()), Steps: []Step{}}
	}
	visibility := s.view.CheckVisibility(entry)
	r := Routing{Routed: visibility.IsVisible(), State: visibility.State(),
		Reason: "it is offered for requests that it fits", Path: entry.Path, Trust: visibility.Trust}
	for _, name := range router.ListSteps() {
		if block := visibility.Block; block != nil && block.Step == name {
			r.Reason = block.Reason
			r.Fix = block.Fix
			r.Steps = append(r.Steps, Step{name, StatusStop, block.Reason, block.Fix})
			return r
		}
		step := Step{Step: name, Status: StatusPass}
		if name == router.StepTrusted && visibility.Trust == "review" {
			step.Status = StatusNote
			step.Detail = "it is not reviewed, so it is named but its text is not served"
			step.Fix = "see: skillroute scan " + termtext.QuoteArgument(entry.Name)
		}
		r.Steps = append(r.Steps, step)
	}
	for _, note := range visibility.Notes {
		r.Steps = append(r.Steps, Step{Step: "note", Status: StatusNote, Detail: note})
	}
	return r
}

// RankingExplanation explains the skill's rank for one request.
type RankingExplanation struct {
	Query      string          `json:"query"`
	Selected   bool            `json:"selected"`
	Reason     string          `json:"reason"`
	Fix        string          `json:"fix"`
	Rank       int             `json:"rank,omitempty"` // from 1; 0 if it is not among the first 50
	Cutoff     float64         `json:"cutoff"`
	Skill      *router.Result  `json:"skill,omitempty"`
	Results    []router.Result `json:"winners"`
	SignalGaps []rank.Signal   `json:"behind,omitempty"` // the top result's lead for each signal
}

const maxRankDepth = 50

func (s *inspection) explainRanking(query string, entry *catalog.Entry, routing *Routing) (*RankingExplanation, error) {
	response, err := s.view.Route(router.Request{Query: query, Top: maxRankDepth, Explain: true})
	if err != nil {
		return nil, err
	}
	c := &RankingExplanation{Query: query, Cutoff: s.view.Cutoff(), Results: response.Results}
	isRequested := func(r router.Result) bool { return entry != nil && r.Entry.ID == entry.ID }
	c.Rank = 1 + slices.IndexFunc(response.Ranked, isRequested)
	if c.Rank > 0 {
		c.Skill = &response.Ranked[c.Rank-1]
	}
	excluded := slices.IndexFunc(response.Excluded, func(e router.Exclusion) bool {
		return entry != nil && e.Entry.ID == entry.ID
	})
	triggerFix := "say in its description that it is for such requests"
	if entry != nil {
		triggerFix += ", or run `skillroute project add-skill " + termtext.QuoteArgument(entry.Name) + " --when PHRASE`"
	}
	switch index := slices.IndexFunc(response.Results, isRequested); {
	case index >= 0:
		c.Selected = true
		c.Skill = &response.Results[index]
		c.Reason = "it is selected, with " + termtext.FormatScore(response.Results[index].Score)
	case excluded >= 0:
		c.Reason = "it matches, but is kept out: " + response.Excluded[excluded].Reason
		c.Fix = response.Excluded[excluded].Fix
	case !routing.Routed:
		c.Reason = "it is not routed: " + routing.Reason
		c.Fix = routing.Fix
	case c.Skill == nil:
		c.Reason = "too little in it matches the request for it to be ranked" + describeSelected(response.Results)
		c.Fix = triggerFix
	case len(response.Results) == 0:
		c.Reason = fmt.Sprintf("it scores %s, and nothing reaches the cut-off of %s",
			termtext.FormatScore(c.Skill.Score), termtext.FormatScore(c.Cutoff))
		c.Fix = triggerFix
	default:
		top := &response.Results[0]
		c.Reason = fmt.Sprintf("it ranks %d with %s, behind %s with %s", c.Rank, termtext.FormatScore(c.Skill.Score),
			top.Skill, termtext.FormatScore(top.Score))
		c.Fix = triggerFix
		c.SignalGaps = computeSignalGaps(c.Skill, top)
		if missingTerms := slices.DeleteFunc(slices.Clone(top.MatchedTerms), func(term string) bool {
			return slices.Contains(c.Skill.MatchedTerms, term)
		}); len(missingTerms) > 0 {
			c.Reason += ", which also matches " + strings.Join(missingTerms, ", ")
		}
		if top.ByName {
			c.Reason = "the request asks for " + top.Skill + " by name"
			c.Fix = ""
			c.SignalGaps = nil
		} else {
			c.Fix += fmt.Sprintf(`; or add "Do NOT use for … (that is %s)" to the description of %s`, entry.Name,
				top.Skill)
		}
	}
	return c, nil
}

func describeSelected(results []router.Result) string {
	if len(results) == 0 {
		return ""
	}
	return "; " + results[0].Skill + " is selected"
}

// computeSignalGaps returns the three signals in which top exceeds result the most.
func computeSignalGaps(result, top *router.Result) (gaps []rank.Signal) {
	gap := map[string]float64{}
	for _, signal := range top.Signals {
		gap[signal.Name] += signal.Value
	}
	for _, signal := range result.Signals {
		gap[signal.Name] -= signal.Value
	}
	for name, value := range gap {
		if value >= 0.05 {
			gaps = append(gaps, rank.Signal{Name: name, Value: rules.Round(value)})
		}
	}
	slices.SortFunc(gaps, func(a, b rank.Signal) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), strings.Compare(a.Name, b.Name))
	})
	return gaps[:min(len(gaps), 3)]
}
