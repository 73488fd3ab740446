// Package approval implements scan, approve and revoke: it finds the skills and tools that need the user's approval,
// and records or revokes approvals. It prints nothing.
package approval

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/trust"
)

// Skill is a skill with its trust assessment.
type Skill struct {
	trust.NamedAssessment
	Path string // of its SKILL.md, or of a command file
}

// IsBlocked reports whether s needs an approval.
func (s Skill) IsBlocked() bool { return s.State == trust.Review || s.State == trust.Danger }

// AssessSkills assesses the skills in names. If names is empty, it assesses every skill, including shadowed ones
// and those that only a host discovers.
func AssessSkills(view *router.View, names []string) ([]Skill, error) {
	uncataloged := sync.OnceValue(func() []Skill { return assessUncataloged(view) })
	var entries []*catalog.Entry
	var others []Skill
	for _, name := range names {
		e, err := view.RequireSkill(name)
		if err == nil {
			entries = append(entries, e)
			continue
		}
		index := slices.IndexFunc(uncataloged(), func(s Skill) bool { return strings.EqualFold(s.Name, name) })
		if index < 0 {
			return nil, err
		}
		others = append(others, uncataloged()[index])
	}
	if len(names) == 0 {
		entries = view.Snapshot.Entries()
		others = uncataloged()
	}
	skills := make([]Skill, len(entries))
	parallel.For(len(entries), 4, func() func(int) {
		return func(i int) {
			skills[i] = Skill{trust.NamedAssessment{Name: entries[i].Name, Assessment: view.CheckTrust(entries[i])},
				entries[i].Path}
		}
	})
	skills = append(skills, others...)
	if len(names) == 0 {
		slices.SortStableFunc(skills, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	}
	return skills, nil
}

func assessUncataloged(view *router.View) []Skill {
	loadable := view.ListUncataloged()
	skills := make([]Skill, len(loadable))
	parallel.For(len(loadable), 4, func() func(int) {
		return func(i int) {
			s := loadable[i]
			skills[i] = Skill{trust.NamedAssessment{Name: cmp.Or(s.Name, s.DirName())}, s.Path}
			skills[i].Assessment = view.CheckUncatalogedTrust(s)
		}
	})
	return skills
}

// HasBlockingFinding reports whether an unapproved skill has a finding at minLevel or above.
func HasBlockingFinding(skills []Skill, minLevel trust.State) bool {
	return slices.ContainsFunc(skills, func(s Skill) bool {
		level := trust.ComputeState(s.Findings)
		return s.IsBlocked() && (level == trust.Danger || level == minLevel)
	})
}
