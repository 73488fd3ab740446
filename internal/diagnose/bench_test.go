package diagnose_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/testutil"
)

// BenchmarkDiagnose opens a router and runs each diagnosis on a library that Claude Code, Codex and OpenClaw all
// read. BENCH_SKILLS is a directory of skills that replaces the 1,000 generated ones. The baseline reads each
// SKILL.md once.
func BenchmarkDiagnose(b *testing.B) {
	home := b.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "SKILLROUTE_HOME", "PATH"} {
		b.Setenv(name, home)
	}
	library := cmp.Or(os.Getenv("BENCH_SKILLS"), filepath.Join(home, "library"))
	for i := 0; i < 1000 && os.Getenv("BENCH_SKILLS") == ""; i++ {
		dir := filepath.Join(library, fmt.Sprint("skill-", i))
		testutil.Check(b, os.MkdirAll(dir, 0o755))
		text := fmt.Sprintf("---\nname: skill-%d\ndescription: %s\n---\n%s", i,
			strings.Repeat("Does one job well. ", 13), strings.Repeat("A line of the instructions.\n", 200))
		testutil.Check(b, os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o644))
	}
	for _, dir := range []string{".claude", ".agents", ".codex", ".openclaw"} {
		testutil.Check(b, os.Mkdir(filepath.Join(home, dir), 0o755))
	}
	testutil.Check(b, os.Symlink(library, filepath.Join(home, ".claude", "skills")))
	testutil.Check(b, os.Symlink(library, filepath.Join(home, ".agents", "skills")))
	files, err := filepath.Glob(filepath.Join(library, "*", "SKILL.md"))
	testutil.Check(b, err)
	name := filepath.Base(filepath.Dir(files[len(files)/2]))
	time.Sleep(2 * time.Second) // files this new are never taken from a cache

	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			for _, file := range files {
				_, err := os.ReadFile(file)
				testutil.Check(b, err)
			}
		}
	})
	run := func(label, hostName string, command func(*router.Router) error) {
		once := func(b *testing.B) {
			r, err := router.Open(router.Options{WorkDir: home, Host: hostName})
			testutil.Check(b, err)
			testutil.Check(b, command(r))
			testutil.Check(b, r.Close())
		}
		b.Run(label, func(b *testing.B) {
			for once(b); b.Loop(); {
				once(b)
			}
		})
	}
	for _, hostName := range []string{"claude", "codex", "openclaw", ""} {
		run("why/"+cmp.Or(hostName, "all"), hostName, func(r *router.Router) error {
			_, err := diagnose.ExplainSkill(r, diagnose.Request{Skill: name})
			return err
		})
	}
	run("doctor", "", func(r *router.Router) error {
		_, err := diagnose.CheckHosts(r, func(*host.Host) []diagnostic.Diagnostic { return nil })
		return err
	})
	run("why/missing", "", func(r *router.Router) error {
		_, err := diagnose.ExplainSkill(r, diagnose.Request{Skill: "no-such-skill"})
		return err
	})
	run("snapshot", "", func(r *router.Router) error {
		_, err := diagnose.TakeSnapshot(r)
		return err
	})
	b.Run("roots", func(b *testing.B) {
		for b.Loop() {
			registry.ListRoots("", home)
		}
	})
}
