package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
)

// None, as the explicit path for NewSearch, disables all manifests. It is for skills under development, which belong to
// no project.
const None = "\x00none"

// Search is the candidate manifest paths for one working directory.
type Search struct {
	WorkDir         string
	hasExplicitPath bool
	userPaths       []string
	repoPaths       []string
	ancestors       []ancestorDir
	cacheDir        string // set only by Limits
}

// NewSearch returns the search for the absolute directory workDir. explicitPath, if set, replaces the user's manifest.
func NewSearch(explicitPath, workDir string) Search {
	if explicitPath == None {
		return Search{WorkDir: workDir}
	}
	s := Search{hasExplicitPath: explicitPath != "", userPaths: UserPaths()}
	if s.hasExplicitPath {
		s.userPaths = []string{userdirs.Expand(explicitPath, workDir)}
	}
	return s.withWorkDir(workDir)
}

func (s Search) withWorkDir(workDir string) Search {
	s.WorkDir = workDir
	s.ancestors = listAncestorDirs(workDir)
	s.repoPaths = nil
	for _, ancestor := range s.ancestors {
		if ancestor.isCheckoutRoot {
			s.repoPaths = append(s.repoPaths, listManifestPaths(ancestor.dir)...)
		}
	}
	return s
}

// WithoutUser excludes the user's manifest, unless its path was explicit.
func (s Search) WithoutUser() Search {
	if !s.hasExplicitPath {
		s.userPaths = nil
	}
	return s
}

// UserPaths lists the candidate paths of the user's manifest. The first that exists is read.
func UserPaths() (paths []string) {
	if dir := userdirs.Config(); dir != "" {
		paths = listManifestPaths(dir)
	}
	if home := userdirs.Home(); home != "" {
		paths = append(paths, listManifestPaths(filepath.Join(home, ".openclaw", "workspace"))...)
	}
	return paths
}

func listManifestPaths(dir string) []string {
	return []string{filepath.Join(dir, FileName), filepath.Join(dir, "skill-routing.yml")}
}

// RootDir returns the root of the checkout that contains the working directory, or that directory if there is none.
func (s Search) RootDir() string { return cmp.Or(gitrepo.FindRoot(s.WorkDir), s.WorkDir) }

// Paths lists every file whose creation, deletion or modification affects Load.
func (s Search) Paths() []string { return slices.Concat(s.userPaths, s.repoPaths) }

// Set is the manifests that apply to one working directory. Either may be nil.
type Set struct {
	Search
	User, Repo *File
}

// Load reads the manifests. It returns an error for one that exists and cannot be read.
func (s Search) Load() (set *Set, err error) {
	set = &Set{Search: s}
	if s.hasExplicitPath {
		set.User, err = s.readExplicit()
	} else {
		set.User, err = s.readFirst(s.userPaths)
	}
	if err == nil && set.User == nil && s.userPaths != nil {
		err = checkConfigDir()
	}
	if err != nil {
		return nil, err
	}
	return set, set.loadRepo()
}

func (s *Set) loadRepo() (err error) {
	if s.Repo, err = s.readFirst(s.repoPaths); err != nil || s.Repo == nil {
		return err
	}
	s.Repo.Repo = filepath.Dir(s.Repo.Path)
	s.Repo.Trusted = false
	switch {
	case s.User == nil || !fsutil.IsSameFile(s.User.Path, s.Repo.Path):
	case s.hasExplicitPath:
		s.User = nil
		s.Repo.Trusted = true
	default:
		s.Repo = nil // the user keeps their own manifest in git
	}
	return nil
}

// ForDir returns the manifests that apply to workDir.
func (s *Set) ForDir(workDir string) (*Set, error) {
	other := &Set{Search: s.withWorkDir(workDir), User: s.User}
	if s.User == nil && s.hasExplicitPath {
		return other.Load()
	}
	return other, other.loadRepo()
}

// Files returns the manifests that exist, the user's first.
func (s *Set) Files() []*File {
	return slices.DeleteFunc([]*File{s.User, s.Repo}, func(f *File) bool { return f == nil })
}

// readFirst reads the first of paths that exists. A file without projects does not hide a later one that has some.
func (s Search) readFirst(paths []string) (first *File, err error) {
	for _, path := range paths {
		info, err := os.Lstat(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		if err == nil && confine.IsSymlink(info.Mode()) && !s.isSymlinkAllowed(path) {
			return nil, newSymlinkError(path)
		}
		f, err := s.readFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%s is a dangling symlink; point it at the manifest, or remove it", path)
		}
		if err != nil || len(f.Projects) > 0 {
			return f, err
		}
		first = cmp.Or(first, f)
	}
	return first, nil
}

// readExplicit reads the file given with --manifest, which can also be a repository's.
func (s Search) readExplicit() (*File, error) {
	path := s.userPaths[0]
	if confine.RepositoryOnly.CheckBelow(filepath.Dir(path), path) != nil {
		return nil, newSymlinkError(path)
	}
	return s.readFile(path)
}

func newSymlinkError(path string) error {
	return fmt.Errorf("%s: %w; replace it with a copy, or pass its target as --manifest", path,
		confine.ErrForbiddenTarget)
}

// isSymlinkAllowed reports whether the symlink at path stays in its repository, or resolves to the user's own manifest.
func (s Search) isSymlinkAllowed(path string) bool {
	return slices.ContainsFunc(s.userPaths, func(personal string) bool { return fsutil.IsSameFile(personal, path) }) ||
		slices.Contains(s.userPaths, path) || confine.RepositoryOnly.CheckSymlink(path) == nil
}

// checkConfigDir returns an error if the configuration directory is behind a dangling symlink, as when a dotfiles
// checkout has moved. Whether it contains a manifest is then unknown.
func checkConfigDir() error {
	if symlink := confine.FindDanglingSymlink(userdirs.Config()); symlink != "" {
		return fmt.Errorf("cannot look for the manifest: %s is a dangling symlink; repair or remove it", symlink)
	}
	return nil
}
