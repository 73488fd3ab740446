//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

// library is a scratch home with skills installed for Claude Code, and a project to work in.
type library struct {
	scratch, home, skills, project string
	own                            string // SKILLROUTE_HOME
	names                          []string
}

func newLibrary(scratch string, size int) *library {
	home := filepath.Join(scratch, "home")
	l := &library{scratch: scratch, home: home, skills: filepath.Join(home, ".claude", "skills"),
		project: filepath.Join(home, "project"),
		own:     filepath.Join(home, "skillroute")}
	panicOnError(os.MkdirAll(filepath.Join(l.project, ".git"), 0o755))
	writeFile(filepath.Join(l.project, "package.json"), `{"dependencies": {"react": "19", "next": "16", "stripe": "20"}}`)
	sources := testutil.Must(os.ReadDir(*skillsDir))
	order, nameLine := rand.New(rand.NewPCG(1, 1)).Perm(len(sources)), regexp.MustCompile(`(?m)^name:.*\n`)
	for i := range size {
		name := sources[order[i%len(order)]].Name()
		text := testutil.Must(os.ReadFile(filepath.Join(*skillsDir, name, "SKILL.md")))
		if i >= len(order) {
			name = fmt.Sprintf("%s-%d", name, i/len(order))
			text = nameLine.ReplaceAll(text, nil)
		}
		l.names = append(l.names, name)
		writeFile(filepath.Join(l.skills, name, "SKILL.md"), string(text))
		if hasItem(extras, "rules") {
			phrase := strings.ReplaceAll(name, "-", " ")
			writeFile(filepath.Join(l.skills, name, "routing.yaml"),
				fmt.Sprintf("keywords: [%q]\npatterns: [%q]\nanti_patterns: [%q]\n",
					phrase, "(use|run).{0,12}"+regexp.QuoteMeta(phrase), "never.{0,8}"+regexp.QuoteMeta(phrase)))
		}
		if hasItem(extras, "scripts") {
			writeFile(filepath.Join(l.skills, name, "scripts", "run.sh"), "#!/bin/sh\nset -eu\nsort \"$1\" | uniq -c\n")
			writeFile(filepath.Join(l.skills, name, "references", "guide.md"), string(text))
		}
	}
	if hasItem(extras, "manifest") {
		writeFile(filepath.Join(l.project, "skill-routing.yaml"), fmt.Sprintf("projects:\n  project:\n    skills: %s\n",
			testutil.Must(json.Marshal(l.names[:min(size, 20)]))))
	}
	waitForStableFingerprints()
	if hasItem(extras, "outcomes") {
		panicOnError(l.newCommand("fill", "-skills", l.skills).Run())
	}
	return l
}

// waitForStableFingerprints sleeps until recently written files have stable fingerprints.
func waitForStableFingerprints() { time.Sleep(100 * time.Millisecond) }

func (l *library) clearCache(name string) { removeDir(filepath.Join(l.own, "cache", name)) }

// removeDir deletes dir, retrying while a background refresh still writes to it.
func removeDir(dir string) {
	for os.RemoveAll(dir) != nil {
		waitForStableFingerprints()
	}
}

type object = map[string]any

func encodeLine(value any) string { return string(testutil.Must(json.Marshal(value))) + "\n" }

func writeFile(path, text string) {
	panicOnError(os.MkdirAll(filepath.Dir(path), 0o755))
	panicOnError(os.WriteFile(path, []byte(text), 0o644))
}

func (l *library) newCommand(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(l.scratch, program), args...)
	command.Dir = l.project
	command.Env = l.buildEnvironment()
	command.Stderr = os.Stderr
	return command
}

func (l *library) buildEnvironment() []string {
	return []string{"HOME=" + l.home, "SKILLROUTE_HOME=" + l.own}
}

// requests is up to 200 requests shorter than a page, and 50 that are not.
type requests struct{ short, long []string }

func readRequests(path string) requests {
	var short, long []string
	const page = 1500
	for line := range strings.Lines(string(testutil.Must(os.ReadFile(path)))) {
		var request struct{ Query string }
		panicOnError(json.Unmarshal([]byte(line), &request))
		if len(request.Query) < page {
			short = append(short, request.Query)
		} else {
			long = append(long, request.Query)
		}
	}
	sample := func(requests []string, n int) []string {
		rand.New(rand.NewPCG(2, 2)).Shuffle(len(requests), func(i, j int) {
			requests[i], requests[j] = requests[j], requests[i]
		})
		return requests[:min(n, len(requests))]
	}
	return requests{sample(short, 200), sample(long, 50)}
}
