package setup

import (
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitignore"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

// KeepReleasedFilesIgnored leaves the ignore rule of each project file that sync created, and that
// remains after plan because the user or the host has added settings to it.
func KeepReleasedFilesIgnored(plan *Plan) {
	_, _, projectDir := ParseOwner(plan.Owner)
	paths, _ := journal.ListFiles(plan.Owner) // the preview of plan reports every error here
	if !slices.ContainsFunc(paths, func(path string) bool {
		return !slices.ContainsFunc(plan.Edits, func(edit journal.Edit) bool { return edit.Path == path })
	}) {
		return
	}
	steps, _ := journal.Preview(plan.Owner, plan.Edits)
	for _, step := range steps {
		if !step.ReleasesCreatedFile() || !fsutil.IsWithin(projectDir, step.Path) {
			continue
		}
		status, err := gitignore.Inspect(step.Path)
		if err != nil || !status.Ignored {
			continue
		}
		if rule, err := status.SelectRule(); err == nil {
			edit := connector.BuildIgnoreEdit(rule)
			for i, change := range edit.Changes {
				edit.Changes[i] = change.AsTransfer()
			}
			plan.Edits = append(plan.Edits, edit)
		}
	}
}
