// Package eval implements test: it discovers, parses and replays routing test cases, and compares the outcomes with a
// baseline. Test cases are never indexed.
package eval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Case is a request with what it should trigger. With neither Expect nor Reject, that is nothing.
type Case struct {
	Query   string   `json:"query"`
	Expect  []string `json:"expect"` // one of these must come first
	Reject  []string `json:"reject"` // none of these may be selected
	Project string   `json:"project,omitempty"`
	File    string   `json:"file"`
	Line    int      `json:"line"`

	// allowsAnyRank accepts an expected skill at any rank, because a skill's own tests ignore other skills.
	allowsAnyRank bool
}

// FormatExpected describes the expected result.
func (c *Case) FormatExpected() string {
	switch {
	case len(c.Expect) > 0 && len(c.Reject) > 0:
		return strings.Join(c.Expect, " or ") + ", and not " + strings.Join(c.Reject, " or ")
	case len(c.Expect) > 0:
		return strings.Join(c.Expect, " or ")
	case len(c.Reject) > 0:
		return "not " + strings.Join(c.Reject, " or ")
	}
	return noSkill
}

// noSkill stands where a skill's name would, when no skill is meant.
const noSkill = "nothing"

// Outcome is the result of replaying a Case.
type Outcome struct {
	Case
	Passed bool     `json:"passed"`
	Actual []string `json:"got"`
	// FalsePositive is the wrongly selected skill. Score and MatchedTerms are its values.
	FalsePositive string   `json:"winner,omitempty"`
	Score         float64  `json:"score,omitempty"`
	MatchedTerms  []string `json:"words,omitempty"`
	// Note explains why an expected skill is not first.
	Note string `json:"note,omitempty"`
	// InBaseline marks a failure that the baseline lists.
	InBaseline bool `json:"known,omitempty"`
}

// DescribeFailure says in a line why a case failed.
func (o *Outcome) DescribeFailure() string {
	text := "wanted " + o.FormatExpected() + ", got " + noSkill
	if o.FalsePositive != "" {
		why := "by meaning"
		if len(o.MatchedTerms) > 0 {
			why = "on " + strings.Join(o.MatchedTerms, ", ")
		}
		text = fmt.Sprintf("wanted %s, got %s (%s %s)", o.FormatExpected(), o.FalsePositive,
			termtext.FormatScore(o.Score), why)
	}
	return strings.TrimSuffix(text+"; "+o.Note, "; ")
}

// ReplayCases routes every case in its project.
func ReplayCases(r *router.Router, cases []Case) ([]Outcome, error) {
	views, unknown := map[string]*router.View{}, map[string]error{}
	for _, c := range cases {
		if views[c.Project] == nil {
			view, err := r.View(router.Scope{Project: c.Project})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", filepath.Base(c.File), err)
			}
			views[c.Project] = view
		}
		// Once for each name, since the search for a near one reads the whole library.
		for _, name := range slices.Concat(c.Expect, c.Reject) {
			if _, seen := unknown[name]; !seen {
				_, unknown[name] = views[c.Project].RequireSkill(name)
			}
		}
	}
	outcomes := make([]Outcome, len(cases))
	parallel.For(len(cases), 16, func() func(int) {
		return func(i int) { outcomes[i] = replayCase(views[cases[i].Project], cases[i], unknown) }
	})
	return outcomes, nil
}

func replayCase(view *router.View, c Case, unknown map[string]error) Outcome {
	c.Expect = append([]string{}, c.Expect...)
	c.Reject = append([]string{}, c.Reject...)
	o := Outcome{Case: c, Actual: []string{}}
	response, err := view.Route(router.Request{Query: c.Query})
	if err != nil {
		o.Note = err.Error()
		return o
	}
	for _, result := range response.Results {
		o.Actual = append(o.Actual, result.Skill)
	}
	findRank := func(names []string) int {
		return slices.IndexFunc(response.Results, func(result router.Result) bool {
			return slices.ContainsFunc(names, func(name string) bool { return view.Find(name) == result.Entry })
		})
	}
	expected, rejected := findRank(c.Expect), findRank(c.Reject)
	switch {
	case len(c.Expect) > 0:
		o.Passed = rejected < 0 && (expected == 0 || expected > 0 && c.allowsAnyRank)
	case len(c.Reject) > 0:
		o.Passed = rejected < 0
	default:
		o.Passed = len(response.Results) == 0
	}
	// Without this check, a case that rejects a misspelt name would always pass.
	for _, name := range slices.Concat(c.Expect, c.Reject) {
		if unknown[name] != nil && (expected < 0 || slices.Contains(c.Reject, name)) {
			o.Passed = false
			o.Note = unknown[name].Error()
		}
	}
	if !o.Passed && len(response.Results) > 0 {
		falsePositive := response.Results[max(rejected, 0)]
		o.FalsePositive = falsePositive.Skill
		o.Score = falsePositive.Score
		o.MatchedTerms = listMatchedTerms(&falsePositive)
	}
	if !o.Passed && o.Note == "" && len(c.Expect) > 0 && expected != 0 {
		o.Note = explainRank(view, c.Query, c.Expect[0])
	}
	return o
}

const maxMatchedTerms = 6

func listMatchedTerms(result *router.Result) (terms []string) {
	if result.ByName {
		return []string{"its name"}
	}
	for _, word := range slices.Concat(result.MatchedKeywords, result.MatchedPatterns, result.MatchedTerms) {
		if len(terms) < maxMatchedTerms && !slices.Contains(terms, word) {
			terms = append(terms, word)
		}
	}
	return terms
}

// explainRank says why an expected skill did not come first.
func explainRank(view *router.View, query, name string) string {
	const depth = 10
	e := view.Find(name)
	if block := view.CheckVisibility(e).Block; block != nil {
		return e.Name + " is kept out: " + block.Reason
	}
	response, _ := view.Route(router.Request{Query: query, Top: depth}) // the request has been routed once already
	for _, exclusion := range response.Excluded {
		if exclusion.Entry == e {
			return e.Name + " is kept out: " + exclusion.Reason
		}
	}
	for i, result := range response.Ranked {
		if result.Entry == e {
			return fmt.Sprintf("%s ranks %d with %s", e.Name, i+1, termtext.FormatScore(result.Score))
		}
	}
	return fmt.Sprintf("%s is not among the best %d", e.Name, depth)
}
