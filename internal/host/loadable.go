package host

import (
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
)

// ListLoadable returns every skill and command that one of hosts may load, with repetitions, whatever the hosts'
// overrides and budgets are. Any dirs replace the hosts' roots.
func ListLoadable(hosts []*Host, cache *FileCache, dirs []string) (loadable []*Skill) {
	for _, h := range hosts {
		for _, root := range h.listLoadableRoots(dirs) {
			skills, _ := h.walkRoot(cache, root, false)
			loadable = append(loadable, slices.DeleteFunc(skills, func(s *Skill) bool {
				return s.Blocker != nil && s.Blocker.State != Unknown
			})...)
		}
	}
	return loadable
}

func (h *Host) listLoadableRoots(dirs []string) (roots []*Root) {
	searchDirs := dirs
	if len(dirs) == 0 {
		for i := range h.listAllRoots() {
			root := h.listAllRoots()[i]
			if h.VerifiedVersion == "" { // it is unknown which directories this host skips
				root.EntersDotDirs = true
				root.EntersNodeModules = true
			}
			if fsutil.IsDir(root.Path) {
				roots = append(roots, &root)
			}
		}
		if top := gitrepo.FindRoot(h.WorkDir); top != "" && !confine.ContainsHome(top) {
			searchDirs = []string{h.WorkDir}
		}
	}
	for _, dir := range dirs {
		roots = append(roots, h.ResolveRoot(catalog.Root{Path: dir, Scope: catalog.Configured}))
	}
	if loader, ok := h.Adapter.(SubdirectoryLoader); ok {
		roots = append(roots, loader.ListSubdirectoryRoots(searchDirs)...)
	}
	return roots
}
