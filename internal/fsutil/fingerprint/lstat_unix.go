//go:build unix

package fingerprint

import (
	"time"

	"golang.org/x/sys/unix"
)

// ReadLstatChangeTime returns the ctime of path without following a symlink, or zero if path is missing. Unlike the
// mtime, a copy cannot preserve it.
func ReadLstatChangeTime(path string) time.Time {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}
