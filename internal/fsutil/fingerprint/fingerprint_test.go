package fingerprint

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestDirCompute_EqualsCompute(t *testing.T) {
	dir := t.TempDir()
	paths := []string{dir, filepath.Join(dir, "a"), filepath.Join(dir, "absent"), dir + "-beside"}
	before := Compute(paths...)
	testutil.Check(t, os.WriteFile(paths[1], []byte("text"), 0o644))
	for _, from := range []string{dir, paths[1], paths[2]} {
		WithDir(from, func(opened Dir) {
			if actual := opened.Compute(paths...); actual != Compute(paths...) || actual == before {
				t.Errorf("from %s: %x, expected %x and not %x", from, actual, Compute(paths...), before)
			}
		})
	}
}
