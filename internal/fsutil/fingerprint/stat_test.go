package fingerprint

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestCompute_EditWithSameSizeAndMtime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	writeAndCompute := func(text string) Fingerprint {
		date := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
		if os.WriteFile(path, []byte(text), 0o600) != nil || os.Chtimes(path, date, date) != nil {
			t.Fatal("cannot write the file")
		}
		testutil.WaitUntil(t, "the fingerprint is stable", func() bool { return ComputeStable(path) != Unstable })
		return Compute(path)
	}
	missing := Compute(path)
	one := writeAndCompute("one")
	two := writeAndCompute("two")
	if missing == one || one == two || two != Compute(path) {
		t.Errorf("the fingerprints are %v, %v, %v and %v", missing, one, two, Compute(path))
	}
}
