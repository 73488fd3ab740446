package mmapfile

import (
	"os"
	"path/filepath"
	"testing"
)

// A non-empty directory simulates a mapped file on Windows: it can be renamed but not replaced.
func TestRename_TargetInUse(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, text := range []string{"first", "second"} {
		_ = os.Remove("index")
		if os.MkdirAll("index/child", 0o700) != nil || os.WriteFile("new", []byte(text), 0o600) != nil {
			t.Fatal("cannot write the files")
		}
		err := Rename("new", "index")
		if actual, _ := os.ReadFile("index"); string(actual) != text {
			t.Fatalf("content = %q (%v)", actual, err)
		}
		retired, _ := filepath.Glob(retiredPrefix + "*")
		if len(retired) != 1 || os.Remove(filepath.Join(retired[0], "child")) != nil {
			t.Fatalf("retired files: %q", retired)
		}
	}
}
