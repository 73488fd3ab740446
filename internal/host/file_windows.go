package host

import (
	"io/fs"
	"os"
)

// IsHardLinked reports whether the file has several hard links. It is always false on Windows.
func IsHardLinked(fs.FileInfo) bool { return false }

// IsProcessRunning reports whether a process with pid exists.
func IsProcessRunning(pid int) bool {
	process, err := os.FindProcess(pid)
	return err == nil && process.Release() == nil
}
