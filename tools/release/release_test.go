package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

// test/release unpacks and runs a real tar archive.
func TestPackZip(t *testing.T) {
	packed, err := packZip("top", []file{{"skillroute.exe", 0o755, []byte("program")},
		{"docs/why.md", 0o644, []byte("page")}})
	testutil.Check(t, err)
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	testutil.Check(t, err)
	for name, expected := range map[string]string{"top/skillroute.exe": "program", "top/docs/why.md": "page"} {
		if actual, err := fs.ReadFile(archive, name); string(actual) != expected {
			t.Errorf("%s contains %q (%v)", name, actual, err)
		}
	}
}

func TestWriteRelease_InvalidArguments(t *testing.T) {
	for _, test := range []struct{ version, platform, expected string }{
		{"1.0 -X other=1", "linux/amd64", "is not a version"},
		{"../1.0", "linux/amd64", "is not a version"},
		{"1.0.0", "linux", "unknown platform"},
	} {
		if err := writeRelease(test.version, []string{test.platform}, t.TempDir()); err == nil ||
			!strings.Contains(err.Error(), test.expected) {
			t.Errorf("%v: %v", test, err)
		}
	}
}
