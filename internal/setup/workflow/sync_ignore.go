package workflow

import (
	"errors"
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/instructions"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

// buildIgnorePlan returns the rules that make git ignore the local instruction files of plan.
func buildIgnorePlan(dir string, plan *instructions.Plan) setup.Plan {
	ignorePlan := setup.BuildRevertPlan(setup.FormatOwner(setup.PurposeBlock, "", fsutil.RealPath(dir)))
	for _, change := range plan.Changes {
		ignorePlan.AddIgnoreRule(change.IgnoreRule)
	}
	return ignorePlan
}

// applyIgnoreRules must run before the changes of plan are applied. In a dry run it only reports the rules.
func (s *Sync) applyIgnoreRules(dir string, plan *instructions.Plan) error {
	ignorePlan := buildIgnorePlan(dir, plan)
	if len(ignorePlan.Edits) == 0 {
		return nil
	}
	var batch Batch
	batch.addPlan(ignorePlan, nil)
	s.Reporter.ReportIgnoreRules(&batch)
	if s.IsWriting() {
		batch.applyPlans(nil)
	}
	return errors.Join(batch.Failures...)
}

// releaseIgnoreRules removes the rules for the project in dir once plan has deleted its local instruction files.
func releaseIgnoreRules(dir string, plan *instructions.Plan) error {
	ignorePlan := buildIgnorePlan(dir, plan)
	if len(ignorePlan.Edits) > 0 || !deletesLocalFiles(dir, plan) ||
		!slices.Contains(setup.ListSyncedDirs(), fsutil.RealPath(dir)) {
		return nil
	}
	return journal.Apply(ignorePlan.Owner, nil)
}

// deletesLocalFiles reports whether no local instruction file remains in dir after plan. One that remains
// has the user's own text, so it stays ignored.
func deletesLocalFiles(dir string, plan *instructions.Plan) bool {
	return !slices.ContainsFunc(instructions.ListLocalFiles(dir), func(path string) bool {
		return !slices.ContainsFunc(plan.Changes, func(c *instructions.Change) bool {
			return c.Path == path && c.RemovesFile
		})
	})
}
