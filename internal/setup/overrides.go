package setup

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/trust"
)

// classifyByTrust adds each of entries to p.Allowed or to p.Dangerous.
func classifyByTrust(p *connector.Policy, view *router.View, entries []*catalog.Entry) {
	dangerous := make([]bool, len(entries))
	parallel.For(len(entries), 16, func() func(int) {
		return func(i int) { dangerous[i] = view.CheckTrust(entries[i]).State == trust.Danger }
	})
	for i, e := range entries {
		// A shadowed copy never loads, and its name is that of the copy that does.
		if !dangerous[i] {
			p.Allowed = append(p.Allowed, e)
		} else if block := view.CheckVisibility(e).Block; block == nil || block.Step != router.StepUnique ||
			p.Host.Traits.LoadsDuplicateNames {
			p.Dangerous = append(p.Dangerous, e)
		}
	}
}

// OverridePlanner derives the hosts' overrides from the manifest and the trust assessment.
type OverridePlanner struct{ router.Options }

func (s OverridePlanner) withView(hostName, project, dir string, use func(*router.View) error) error {
	options := s.Options
	options.SkillDirs = nil
	options.Host = hostName
	options.Project = project
	options.WorkDir = dir
	return router.WithView(options, use)
}

// findProjectName returns the manifest's name for the project in dir, or "". The default entry counts only
// where sync has been asked to apply it.
func (s OverridePlanner) findProjectName(hostName, dir string) (project string, err error) {
	err = s.withView(
		hostName,
		"",
		dir,
		func(view *router.View) error { project = view.ProjectPolicy().Project; return nil },
	)
	if _, markerErr := os.Stat(getManifestMarkerPath(hostName, dir)); project == manifest.Default &&
		markerErr != nil {
		project = ""
	}
	return project, err
}

// BuildProjectPlan returns the plan that hides the unlisted and the dangerous skills of project from a host.
func (s OverridePlanner) BuildProjectPlan(hostName, project, dir string) (Plan, error) {
	h := registry.Open(hostName, dir)
	plan := Plan{Owner: FormatOwner(PurposeProject, hostName, dir), Title: formatProjectTitle(h, dir)}
	err := s.withView(hostName, project, dir, func(view *router.View) error {
		var list []string
		if project != "" {
			list = view.ProjectPolicy().Skills
		}
		policy := &connector.Policy{Host: h, Owner: plan.Owner, ProjectDir: dir, IsLimited: list != nil}
		entries := view.Snapshot.Entries()
		listed := map[string]bool{}
		if policy.IsLimited {
			policy.ListKeys(entries) // reads the files in parallel
		}
		for _, name := range list {
			if e := view.Find(name); e != nil && view.IsListed(e) && !view.IsShadowedByRepository(e) {
				listed[policy.GetKey(e)] = true
			}
		}
		var allowed []*catalog.Entry
		for _, e := range entries {
			if policy.IsLimited && !listed[policy.GetKey(e)] && e.Name != connector.SkillName {
				// A managed symlink is about to be removed.
				if e.Root.Scope != catalog.Project || !journal.IsOwner(plan.Owner, e.Dir()) {
					policy.Unlisted = append(policy.Unlisted, e)
				}
			} else if policy.IsLimited || e.Root.Scope == catalog.Project {
				allowed = append(allowed, e)
			}
		}
		classifyByTrust(policy, view, allowed)
		if err := connector.GetOverrideWriter(h).PlanProjectOverrides(&plan, policy); err != nil || !policy.IsLimited {
			return err
		}
		return s.addSkillSymlinks(&plan, policy, view, project)
	})
	KeepReleasedFilesIgnored(&plan)
	return plan, err
}

// ListKnownDirs returns the working directory, its ancestors in the checkout, and the directories of the
// manifests' projects, all with symlinks resolved.
func (s OverridePlanner) ListKnownDirs() (dirs []string) {
	workDir, err := filepath.Abs(s.WorkDir)
	if err != nil {
		return nil
	}
	dirs = gitrepo.ListAncestors(fsutil.RealPath(workDir))
	set, err := manifest.NewSearch(s.Manifest, workDir).Load()
	if err != nil {
		return dirs // check reports the error
	}
	for _, file := range set.Files() {
		for _, project := range file.Projects {
			if dir := project.Dir(); dir != "" {
				dirs = append(dirs, fsutil.RealPath(dir))
			}
		}
	}
	return dirs
}

// BuildUserPlan returns the plan that hides the user's dangerous skills from a host, and applies `listing: names`.
func (s OverridePlanner) BuildUserPlan(hostName string) (Plan, error) {
	h := registry.Open(hostName, userdirs.Home())
	plan := Plan{Owner: FormatOwner(PurposeUser, hostName, h.Dir), Title: h.Title}
	policy := &connector.Policy{Host: h, Owner: plan.Owner}
	dirs := []string{userdirs.Home()}
	policy.KnownProjectDirs = slices.Concat(s.ListKnownDirs(), ListSyncedDirs())
	for _, agent := range h.Agents() {
		dirs = append(dirs, agent.Workspace)
	}
	for _, dir := range dirs {
		if err := s.withView(hostName, "", dir, func(view *router.View) error {
			policy.IsNamesOnly = view.Config.Listing == config.ListingNames
			classifyByTrust(policy, view, slices.DeleteFunc(view.Snapshot.Entries(), func(e *catalog.Entry) bool {
				return e.Root.Scope == catalog.Project && !h.Traits.HasOnlyUserSettings
			}))
			return nil
		}); err != nil {
			return plan, err
		}
	}
	if policy.IsNamesOnly && h.Traits.NamesOnlyListing == host.NamesOnlyUnsupported {
		plan.AddNote("It has no switch for listing names alone, so `listing: names` does not apply to it.")
	}
	return plan, connector.GetOverrideWriter(h).PlanUserOverrides(&plan, policy)
}

// addSkillSymlinks links the project's listed skills from other hosts' roots, or notes that it can.
func (s OverridePlanner) addSkillSymlinks(
	plan *Plan,
	policy *connector.Policy,
	view *router.View,
	project string,
) error {
	var missing, offered []string
	for _, name := range view.ProjectPolicy().Skills {
		if e := view.Find(name); e == nil {
			missing = append(missing, name)
		} else if target, err := os.Readlink(e.Dir()); err == nil && journal.IsOwner(plan.Owner, e.Dir()) &&
			view.Config.Link && !slices.Contains(policy.Dangerous, e) {
			plan.AddSymlink(policy.ProjectDir, e.Dir(), target)
		}
	}
	if len(missing) > 0 {
		if err := s.withView("", project, policy.ProjectDir, func(everywhere *router.View) error {
			for _, name := range missing {
				e := everywhere.Find(name)
				if e == nil || e.Root.Plugin != "" || e.FindFatalProblem() != nil ||
					everywhere.CheckTrust(e).State == trust.Danger {
					continue
				}
				if !view.Config.Link || policy.Host.Traits.HasOnlyUserSettings {
					offered = append(offered, e.Name)
					continue
				}
				path := filepath.Join(policy.ProjectDir, "."+policy.Host.Name, "skills", filepath.Base(e.Dir()))
				target, err := filepath.EvalSymlinks(e.Dir())
				if err != nil {
					return err
				}
				plan.AddSymlink(policy.ProjectDir, path, target)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	if len(offered) > 0 && !policy.Host.Traits.HasOnlyUserSettings {
		plan.AddNote(
			"Listed, but in a directory that it does not read: %s. With `link: true` in %s, sync links them into the "+
				"project.",
			termtext.SummarizeList(offered),
			termtext.Path(view.Config.Path),
		)
	}
	return nil
}
