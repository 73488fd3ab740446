package fsutil_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestRelativeWithin(t *testing.T) {
	tests := []struct {
		dir, path string
		expected  string // "" if path is outside dir
	}{
		{"/a", "/a", "."},
		{"/a/", "/a/b/c", "b/c"},
		{"/", "/a", "a"},
		{"/a", "/a/..b", "..b"},
		{"/a", "/ab", ""},
		{"/a", "/a/../b", ""},
		{"/a/b", "/a", ""},
		{"/a", "", ""},
		{"", "a", ""},
	}
	for _, test := range tests {
		actual, ok := fsutil.RelativeWithin(filepath.FromSlash(test.dir), filepath.FromSlash(test.path))
		if filepath.ToSlash(actual) != test.expected || ok != (test.expected != "") {
			t.Errorf("RelativeWithin(%q, %q) = %q, %v; expected %q", test.dir, test.path, actual, ok, test.expected)
		}
	}
}

func TestSymlinkResolution(t *testing.T) {
	dir := testutil.Must(filepath.EvalSymlinks(t.TempDir()))
	target := filepath.Join(dir, "target")
	symlink := filepath.Join(dir, "symlink")
	if err := os.Symlink("target", symlink); err != nil {
		t.Skip(err)
	}
	testutil.AssertEqual(t, fsutil.RealPath(symlink), symlink)
	testutil.AssertEqual(t, testutil.Must(fsutil.ResolveWriteTarget(symlink)), target)
	testutil.AssertEqual(t, fsutil.IsSameFile(target, target), false)

	testutil.Check(t, os.WriteFile(target, nil, 0o600))
	testutil.AssertEqual(t, fsutil.RealPath(symlink), target)
	testutil.AssertEqual(t, fsutil.IsSameFile(symlink, target), true)
	testutil.AssertEqual(t, fsutil.IsSameFile(dir, target), false)
}

func TestComputeDigest(t *testing.T) {
	const expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" // from FIPS 180-2
	testutil.AssertEqual(t, fsutil.ComputeDigest("abc"), expected)
	testutil.AssertEqual(t, fsutil.ComputeShortDigest([]byte("abc"), 10), expected[:10])
}
