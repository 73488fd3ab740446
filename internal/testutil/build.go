// Package testutil owns what tests and benchmarks share: the built binary, a scratch home directory, assertions and
// polling.
//
// A package that calls Binary, or runs commands in a Home, calls Main from its TestMain.
package testutil

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// Package is the import path of the command.
const Package = "github.com/skillroute/skillroute/cmd/skillroute"

var binaryDir string

// Main runs the tests, then removes the binary.
func Main(m *testing.M) {
	var err error
	if binaryDir, err = os.MkdirTemp("", "skillroute"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

var buildOnce = sync.OnceValues(func() (string, error) { return Build(binaryDir, Package) })

// Binary returns the path of the command, which the first call builds. $SKILLROUTE_BINARY names
// one to test instead, such as a release's.
func Binary(t testing.TB) string {
	t.Helper()
	if given := os.Getenv("SKILLROUTE_BINARY"); given != "" {
		return given
	}
	if binaryDir == "" {
		t.Fatal("TestMain must call testutil.Main")
	}
	path, err := buildOnce()
	Check(t, err)
	return path
}

// Build compiles source, a package or a Go file, into dir with the flags of a release, and returns the executable's
// path.
func Build(dir, source string) (string, error) {
	path := filepath.Join(dir, strings.TrimSuffix(filepath.Base(source), ".go"))
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	// go test caches a result until a file that the test read changes, and does not see what go build reads.
	for _, sources := range []string{"cmd", "internal"} {
		_ = fs.WalkDir(os.DirFS(RepositoryPath(sources)), ".", func(string, fs.DirEntry, error) error { return nil })
	}
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", path, source)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", source, err, output)
	}
	return path, nil
}

// RepositoryPath returns the absolute form of path, which is relative to the repository's root.
func RepositoryPath(path string) string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(dir, path)
}
