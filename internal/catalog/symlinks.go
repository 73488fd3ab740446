package catalog

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/skill"
)

// symlinkState is what the symlink policy decided about a skill's paths. It is stored in the index.
type symlinkState struct {
	forbiddenMask uint8 // bit i is set if paths[i] must not be read
	needsCheck    bool  // a source may be a symlink
}

func (s symlinkState) isForbidden(pathIndex int) bool { return s.forbiddenMask>>pathIndex&1 != 0 }

// mayContainSymlink reports whether one of sources, which were selected from entries, may lead through a symlink.
func mayContainSymlink(entries []fs.DirEntry, sources []string) bool {
	return slices.Contains(sources, skill.CodexFile) || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return confine.IsSymlink(entry.Type()) && slices.Contains(sources, entry.Name())
	})
}

// checkSources applies policy to the skill's files. The result depends on the installed skills as well as on the
// files, so it is computed at every walk.
func (s *skillLocation) checkSources(policy *confine.Policy) {
	var mask uint8
	for i := 1; i < len(s.paths) && s.symlinks.needsCheck; i++ {
		if policy.CheckBelow(s.paths[0], s.paths[i]) != nil {
			mask |= 1 << i
		}
	}
	if mask != s.symlinks.forbiddenMask {
		s.symlinks.forbiddenMask = mask
		s.cachedIn = nil
	}
}

// newForbiddenSkill represents a directory that the policy forbids. A host would follow the symlink, so it is listed,
// as an invalid skill, and reported by the scan.
func newForbiddenSkill(dir string) *skillLocation {
	paths := []string{dir, filepath.Join(dir, skill.FileName)}
	return &skillLocation{
		paths:       paths,
		fingerprint: fingerprint.ComputeStable(paths...),
		symlinks:    symlinkState{forbiddenMask: 0b11},
	}
}

// mayBeSkill reports whether a forbidden directory under root may contain skills that a host loads. A whole
// repository that is searched as a root also has symlinks to build outputs and data.
func mayBeSkill(root *Root, dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, skill.FileName))
	return err == nil || root.Scope == Project || strings.HasPrefix(filepath.Base(filepath.Dir(root.Path)), ".")
}

// findRepository returns the resolved top directory of the repository that contains a project's root.
func (r *Root) findRepository() string {
	top := gitrepo.FindRoot(r.ProjectDir)
	if top == "" || confine.ContainsHome(top) {
		top = r.ProjectDir
	}
	resolved, _ := filepath.EvalSymlinks(top) // "" contains no path
	return resolved
}

// IsExternal reports whether the skill is in a project's root but its SKILL.md resolves outside that repository.
func (e *Entry) IsExternal() bool {
	if e.Root.Scope != Project {
		return false
	}
	resolved, err := filepath.EvalSymlinks(e.Path)
	return err == nil && !confine.IsInRepository(e.Root.findRepository(), resolved)
}

// IsDirForbidden reports whether the skill's directory is behind a symlink that must not be followed.
func (e *Entry) IsDirForbidden() bool { return e.symlinks.isForbidden(0) }

// IsForbidden reports whether the file at path, one of the skill's sources, must not be read.
func (e *Entry) IsForbidden(path string) bool {
	pathIndex := slices.Index(e.paths, path)
	return pathIndex >= 0 && e.symlinks.isForbidden(pathIndex)
}

// ListDirs returns the resolved path of every skill and category directory under roots.
func ListDirs(roots []Root, policy *confine.Policy) []string {
	return walkRoots(FilterExistingRoots(roots), nil, policy).resolvedDirs
}
