package workflow

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/instructions"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/setup/mcpimport"
	"github.com/skillroute/skillroute/internal/termtext"
)

// maxReferrerBytes limits a file that is searched for the path of the program's copy.
const maxReferrerBytes = 256 << 20

// Ejection is the plans that revert setup and sync.
type Ejection struct {
	Batch
	LocalBlocks []*instructions.Change // removals of generated blocks from untracked files
	MissingDirs []string               // of projects that have been deleted, or moved to an unknown path

	onlyHost string
}

// PlanEjection plans the undo of every owner or, unless onlyHost is "", of that host's owners.
func PlanEjection(onlyHost string) (*Ejection, error) {
	if _, err := followProjects(router.Options{}); err != nil {
		return nil, err
	}
	owners, err := journal.ListOwners()
	if err != nil {
		return nil, err
	}
	// Overrides are reverted before the hook that some of them depend on, and the executable's copy last.
	getOrder := func(owner string) int {
		purpose, _, _ := setup.ParseOwner(owner)
		return slices.Index([]string{setup.PurposeHook, setup.PurposeProgram}, purpose)
	}
	e := &Ejection{onlyHost: onlyHost}
	if onlyHost == "" {
		for _, dir := range listProjectDirs() {
			e.addLocalBlocks(dir)
		}
	}
	slices.SortStableFunc(owners, func(a, b string) int { return getOrder(a) - getOrder(b) })
	for _, owner := range owners {
		purpose, hostName, dir := setup.ParseOwner(owner)
		if onlyHost != "" && onlyHost != hostName {
			continue
		}
		if purpose == setup.PurposeProject && fsutil.IsMissing(dir) && !slices.Contains(e.MissingDirs, dir) {
			e.MissingDirs = append(e.MissingDirs, dir)
		}
		switch purpose {
		case setup.PurposeMCP:
			e.addPlan(mcpimport.BuildEjectPlan(owner))
		case setup.PurposeBlock: // planned with its blocks
		case setup.PurposeProject:
			plan := setup.BuildRevertPlan(owner)
			setup.KeepReleasedFilesIgnored(&plan)
			e.addPlan(plan, nil)
		case setup.PurposeProgram:
			e.addProgramCopy(owners)
		default:
			e.addPlan(setup.BuildRevertPlan(owner), nil)
		}
	}
	return e, nil
}

func (e *Ejection) addLocalBlocks(dir string) {
	plan, err := instructions.PlanLocalRemoval(dir)
	if err == nil {
		e.LocalBlocks = append(e.LocalBlocks, plan.Changes...)
	}
	if err != nil || deletesLocalFiles(dir, plan) {
		e.addPlan(setup.BuildRevertPlan(setup.FormatOwner(setup.PurposeBlock, "", dir)), err)
	}
}

// addProgramCopy removes the copy of the program, unless a file that remains still runs it.
func (e *Ejection) addProgramCopy(owners []string) {
	copies, err := journal.ListFiles(setup.PurposeProgram)
	if len(e.Failures) > 0 {
		return
	}
	var files []string
	for _, h := range registry.OpenAll(userdirs.Home()) {
		files = append(files, setup.ListHookFiles(h)...)
	}
	for _, owner := range owners {
		paths, _ := journal.ListFiles(owner) // err has the same error
		files = append(files, paths...)
	}
	plan := setup.BuildRevertPlan(setup.PurposeProgram)
	for _, path := range copies {
		index := slices.IndexFunc(files, func(file string) bool {
			return !slices.Contains(copies, file) && e.willMention(file, path)
		})
		if index >= 0 {
			plan.Notes = []string{termtext.DisplayPath(path) + " stays, since " + termtext.DisplayPath(files[index]) +
				" runs it."}
			e.Plans = append(e.Plans, PreviewedPlan{Plan: plan, isNoteOnly: true})
			return
		}
	}
	e.addPlan(plan, err)
}

// willMention reports whether file still contains path after the planned steps. Each step was planned against
// the current content, so path remains only if no step removes it.
func (e *Ejection) willMention(file, path string) bool {
	for _, plan := range e.Plans {
		for _, step := range plan.Steps {
			if step.Path == file && !setup.MentionsPath(textfile.NewEditable(step.Result()).Text, path) {
				return false
			}
		}
	}
	content, _ := textfile.ReadBytes(file, maxReferrerBytes) // a missing file mentions nothing
	return setup.MentionsPath(textfile.NewEditable(content).Text, path)
}

// CountWrites returns the number of files that Apply changes.
func (e *Ejection) CountWrites() int { return e.Batch.CountWrites() + len(e.LocalBlocks) }

// Apply reverts the files and deletes the hosts' failure records and sync markers. It returns the files that still
// contain a hook that setup did not write. A plan that fails is appended to e.Failures.
func (e *Ejection) Apply() (unmanagedHookFiles []string, err error) {
	e.revertFiles()
	for _, name := range registry.Names() {
		if e.onlyHost != "" && e.onlyHost != name {
			continue
		}
		setup.DeleteFailures(name)
		err = cmp.Or(err, setup.DeleteSyncMarkers(name))
		if file := setup.FindUnmanagedHook(registry.Open(name, userdirs.Home())); file != "" {
			unmanagedHookFiles = append(unmanagedHookFiles, file)
		}
	}
	return unmanagedHookFiles, err
}

// revertFiles removes the local blocks before the rules that make git ignore their files.
func (e *Ejection) revertFiles() {
	for _, change := range e.LocalBlocks {
		if err := change.Apply(); err != nil {
			e.Failures = append(e.Failures, err)
			return
		}
	}
	e.applyPlans(nil)
}

// ListFilesWithBlocks returns the instruction files, of the current and the synced projects, that contain
// a generated block.
func ListFilesWithBlocks() (files []string) {
	for _, dir := range listProjectDirs() {
		for _, name := range []string{"CLAUDE.md", "AGENTS.md", "GEMINI.md"} {
			if instructions.HasBlock(filepath.Join(dir, name)) {
				files = append(files, filepath.Join(dir, name))
			}
		}
	}
	return files
}
