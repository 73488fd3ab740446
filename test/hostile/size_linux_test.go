package hostile_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skillroute/skillroute/internal/testutil"
)

// runWithLimits runs skillroute with limits of 1 GiB of memory and 20 seconds of CPU time, and an infinite standard
// input.
func (env *testEnv) runWithLimits(args ...string) result {
	cmd := env.Command("/bin/sh", append([]string{"-c", `ulimit -d 1048576 && ulimit -t 20 && exec "$0" "$@" </dev/zero`,
		testutil.Binary(env.T)}, args...)...)
	return env.runCommand(cmd, nil)
}

// isNormalExit reports whether the command exited normally, without a panic or excessive error output.
func (r result) isNormalExit() bool {
	return (r.status == 0 || r.status == 1) && len(r.stderr) < 10_000 &&
		!regexp.MustCompile(`goroutine \d|a fault in skillroute`).MatchString(r.stdout+r.stderr)
}

// buildAliasBomb is a YAML list that would expand to a billion nodes.
func buildAliasBomb() string {
	bomb := "[&a0 [x,x,x,x,x,x,x,x]"
	for i := range 9 {
		bomb += fmt.Sprintf(", &a%d [%s]", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 8))
	}
	return bomb + "]"
}

// pathologicalInputs replace the text file at path with a pathological input.
var pathologicalInputs = map[string]func(env *testEnv, path string){
	"100 GiB": func(env *testEnv, path string) { testutil.Check(env.T, os.Truncate(path, 100<<30)) },
	"endless": func(env *testEnv, path string) {
		testutil.Check(env.T, os.Remove(path))
		testutil.Check(env.T, os.Symlink("/dev/zero", path))
	},
	"pipe": func(env *testEnv, path string) {
		testutil.Check(env.T, os.Remove(path))
		testutil.Check(env.T, unix.Mkfifo(path, 0o644))
	},
	"alias bomb": func(env *testEnv, path string) { env.writeValue(path, buildAliasBomb()) },
	"deep nest": func(env *testEnv, path string) {
		env.writeValue(path, strings.Repeat("[", 30_000)+strings.Repeat("]", 30_000))
	},
	"deeper nest": func(env *testEnv, path string) { env.writeValue(path, strings.Repeat("[", 3<<20)) },
}

// writeValue writes a file with one key, in the format that its extension implies.
func (env *testEnv) writeValue(path, value string) {
	format := "triggers: %s\n"
	switch {
	case strings.HasSuffix(path, ".md"):
		format = "---\ndescription: Prune the roses.\ntriggers: %s\n---\n"
	case strings.HasSuffix(path, ".json"):
		format = `{"hooks": %s}`
	case strings.HasSuffix(path, ".toml"):
		format = "skills = %s\n"
	}
	env.Write(path, fmt.Sprintf(format, value))
}

var inspectionCommands = [][]string{
	{"list"}, {"scan"}, {"check"}, {"doctor"}, {"why", "roses"}, {"init", "--dry-run", "-s", ".claude/skills"},
	{"sync"}, {"setup", "--yes", "--mcp"}, {"eject", "--yes"},
}

func (env *testEnv) assertCommandsTerminate() {
	for _, args := range inspectionCommands {
		if actual := env.runWithLimits(args...); !actual.isNormalExit() {
			env.T.Errorf("%s: %v", args[0], actual)
		}
	}
}

// assertRouting requires that the other skills still route.
func (env *testEnv) assertRouting() {
	if actual := env.runWithLimits("route", contractRequest); !actual.isSuccessWith("contract-review") {
		env.T.Errorf("route: %v", actual)
	}
}

func TestPathologicalInput_Skills(t *testing.T) {
	for name, createInput := range pathologicalInputs {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			env.WriteSkill(".agents/skills/ferns", "Mist the ferns.")
			env.WriteSkill(".claude/skills/moss", "Water the moss.")
			for _, path := range []string{
				".claude/skills/roses/SKILL.md", ".agents/skills/roses/SKILL.md", ".agents/skills/ferns/agents/openai.yaml",
				".claude/skills/moss/routing.yaml", ".claude/skills/moss/notes.md", ".claude/skills/moss/run.sh",
			} {
				createInput(env, env.Write(path, ""))
			}
			env.Write(".openclaw/openclaw.json", "{}")
			env.assertRouting()
			env.assertCommandsTerminate()
		})
	}
}

func TestPathologicalInput_HostFiles(t *testing.T) {
	for name, createInput := range pathologicalInputs {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			for _, path := range []string{
				".claude/settings.json", ".claude.json", ".claude/plugins/installed_plugins.json", ".codex/config.toml",
				".codex/hooks.json",
				".gemini/settings.json", ".openclaw/openclaw.json", ".config/opencode/opencode.json", ".cursor/mcp.json",
				"site/CLAUDE.md", "site/.claude/settings.local.json",
			} {
				createInput(env, env.Write(path, ""))
			}
			env.assertRouting()
			env.assertCommandsTerminate()
		})
	}
}

func TestPathologicalInput_OwnFiles(t *testing.T) {
	for name, createInput := range pathologicalInputs {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			for _, test := range []struct{ file, command string }{
				{"config.yaml", "list --config"}, {"manifest.yaml", "route hello --manifest"}, {"servers.json", "mcp --servers"},
				{"phrasings.yaml", "test"}, {"snapshot.json", "snapshot diff"}, {"baseline.json", "scan --baseline"},
			} {
				if name == "pipe" && test.file == "snapshot.json" {
					continue // a snapshot may be read from a pipe
				}
				createInput(env, env.Write(test.file, ""))
				if actual := env.runWithLimits(append(strings.Fields(test.command),
					test.file)...); !actual.isFailureWith(test.file) {
					t.Errorf("%s: %v", test.command, actual)
				}
			}
		})
	}
}

func TestInfiniteStdin(t *testing.T) {
	env := newTestEnv(t)
	for _, command := range []string{"route -", "feedback - --none", "feedback --batch", "mcp"} {
		if actual := env.runWithLimits(strings.Fields(command)...); !actual.isFailureWith("MiB") {
			t.Errorf("%s: %v", command, actual)
		}
	}
	if actual := env.runWithLimits("hook", "--for=claude", "--deadline=1m"); actual != (result{}) {
		t.Errorf("hook: %v", actual)
	}
}

func TestDeepAndCyclicTrees(t *testing.T) {
	env := newTestEnv(t)
	env.WriteSkill(".claude/skills/roses", "Prune the roses.")
	home, err := os.OpenRoot(env.Root)
	testutil.Check(t, err)
	defer home.Close()
	for _, top := range []string{".claude/skills/roses/", ".claude/skills/deep/", ".agents/skills/deep/"} {
		testutil.Check(t, home.MkdirAll(top+strings.Repeat("nested/", 700), 0o755)) // longer than a path may be
	}
	// Each level links ten times to the next, and back to the top: 10^12 paths.
	for level := range 12 {
		dir := env.Path(fmt.Sprint("tangle/", level))
		testutil.Check(t, os.MkdirAll(dir, 0o755))
		testutil.Check(t, os.Symlink("../0", dir+"/top"))
		for link := range 10 {
			testutil.Check(t, os.Symlink(fmt.Sprint("../", level+1), fmt.Sprint(dir, "/", link)))
		}
	}
	for _, link := range []string{".claude/skills/tangle", ".agents/skills/tangle", ".claude/skills/roses/tangle"} {
		testutil.Check(t, os.Symlink(env.Path("tangle/0"), env.Path(link)))
	}
	env.Write(".openclaw/openclaw.json", "{}")
	env.Write(".config/opencode/opencode.json", "{}")
	env.Write(".cursor/mcp.json", "{}")
	env.assertRouting()
	env.assertCommandsTerminate()
}
