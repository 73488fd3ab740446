package setup

import (
	"fmt"
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
)

// CheckHost examines the hook in a host, its recent failures, and the overrides that sync wrote.
func (s OverridePlanner) CheckHost(h *host.Host, workDir string) (findings []diagnostic.Diagnostic) {
	switch state := connector.GetHookState(h, workDir); {
	case !state.Installed:
		findings = append(findings, diagnostic.Diagnostic{Severity: diagnostic.Warning,
			Message: "the skillroute hook is not installed", Fix: "run `skillroute setup`"})
	case state.Problem != "":
		findings = append(findings, diagnostic.Diagnostic{Severity: diagnostic.Error,
			Message: "the skillroute hook does not run: " + state.Problem, Fix: state.Fix})
	}
	for _, dir := range ListDeadSkillDirs() {
		message := termtext.Path(
			connector.GetSkillPath(dir),
		) + " fails: " + connector.DescribeDeadProgram(
			connector.ReadSkillCommand(dir)[0],
		)
		findings = append(findings, diagnostic.Diagnostic{Severity: diagnostic.Error,
			Message: message, Fix: "run `skillroute setup`"})
	}
	for _, name := range []string{h.Name, ""} {
		if message, failureTime := readLastFailure(name); message != "" {
			findings = append(findings, diagnostic.Diagnostic{
				Severity: diagnostic.Warning,
				Message: fmt.Sprintf(
					"the skillroute hook failed on %s: %s",
					failureTime.Format(time.DateTime),
					termtext.Line(message),
				),
				Fix: "mend the cause; `skillroute setup` clears this notice, and so do three days without a failure",
			})
		}
	}
	if stale := s.ListStaleFiles(h, workDir); len(stale) > 0 {
		findings = append(findings, diagnostic.Diagnostic{
			Severity: diagnostic.Warning,
			Message: "skills or the manifest have changed since sync wrote " + termtext.SummarizeList(
				stale,
			),
			Fix: "run `skillroute sync`",
		})
	}
	return findings
}

// ListStaleFiles returns the files of h that sync has written and would now change. It ignores parse errors, which
// other checks report.
func (s OverridePlanner) ListStaleFiles(h *host.Host, workDir string) (files []string) {
	var plans []Plan
	if _, ever := GetLastSync(h.Name, ""); !ever {
		return nil
	}
	_, _ = FollowProjects(gitrepo.ListAncestors(fsutil.RealPath(workDir))) // sync reports a corrupt journal
	if plan, err := s.BuildUserPlan(h.Name); err == nil {
		plans = append(plans, plan)
	}
	owners, _ := journal.ListOwners()
	workDir = fsutil.RealPath(workDir)
	for _, dir := range gitrepo.ListAncestors(workDir) {
		written := slices.Contains(owners, FormatOwner(PurposeProject, h.Name, dir))
		if !written && dir != gitrepo.FindRoot(workDir) {
			continue
		}
		project, err := s.findProjectName(h.Name, dir)
		if _, synced := GetLastSync(h.Name, project); err == nil && (written || synced) {
			if plan, err := s.BuildProjectPlan(h.Name, project, dir); err == nil &&
				s.isSyncedWithManifest(h.Name, dir) {
				plans = append(plans, plan)
			}
			break
		}
	}
	for _, plan := range plans {
		steps, _ := journal.Preview(plan.Owner, plan.Edits)
		for _, step := range steps {
			if step.Action != "" {
				files = append(files, termtext.Path(step.Path))
			}
		}
	}
	return files
}
