// Package workflow plans and applies the setup, sync and eject commands. It decides which plans of package setup
// each command needs and in which order they run. It prints nothing.
package workflow

import (
	"fmt"
	"slices"

	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

// Batch is a list of plans for hosts' files. A plan that fails is recorded in Failures and does not stop the others.
type Batch struct {
	Plans    []PreviewedPlan
	Failures []error
}

// PreviewedPlan is a plan with the steps that applying it would take.
type PreviewedPlan struct {
	setup.Plan
	Steps      []*journal.Step
	isNoteOnly bool // Notes are reported, and Edits are not applied
}

func (p PreviewedPlan) countWrites() (fileCount int) {
	for _, step := range p.Steps {
		if step.Action != "" {
			fileCount++
		}
	}
	return fileCount
}

// addPlan previews and appends plan. If err is not nil or the preview fails, it records a failure instead.
func (b *Batch) addPlan(plan setup.Plan, err error) {
	var steps []*journal.Step
	if err == nil {
		steps, err = journal.Preview(plan.Owner, plan.Edits)
	}
	if err != nil {
		b.Failures = append(b.Failures, fmt.Errorf("%s is left as it is: %w", plan.Title, err))
		return
	}
	for _, message := range plan.Unfinished {
		b.Failures = append(b.Failures, fmt.Errorf("%s is not finished: %s", plan.Title, message))
	}
	previewed := PreviewedPlan{Plan: plan, Steps: steps}
	if plan.NoteOnChange != "" && previewed.countWrites() > 0 {
		previewed.Notes = append(previewed.Notes, plan.NoteOnChange)
	}
	b.Plans = append(b.Plans, previewed)
}

func (b *Batch) hasOwner(owner string) bool {
	return slices.ContainsFunc(b.Plans, func(plan PreviewedPlan) bool { return plan.Owner == owner })
}

// CountWrites returns the number of files that the plans change.
func (b *Batch) CountWrites() (fileCount int) {
	for _, plan := range b.Plans {
		fileCount += plan.countWrites()
	}
	return fileCount
}

// applyPlans applies each plan and, if onApplied is not nil, calls it for each plan that succeeds.
func (b *Batch) applyPlans(onApplied func(PreviewedPlan) error) {
	for _, plan := range b.Plans {
		if plan.isNoteOnly {
			continue
		}
		err := journal.Apply(plan.Owner, plan.Edits)
		if err == nil && onApplied != nil {
			err = onApplied(plan)
		}
		if err != nil {
			b.Failures = append(b.Failures, fmt.Errorf("%s is not finished: %w", plan.Title, err))
		}
	}
}
