package workflow

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/setup"
)

// syncOverrides writes each installed host's overrides for the project in dir. If dir is "", it writes the user's
// overrides and those of directories that the manifest does not list. It reports whether every plan succeeded.
func (s *Sync) syncOverrides(project, dir string) bool {
	hosts := slices.DeleteFunc(listTargetHosts(s.Options.Host), func(h *host.Host) bool {
		_, err := os.Stat(h.Dir) // a host without a directory has never run
		return err != nil && s.Options.Host == ""
	})
	if len(hosts) == 0 {
		return true
	}
	var dirs []string
	planner := NewOverridePlanner(s.Options)
	if dir != "" {
		dirs = []string{fsutil.RealPath(dir)}
	} else if s.Options.Project == "" {
		dirs = listProjectDirs()
	}
	var batch Batch
	for _, h := range hosts {
		if dir == "" {
			batch.addPlan(planner.BuildUserPlan(h.Name))
		}
		for _, dir := range dirs {
			if project != "" || planner.IsUnlisted(h.Name, dir) {
				batch.addPlan(planner.BuildProjectPlan(h.Name, project, dir))
			}
		}
	}
	s.Reporter.ReportOverrides(&batch)
	if s.IsWriting() {
		batch.applyPlans(func(plan PreviewedPlan) error {
			_, hostName, _ := setup.ParseOwner(plan.Owner)
			err := setup.MarkSynced(hostName, project)
			if project != "" {
				err = cmp.Or(err, planner.MarkManifest(hostName, dirs[0]))
			}
			if plan.countWrites() == 0 {
				return nil // the markers only affect later warnings about stale overrides
			}
			return err
		})
	}
	s.Reporter.ReportFailures(batch.Failures)
	return len(batch.Failures) == 0
}

// NewOverridePlanner returns a planner for options, with the paths of its manifest and configuration made absolute.
func NewOverridePlanner(options router.Options) setup.OverridePlanner {
	planner := setup.OverridePlanner{Options: options}
	for _, path := range []*string{&planner.Manifest, &planner.ConfigFile} {
		if *path != "" {
			*path, _ = filepath.Abs(*path)
		}
	}
	planner.Recheck = func() {} // a view checks every skill itself
	return planner
}

// listProjectDirs returns the root of the current repository and the directories of earlier syncs.
func listProjectDirs() (dirs []string) {
	if workDir, err := os.Getwd(); err == nil {
		dirs = append(dirs, fsutil.RealPath(cmp.Or(gitrepo.FindRoot(workDir), workDir)))
	}
	for _, dir := range setup.ListSyncedDirs() {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// FindStaleHost returns an installed host whose overrides sync would change, or nil.
func FindStaleHost(options router.Options) *host.Host {
	workDir, _ := os.Getwd()
	for _, h := range listTargetHosts("") {
		if len(NewOverridePlanner(options).ListStaleFiles(h, workDir)) > 0 {
			return h
		}
	}
	return nil
}

// followProjects finds the synced projects that have been moved or copied. It writes nothing.
func followProjects(options router.Options) (setup.Relocations, error) {
	return setup.FollowProjects(NewOverridePlanner(options).ListKnownDirs())
}
