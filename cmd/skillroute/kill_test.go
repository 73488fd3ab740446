package main

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skillroute/skillroute/internal/testutil"
)

// readHostFiles returns, for each path under home, its mode followed by its content or symlink target.
func readHostFiles(t *testing.T, home string) map[string]string {
	files := map[string]string{}
	if err := filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			var raw []byte
			raw, err = os.ReadFile(path)
			content = string(raw)
		}
		files[path] = info.Mode().String() + " " + content
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

// Each command is killed repeatedly, then run to completion. No kill may leave a partially written file.
func TestSetupAndEject_Killed(t *testing.T) {
	home, state := t.TempDir(), t.TempDir()
	for path, text := range map[string]string{
		".claude/settings.json": "{\n\t// Mine.\n\t\"hooks\": {\n\t}\n}", ".codex/config.toml": "",
		".gemini/settings.json":   "{ }",
		".openclaw/openclaw.json": "{a: 'b',}", ".config/opencode/opencode.json": "{}",
	} {
		path = filepath.Join(home, path)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	command := func(name string) *exec.Cmd {
		cmd := exec.Command("skillroute", name, "--yes")
		cmd.Env = []string{"HOME=" + home, "USERPROFILE=" + home, "SKILLROUTE_HOME=" + state,
			"TMPDIR=" + state + "/tmp", "GORACE=atexit_sleep_ms=0"}
		return cmd
	}
	runToCompletion := func(name string) time.Duration {
		start := time.Now()
		if output, err := command(name).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", name, err, output)
		}
		return time.Since(start)
	}
	ejected, longest := readHostFiles(t, home), runToCompletion("setup")
	connected := readHostFiles(t, home)
	random, midway := rand.New(rand.NewPCG(1, 2)), 0
	for round := 0; round < 20 || midway < 5 && round < 400; round++ {
		name, expected := "eject", ejected
		if round%2 == 1 {
			name = "setup"
			expected = connected
		}
		// Some of the kills hit the opposite command, as when a user changes their mind.
		for _, victim := range []string{name, []string{"setup", "eject"}[random.IntN(2)]} {
			cmd := command(victim)
			testutil.Check(t, cmd.Start())
			time.Sleep(time.Duration(random.Float64() * random.Float64() * float64(longest)))
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			actual := readHostFiles(t, home)
			for path, content := range actual {
				if content != ejected[path] && content != connected[path] && !strings.Contains(path, ".skillroute-") {
					t.Fatalf("after a kill of %s, %s contains %q", victim, path, content)
				}
			}
			if !cmp.Equal(actual, ejected) && !cmp.Equal(actual, connected) {
				midway++
			}
		}
		runToCompletion(name)
		if diff := cmp.Diff(expected, readHostFiles(t, home)); diff != "" {
			t.Fatalf("%s did not finish the work:\n%s", name, diff)
		}
	}
	t.Logf("%d kills fell between the first write and the last", midway)
	if midway == 0 {
		t.Error("no kill interrupted a write, so recovery was not tested")
	}
}
