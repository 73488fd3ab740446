package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
)

// ancestorDir is the working directory or one of its ancestors, which a project may refer to.
type ancestorDir struct {
	dir             string
	isCheckoutRoot  bool   // of a checkout or a worktree
	mainCheckoutDir string // the corresponding directory in the main checkout, if dir is in a worktree
}

// listAncestorDirs lists workDir and its ancestors, nearest first: with symlinks resolved, then unresolved, then the
// ancestors of a worktree's main checkout.
func listAncestorDirs(workDir string) []ancestorDir {
	var ancestors []ancestorDir
	addAncestors := func(dir string) {
		for !slices.ContainsFunc(ancestors, func(p ancestorDir) bool { return p.dir == dir }) {
			_, err := os.Lstat(filepath.Join(dir, ".git"))
			ancestors = append(ancestors, ancestorDir{dir: dir, isCheckoutRoot: err == nil})
			dir = filepath.Dir(dir)
		}
	}
	if resolved, err := filepath.EvalSymlinks(workDir); err == nil {
		addAncestors(resolved)
	}
	addAncestors(workDir)
	top := slices.IndexFunc(ancestors, func(p ancestorDir) bool { return p.isCheckoutRoot })
	if top < 0 {
		return ancestors
	}
	if main := gitrepo.FindMainCheckout(ancestors[top].dir); main != "" {
		for i := range ancestors[:top+1] {
			if below, ok := fsutil.RelativeWithin(ancestors[top].dir, ancestors[i].dir); ok {
				ancestors[i].mainCheckoutDir = filepath.Join(main, below)
			}
		}
		addAncestors(filepath.Dir(main))
	}
	return ancestors
}

// findEnclosingProject returns the project that contains the working directory, and its root directory. The nearest
// ancestor takes precedence; for one ancestor, a match by path takes precedence over a match by name.
func (f *File) findEnclosingProject(ancestors []ancestorDir) (*Project, string) {
	inCheckout := slices.ContainsFunc(ancestors, func(p ancestorDir) bool { return p.isCheckoutRoot })
	for _, ancestor := range ancestors {
		dirs := slices.DeleteFunc([]string{ancestor.dir, ancestor.mainCheckoutDir}, func(dir string) bool {
			return dir == ""
		})
		for _, dir := range dirs {
			if p := f.findByDir(dir); p != nil {
				return p, ancestor.dir
			}
		}
		// Outside a checkout, any directory can match by name, except the home directory and its ancestors.
		if !ancestor.isCheckoutRoot && (inCheckout || fsutil.IsWithin(ancestor.dir, userdirs.Home())) {
			continue
		}
		for _, dir := range slices.Backward(dirs) {
			if p := f.Project(strings.TrimSuffix(filepath.Base(dir), ".git")); p != nil && p.Path == "" &&
				!p.IsDefault() {
				return p, ancestor.dir
			}
		}
	}
	return nil, ""
}

// findMovedProject returns a project whose path does not exist, as after a move or a typing error, and whose name or
// last path component is the name of one of ancestors. It is used only if no other entry applies, so it can only
// restrict the allowed skills.
func (f *File) findMovedProject(ancestors []ancestorDir) *Project {
	for _, p := range f.getProjects() {
		if !p.isDirMissing() {
			continue
		}
		matches := func(dir string) bool {
			name := filepath.Base(dir)
			return strings.EqualFold(name, p.Name) || strings.EqualFold(name, filepath.Base(p.Dir()))
		}
		if slices.ContainsFunc(ancestors, func(candidate ancestorDir) bool {
			return (matches(candidate.dir) || matches(candidate.mainCheckoutDir)) &&
				!fsutil.IsWithin(candidate.dir, userdirs.Home())
		}) {
			return p
		}
	}
	return nil
}

// findByDir returns the project whose path is dir, or nil. It compares file identities, so that symlinks and letter
// case do not matter.
func (f *File) findByDir(dir string) *Project {
	statTarget := sync.OnceValue(func() fs.FileInfo { info, _ := os.Stat(dir); return info })
	for _, p := range f.getProjects() {
		if p.Path == "" {
			continue
		}
		info, err := p.statDir()
		if err == nil && os.SameFile(statTarget(), info) {
			return p
		}
	}
	return nil
}
