package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// Overlap is two skills that compete for the same requests, of which neither names the other.
type Overlap struct {
	A     string   `json:"a"`
	B     string   `json:"b"`
	Score float64  `json:"score"` // from 0 to 1
	Terms []string `json:"terms"`
	// Proposed is a sentence for A's description.
	Proposed string `json:"proposed"`

	a, b     *lintedSkill
	termsOfA termVector // of a
}

// FindOverlaps returns the competing pairs among some of a view's skills, closest first.
func FindOverlaps(view *router.View, entries []*catalog.Entry) []Overlap {
	candidates := make([]*lintedSkill, len(entries))
	parallel.For(len(candidates), 16, func() func(int) {
		return func(i int) { candidates[i] = &lintedSkill{Entry: entries[i], text: newSkillText(entries[i].Load())} }
	})
	return computeOverlaps(view, candidates)
}

func computeOverlaps(view *router.View, skills []*lintedSkill) []Overlap {
	terms := buildTermVectors(skills)
	overlaps, reported := []Overlap{}, make([]int, len(skills))
	for _, p := range findClosestPairs(view.Library(), skills, terms) {
		if min(reported[p.a], reported[p.b]) > 0 && max(reported[p.a], reported[p.b]) >= maxOverlapsPerSkill {
			continue
		}
		reported[p.a]++
		reported[p.b]++
		// The exclusion is proposed for the skill with more terms, unless a plugin owns it.
		if len(terms[p.b]) > len(terms[p.a]) && skills[p.b].Root.Plugin == "" || skills[p.a].Root.Plugin != "" {
			p.a, p.b = p.b, p.a
		}
		a, b := skills[p.a], skills[p.b]
		overlaps = append(overlaps,
			Overlap{A: a.Name, B: b.Name, Score: rules.Round(p.score), Terms: append(findSharedPhrase(a, b),
				terms[p.a].listSharedTerms(terms[p.b])...), a: a, b: b, termsOfA: terms[p.a]})
	}
	parallel.For(len(overlaps), 16, func() func(int) {
		var analyzer tokenize.Analyzer
		return func(i int) { overlaps[i].Proposed = proposeExclusion(&analyzer, overlaps[i].termsOfA, overlaps[i].b) }
	})
	return overlaps
}

// findSharedPhrase returns, in quotes, the first trigger that both skills quote.
func findSharedPhrase(a, b *lintedSkill) []string {
	for _, phrase := range a.text.Phrases {
		if strings.Contains(phrase, " ") && slices.ContainsFunc(b.text.Phrases, func(other string) bool {
			return strings.EqualFold(other, phrase)
		}) {
			return []string{`"` + phrase + `"`}
		}
	}
	return []string{}
}

// canCompete is false if a and b are in disjoint projects, or if one has an exclusion that names the other.
func canCompete(a, b *lintedSkill) bool {
	areSeparated := len(a.projects) > 0 && len(b.projects) > 0 && len(intersectProjects(a, b)) == 0
	return !areSeparated && !a.hasExclusionFor(b) && !b.hasExclusionFor(a)
}

func intersectProjects(a, b *lintedSkill) []*Project {
	return slices.DeleteFunc(slices.Clone(a.projects), func(p *Project) bool { return !slices.Contains(b.projects, p) })
}

func (s *lintedSkill) hasExclusionFor(other *lintedSkill) bool {
	for _, name := range s.text.references {
		if strings.EqualFold(name, other.Name) || strings.EqualFold(name, other.DirName) {
			return true
		}
	}
	// The clause parser does not extract a name that contains spaces or dots.
	name := "that is " + strings.ToLower(other.Name)
	for _, exclusion := range s.text.Exclusions {
		if strings.Contains(strings.ToLower(exclusion.Text)+")", name+")") {
			return true
		}
	}
	return false
}

func (o *Overlap) formatMessage() string {
	if len(o.Terms) == 0 {
		return fmt.Sprintf("%s and %s compete for the same requests (%.2f)", o.A, o.B, o.Score)
	}
	return fmt.Sprintf("%s and %s compete for the same requests (%.2f): %s", o.A, o.B, o.Score,
		strings.Join(o.Terms, ", "))
}

func (o *Overlap) formatFix() string {
	if o.a.Description == o.b.Description {
		return "they have the same description, so remove one; or add to this one: " + o.Proposed
	}
	return "add to its description: " + o.Proposed
}
