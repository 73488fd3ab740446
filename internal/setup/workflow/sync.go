package workflow

import (
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/filechange"
	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/setup/instructions"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Sync writes each project's generated block and its hosts' overrides.
type Sync struct {
	Options  router.Options
	Reporter SyncReporter
	DryRun   bool
	Check    bool // write nothing, and fail if a block is stale
	Remove   bool // remove the blocks
	RepoOnly bool // ignore the user's manifest and hosts
}

// SyncReporter receives the events of a Sync in order. A batch is reported before it is applied.
type SyncReporter interface {
	ReportLintErrors(findings []lint.Finding)
	ReportIgnoreRules(batch *Batch)
	ReportProject(result *ProjectResult)
	ReportOverrides(batch *Batch)
	ReportFailures(failures []error)
	// ReportLintSummary is called after the last project.
	ReportLintSummary(report *lint.Report)
}

// ProjectResult is the result of syncing one project's blocks.
type ProjectResult struct {
	Project string            `json:"project"`
	Dir     string            `json:"dir,omitempty"`
	Status  filechange.Status `json:"status"`
	Reason  string            `json:"reason,omitempty"`
	Files   []FileResult      `json:"files"`
	// SharedFiles are the files that got no personal block, because git can commit them.
	SharedFiles []string `json:"-"`
}

// FileResult is the result for one instruction file.
type FileResult struct {
	Path      string            `json:"path"`
	Status    filechange.Status `json:"status"`
	Diff      string            `json:"diff,omitempty"`
	IsRemoved bool              `json:"-"` // the file contained only the block
}

// IsWriting reports whether s changes files.
func (s *Sync) IsWriting() bool { return !s.DryRun && !s.Check }

// includesHosts is false where the result must not depend on one user's setup.
func (s *Sync) includesHosts() bool { return !s.Check && !s.Remove && !s.RepoOnly }

// Run syncs the projects of report, and then the user's overrides. ok is false if any of them failed.
func (s *Sync) Run(report *lint.Report) (results []ProjectResult, ok bool, err error) {
	if err := s.updateRelocations(); err != nil {
		return nil, false, err
	}
	results = []ProjectResult{}
	errorCount := report.CountFindings(diagnostic.Error)
	ok = errorCount == 0 || s.Remove && len(report.Projects) > 0
	if !ok {
		s.Reporter.ReportLintErrors(report.Findings[:errorCount])
		if len(report.Projects) == 0 {
			return results, false, nil
		}
	}
	for _, p := range report.Projects {
		result := s.SyncBlocks(p)
		s.Reporter.ReportProject(&result)
		results = append(results, result)
		if result.Status == filechange.Failed || s.Check && result.Status == filechange.Stale {
			ok = false
			continue
		}
		// If both manifests have an entry for a directory, its overrides are written once, for the committed entry.
		if s.includesHosts() && p.Dir != "" && (p.Committed == nil || p.Committed.Dir != p.Dir) {
			ok = s.syncOverrides(p.Name, p.Dir) && ok
		}
	}
	s.Reporter.ReportLintSummary(report)
	if s.Check && len(report.Manifests) == 0 {
		ok = false
	}
	if s.includesHosts() {
		ok = s.syncOverrides("", "") && ok
	}
	return results, ok, nil
}

// updateRelocations copies the sync markers of projects that have been moved or copied.
func (s *Sync) updateRelocations() error {
	if s.Check || s.RepoOnly {
		return nil
	}
	relocations, err := followProjects(s.Options)
	if err != nil || !s.IsWriting() {
		return err
	}
	return relocations.CopyMarkers()
}

// SyncBlocks writes or removes the generated block in the instruction files of p.
func (s *Sync) SyncBlocks(p *lint.Project) ProjectResult {
	result := ProjectResult{Project: p.Name, Dir: p.Dir, Status: filechange.Unchanged, Files: []FileResult{}}
	withStatus := func(status filechange.Status, reason string) ProjectResult {
		result.Status = status
		result.Reason = reason
		return result
	}
	switch {
	case p.Failed && !s.Remove:
		return withStatus(filechange.Failed, "it has errors, so nothing was written")
	case p.Dir == "":
		return withStatus(filechange.Skipped, p.NoDirReason)
	case p.Committed != nil && !s.Remove && (p.Committed.Files != nil || !instructions.HasLocalBlock(p.Dir)):
		return withStatus(filechange.Skipped, "its block comes from "+termtext.DisplayPath(p.Committed.File.Path))
	}
	plan, err := s.planBlock(p)
	if err == nil && !s.Check && !s.Remove {
		err = s.applyIgnoreRules(p.Dir, plan)
	}
	if err != nil {
		return withStatus(filechange.Failed, err.Error())
	}
	result.SharedFiles = plan.SharedFiles
	for _, change := range plan.Changes {
		file := FileResult{Path: change.Path, Status: filechange.Unchanged}
		switch {
		case !change.IsNeeded() && !change.Exists:
			continue
		case !change.IsNeeded():
		case !s.IsWriting():
			file.Status = filechange.Stale
			result.Status = filechange.Stale
			file.Diff = filechange.FormatDiff(change.Path, change.Before, change.After)
		default:
			if err := change.Apply(); err != nil {
				return withStatus(filechange.Failed, err.Error())
			}
			file.Status = filechange.Written
			result.Status = filechange.Written
			file.IsRemoved = change.RemovesFile
		}
		result.Files = append(result.Files, file)
	}
	if s.IsWriting() && p.File.Repo == "" {
		if err := releaseIgnoreRules(p.Dir, plan); err != nil {
			return withStatus(filechange.Failed, err.Error())
		}
	}
	return result
}

func (s *Sync) planBlock(p *lint.Project) (*instructions.Plan, error) {
	if s.Remove {
		return instructions.PlanRemoval(p.Project, p.Dir)
	} else if p.Committed != nil {
		return instructions.PlanLocalRemoval(p.Dir) // the repository's block replaces the personal one
	}
	return instructions.PlanWrite(p.Project, p.Dir, instructions.Render(p.Project, newClauseLookup(p)))
}

// newClauseLookup returns the source of skill text for the block of p: only committed files for a committed
// entry, and only routable skills for a user's entry.
func newClauseLookup(p *lint.Project) func(string) (skill.Clauses, bool) {
	if p.File.Repo != "" {
		return instructions.NewCommittedLookup(p.File, p.Dir)
	}
	return func(name string) (skill.Clauses, bool) {
		e := p.View.Find(name)
		if e == nil || !p.View.CheckTrust(e).IsRoutable() {
			return skill.Clauses{}, false
		}
		return e.Load().Clauses, true
	}
}
