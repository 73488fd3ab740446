package router

import (
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/host/registry"
)

// NewSymlinkPolicy returns the policy for a repository's symlinks, for the skills that are installed now.
func (r *Router) NewSymlinkPolicy() *confine.Policy {
	return registry.NewSymlinkPolicy(r.options.WorkDir, *r.installedDirs.Load())
}

// findInstalled returns the user's skills that have name as their name or alias, under any host's roots: a view
// for one host lacks the skills of the others. The caller holds the router's mutex.
func (v *View) findInstalled(name string) []*catalog.Entry {
	if v.installed == nil {
		v.installed = v.loadInstalled()
	}
	return slices.DeleteFunc(v.installed.FindByName(name), func(e *catalog.Entry) bool {
		return e.Root.Scope == catalog.Project
	})
}

// loadInstalled returns the view's own snapshot if that covers every installed root, as it does with a single host.
func (v *View) loadInstalled() *catalog.Snapshot {
	r := v.router
	roots := catalog.FilterExistingRoots(registry.ListInstalledRoots(r.options.WorkDir,
		r.config.ResolvePaths(r.config.SkillSources)))
	isMissing := func(root catalog.Root) bool {
		return !slices.ContainsFunc(v.base.Roots, func(searched catalog.Root) bool {
			return searched.Path == root.Path
		})
	}
	if !slices.ContainsFunc(roots, isMissing) {
		return v.base
	}
	r.installed = r.loader.Load(roots, r.installed, catalog.CheckQuick)
	return r.installed
}

// matchesPersonalName reports whether name, from the user's manifest, may refer to e. A repository's skill cannot
// take the name or alias of an installed skill, and a repository's symlink to an installed skill cannot rename it.
func (v *View) matchesPersonalName(e *catalog.Entry, name string) bool {
	if e.Root.Scope != catalog.Project {
		return true
	}
	installed := v.findInstalled(name)
	if len(installed) > 0 {
		return slices.ContainsFunc(installed, func(own *catalog.Entry) bool {
			return fsutil.IsSameFile(own.Dir(), e.Dir())
		})
	}
	return len(v.findInstalled(e.Name)) == 0 && len(v.findInstalled(e.DirName)) == 0 && !e.IsExternal()
}

// applyUserPrecedence makes each name in the user's manifest resolve to the user's own skill, where the view has it.
func (v *View) applyUserPrecedence() {
	for _, name := range v.policy.Personal {
		candidates := v.Snapshot.FindByName(name)
		own := slices.IndexFunc(candidates, func(e *catalog.Entry) bool {
			return e.FindFatalProblem() == nil && v.matchesPersonalName(e, name)
		})
		if own < 0 {
			continue
		}
		// If name is an alias, a repository's skill can also shadow the user's under its frontmatter name.
		active := candidates[own]
		competing := slices.Concat(candidates, v.Snapshot.FindByName(active.Name))
		conflicting := slices.DeleteFunc(competing, func(e *catalog.Entry) bool {
			return v.matchesPersonalName(e, name) || !strings.EqualFold(e.Name, active.Name)
		})
		isShadowed := slices.ContainsFunc(conflicting,
			func(e *catalog.Entry) bool { return e.ID == v.getActiveID(active) })
		if isShadowed {
			v.setActive(active, conflicting)
		}
	}
}

// resolveListedName returns the skill that a name in the project's list allows, or nil.
func (v *View) resolveListedName(name string) *catalog.Entry {
	candidates := v.Snapshot.FindByName(name)
	if v.policy.Personal != nil {
		candidates = slices.DeleteFunc(candidates, func(e *catalog.Entry) bool {
			return !v.matchesPersonalName(e, name)
		})
	}
	return v.selectActive(candidates)
}
