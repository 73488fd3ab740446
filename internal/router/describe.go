package router

import (
	"cmp"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/skill"
)

// SkillStatus is a skill with its visibility, as list and show print it.
type SkillStatus struct {
	Skill       string          `json:"skill"`
	Path        string          `json:"path"`
	Description string          `json:"description"`
	Root        catalog.Root    `json:"root"`
	State       string          `json:"state"`
	Reason      string          `json:"reason,omitempty"`
	Fix         string          `json:"fix,omitempty"`
	Trust       string          `json:"trust,omitempty"`
	Notes       []string        `json:"notes"`
	Problems    []skill.Problem `json:"problems"`

	Entry      *catalog.Entry `json:"-"`
	Visibility Visibility     `json:"-"`
}

// Describe returns e with its visibility.
func (v *View) Describe(e *catalog.Entry) SkillStatus {
	visibility := v.CheckVisibility(e)
	listed := SkillStatus{Skill: e.Name, Path: e.Path, Description: e.Description, Root: e.Root,
		State: visibility.State(), Trust: visibility.Trust,
		Notes: append([]string{}, visibility.Notes...), Problems: append([]skill.Problem{}, e.Problems...), Entry: e,
		Visibility: visibility}
	if block := visibility.Block; block != nil {
		listed.Reason, listed.Fix = block.Reason, block.Fix
	}
	if v.IsTextHidden(e, visibility) {
		listed.Description = ""
	}
	return listed
}

// ListSkills describes every skill, sorted by name and then by precedence.
func (v *View) ListSkills() []SkillStatus {
	entries := slices.DeleteFunc(v.Snapshot.Entries(), func(e *catalog.Entry) bool { return e.Tool != nil })
	slices.SortStableFunc(entries, func(a, b *catalog.Entry) int {
		return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	all := make([]SkillStatus, len(entries))
	parallel.For(len(entries), 16, func() func(int) {
		return func(i int) { all[i] = v.Describe(entries[i]) }
	})
	return all
}
