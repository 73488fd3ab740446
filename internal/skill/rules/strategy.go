package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
)

// The names of the selection strategies.
const (
	Gap         = "gap"
	Fixed       = "fixed"
	TopK        = "top-k"
	PatternGate = "pattern-gate"
)

// Strategy selects from scored skills.
type Strategy struct {
	Name         string
	Theta, Delta float64
	K            int
}

// NewStrategy returns the named strategy with its default parameters.
func NewStrategy(name string) (Strategy, error) {
	names := []string{Gap, Fixed, TopK, PatternGate}
	canonical := strings.TrimSuffix(strings.ReplaceAll(strings.ToLower(name), "_", "-"), "-based")
	if !slices.Contains(names, canonical) {
		return Strategy{}, fmt.Errorf("unknown strategy %q%s; expected one of %s", name, suggest.Hint(name, names),
			strings.Join(names, ", "))
	}
	return Strategy{Name: canonical, Theta: 0.30, Delta: 0.15, K: 3}, nil
}

// Scored is a strategy's input for one skill.
type Scored struct {
	Score                float64
	Evidence, PatternHit bool
}

// Select returns the indexes in ranked, which is sorted by descending score, of the skills to load. A skill without
// evidence is never selected.
func (s Strategy) Select(ranked []Scored) []int {
	filter := func(keep func(Scored) bool) (selected []int) {
		for index, skill := range ranked {
			if skill.Evidence && skill.Score > 0 && keep(skill) {
				selected = append(selected, index)
			}
		}
		return selected
	}
	all := filter(func(Scored) bool { return true })
	if len(all) == 0 {
		return nil
	}
	switch s.Name {
	case TopK:
		return all[:min(s.K, len(all))]
	case Gap:
		margin := ranked[all[0]].Score
		if next := all[0] + 1; next < len(ranked) {
			margin -= ranked[next].Score
		}
		if Round(margin) > s.Delta {
			return all[:1]
		}
	case PatternGate:
		if hit := filter(func(skill Scored) bool { return skill.PatternHit }); hit != nil {
			return hit
		}
	}
	return filter(func(skill Scored) bool { return skill.Score > s.Theta })
}
