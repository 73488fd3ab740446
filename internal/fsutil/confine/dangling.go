package confine

import (
	"os"
	"path/filepath"
)

// FindDanglingSymlink returns the nearest existing entry among path and its ancestors if that entry is a dangling
// symlink, and "" otherwise. It distinguishes an absent file from one whose directory or target has moved.
func FindDanglingSymlink(path string) string {
	for ; path != "" && path != filepath.Dir(path); path = filepath.Dir(path) {
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		if IsSymlink(info.Mode()) {
			if _, err := os.Stat(path); err != nil {
				return path
			}
		}
		break
	}
	return ""
}
