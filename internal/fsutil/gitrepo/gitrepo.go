// Package gitrepo owns locating the git checkout that contains a directory, without running git.
package gitrepo

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// FindRoot returns the root directory of the checkout or worktree that contains dir, or "".
func FindRoot(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// ListAncestors returns dir and its parents up to the root of the checkout, nearest first. Outside a checkout it
// returns only dir.
func ListAncestors(dir string) []string {
	dirs := []string{dir}
	for top := FindRoot(dir); top != "" && dir != top; {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// FindMainCheckout returns the checkout that the worktree at top belongs to, or "" if top is not a worktree.
func FindMainCheckout(top string) string {
	const limit = 8 << 10
	pointer, _ := textfile.ReadLossy(filepath.Join(top, ".git"), limit)
	gitDir, ok := strings.CutPrefix(pointer, "gitdir:")
	if !ok {
		return ""
	}
	gitDir = userdirs.Expand(strings.TrimSpace(gitDir), top)
	common, err := textfile.ReadLossy(filepath.Join(gitDir, "commondir"), limit)
	if err != nil {
		return "" // a submodule
	}
	common = userdirs.Expand(strings.TrimSpace(common), gitDir)
	if filepath.Dir(filepath.Dir(gitDir)) != common {
		return "" // git creates COMMON/worktrees/NAME; an unpacked archive can name any directory
	}
	if strings.HasPrefix(filepath.Base(common), ".") {
		return filepath.Dir(common)
	}
	return common // a bare repository
}
