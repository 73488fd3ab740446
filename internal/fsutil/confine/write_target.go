package confine

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
)

// IsInWorkTree reports whether path is top or below it, and outside any .git directory there.
// Both paths must have their symlinks resolved.
func IsInWorkTree(top, path string) bool {
	relative, _ := filepath.Rel(top, path)
	return fsutil.IsWithin(top, path) && !isInGitDir(relative)
}

// CheckWriteTarget returns an error if path names a file in a checkout, and a symlink of that checkout
// redirects it out of the work tree. A checkout that contains the home directory is the user's own.
func CheckWriteTarget(path string) error {
	if !filepath.IsAbs(path) {
		workDir, err := os.Getwd()
		if err == nil {
			workDir, err = filepath.EvalSymlinks(workDir)
		}
		if err != nil {
			return err
		}
		path = filepath.Join(workDir, path)
	}
	target, err := fsutil.ResolveWriteTarget(path)
	if err != nil {
		return err
	}
	top := gitrepo.FindRoot(filepath.Dir(path))
	for ; top != "" && top != filepath.Dir(top); top = gitrepo.FindRoot(filepath.Dir(top)) {
		realTop, err := filepath.EvalSymlinks(top)
		if err != nil {
			return err
		}
		if IsInWorkTree(top, path) && !ContainsHome(realTop) && !IsInWorkTree(realTop, target) {
			return fmt.Errorf("%s resolves to %s, outside the repository %s; to write there, pass that path",
				path, target, top)
		}
	}
	return nil
}
