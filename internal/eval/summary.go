package eval

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Summary is the totals of a replay.
type Summary struct {
	Total  int `json:"total"`
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// Known is how many of the failures the baseline lists; Fixed, how many that it lists now pass.
	Known int `json:"known"`
	Fixed int `json:"fixed"`

	Positive       CaseCounts           `json:"should_trigger"`
	Negative       CaseCounts           `json:"should_not_trigger"`
	Confusions     []Confusion          `json:"confusions"`
	FalsePositives []FalsePositiveSkill `json:"greedy"`
}

// CaseCounts counts the cases of one polarity.
type CaseCounts struct {
	Total  int `json:"total"`
	Passed int `json:"passed"`
}

// Confusion counts the cases in which Actual was selected instead of Expected.
type Confusion struct {
	Expected string `json:"wanted"`
	Actual   string `json:"got"`
	Count    int    `json:"count"`
}

// FalsePositiveSkill is a wrongly selected skill, with its most frequent matched terms.
type FalsePositiveSkill struct {
	Skill        string   `json:"skill"`
	Count        int      `json:"count"`
	MatchedTerms []string `json:"words"`
}

const maxListed = 5

// Summarize adds up outcomes, and marks the failures that a baseline lists. The baseline may be nil.
func Summarize(outcomes []Outcome, baseline Baseline) Summary {
	s := Summary{Total: len(outcomes), Confusions: []Confusion{}, FalsePositives: []FalsePositiveSkill{}}
	confusions := map[string]int{}
	falsePositiveCounts := map[string]int{}
	words := map[string]map[string]int{}
	for i := range outcomes {
		o, counts := &outcomes[i], &s.Negative
		if len(o.Expect) > 0 {
			counts = &s.Positive
		}
		listed := baseline[newBaselineEntry(&o.Case)]
		counts.Total++
		if o.Passed {
			s.Passed = s.Passed + 1
			counts.Passed = counts.Passed + 1
			if listed {
				s.Fixed++
			}
			continue
		}
		s.Failed = s.Failed + 1
		o.InBaseline = listed
		if listed {
			s.Known++
		}
		if len(o.Expect) > 0 {
			confusions[o.FormatExpected()+"\n"+cmp.Or(o.FalsePositive, noSkill)]++
		}
		if o.FalsePositive != "" {
			falsePositiveCounts[o.FalsePositive]++
			if words[o.FalsePositive] == nil {
				words[o.FalsePositive] = map[string]int{}
			}
			for _, word := range o.MatchedTerms {
				words[o.FalsePositive][word]++
			}
		}
	}
	for _, pair := range listMostFrequent(confusions) {
		expected, actual, _ := strings.Cut(pair, "\n")
		s.Confusions = append(s.Confusions, Confusion{expected, actual, confusions[pair]})
	}
	for _, skill := range listMostFrequent(falsePositiveCounts) {
		s.FalsePositives = append(s.FalsePositives, FalsePositiveSkill{skill, falsePositiveCounts[skill],
			append([]string{}, listMostFrequent(words[skill])...)})
	}
	return s
}

func listMostFrequent(counts map[string]int) []string {
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	return keys[:min(len(keys), maxListed)]
}

// OK reports whether nothing failed but what the baseline lists.
func (s *Summary) OK() bool { return s.Failed == s.Known }
