package registry

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
)

// ListRoots returns the directories searched from workDir, in order of precedence, whether or not they
// exist. With name "" they are those of every host: the project's, the user's, then bundled ones.
func ListRoots(name, workDir string) []catalog.Root {
	if name != "" {
		return Open(name, workDir).ListCatalogRoots()
	}
	var roots []catalog.Root
	environment := newEnvironment(workDir)
	environment.IsAnyHost = true
	for _, h := range openAllIn(environment) {
		for _, root := range h.ListCatalogRoots() {
			if (root.Host == h.Name || root.Host == "") &&
				!slices.ContainsFunc(roots, func(r catalog.Root) bool { return r.Path == root.Path }) {
				root.Nested = false
				roots = append(roots, root)
			}
		}
	}
	if home := userdirs.Home(); home != "" {
		roots = append(roots, catalog.Root{Path: filepath.Join(home, ".workbuddy", "skills"), Scope: catalog.User})
	}
	scopes := []catalog.Scope{catalog.Project, catalog.User, catalog.Bundled}
	slices.SortStableFunc(roots, func(a, b catalog.Root) int {
		if a.Scope == catalog.Project && b.Scope == catalog.Project {
			return len(getProjectDir(b.Path)) - len(getProjectDir(a.Path))
		}
		return slices.Index(scopes, a.Scope) - slices.Index(scopes, b.Scope)
	})
	return roots
}

func getProjectDir(root string) string { return filepath.Dir(filepath.Dir(root)) }

// ListInstalledRoots returns configuredDirs and the user's and bundled roots of every host. It includes the roots
// that apply in the home directory, since a repository's settings can disable a plugin in workDir.
func ListInstalledRoots(workDir string, configuredDirs []string) (roots []catalog.Root) {
	for _, dir := range configuredDirs {
		roots = append(roots, catalog.Root{Path: dir, Scope: catalog.Configured})
	}
	for _, root := range slices.Concat(ListRoots("", workDir), ListRoots("", cmp.Or(userdirs.Home(), workDir))) {
		isListed := slices.ContainsFunc(roots, func(listed catalog.Root) bool { return listed.Path == root.Path })
		if root.Scope != catalog.Project && !isListed {
			roots = append(roots, root)
		}
	}
	return roots
}

// NewSymlinkPolicy returns the policy for workDir. The skills under configuredDirs count as installed.
func NewSymlinkPolicy(workDir string, configuredDirs []string) *confine.Policy {
	return confine.NewPolicy(workDir, func() confine.Installation {
		installation := confine.Installation{ProjectDirs: map[string]string{}, ListDirs: func() []string { return nil }}
		roots := ListInstalledRoots(workDir, configuredDirs)
		for i := range roots {
			installation.UserRoots = append(installation.UserRoots, roots[i].Path)
			roots[i].Scope = catalog.User // the user named the root, so its own path is not checked
		}
		for _, root := range ListRoots("", workDir) {
			if root.Scope == catalog.Project {
				installation.ProjectDirs[root.Path] = root.ProjectDir
			}
		}
		// A repository that is cloned into a user's root must not extend the set through its own symlinks.
		withoutDirs := installation
		walkPolicy := confine.NewPolicy(workDir, func() confine.Installation { return withoutDirs })
		installation.ListDirs = func() []string { return catalog.ListDirs(roots, walkPolicy) }
		return installation
	})
}
