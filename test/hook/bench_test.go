// Package hook_test times the hook as hosts run it: a whole process for each prompt.
package hook_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestMain(m *testing.M) { testutil.Main(m) }

// writeLibrary fills dir with the skills in $BENCH_SKILLS, or else with 299 generated from the words of the examples,
// and
// adds one skill that matches the benchmark's request.
func writeLibrary(home *testutil.Home, dir string) {
	write := func(name, description, body string) {
		home.Write(dir+"/"+name+"/SKILL.md",
			fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n%s\n", name, description, body))
	}
	if own := os.Getenv("BENCH_SKILLS"); own != "" {
		home.CopyDir(dir, own)
	} else {
		files, _ := filepath.Glob(testutil.RepositoryPath("examples/skills/*/SKILL.md"))
		var words []string
		for _, file := range files {
			words = append(words, strings.FieldsFunc(home.Read(file), func(r rune) bool { return r < 'a' || r > 'z' })...)
		}
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 299 {
			random.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
			write(fmt.Sprint("skill-", i), strings.Join(words[:40], " "), strings.Join(words[:600], " "))
		}
	}
	write("beekeeping", "Inspects beehives for mites. Use when asked about bees or a hive.", "Open the hive.")
}

// timing is the wall-clock time and the CPU time of a process.
type timing [2]time.Duration

const wall, processor = 0, 1

func computeMedian(timings []timing, clock int) (milliseconds float64) {
	slices.SortFunc(timings, func(a, b timing) int { return cmp.Compare(a[clock], b[clock]) })
	return timings[len(timings)/2][clock].Seconds() * 1000
}

// BenchmarkHook runs the hook and an empty Go program in turn, and reports their median times.
// Each prompt starts a new conversation, which is the slower case.
func BenchmarkHook(b *testing.B) {
	home := testutil.NewHome(b)
	writeLibrary(home, ".claude/skills")
	home.Dir = filepath.Dir(filepath.Dir(home.Write("project/.git/HEAD", "")))
	empty, err := testutil.Build(home.Root, home.Write("empty.go", "package main\n\nfunc main() {}\n"))
	testutil.Check(b, err)
	run := func(input string, args ...string) (timing, string) {
		cmd := home.Command(args[0], args[1:]...)
		cmd.Stdin = strings.NewReader(input)
		start := time.Now()
		output, err := cmd.Output()
		testutil.Check(b, err)
		return timing{time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, string(output)
	}
	// No suggestion here is followed, which would otherwise silence the hook.
	home.Write("own/config.yaml", "record: false\n")
	home.Run("list", "--for", "claude")

	const request, logLine = "inspect my beehive for mites", `\n2027-01-04 10:00:01 INFO GET /orders/17 took 31ms`
	session := 0
	for _, test := range []struct{ name, prompt, expected string }{
		{"suggestion", request, "beekeeping"}, {"small-talk", "thanks, that is all", ""},
		{"with-100kB-log", request + strings.Repeat(logLine, 2000), "beekeeping"},
	} {
		b.Run(test.name, func(b *testing.B) {
			var hooks, empties []timing
			for b.Loop() {
				session++
				event := fmt.Sprintf(`{"session_id": "%d", "prompt": "%s"}`, session, test.prompt)
				elapsed, output := run(event, testutil.Binary(b), "hook", "--for", "claude", "--deadline", "1m")
				if !strings.Contains(output, test.expected) || test.expected == "" && output != "" {
					b.Fatalf("the hook printed %q", output)
				}
				baseline, _ := run("", empty)
				hooks = append(hooks, elapsed)
				empties = append(empties, baseline)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(computeMedian(hooks, wall), "hook-ms")
			b.ReportMetric(computeMedian(empties, wall), "empty-ms")
			b.ReportMetric(computeMedian(hooks, wall)/computeMedian(empties, wall), "ratio")
			b.ReportMetric(computeMedian(hooks, processor)/computeMedian(empties, processor), "cpu-ratio")
		})
	}
}
