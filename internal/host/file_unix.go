//go:build unix

package host

import (
	"io/fs"
	"syscall"
)

// IsHardLinked reports whether the file has several hard links. It is always false on Windows.
func IsHardLinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// IsProcessRunning reports whether a process with pid exists.
func IsProcessRunning(pid int) bool {
	err := syscall.Kill(pid, 0)
	return err == nil || err == syscall.EPERM //nolint:errorlint // Kill returns the bare number
}
