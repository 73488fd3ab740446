package store

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/store/storetest"
	"github.com/skillroute/skillroute/internal/testutil"
)

func assertEqual(t *testing.T, actual, expected any) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Error(diff)
	}
}

func openStore(t *testing.T, location string) *Store {
	s := New(location)
	t.Cleanup(func() { s.Close() })
	return s
}

func TestApprovals(t *testing.T) {
	s, ctx := openStore(t, storetest.Location(t)), t.Context()
	const name = `it's "a"; DROP TABLE approvals; -- 名`
	first, second := Approval{Skill, name, "d1", "one", 1}, Approval{Skill, name, "d2", "two", 2}
	testutil.Check(t, s.Approve(ctx, first, second, Approval{Skill, "copy", "d2", "", 3},
		Approval{Tool, name, "d2", "", 4}))
	assertEqual(t, testutil.Must(s.FindLastApproval(ctx, Skill, name)), &second)
	first.ApprovedAt = 5
	testutil.Check(t, s.Approve(ctx, first, first))
	assertEqual(t, testutil.Must(s.FindLastApproval(ctx, Skill, name)), &first)
	assertEqual(t, testutil.Must(s.Revoke(ctx, Skill, name, "d2")), int64(3))
	assertEqual(t, len(testutil.Must(s.ListApprovals(ctx, Skill))), 0)
	assertEqual(t, len(testutil.Must(s.ListApprovals(ctx, Tool))), 1)
}

func newCall(tool, class string) Outcome {
	return Outcome{ID: NewID(), Event: EventCall, Kind: Tool, Capability: tool, Class: class, Micros: 7, Project: "p"}
}

func TestOutcomes(t *testing.T) {
	s, ctx := openStore(t, storetest.Location(t)), t.Context()
	outcomes := []Outcome{newCall("a", Success), newCall("a", BadArguments), newCall("a", "tool_fail:other")}
	for range 45 {
		outcomes = append(outcomes, newCall("b", Success))
	}
	old := Outcome{ID: FirstID(time.Now().AddDate(0, 0, -9)), Event: EventSuggest, Kind: Skill, Capability: "old"}
	for range 2 {
		testutil.Check(t, s.AddOutcomes(ctx, append(outcomes, old)))
	}
	results := map[string]string{}
	for _, history := range testutil.Must(s.ListHistories(ctx)) {
		results[history.Tool] = history.Results
	}
	assertEqual(t, results, map[string]string{"a": "-+", "b": strings.Repeat("+", HistoryLength)})

	since := time.Now().Add(-10*24*time.Hour - time.Hour)
	counts := func(project string) map[string]int {
		counted := map[string]int{}
		testutil.Check(t, s.VisitOutcomes(ctx, since, time.Now().Add(time.Hour), project,
			func(o *Outcome) { counted[o.Capability]++ }))
		return counted
	}
	assertEqual(t, counts(""), map[string]int{"a": 3, "b": 45, "old": 1})
	assertEqual(t, counts("p"), map[string]int{"a": 3, "b": 45})
	testutil.Check(t, s.Prune(ctx, time.Now().AddDate(0, 0, -5), 100))
	assertEqual(t, counts(""), map[string]int{"a": 3, "b": 45})
	testutil.Check(t, s.Prune(ctx, since, 46))
	assertEqual(t, counts(""), map[string]int{"a": 1, "b": 45})
	testutil.Must(s.DeleteLearned(ctx, "b"))
	assertEqual(t, counts(""), map[string]int{"a": 1})
	assertEqual(t, len(testutil.Must(s.ListHistories(ctx))), 1)
}

func TestDeleteLearned_AllBatches(t *testing.T) {
	s, ctx := openStore(t, storetest.Location(t)), t.Context()
	var outcomes []Outcome
	for i := range 20_003 {
		outcomes = append(outcomes, Outcome{ID: NewID(), Event: EventLoad, Capability: fmt.Sprint(i % 2)})
	}
	testutil.Check(t, s.AddOutcomes(ctx, outcomes))
	assertEqual(t, testutil.Must(s.DeleteLearned(ctx, "0")), int64(10_002))
	assertEqual(t, testutil.Must(s.DeleteLearned(ctx, "")), int64(10_001))
}

func TestWrite_SynchronousCommits(t *testing.T) {
	const full = 2
	var level int
	testutil.Check(t, testutil.Must(openStore(t, filepath.Join(t.TempDir(), "store.sqlite")).getMigratedDB(t.Context(),
		true)).QueryRow("PRAGMA synchronous").Scan(&level))
	assertEqual(t, level, full)
}

func TestRead_LogCannotBeCreated(t *testing.T) {
	s := openStore(t, filepath.Join(t.TempDir(), "store.sqlite"))
	testutil.Check(t, s.Approve(t.Context(), Approval{Kind: Skill}))
	testutil.Check(t, s.Close())
	testutil.Check(t, os.Mkdir(s.Path()+"-shm", 0o700)) // unlike a directory's mode, this also stops root
	assertEqual(t, len(testutil.Must(s.ListApprovals(t.Context(), Skill))), 1)
	if s.Approve(t.Context(), Approval{Kind: Tool}) == nil {
		t.Error("a write succeeded")
	}
}

func TestExamplesAndSearches(t *testing.T) {
	s, ctx := openStore(t, storetest.Location(t)), t.Context()
	testutil.Check(t, s.Approve(ctx, Approval{Kind: Skill, Name: "a", Digest: "d"}))
	assertEqual(t, testutil.Must(s.GetExamplesVersion(ctx)), "")
	var examples []Example
	for range 3 {
		examples = append(examples, Example{NewID(), Skill, "a", "feedback", "signals"})
	}
	testutil.Check(t, s.AddExamples(ctx, examples, 2))
	assertEqual(t, testutil.Must(s.ListExamples(ctx, 10)), []Example{examples[2], examples[1]})
	testutil.Check(t, s.AddExamples(ctx, []Example{{NewID(), Tool, "t", FromCall, "signals"}}, 2))
	assertEqual(t, testutil.Must(s.ListExamples(ctx, 2)), []Example{examples[2], examples[1]})
	version := testutil.Must(s.GetExamplesVersion(ctx))
	assertEqual(t, testutil.Must(s.DeleteExample(ctx, examples[2].ID)), true)
	assertEqual(t, testutil.Must(s.GetExamplesVersion(ctx)) == version, false)

	draft := SharedSearch{"dx", NewID(), "a\nb", "signals"}
	testutil.Check(t, s.AddSearches(ctx, []SharedSearch{draft}))
	assertEqual(t, testutil.Must(s.FindSearch(ctx, "dx")), &draft)
	assertEqual(t, testutil.Must(s.DeleteLearned(ctx, "")), int64(3))
	assertEqual(t, len(testutil.Must(s.ListApprovals(ctx, Skill))), 1)
}

func TestTools(t *testing.T) {
	s, ctx := openStore(t, storetest.Location(t)), t.Context()
	changed := ToolRecord{"s__t", "s", "d2", "new"}
	testutil.Check(t, s.SaveTools(ctx, []ToolRecord{{"s__t", "s", "d1", "old"}}, []Approval{
		{Kind: Tool, Name: "s__t", Digest: "d1"},
	}))
	assertEqual(t, len(testutil.Must(s.ListUnapprovedTools(ctx))), 0)
	testutil.Check(t, s.SaveTools(ctx, []ToolRecord{changed, changed}, nil))
	assertEqual(t, testutil.Must(s.ListUnapprovedTools(ctx)), []ToolRecord{changed})
}

func TestMigrate_ConcurrentCreation(t *testing.T) {
	location := storetest.Location(t)
	var writers sync.WaitGroup
	for i := range 8 {
		s := openStore(t, location)
		writers.Go(func() {
			if err := s.Approve(t.Context(), Approval{Kind: Skill, Name: fmt.Sprint(i)}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	assertEqual(t, len(testutil.Must(openStore(t, location).ListApprovals(t.Context(), Skill))), 8)
}

// TestKilledWriters runs itself as writers, kills them at random, and checks that each acknowledged approval exists.
func TestKilledWriters(t *testing.T) {
	if location := os.Getenv("WRITE_UNTIL_KILLED"); location != "" {
		for s := New(location); ; {
			name := fmt.Sprint(NewID())
			testutil.Check(t, s.AddOutcomes(context.Background(), []Outcome{newCall("a", Success)}))
			testutil.Check(t, s.Approve(context.Background(), Approval{Kind: Skill, Name: name}))
			fmt.Println(name)
		}
	}
	location, random := storetest.Location(t), rand.New(rand.NewPCG(9, 9))
	var acknowledged sync.Map
	for range 4 {
		var writers sync.WaitGroup
		for range 3 {
			writer := exec.Command(os.Args[0], "-test.run=^TestKilledWriters$")
			writer.Env = append(os.Environ(), "WRITE_UNTIL_KILLED="+location)
			lines := bufio.NewScanner(testutil.Must(writer.StdoutPipe()))
			delay := time.Duration(random.IntN(30_000)) * time.Microsecond
			testutil.Check(t, writer.Start())
			writers.Go(func() {
				for first := true; lines.Scan(); first = false {
					if acknowledged.Store(lines.Text(), true); first {
						time.AfterFunc(delay, func() { _ = writer.Process.Kill() })
					}
				}
				_ = writer.Wait()
			})
		}
		writers.Wait()
	}
	s := openStore(t, location)
	for _, approval := range testutil.Must(s.ListApprovals(t.Context(), Skill)) {
		acknowledged.Delete(approval.Name)
	}
	for name := range acknowledged.Range {
		t.Errorf("lost: %s", name)
	}
	if !s.IsShared() {
		assertEqual(t, rawQuery(t, location, "PRAGMA integrity_check"), "ok")
	}
}

func rawQuery(t *testing.T, path, query string) (result string) {
	db := testutil.Must(sql.Open("sqlite3", path))
	defer db.Close()
	testutil.Check(t, db.QueryRow(query).Scan(&result))
	return result
}

func TestMigrate_Version1(t *testing.T) {
	path := filepath.Join(t.TempDir(), "store.sqlite")
	testutil.Check(t, os.WriteFile(path, testutil.Must(os.ReadFile("testdata/version-1.sqlite")), 0o600))
	assertEqual(t, rawQuery(t, path, "SELECT MAX(version) FROM schema_version"), "1")
	s := openStore(t, path)
	assertEqual(t, testutil.Must(s.FindLastApproval(t.Context(), Skill, "pdf-forms")), &Approval{
		Skill, "pdf-forms", "5f2b6c0d1e8a47f39b0c2d4e6f8a1b3c5d7e9f0a2b4c6d8e0f1a3b5c7d9e1f2a",
		`[{"path":"SKILL.md","mode":420,"size":61,"hash":"0a"}]`, 1799000000000,
	})
	testutil.Check(t, s.AddOutcomes(t.Context(), []Outcome{newCall("a", Success)}))

	rawQuery(t, path, "INSERT INTO schema_version VALUES (99) RETURNING version")
	if _, err := openStore(t, path).ListApprovals(t.Context(), Skill); err == nil ||
		!strings.Contains(err.Error(), "newer skillroute") {
		t.Errorf("a newer schema: %v", err)
	}
}

func TestFileCreationAndMode(t *testing.T) {
	dir := t.TempDir()
	s := openStore(t, filepath.Join(dir, "a b?#%&.sqlite"))
	testutil.Must(s.ListApprovals(t.Context(), Skill))
	testutil.Must(s.DeleteLearned(t.Context(), ""))
	assertEqual(t, len(testutil.Must(os.ReadDir(dir))), 0)
	testutil.Check(t, s.Approve(t.Context(), Approval{Kind: Skill}))
	for _, entry := range testutil.Must(os.ReadDir(dir)) {
		if mode := testutil.Must(entry.Info()).Mode(); !strings.HasPrefix(entry.Name(), "a b?#%&.sqlite") ||
			mode != 0o600 && !strings.HasSuffix(entry.Name(), "-shm") && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %s", entry.Name(), mode)
		}
	}
}

// The gate's cache of approvals is valid only while the file's fingerprint is unchanged.
func TestRead_PreservesFingerprint(t *testing.T) {
	s := openStore(t, filepath.Join(t.TempDir(), "store.sqlite"))
	testutil.Check(t, s.Approve(t.Context(), Approval{Kind: Skill}))
	testutil.Check(t, s.Close())
	time.Sleep(30 * time.Millisecond)
	before := fingerprint.Compute(s.Path())
	testutil.Must(s.ListApprovals(t.Context(), Skill))
	testutil.Check(t, s.Close())
	assertEqual(t, fingerprint.Compute(s.Path()), before)
}

func TestErrors_OmitPassword(t *testing.T) {
	for _, address := range []string{
		"postgres://me:hunter2@/db?host=" + t.TempDir(), "postgres://me:hunter2%zz@/db",
		"postgres:///db?password=hunter2&host=" + t.TempDir(),
	} {
		if _, err := openStore(t, address).ListApprovals(t.Context(), Skill); err == nil ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}
