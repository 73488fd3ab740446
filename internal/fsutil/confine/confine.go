// Package confine decides which symlinks in a repository may be followed. A cloned repository is untrusted, so
// its symlinks may lead only to its own files and to the user's installed skills.
package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/trust/credential"
)

// ErrForbiddenTarget reports a symlink that is not followed.
var ErrForbiddenTarget = errors.New("a symlink leads outside the repository or to a private file")

// Fix tells the user how to resolve ErrForbiddenTarget.
const Fix = "replace the symlink with a copy or, if its target is your own skill, install that skill " +
	"or add its parent directory to skillSources"

// Installation locates skills on this machine. Its paths may contain symlinks.
type Installation struct {
	// UserRoots are the directories in which the user installs skills.
	UserRoots []string
	// ProjectDirs maps each root of a project to the project's directory, which outside git counts as the repository.
	ProjectDirs map[string]string
	// ListDirs returns the resolved path of every skill and category directory under UserRoots.
	ListDirs func() []string
}

// Policy checks symlinks against one reading of an Installation, which it loads at the first symlink. It is safe
// for concurrent use. A nil Policy knows no installed skills.
type Policy struct {
	workDir       string
	installation  func() Installation
	realUserRoots func() []string
	installedDirs func() map[string]bool
	wasConsulted  atomic.Bool
}

// RepositoryOnly is the policy for files that are not part of a skill: no symlink may leave its repository.
var RepositoryOnly *Policy

// NewPolicy returns a policy that calls load at most once. CheckPath accepts the symlinks in workDir's own path,
// since the user chose to enter that directory.
func NewPolicy(workDir string, load func() Installation) *Policy {
	p := &Policy{workDir: workDir, installation: sync.OnceValue(load)}
	p.realUserRoots = sync.OnceValue(func() (roots []string) {
		for _, root := range p.installation().UserRoots {
			if resolved, err := filepath.EvalSymlinks(root); err == nil {
				roots = append(roots, resolved)
			}
		}
		return roots
	})
	p.installedDirs = sync.OnceValue(func() map[string]bool {
		p.wasConsulted.Store(true)
		dirs := map[string]bool{}
		for _, dir := range p.installation().ListDirs() {
			dirs[dir] = true
		}
		return dirs
	})
	return p
}

// ListConsultedRoots returns the roots of the user's installed skills if a decision so far has depended on them.
func (p *Policy) ListConsultedRoots() []string {
	if p == nil || !p.wasConsulted.Load() {
		return nil
	}
	return p.installation().UserRoots
}

// CheckPath returns an error if resolving path follows a symlink that CheckSymlink rejects. The path need not
// exist, so it also checks a file that is about to be created.
func (p *Policy) CheckPath(path string) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	return p.checkComponents("", absolute)
}

// CheckBelow is CheckPath for the components of the absolute path that come after its ancestor dir. A path
// that does not exist passes.
func (p *Policy) CheckBelow(dir, path string) error {
	_, err := os.Lstat(path)
	if err != nil {
		return nil //nolint:nilerr // opening the path fails with the same cause
	}
	return p.checkComponents(dir, path)
}

func (p *Policy) checkComponents(dir, path string) error {
	target := ""
	for current := path; current != dir && current != filepath.Dir(current); current = filepath.Dir(current) {
		if p != nil && fsutil.IsWithin(current, p.workDir) {
			break
		}
		info, err := os.Lstat(current)
		if err != nil || !IsSymlink(info.Mode()) {
			continue
		}
		if target == "" {
			target, _ = filepath.EvalSymlinks(path) // "" is not an installed target
		}
		// With .claude linked to ~/.agents, the installed directory is .claude/skills and not the symlink's target.
		err = p.CheckSymlink(current)
		if err != nil && (current == path || !p.isInstalledTarget(path, target)) {
			return err
		}
	}
	return nil
}

// IsSymlink reports whether mode is that of a symlink or of a Windows junction.
func IsSymlink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// CheckSymlink returns an error if the symlink at path must not be followed. It does not check the parent
// directories of path.
func (p *Policy) CheckSymlink(path string) error {
	target, targetErr := fsutil.ResolveWriteTarget(path)
	parent, parentErr := filepath.EvalSymlinks(filepath.Dir(path))
	if targetErr != nil || parentErr != nil {
		// The kernel can follow a chain of symlinks whose resolved path is too long to be examined.
		_, err := os.Stat(path)
		if err == nil {
			return ErrForbiddenTarget
		}
		return nil
	}
	name := filepath.Base(path)
	// A target of the same name is the same kind of file, as when a dotfile manager installs each file as a symlink.
	keepsName := strings.HasSuffix(strings.ToLower(target), strings.ToLower(name))
	isDirectory := fsutil.IsDir(target)
	if !isDirectory && !keepsName && credential.IsFileName(filepath.ToSlash(target)) {
		return ErrForbiddenTarget
	}
	repository := p.findRepository(parent, name)
	switch {
	case repository == "":
		return nil
	case isInGitDir(target):
		return ErrForbiddenTarget
	case IsInRepository(repository, target):
		return nil
	case p.containsUserRoot(repository) && (isDirectory || keepsName), p.isInstalledTarget(path, target):
		return nil
	}
	return ErrForbiddenTarget
}

// findRepository returns the repository that contains the entry name of the resolved directory parent, or "".
// A checkout that contains the home directory is the user's own.
func (p *Policy) findRepository(parent, name string) string {
	if top := gitrepo.FindRoot(parent); top != "" && !ContainsHome(top) {
		return top
	}
	if p == nil {
		return ""
	}
	for root, projectDir := range p.installation().ProjectDirs {
		// Only the root's top directory, such as .claude, is confined: the rest may be any directory of the user's.
		relative, _ := filepath.Rel(projectDir, root)
		topDir, _, _ := strings.Cut(relative, string(filepath.Separator))
		project, err := filepath.EvalSymlinks(projectDir)
		if err == nil && !ContainsHome(project) &&
			fsutil.IsWithin(filepath.Join(project, topDir), filepath.Join(parent, name)) {
			return project
		}
	}
	return ""
}

// IsInRepository reports whether target is within repository or, for a worktree, within its main checkout.
// Both paths are resolved.
func IsInRepository(repository, target string) bool {
	if fsutil.IsWithin(repository, target) {
		return true
	}
	main := gitrepo.FindMainCheckout(repository)
	resolved, err := filepath.EvalSymlinks(main)
	return main != "" && err == nil && !ContainsHome(resolved) && fsutil.IsWithin(resolved, target)
}

// isInGitDir reports whether target is under a .git directory, which has the user's remotes and their tokens.
func isInGitDir(target string) bool {
	return slices.Contains(strings.Split(strings.ToLower(filepath.ToSlash(target)), "/"), ".git")
}

func (p *Policy) containsUserRoot(repository string) bool {
	return p != nil && slices.ContainsFunc(p.realUserRoots(), func(root string) bool {
		return fsutil.IsWithin(repository, root)
	})
}

// isInstalledTarget reports whether target is the directory of an installed skill, or a file or directory in one
// that has the same name as path. Under another name, a skill's private file could pass for a SKILL.md.
func (p *Policy) isInstalledTarget(path, target string) bool {
	if p == nil || target == "" {
		return false
	}
	if p.installedDirs()[target] {
		return true
	}
	if !strings.EqualFold(filepath.Base(path), filepath.Base(target)) {
		return false
	}
	for dir := filepath.Dir(target); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if p.installedDirs()[dir] {
			return true
		}
	}
	return false
}

// ContainsHome reports whether dir is the home directory or one of its ancestors.
func ContainsHome(dir string) bool {
	home := userdirs.Home()
	resolved, err := filepath.EvalSymlinks(home)
	return home != "" && (fsutil.IsWithin(dir, home) || err == nil && fsutil.IsWithin(dir, resolved))
}
