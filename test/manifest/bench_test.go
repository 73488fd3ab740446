// Package manifest_test tests and times the manifest's commands. SKILLS names a library to time them on, instead of
// the examples.
package manifest_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestMain(m *testing.M) { testutil.Main(m) }

func getLibraryDir(b *testing.B) string {
	dir, err := filepath.Abs(cmp.Or(os.Getenv("SKILLS"), testutil.RepositoryPath("examples/skills")))
	testutil.Check(b, err)
	return dir
}

// listSkills lists the library in dir, which also builds its index.
func listSkills(home *testutil.Home, dir string) []struct{ Skill, Description string } {
	var listed struct {
		Skills []struct{ Skill, Description string }
	}
	testutil.Check(home.T, json.Unmarshal([]byte(home.Run("list", "--skills-dir", dir, "--format", "json")), &listed))
	return listed.Skills
}

// runForOutput runs a command that may exit with a failure status for errors in the skills, and requires output.
func runForOutput(home *testutil.Home, args ...string) {
	var stderr strings.Builder
	cmd := home.Command(testutil.Binary(home.T), args...)
	cmd.Stderr = &stderr
	if output, err := cmd.Output(); len(output) == 0 {
		home.T.Fatalf("%q: %v\n%s", args, err, &stderr)
	}
}

// writeManifest gives each project ten skills and a trigger, and sets home.Dir to the first project.
func writeManifest(home *testutil.Home, dir string, projects int) string {
	var names []string
	for _, s := range listSkills(home, dir)[:10] {
		names = append(names, strconv.Quote(s.Skill))
	}
	text := "projects:\n"
	for i := range projects {
		text += fmt.Sprintf("  p%d:\n    path: p%[1]d\n    surfaces: [web]\n    skills: [%s]\n    triggers: {%s: [a "+
			"phrase]}\n", i, strings.Join(names, ", "), names[0])
		home.Write(fmt.Sprintf("p%d/.git/HEAD", i), "")
	}
	home.Dir = home.Path("p0")
	return home.Write("projects.yaml", text)
}

func BenchmarkCheck(b *testing.B) {
	dir := getLibraryDir(b)
	b.Run("no-index", func(b *testing.B) {
		testutil.Binary(b)
		for b.Loop() {
			runForOutput(testutil.NewHome(b), "check", "--skills-dir", dir)
		}
	})
	b.Run("indexed", func(b *testing.B) {
		home := testutil.NewHome(b)
		listSkills(home, dir)
		for b.Loop() {
			runForOutput(home, "check", "--skills-dir", dir)
		}
	})
}

func BenchmarkSync(b *testing.B) {
	for _, projects := range []int{5, 50, 500} {
		b.Run(fmt.Sprint(projects, "-projects"), func(b *testing.B) {
			home, dir := testutil.NewHome(b), getLibraryDir(b)
			manifest := writeManifest(home, dir, projects)
			for b.Loop() {
				runForOutput(home, "sync", "--dry-run", "--format", "json", "--skills-dir", dir, "--manifest", manifest)
			}
		})
	}
}

// BenchmarkReplay replays 1,000 test cases, each the first words of a description.
func BenchmarkReplay(b *testing.B) {
	home, dir := testutil.NewHome(b), getLibraryDir(b)
	skills, cases := listSkills(home, dir), make([]map[string]string, 1000)
	for i := range cases {
		s := skills[i%len(skills)]
		opening := strings.Fields(s.Description + " please")
		cases[i] = map[string]string{"query": strings.Join(opening[:min(len(opening), 12)], " "), "expect": s.Skill}
	}
	text, err := json.Marshal(cases)
	testutil.Check(b, err)
	file := home.Write("cases.json", string(text))
	for b.Loop() {
		runForOutput(home, "test", file, "--skills-dir", dir)
	}
}

// BenchmarkRouteWithManifest runs route with and without a manifest by turns, and compares the medians.
func BenchmarkRouteWithManifest(b *testing.B) {
	for _, projects := range []int{1, 10, 50, 500} {
		b.Run(fmt.Sprint(projects, "-projects"), func(b *testing.B) {
			home, dir := testutil.NewHome(b), getLibraryDir(b)
			without := []string{"route", "review this pull request for bugs", "--skills-dir", dir}
			with := slices.Concat(without, []string{"--manifest", writeManifest(home, dir, projects)})
			var spent [2][]time.Duration
			for b.Loop() {
				for i, args := range [][]string{without, with} {
					start := time.Now()
					home.Run(args...)
					spent[i] = append(spent[i], time.Since(start))
				}
			}
			median := func(times []time.Duration) time.Duration { return slices.Sorted(slices.Values(times))[len(times)/2] }
			b.ReportMetric(float64((median(spent[1]) - median(spent[0])).Microseconds()), "added-µs")
			b.ReportMetric(float64(median(spent[1]))/float64(median(spent[0])), "x-without")
		})
	}
}
