package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/skillroute/skillroute/internal/testutil"
)

var update = flag.Bool("update", false, "rewrite the expected output in scripts")

// scriptCommands are the commands that scripts have besides testscript's own.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	// status N COMMAND… runs a command and requires that exit status.
	"status": func(ts *testscript.TestScript, _ bool, args []string) {
		actual := 0
		if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
			actual = exit.ExitCode()
		}
		if strconv.Itoa(actual) != args[0] {
			ts.Fatalf("exit status %d, expected %s", actual, args[0])
		}
	},
}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"skillroute": main})
}

// TestScripts runs each subdirectory of testdata/script against the real command, with a scratch home.
func TestScripts(t *testing.T) {
	repository, err := filepath.Abs("../..")
	testutil.Check(t, err)
	areas, err := os.ReadDir("testdata/script")
	testutil.Check(t, err)
	for _, area := range areas {
		t.Run(area.Name(), func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir:                 filepath.Join("testdata/script", area.Name()),
				Cmds:                scriptCommands,
				UpdateScripts:       *update,
				RequireExplicitExec: true,
				Setup: func(env *testscript.Env) error {
					home := filepath.Join(env.WorkDir, "home")
					env.Setenv("HOME", home)
					env.Setenv("USERPROFILE", home)
					env.Setenv("SKILLROUTE_HOME", filepath.Join(env.WorkDir, "skillroute-home"))
					env.Setenv("EXAMPLES", filepath.Join(repository, "examples"))
					env.Setenv("GORACE", "atexit_sleep_ms=0")
					return os.MkdirAll(home, 0o755)
				},
			})
		})
	}
}
