//go:build integration && unix

// Package release_test installs skillroute as users do, outside the checkout.
package release_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

const checkout = "../.."

// runProgram runs the program name in dir and returns its standard output. A nil env inherits the test's environment.
func runProgram(t *testing.T, dir string, env []string, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.Env = env
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, &stderr)
	}
	return string(output)
}

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	testutil.Check(t, err)
	return content
}

func cloneRepository(t *testing.T) string {
	origin, err := filepath.Abs(checkout)
	testutil.Check(t, err)
	dir := t.TempDir()
	runProgram(t, dir, nil, "git", "clone", "--quiet", "--depth=1", "file://"+origin, ".")
	return dir
}

// assertRouting checks that binary routes requests in a home with the example skills and no PATH.
func assertRouting(t *testing.T, binary, examples string) {
	home := t.TempDir()
	testutil.Check(t, os.CopyFS(filepath.Join(home, ".claude/skills"), os.DirFS(filepath.Join(examples, "skills"))))
	for request, expected := range map[string]string{"review this contract for risks": "contract-review",
		"thanks, that is all": "No skill applies"} {
		if actual := runProgram(t, home, []string{"HOME=" + home}, binary, "route", request); !strings.HasPrefix(actual,
			expected) {
			t.Errorf("%q gives %q, expected %s", request, actual, expected)
		}
	}
}

func TestArchive(t *testing.T) {
	archiveDir := "skillroute_1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	release := func() (out string) {
		out = t.TempDir()
		runProgram(t, cloneRepository(t), nil, "go", "run", "-trimpath", "./tools/release", "-out", out, "-platforms",
			runtime.GOOS+"/"+runtime.GOARCH, "v1.2.3")
		return out
	}
	out := release()
	checksums := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(readFile(t, out, archiveDir+".tar.gz")), archiveDir)
	if actual := string(readFile(t, out, "checksums.txt")); actual != checksums {
		t.Errorf("checksums.txt = %q, expected %q", actual, checksums)
	}
	if again := string(readFile(t, release(), "checksums.txt")); again != checksums {
		t.Errorf("another clone gives %q, expected %q", again, checksums)
	}

	runProgram(t, out, nil, "tar", "-xzf", archiveDir+".tar.gz")
	for _, name := range []string{"LICENSE", "NOTICE", "README.md", "docs/limits.md", "licenses/go/LICENSE",
		"licenses/github.com/spf13/cobra/LICENSE.txt"} {
		if len(readFile(t, out, archiveDir, name)) == 0 {
			t.Errorf("%s is empty", name)
		}
	}
	binary := filepath.Join(out, archiveDir, "skillroute")
	if actual := runProgram(t, out, []string{}, binary, "--version"); actual != "skillroute version v1.2.3\n" {
		t.Errorf("--version prints %q", actual)
	}
	assertRouting(t, binary, filepath.Join(out, archiveDir, "examples"))
}

func TestInstallFromClone(t *testing.T) {
	source, bin := cloneRepository(t), t.TempDir()
	runProgram(t, source, append(os.Environ(), "GOBIN="+bin), "go", "install", "./cmd/skillroute")
	testutil.Check(t, os.RemoveAll(source))
	assertRouting(t, filepath.Join(bin, "skillroute"), filepath.Join(checkout, "examples"))
}
