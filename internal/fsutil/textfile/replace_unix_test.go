//go:build unix

package textfile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestReplace_ModeAndOwner(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	path := filepath.Join(t.TempDir(), "file")
	replaceAndStat := func() (mode os.FileMode, owner [2]uint32) {
		testutil.Check(t, Replace(path, nil, 0o644))
		info, _ := os.Stat(path)
		return info.Mode(), [2]uint32{info.Sys().(*syscall.Stat_t).Uid, info.Sys().(*syscall.Stat_t).Gid}
	}
	mode, expectedOwner := replaceAndStat()
	if mode != 0o600 {
		t.Errorf("a new file has mode %v", mode)
	}
	if os.Chown(path, 1234, 5678) == nil { // only root may
		expectedOwner = [2]uint32{1234, 5678}
	}
	testutil.Check(t, os.Chmod(path, 0o664))
	if mode, owner := replaceAndStat(); mode != 0o664 || owner != expectedOwner {
		t.Errorf("an old file has mode %v and owner %v", mode, owner)
	}
}

func TestReplace_NamedPipe(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	testutil.Check(t, syscall.Mkfifo(pipe, 0o600))
	if err := Replace(pipe, nil, 0o600); !errors.Is(err, ErrNotRegular) {
		t.Errorf("got %v", err)
	}
}
