package transcript

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// File is a transcript on disk.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
}

// Find returns the files under dir that match pattern, newest first. pattern uses slashes on every system.
func Find(dir, pattern string) (files []File) {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for _, match := range matches {
		path := filepath.Join(dir, filepath.FromSlash(match))
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, File{path, info.Size(), info.ModTime()})
		}
	}
	slices.SortFunc(files, func(a, b File) int { return b.Modified.Compare(a.Modified) })
	return files
}
