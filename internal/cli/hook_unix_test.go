//go:build unix

package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/edsrzf/mmap-go"
)

func TestRunWithRecover_TruncatedMapping(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "index"))
	if err := errors.Join(err, file.Truncate(1<<20)); err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	data, err := mmap.Map(file, mmap.RDONLY, 0)
	if err := errors.Join(err, file.Truncate(0)); err != nil {
		t.Fatal(err)
	}
	err = runWithRecover(func() error { return errors.New(string(rune(data[1<<19]))) })
	if err := errors.Join(err, data.Unmap()); !strings.HasPrefix(err.Error(), "a fault in skillroute") {
		t.Errorf("got %q", err)
	}
}
