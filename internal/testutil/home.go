package testutil

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Home is a scratch home directory. Its commands inherit no environment variables.
type Home struct {
	T    testing.TB
	Root string   // $HOME
	Dir  string   // the commands' working directory; initially Root
	Env  []string // the commands' complete environment
}

// NewHome creates a home that is removed when the test ends. $SKILLROUTE_HOME is its subdirectory "own".
func NewHome(t testing.TB) *Home {
	root := t.TempDir()
	return &Home{T: t, Root: root, Dir: root, Env: []string{
		"HOME=" + root, "USERPROFILE=" + root, "SKILLROUTE_HOME=" + filepath.Join(root, "own"),
	}}
}

// Path returns the absolute form of path, which is absolute or relative to Root.
func (h *Home) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.Root, path)
}

// Write writes text to path, creates missing directories, and returns the absolute path.
func (h *Home) Write(path, text string) string {
	h.T.Helper()
	return WriteFile(h.T, h.Path(path), text)
}

// WriteFile writes text to path, creates missing directories, and returns path.
func WriteFile(t testing.TB, path, text string) string {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// Read returns a file's text.
func (h *Home) Read(path string) string {
	h.T.Helper()
	text, err := os.ReadFile(h.Path(path))
	Check(h.T, err)
	return string(text)
}

// WriteSkill writes a minimal SKILL.md into dir, with the base name of dir as the skill's name.
func (h *Home) WriteSkill(dir, description string) {
	h.T.Helper()
	name := filepath.Base(dir)
	h.Write(dir+"/SKILL.md", "---\nname: "+name+"\ndescription: "+description+"\n---\nThe instructions of "+name+".\n")
}

// CopyDir copies the contents of the directory source into dir.
func (h *Home) CopyDir(dir, source string) {
	h.T.Helper()
	Check(h.T, os.CopyFS(h.Path(dir), os.DirFS(source)))
}

// Command returns a command that runs program in the home. It is killed when the test ends.
func (h *Home) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.T.Context(), program, args...)
	cmd.Dir = h.Dir
	cmd.Env = append([]string{}, h.Env...)
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// Run runs skillroute and returns its standard output. A failure ends the test.
func (h *Home) Run(args ...string) string {
	h.T.Helper()
	var stderr strings.Builder
	cmd := h.Command(Binary(h.T), args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		h.T.Fatalf("skillroute %q: %v\n%s%s", args, err, output, &stderr)
	}
	return string(output)
}
