package rules

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
)

// Weights are the coefficients of the scoring formula.
type Weights struct{ Keyword, Pattern, Intent, Context, Priority float64 }

// DefaultWeights returns the weights that the routing.yaml format specifies.
func DefaultWeights() Weights { return Weights{0.30, 0.25, 0.15, 0.15, 0.15} }

// With returns the weights with the named ones replaced.
func (w Weights) With(overrides map[string]float64) (Weights, error) {
	if len(overrides) == 0 {
		return w, nil
	}
	fields := map[string]*float64{"keyword": &w.Keyword, "pattern": &w.Pattern, "intent": &w.Intent,
		"context": &w.Context, "priority": &w.Priority}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		field, ok := fields[strings.ToLower(name)]
		if !ok {
			return w, fmt.Errorf("unknown weight %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(fields))))
		}
		*field = overrides[name]
		if math.IsNaN(*field) || math.IsInf(*field, 0) {
			return w, fmt.Errorf("weight %q is not a number", name)
		}
	}
	return w, nil
}

// Components are the terms of the scoring formula, each from 0 to 1.
type Components struct {
	Keyword  float64 `json:"keyword_score"`
	Pattern  float64 `json:"pattern_score"`
	Intent   float64 `json:"intent_score"`
	Context  float64 `json:"context_score"`
	Priority float64 `json:"priority_score"`
}

// Match is the result of scoring one request against one skill's rules.
type Match struct {
	Components
	Weights            Weights
	Penalty            float64
	Keywords, Patterns []string
}

// HasEvidence reports whether a keyword, pattern or intent matched.
func (m *Match) HasEvidence() bool { return m.Keyword+m.Pattern+m.Intent > 0 }

// Total returns the weighted sum minus the penalty, clamped to [0, 1].
func (m *Match) Total() float64 {
	w := m.Weights
	sum := w.Keyword*m.Keyword + w.Pattern*m.Pattern + w.Intent*m.Intent + w.Context*m.Context + w.Priority*m.Priority
	return Round(min(max(sum-m.Penalty, 0), 1))
}

// Round rounds score to four decimal digits.
func Round(score float64) float64 { return math.Round(score*1e4) / 1e4 }

// Match scores a request. It does not apply anti-patterns; see FindAntiPattern.
func (m *Matcher) Match(r *Request, weights Weights) *Match {
	match := &Match{Keywords: r.findPhrases(m.keywords), Patterns: []string{}}
	match.Weights, _ = weights.With(m.WeightOverrides) // Parse has checked them
	match.Keyword = m.scoreKeywords(len(match.Keywords))
	for i, p := range m.patterns {
		if r.matchPattern(p, m.Patterns[i]) {
			match.Pattern = 1
			match.Patterns = append(match.Patterns, m.Patterns[i])
		}
	}
	match.Intent = computeFraction(len(r.findPhrases(m.intents)), len(m.intents))
	match.Context = m.Context.computeOverlap(r.context)
	match.Priority = m.Priority / 100
	match.Penalty = min(0.15*float64(len(r.findPhrases(m.antiKeywords))), 0.5)
	return match
}

func (m *Matcher) scoreKeywords(hits int) float64 {
	ratio := computeFraction(hits, len(m.keywords))
	switch {
	case m.Mode == ModeAll && ratio < 1:
		return 0
	case m.Mode == ModeThreshold && hits > 0 && ratio >= m.ThresholdRatio:
		return 1
	}
	return ratio
}

// computeOverlap returns the fraction of context fields, among those set in both c and other, that have a common item.
func (c Context) computeOverlap(other Context) float64 {
	given, shared := 0, 0
	for _, kind := range [...][2][]string{{c.FileTypes, other.FileTypes}, {c.WorkspaceHints, other.WorkspaceHints}} {
		if len(kind[0]) == 0 || len(kind[1]) == 0 {
			continue
		}
		given++
		if slices.ContainsFunc(kind[0], func(a string) bool {
			return slices.ContainsFunc(kind[1], func(b string) bool {
				return strings.EqualFold(strings.TrimLeft(a, "*."), strings.TrimLeft(b, "*."))
			})
		}) {
			shared++
		}
	}
	return computeFraction(shared, given)
}

func computeFraction(numerator, denominator int) float64 {
	return float64(numerator) / float64(max(denominator, 1))
}
