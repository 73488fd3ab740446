package router

import (
	"fmt"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
)

// The visibility checks, in order.
const (
	StepParsed    = "parsed"
	StepUnique    = "not shadowed"
	StepEligible  = "eligible"
	StepManifest  = "allowed by the manifest"
	StepTrusted   = "trusted"
	StepAutomatic = "not manual-only"
)

// Block is the reason why a visibility check excludes a skill.
type Block struct {
	Step   string `json:"step"`
	State  string `json:"state"`  // invalid, shadowed, ineligible, unlisted, withheld, manual-only
	Reason string `json:"reason"` // never the skill's own prose
	Fix    string `json:"fix,omitempty"`
}

// Visibility is the result of the visibility checks. Routing and all explanations use the same result.
type Visibility struct {
	Block *Block   // nil for a visible skill
	Trust string   // "" if a check before the trust gate failed
	Notes []string // warnings that do not exclude the skill
}

// IsVisible reports whether the skill may be selected for any request.
func (v Visibility) IsVisible() bool { return v.Block == nil }

// IsVisibleByName reports whether the skill may be selected when it is requested by name.
func (v Visibility) IsVisibleByName() bool { return v.Block == nil || v.Block.Step == StepAutomatic }

// State returns "visible" or the Block's State.
func (v Visibility) State() string {
	if v.Block == nil {
		return "visible"
	}
	return v.Block.State
}

type visibilityCheck struct {
	name  string
	check func(*View, *catalog.Entry, *Visibility) *Block
}

func listChecks() [6]visibilityCheck {
	return [...]visibilityCheck{
		{StepParsed, (*View).checkParsed},
		{StepUnique, (*View).checkUnique},
		{StepEligible, (*View).checkEligible},
		{StepManifest, (*View).checkManifest},
		{StepTrusted, (*View).checkTrusted},
		{StepAutomatic, (*View).checkAutomatic},
	}
}

// ListSteps returns the names of the visibility checks, in order.
func ListSteps() (names []string) {
	for _, step := range listChecks() {
		names = append(names, step.name)
	}
	return names
}

// CheckVisibility runs the checks on e, and stops at the first that fails.
func (v *View) CheckVisibility(e *catalog.Entry) (visibility Visibility) {
	for _, step := range listChecks() {
		visibility.Block = step.check(v, e, &visibility)
		if visibility.Block != nil {
			visibility.Block.Step = step.name
			break
		}
	}
	return visibility
}

func (v *View) checkParsed(e *catalog.Entry, _ *Visibility) *Block {
	if problem := e.FindFatalProblem(); problem != nil {
		return &Block{State: "invalid", Reason: problem.File + ": " + problem.Message, Fix: problem.Fix}
	}
	return nil
}

func (v *View) checkUnique(e *catalog.Entry, _ *Visibility) *Block {
	active := v.getActiveID(e)
	if active == e.ID {
		return nil
	}
	where := "another skill supplied from memory"
	if path := v.Snapshot.Entry(active).Path; path != "" {
		where = userdirs.Abbreviate(filepath.Dir(path))
	}
	return &Block{State: "shadowed", Reason: "shadowed by " + where, Fix: "rename or remove one of the two"}
}

func (v *View) checkAutomatic(e *catalog.Entry, _ *Visibility) *Block {
	cause := e.ManualOnly
	if cause == "" && v.policy.ByNameOnly && e.Tool == nil {
		cause = "proactive_suggest: false"
	}
	if cause == "" {
		return nil
	}
	return &Block{
		State: "manual-only", Reason: fmt.Sprintf("manual-only (%s)", cause), Fix: "ask for it by name: /" + e.Name,
	}
}

// IsTextHidden reports whether none of e's own text may be shown, because it is unlisted or blocked by the gate.
// visibility is e's, and may have stopped at an earlier check.
func (v *View) IsTextHidden(e *catalog.Entry, visibility Visibility) bool {
	switch {
	case visibility.IsVisibleByName():
		return false
	case visibility.Block.Step == StepManifest || visibility.Block.Step == StepTrusted:
		return true
	}
	return !v.IsListed(e) || v.checkTrusted(e, &Visibility{}) != nil
}
