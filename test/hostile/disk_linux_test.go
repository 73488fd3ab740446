package hostile_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/skillroute/skillroute/internal/testutil"
)

const diskFullPattern = "no space left|disk (is )?full"

// faultInjector makes the home unwritable, or nearly so, until restore is called.
type faultInjector func(env *testEnv) (restore func())

func TestFullDisk(t *testing.T) {
	for _, freeKiB := range []int64{0, 4, 12, 24, 64} {
		t.Run(fmt.Sprint(freeKiB, "KiB"), func(t *testing.T) {
			checkFaultTolerance(newSmallDiskEnv(t), diskFullPattern, func(env *testEnv) func() {
				filler := env.Write(".local/filler", "")
				_ = os.WriteFile(filler, make([]byte, 4<<20), 0)
				info, err := os.Stat(filler)
				testutil.Check(t, err)
				testutil.Check(t, os.Truncate(filler, info.Size()-freeKiB<<10))
				return func() { testutil.Check(t, os.Remove(filler)) }
			})
		})
	}
}

func TestNoInodesLeft(t *testing.T) {
	checkFaultTolerance(newSmallDiskEnv(t), diskFullPattern+"|unable to open database file", func(env *testEnv) func() {
		dir := filepath.Dir(env.Write(".local/filler/first", ""))
		for i := 0; os.Mkdir(filepath.Join(dir, fmt.Sprint(i)), 0o700) == nil; i++ {
		}
		return func() { testutil.Check(t, os.RemoveAll(dir)) }
	})
}

func TestReadOnlyDisk(t *testing.T) {
	checkFaultTolerance(newSmallDiskEnv(t), "read-only", func(env *testEnv) func() {
		testutil.Check(t, unix.Mount("", env.Root, "", unix.MS_REMOUNT|unix.MS_RDONLY, ""))
		return func() { testutil.Check(t, unix.Mount("", env.Root, "", unix.MS_REMOUNT, "")) }
	})
}

func TestHomeWithoutWritePermission(t *testing.T) {
	env := newTestEnv(t)
	if os.Geteuid() == 0 { // root may write anywhere
		const nobody = 65534
		env.process = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		env.walkHome(func(path string, _ fs.DirEntry) {
			if err := os.Chown(env.Path(path), nobody, nobody); err != nil {
				t.Skip("this machine has no other user:", err)
			}
		})
		for _, path := range []string{env.Root, testutil.Binary(t)} {
			testutil.Check(t, os.Chmod(filepath.Dir(path), 0o755))
		}
	}
	checkFaultTolerance(env, "permission denied|read-only", func(env *testEnv) func() {
		modes := map[string]fs.FileMode{}
		env.walkHome(func(path string, entry fs.DirEntry) {
			info, err := entry.Info()
			testutil.Check(t, err)
			if !strings.HasPrefix(path, ".claude/skills/") { // a skill's modes are part of what was approved
				modes[path] = info.Mode()
				testutil.Check(t, os.Chmod(env.Path(path), info.Mode()&^0o222))
			}
		})
		return func() {
			for path, mode := range modes {
				_ = os.Chmod(env.Path(path), mode) // a cache file may have been removed
			}
		}
	})
}

// checkFaultTolerance runs every command with injectFault in effect. Readers must succeed. A writer must either apply
// its change
// or report cause, must leave no file partially written, and must succeed once the fault is removed.
func checkFaultTolerance(env *testEnv, cause string, injectFault faultInjector) {
	t, original := env.T, env.readUserFiles()
	checkReaders := func(when string, expectedByRequest map[string]string) {
		defer injectFault(env)()
		for _, reader := range readers {
			for request, expected := range expectedByRequest {
				if actual := reader.sendRequest(env, request); !actual.isSuccessWith(expected) {
					t.Errorf("%s, %s does not return %s: %v", when, reader.name, expected, actual)
				}
			}
		}
		env.assertNoTempFiles("reading " + when)
	}
	checkReaders("at first", map[string]string{contractRequest: "contract-review"})

	for _, writer := range env.listWriters() {
		name, before := writer.args[0], env.readUserFiles()
		restore := injectFault(env)
		actual := env.runSkillroute(writer.args...)
		restore()
		afterFault := env.readUserFiles()
		env.assertNoTempFiles(name)
		if actual.status == 0 && !writer.isApplied(env) || actual.status != 0 && !actual.isFailureWith(cause) {
			t.Errorf("%s neither applies its change nor reports the cause: %v", name, actual)
		}
		if again := env.runSkillroute(writer.args...); again.status != 0 || !writer.isApplied(env) {
			t.Fatalf("%s does not recover: %v", name, again)
		}
		env.assertNoPartialWrites(name, afterFault, before, env.readUserFiles())
	}
	ejected := env.readUserFiles()
	ejected["site/CLAUDE.md"] = original["site/CLAUDE.md"] // eject leaves the block
	env.assertNoPartialWrites("eject", ejected, original, original)

	stored := map[string]string{bonsaiRequest: "bonsai", learnedRequest: "qa"}
	env.WriteSkill(".claude/skills/ferns", "Mist and feed ferns. Use when asked about fern care.")
	checkReaders("with an outdated index", map[string]string{"how often should I mist my ferns": "ferns"})
	checkReaders("with an approval and feedback", stored)
	env.emptyCache()
	checkReaders("with those and no cache", stored)
	defer injectFault(env)()
	if actual := env.runSkillroute("route", bonsaiRequest, "--format=json"); !actual.isSuccessWith(`"trust":"approved"`) {
		t.Errorf("the approval is lost: %v", actual)
	}
}

func TestNoHome(t *testing.T) {
	for name, variables := range map[string][]string{"unset": {}, "empty": {"HOME="},
		"not a directory": {"HOME=/dev/null"}} {
		t.Run(name, func(t *testing.T) {
			env := newTestEnv(t)
			env.Env = variables
			before, skills := env.readUserFiles(), "--skills-dir="+env.Path(".claude/skills")
			for _, reader := range readers {
				if actual := reader.sendRequest(env, contractRequest, skills); !actual.isSuccessWith("contract-review") {
					t.Errorf("%s: %v", reader.name, actual)
				}
			}
			for _, writer := range env.listWriters(skills) {
				actual := env.runSkillroute(writer.args...)
				nothingToDo := actual.status == 0 && (writer.args[0] == "sync" || writer.args[0] == "eject")
				if !nothingToDo && !actual.isFailureWith("no home (folder|directory)|not a directory") {
					t.Errorf("%s: %v", writer.args[0], actual)
				}
			}
			env.assertNoPartialWrites("all commands", env.readUserFiles(), before, before)
			for _, own := range []string{".cache", ".local"} {
				if _, err := os.Stat(env.Path(own)); err == nil {
					t.Errorf("%s was made in the working directory", own)
				}
			}
		})
	}
}

// A write error on standard output is reported, so that a script can detect a full disk.
func TestFullOutput(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	env := newTestEnv(t)
	for _, args := range [][]string{
		{"route", contractRequest}, {"route", contractRequest, "--format=json"}, {"list"}, {"list", "--format=json"},
		{"show", "qa"},
		{"scan", "qa"}, {"scan", "qa", "--format=json"}, {"approve", "--export=-"}, {"why", "qa", "--for=claude"},
		{"stats"}, {"snapshot", "save"},
	} {
		cmd := env.newCommand(args...)
		cmd.Stdout = full
		if actual := env.runCommand(cmd, nil); !actual.isFailureWith("no space left") {
			t.Errorf("%q: %v", args, actual)
		}
	}
}
