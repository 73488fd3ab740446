//go:build integration && linux

package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

// commandTimeout is long, since OpenClaw takes a minute to start under load.
const commandTimeout = 10 * time.Minute

// Environment is a scratch home and project, with each host set up to talk to Model.
type Environment struct {
	Home    string
	Project string   // a git checkout
	Dir     string   // the commands' working directory; initially Project
	Env     []string // the commands' complete environment
	Model   *Model

	t testing.TB
}

// New creates an Environment that is removed when the test ends.
func New(t testing.TB) *Environment {
	if Binary() == "" {
		t.Fatal("TestMain must call harness.Main")
	}
	// Not t.TempDir: its long paths count against listing budgets and the length of socket names.
	base, err := os.MkdirTemp("", "h")
	testutil.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(base) })
	m := &Environment{Home: base + "/home", Project: base + "/project", Dir: base + "/project", Model: newModel(t), t: t}
	path := []string{filepath.Dir(Binary()), getInstallDir() + "/node_modules/.bin", getInstallDir() + "/node/bin",
		"/usr/bin", "/bin"}
	m.Env = []string{
		"HOME=" + m.Home, "TMPDIR=" + base + "/tmp", "PATH=" + strings.Join(path, ":"),
		"ANTHROPIC_BASE_URL=" + m.Model.URL, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_AUTOUPDATER=1",
		"MOCK_KEY=dummy",
	}
	m.checkError(os.Mkdir(base+"/tmp", 0o755))
	m.checkError(os.Mkdir(m.Project, 0o755))
	m.checkError(os.MkdirAll(m.Path("~/.claude"), 0o755))
	m.Run("git", "init", "--quiet")
	m.ConfigureCodex("")
	m.ConfigureOpenClaw(nil)
	return m
}

// Path makes a path absolute: "~/x" is under Home, and "x" under Project.
func (m *Environment) Path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(m.Home, rest)
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(m.Project, path)
}

// Write writes text to path, and creates missing directories.
func (m *Environment) Write(path, text string) { m.getHome().Write(m.Path(path), text) }

// Read returns a file's text.
func (m *Environment) Read(path string) string { return m.getHome().Read(m.Path(path)) }

// WriteSkill writes a minimal SKILL.md into dir, with the base name of dir as the skill's name.
func (m *Environment) WriteSkill(dir, description string) {
	m.getHome().WriteSkill(m.Path(dir), description)
}

// CreateSymlink creates a symlink at path that points to target.
func (m *Environment) CreateSymlink(path, target string) {
	m.t.Helper()
	m.checkError(os.MkdirAll(filepath.Dir(m.Path(path)), 0o755))
	m.checkError(os.Symlink(m.Path(target), m.Path(path)))
}

// Command returns a command for program, which is looked up in the PATH of Env. Its process group is killed when the
// test ends.
func (m *Environment) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(m.t.Context(), commandTimeout)
	cmd := exec.CommandContext(ctx, "/usr/bin/env", append([]string{program}, args...)...)
	cmd.Dir = m.Dir
	cmd.Env = m.Env
	cmd.WaitDelay = time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	m.t.Cleanup(cancel)
	return cmd
}

// Run runs program and returns its standard output. A failure ends the test.
func (m *Environment) Run(program string, args ...string) string {
	m.t.Helper()
	var stdout, stderr strings.Builder
	cmd := m.Command(program, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil && (cmd.ProcessState == nil || !cmd.ProcessState.Success()) {
		m.t.Fatalf("%s %q: %v\n%s\n%s", program, args, err, &stdout, &stderr)
	}
	return stdout.String()
}

func (m *Environment) checkError(err error) {
	m.t.Helper()
	testutil.Check(m.t, err)
}

func (m *Environment) getHome() *testutil.Home { return &testutil.Home{T: m.t} }
