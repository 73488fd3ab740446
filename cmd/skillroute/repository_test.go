package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// noleak ARGS… runs skillroute, and fails if it prints the marker LEAKED, whatever its exit status.
	scriptCommands["noleak"] = func(ts *testscript.TestScript, _ bool, args []string) {
		_ = ts.Exec("skillroute", args...)
		output := ts.ReadFile("stdout") + ts.ReadFile("stderr")
		if output == "" || strings.Contains(output, "--help") || strings.Contains(strings.ToUpper(output), "LEAKED") {
			ts.Fatalf("expected a report without the marker LEAKED")
		}
	}
	// eachhost PATTERN ARGS… runs skillroute without --for and for each host that has project roots.
	scriptCommands["eachhost"] = func(ts *testscript.TestScript, _ bool, args []string) {
		for _, host := range []string{"", "claude", "codex", "gemini", "opencode", "cursor"} {
			hostArgs := args[1:len(args):len(args)]
			if host != "" {
				hostArgs = append(hostArgs, "--for", host)
			}
			ts.Check(ts.Exec("skillroute", hostArgs...))
			if !regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout")) {
				ts.Fatalf("--for %q: no match for %s", host, args[0])
			}
		}
	}
	// plant DIR FILE makes DIR, with FILE as its SKILL.md, the only skill in the repository's roots.
	// plant PATH -> TARGET creates a symlink there instead.
	scriptCommands["plant"] = func(ts *testscript.TestScript, _ bool, args []string) {
		for _, root := range []string{".claude/skills", ".agents/skills"} {
			ts.Check(os.RemoveAll(ts.MkAbs(root)))
			path := filepath.Join(ts.MkAbs(root), args[0])
			if args[1] == "->" {
				ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
				ts.Check(os.Symlink(args[2], path))
				continue
			}
			ts.Check(os.MkdirAll(path, 0o755))
			ts.Check(os.WriteFile(filepath.Join(path, "SKILL.md"), []byte(ts.ReadFile(args[1])), 0o644))
		}
	}
	// projectpath PATH writes a user's manifest in which the project site has that path and an empty list.
	scriptCommands["projectpath"] = func(ts *testscript.TestScript, _ bool, args []string) {
		text := fmt.Sprintf("projects:\n  site:\n    path: '%s'\n    skills: []\n  office: {skills: [payroll]}\n",
			args[0])
		ts.Check(os.WriteFile(filepath.Join(ts.Getenv("SKILLROUTE_HOME"), "skill-routing.yaml"), []byte(text), 0o644))
	}
}
