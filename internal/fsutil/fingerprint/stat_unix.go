//go:build unix

package fingerprint

import (
	"strings"

	"golang.org/x/sys/unix"
)

// Dir is an open directory, which saves the kernel from resolving the common prefix of each path again.
type Dir struct {
	prefix     string // "" in the zero value
	descriptor int
}

// WithDir calls use with a Dir for dir.
func WithDir(dir string, use func(Dir)) {
	descriptor, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		use(Dir{})
		return
	}
	defer unix.Close(descriptor)
	use(Dir{dir + "/", descriptor})
}

// readMetadata returns the metadata of path. It includes the status-change time, which programs cannot set.
func (d Dir) readMetadata(path string) (metadata [4]int64, changed int64) {
	from := unix.AT_FDCWD
	if d.prefix != "" && strings.HasPrefix(path, d.prefix) {
		from = d.descriptor
		path = path[len(d.prefix):]
	}
	var info unix.Stat_t
	if unix.Fstatat(from, path, &info, 0) != nil {
		return metadata, 0
	}
	return [4]int64{info.Size, int64(info.Ino), info.Mtim.Nano(), info.Ctim.Nano()}, info.Ctim.Nano()
}
