package fingerprint

import (
	"os"
	"time"
)

// ReadLstatChangeTime returns the mtime of path without following a symlink, or zero if path is missing.
func ReadLstatChangeTime(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
