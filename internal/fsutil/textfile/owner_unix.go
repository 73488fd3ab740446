//go:build unix

package textfile

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives file the owner and group of from, which matters when root edits a user's file.
func copyOwner(file *os.File, from fs.FileInfo) {
	old := from.Sys().(*syscall.Stat_t)
	if file.Chown(int(old.Uid), int(old.Gid)) != nil {
		_ = file.Chown(-1, int(old.Gid))
	}
}
