package discovery

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FindDirs returns the directories called name at any depth of root, sorted by path. It follows no symlinks below
// root, and does not search inside a match, .git, node_modules or an unreadable directory.
func FindDirs(root, name string) (paths []string) {
	Walk(root, Options[struct{}]{
		MaxDepth:      math.MaxInt,
		MaxDirs:       math.MaxInt,
		IsRootTrusted: true,
		Read: func(dir *Dir[struct{}]) []fs.DirEntry {
			if base := dir.Name(); base == name || base == ".git" || base == "node_modules" {
				return nil
			}
			entries, _ := os.ReadDir(dir.Path)
			return entries
		},
		ShouldEnter: func(_ *Dir[struct{}], entry fs.DirEntry) bool { return entry.IsDir() },
		Visit: func(dir *Dir[struct{}]) {
			if dir.Name() == name {
				paths = append(paths, filepath.Clean(dir.Path))
			}
		},
	})
	slices.SortFunc(paths, func(a, b string) int {
		return slices.Compare(strings.Split(a, separator), strings.Split(b, separator))
	})
	return paths
}
