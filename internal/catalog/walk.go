package catalog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/discovery"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/skill"
)

// Note is a problem that belongs to no skill.
type Note struct {
	Code    string `json:"code"`
	Path    string `json:"path"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// skillLocation is a skill on disk.
type skillLocation struct {
	rootIndex   int
	paths       []string // its directory, then its sources
	fingerprint fingerprint.Fingerprint
	cachedIn    *indexFile // the file that contains it unchanged, or nil
	recordIndex int        // in cachedIn

	symlinks     symlinkState
	isSuperseded bool // a later root has the same directory
}

// walkResult is the output of walkRoots.
type walkResult struct {
	skills       []*skillLocation
	watchedPaths []string // a change to one means that a skill may have been added or removed
	fingerprints []fingerprint.Fingerprint
	notes        []Note

	policy       *confine.Policy
	claimed      map[string]*skillLocation // by resolved directory
	resolvedDirs []string
}

// dirState is what a walk records for one directory.
type dirState struct {
	skill        *skillLocation // nil if the directory is not a skill
	fingerprint  fingerprint.Fingerprint
	err          error
	missingFiles []watchedPath // each would make a hidden subdirectory a skill
}

type watchedPath struct {
	path        string
	fingerprint fingerprint.Fingerprint
}

type walkedDir = discovery.Dir[dirState]

// walkRoots lists the skills under roots, shallowest first within each. It does not read the directory of
// a skill that known contains unchanged, or anything behind a symlink that policy forbids.
func walkRoots(roots []Root, known map[string]*skillLocation, policy *confine.Policy) *walkResult {
	w := &walkResult{policy: policy, claimed: map[string]*skillLocation{}}
	for rootIndex := range roots {
		w.walkRoot(roots, rootIndex, known)
	}
	w.skills = slices.DeleteFunc(w.skills, func(s *skillLocation) bool { return s.isSuperseded })
	// Installing or removing a symlink's target changes the policy's decision.
	for _, root := range policy.ListConsultedRoots() {
		w.watchPath(root, fingerprint.ComputeStable(root))
	}
	return w
}

// addSkill adds each resolved directory once, under the first root that reaches it. A repository's symlink to an
// installed skill is the exception: it would let the repository rename that skill.
func (w *walkResult) addSkill(roots []Root, rootIndex int, dir *walkedDir) {
	if first := w.claimed[dir.RealPath]; first != nil {
		firstRoot := &roots[first.rootIndex]
		if firstRoot.Scope != Project || roots[rootIndex].Scope == Project ||
			confine.IsInRepository(firstRoot.findRepository(), dir.RealPath) {
			return
		}
		first.isSuperseded = true
	}
	dir.Data.skill.rootIndex = rootIndex
	w.claimed[dir.RealPath] = dir.Data.skill
	w.skills = append(w.skills, dir.Data.skill)
}

func (w *walkResult) addForbidden(root *Root, rootIndex int, dir string) {
	w.watchPath(dir, fingerprint.ComputeStable(dir))
	if !mayBeSkill(root, dir) {
		w.addNote("link-refused", dir, "not searched: "+confine.ErrForbiddenTarget.Error(), confine.Fix)
		return
	}
	forbidden := newForbiddenSkill(dir)
	forbidden.rootIndex = rootIndex
	w.skills = append(w.skills, forbidden)
}

func (w *walkResult) watchPath(path string, current fingerprint.Fingerprint) {
	w.watchedPaths = append(w.watchedPaths, path)
	w.fingerprints = append(w.fingerprints, current)
}

func (w *walkResult) addNote(code, path, message, fix string) {
	w.notes = append(w.notes, Note{code, path, message, fix})
}

func (w *walkResult) walkRoot(roots []Root, rootIndex int, known map[string]*skillLocation) {
	root := &roots[rootIndex]
	shouldDescend := func(dir *walkedDir) bool { return dir.Data.skill == nil || dir.Depth == 0 || root.Nested }
	firstSkipped := discovery.Walk(root.Path, discovery.Options[dirState]{
		MaxDepth:      discovery.MaxDepth,
		MaxDirs:       discovery.MaxDirs,
		Policy:        w.policy,
		IsRootTrusted: root.IsInstalled(),
		Read: func(dir *walkedDir) []fs.DirEntry {
			dir.Data.reuseSkill(known[dir.Path], w.policy)
			if !shouldDescend(dir) {
				return nil
			}
			entries := dir.Data.readDir(dir.Path, w.policy)
			if !shouldDescend(dir) || root.Depth > 0 && dir.Depth == root.Depth {
				return nil
			}
			return entries
		},
		ShouldEnter: func(parent *walkedDir, entry fs.DirEntry) bool {
			if name := entry.Name(); name[0] == '.' || name == "node_modules" {
				return root.Hidden && parent.Depth == 0 && parent.Data.checkSkillFile(filepath.Join(parent.Path, name))
			}
			return true
		},
		Visit: func(dir *walkedDir) {
			if dir.State == discovery.Forbidden {
				w.addForbidden(root, rootIndex, dir.Path)
				return
			}
			w.resolvedDirs = append(w.resolvedDirs, dir.RealPath)
			if dir.Data.skill != nil {
				w.addSkill(roots, rootIndex, dir)
			}
			if shouldDescend(dir) {
				w.addSearchedDir(dir)
			}
		},
	})
	if firstSkipped != "" {
		w.addNote("limit", firstSkipped,
			fmt.Sprintf("not searched: past the limit of %d levels or %d folders",
				discovery.MaxDepth, discovery.MaxDirs),
			"name a folder closer to the skills")
	}
}

// addSearchedDir watches a directory that was searched for skills, and reports its errors and dangling symlinks.
func (w *walkResult) addSearchedDir(dir *walkedDir) {
	w.watchPath(dir.Path, dir.Data.fingerprint)
	if err := dir.Data.err; err != nil {
		w.addNote("unreadable", dir.Path, "cannot be read: "+errors.Unwrap(err).Error(), "make it a readable folder")
	}
	for _, file := range dir.Data.missingFiles {
		w.watchPath(file.path, file.fingerprint)
	}
	for _, child := range dir.Children {
		if child.State == discovery.Dangling {
			target, _ := os.Readlink(child.Path)
			w.addNote("dead-link", child.Path, "dead link to "+target, "point it at a skill's folder, or remove it")
			w.watchPath(child.Path, fingerprint.Compute(child.Path))
		}
	}
}

// reuseSkill sets d.skill to a copy of cached, which may be nil, if its files are unchanged.
func (d *dirState) reuseSkill(cached *skillLocation, policy *confine.Policy) {
	if cached != nil && !cached.symlinks.isForbidden(0) && fingerprint.Compute(cached.paths...) == cached.fingerprint {
		d.skill = new(*cached)
		d.skill.checkSources(policy)
	}
}

// readDir returns the entries of path, and sets d.skill if it is unset and path is a skill.
func (d *dirState) readDir(path string, policy *confine.Policy) (entries []fs.DirEntry) {
	d.fingerprint = fingerprint.ComputeStable(path)
	entries, d.err = os.ReadDir(path)
	sources := skill.SelectSources(entries)
	if sources == nil || d.skill != nil {
		return entries
	}
	d.skill = &skillLocation{paths: []string{path}}
	for _, name := range sources {
		d.skill.paths = append(d.skill.paths, filepath.Join(path, name))
	}
	d.skill.symlinks.needsCheck = mayContainSymlink(entries, sources)
	d.skill.fingerprint = fingerprint.ComputeStable(d.skill.paths...)
	// A file that was added after ReadDir is not in paths, so the fingerprint must not match later.
	if fingerprint.Compute(path) != d.fingerprint {
		d.skill.fingerprint = fingerprint.Unstable
	}
	d.skill.checkSources(policy)
	return entries
}

// checkSkillFile reports whether subdir contains a SKILL.md, and otherwise adds that path to d.missingFiles.
func (d *dirState) checkSkillFile(subdir string) bool {
	path := filepath.Join(subdir, skill.FileName)
	before := fingerprint.ComputeStable(path)
	_, err := os.Lstat(path)
	if err != nil {
		d.missingFiles = append(d.missingFiles, watchedPath{path, before})
	}
	return err == nil
}
