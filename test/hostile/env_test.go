// Package hostile_test runs the real binary with a full or read-only disk, without a home directory, on pathological
// input, and under kills. Only the files without "linux" in their names run on every platform.
package hostile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

// testEnv is a home with three agent hosts, a library, a manifest and a project.
type testEnv struct {
	*testutil.Home
	process *syscall.SysProcAttr // of each command
}

func newTestEnv(t *testing.T) *testEnv {
	env := &testEnv{Home: testutil.NewHome(t)}
	env.populateHome()
	return env
}

func (env *testEnv) populateHome() {
	// Without its own TMPDIR, setup would find the binary in a temporary directory and copy it.
	env.Env = []string{"HOME=" + env.Root, "TMPDIR=" + env.Path("tmp")}
	config := ".config"
	switch runtime.GOOS {
	case "darwin":
		config = "Library/Application Support"
	case "windows":
		env.Env = []string{"USERPROFILE=" + env.Root, "TMP=" + env.Path("tmp"), "APPDATA=" + env.Path(config),
			"LOCALAPPDATA=" + env.Path(".cache")}
	}
	env.CopyDir(".claude/skills", testutil.RepositoryPath("examples/skills"))
	env.WriteSkill(".claude/skills/bonsai", "Prune, wire and repot a bonsai tree.")
	env.Write(".claude/skills/bonsai/water.sh", "echo water\n")
	// Several blocks long, so that a write can fail halfway.
	notes := strings.Repeat("Keep this. ", 1500)
	env.Write(".claude/settings.json", fmt.Sprintf("{\n  \"notes\": %q\n}\n", notes))
	env.Write(".gemini/settings.json", "{\n  // mine\n  \"theme\": \"dark\"\n}\n")
	env.Write(".codex/config.toml", "model = \"mine\"\n")
	env.Write(config+"/skillroute/skill-routing.yaml", "projects:\n  site:\n    path: ~/site\n    skills: [qa, weather]\n")
	env.Write("site/CLAUDE.md", "# Site\n\n"+notes+"\n")
	env.Write("site/.claude/settings.local.json", "{\"mine\": true}\n")
}

func (env *testEnv) emptyCache() {
	testutil.Check(env.T, errors.Join(os.RemoveAll(env.Path(".cache")), os.RemoveAll(env.Path("Library/Caches"))))
}

// walkHome calls visit for each entry below the home, with its relative path.
func (env *testEnv) walkHome(visit func(path string, entry fs.DirEntry)) {
	testutil.Check(env.T, fs.WalkDir(os.DirFS(env.Root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			visit(path, entry)
		}
		return err
	}))
}

// readUserFiles returns the content of each file that is neither skillroute's state nor temporary.
func (env *testEnv) readUserFiles() map[string]string {
	files := map[string]string{}
	env.walkHome(func(path string, entry fs.DirEntry) {
		if !entry.IsDir() && !isTemporary(path) && !strings.Contains(path, "/skillroute/") {
			files[path] = env.Read(path)
		}
	})
	return files
}

func isTemporary(path string) bool {
	return strings.Contains(filepath.Base(path), ".skillroute-") || strings.HasSuffix(path, ".tmp") ||
		strings.HasPrefix(path, "tmp/")
}

func (env *testEnv) listTempFiles() (paths []string) {
	env.walkHome(func(path string, _ fs.DirEntry) {
		if isTemporary(path) {
			paths = append(paths, path)
		}
	})
	return paths
}

func (env *testEnv) assertNoTempFiles(when string) {
	env.T.Helper()
	if paths := env.listTempFiles(); paths != nil {
		env.T.Errorf("%s left %q", when, paths)
	}
}

// assertNoPartialWrites requires each of files to equal its content in before or in after.
func (env *testEnv) assertNoPartialWrites(when string, files, before, after map[string]string) {
	env.T.Helper()
	for _, state := range []map[string]string{files, before, after} {
		for path := range state {
			if text := files[path]; text != before[path] && text != after[path] {
				env.T.Fatalf("after %s, %s is\n%.600q\nand not\n%.600q", when, path, text, after[path])
			}
		}
	}
}

func (env *testEnv) newCommand(args ...string) *exec.Cmd {
	cmd := env.Command(testutil.Binary(env.T), args...)
	cmd.SysProcAttr = env.process
	return cmd
}

type result struct {
	status         int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("status %d\nstdout: %.600s\nstderr: %.600s", r.status, r.stdout, r.stderr)
}

// commandTimeout is long, since only a command that hangs should reach it.
const commandTimeout = 2 * time.Minute

// runCommand runs cmd to completion. It calls during, if that is not nil, after cmd has started.
func (env *testEnv) runCommand(cmd *exec.Cmd, during func()) result {
	env.T.Helper()
	var stdout, stderr strings.Builder
	cmd.Stderr = &stderr
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	testutil.Check(env.T, cmd.Start())
	defer time.AfterFunc(commandTimeout, func() { _ = cmd.Process.Kill() }).Stop()
	if during != nil {
		during()
	}
	_ = cmd.Wait()
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (env *testEnv) runSkillroute(args ...string) result {
	return env.runCommand(env.newCommand(args...), nil)
}

// isSuccessWith reports whether the command succeeded and printed text.
func (r result) isSuccessWith(text string) bool {
	return r.status == 0 && strings.Contains(r.stdout, text)
}

// isFailureWith reports whether the command exited with status 1 and printed only short, distinct error lines that
// match the
// regular expression cause.
func (r result) isFailureWith(cause string) bool {
	seen := map[string]bool{}
	for line := range strings.Lines(r.stderr) {
		if !regexp.MustCompile(cause).MatchString(line) || seen[strings.TrimPrefix(line, "skillroute: ")] ||
			strings.Contains(line, ".skillroute-") || len(line) > 500 {
			return false
		}
		seen[strings.TrimPrefix(line, "skillroute: ")] = true
	}
	return r.status == 1 && len(seen) > 0
}
