package fsutil

import (
	"errors"
	"io/fs"
	"os"
)

// IsMissing reports whether nothing exists at path.
func IsMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Exists reports whether path exists and is not a dangling symlink.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
