package usage

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/store/storetest"
	"github.com/skillroute/skillroute/internal/testutil"
)

// newProcessFactory returns a function that simulates another process with the same store and spool.
func newProcessFactory(t testing.TB) func() *Recorder {
	location := storetest.Location(t)
	spoolDir := filepath.Join(t.TempDir(), "spool")
	return func() *Recorder {
		recorder := NewRecorder(Options{Store: storetest.CloseOnCleanup(t, store.New(location)), SpoolDir: spoolDir})
		t.Cleanup(func() { recorder.Close() })
		return recorder
	}
}

func computeStats(t *testing.T, recorder *Recorder, days int) *Stats {
	t.Helper()
	rateTool := func(store.History, time.Time) float64 { return 0 }
	stats, err := recorder.ComputeStats(t.Context(), StatsQuery{Days: days, RateTool: rateTool})
	testutil.Check(t, err)
	return stats
}

func TestDrain_ConcurrentWritersStoreEachOutcomeOnce(t *testing.T) {
	newProcess := newProcessFactory(t)
	var writers sync.WaitGroup
	for range 6 {
		writers.Go(func() {
			for i := range 40 {
				recorder := newProcess()
				recorder.RecordSuggestion("a\tproject\n", "one", "")
				recorder.RecordSuggestion("a\tproject\n", "two", "")
				recorder.Close()
				if i%10 == 0 {
					if err := recorder.Drain(t.Context()); err != nil {
						t.Error(err)
					}
					recorder.options.Store.Close()
				}
			}
		})
	}
	writers.Wait()
	if actual := computeStats(t, newProcess(), 2).Totals.Suggested; actual != 6*40*2 {
		t.Errorf("stored %d", actual)
	}
}

const outcomesPerBatch = 50

// drainUntilKilled spools a batch of outcomes, prints their skill's name and drains, in an endless loop.
func drainUntilKilled(t *testing.T, recorder *Recorder) {
	for {
		name := fmt.Sprint(store.NewID())
		outcomes := make([]store.Outcome, outcomesPerBatch)
		for i := range outcomes {
			outcomes[i] = store.Outcome{ID: store.NewID(), Event: store.EventLoad, Kind: store.Skill, Capability: name}
		}
		recorder.appendToSpool(outcomes)
		fmt.Println(name)
		testutil.Check(t, recorder.Drain(t.Context()))
	}
}

// TestDrain_KilledProcesses runs itself as child processes that record and drain, and kills them at random times.
func TestDrain_KilledProcesses(t *testing.T) {
	if spoolDir := os.Getenv("DRAIN_UNTIL_KILLED"); spoolDir != "" {
		drainUntilKilled(t, NewRecorder(Options{Store: store.New(os.Getenv("DRAIN_INTO")), SpoolDir: spoolDir}))
	}
	recorder := newProcessFactory(t)()
	random := rand.New(rand.NewPCG(4, 4))
	var spooled []string
	for range 8 {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "DRAIN_UNTIL_KILLED="+recorder.options.SpoolDir,
			"DRAIN_INTO="+recorder.options.Store.Key())
		output, err := child.StdoutPipe()
		testutil.Check(t, errors.Join(err, child.Start()))
		lines := bufio.NewScanner(output)
		if !lines.Scan() {
			t.Fatalf("the child spooled no batch: %v", child.Wait())
		}
		spooled = append(spooled, lines.Text())
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		killErr := child.Process.Kill()
		for lines.Scan() {
			spooled = append(spooled, lines.Text())
		}
		if err := child.Wait(); err == nil || killErr != nil {
			t.Fatalf("the child exited before it was killed: %v, %v; output: %q", err, killErr, spooled)
		}
	}
	loadCounts := map[string]int{}
	for _, skill := range computeStats(t, recorder, 2).Skills {
		loadCounts[skill.Skill] = skill.Loaded
	}
	for _, name := range spooled {
		if loadCounts[name] != outcomesPerBatch {
			t.Errorf("%q has %d loads, expected %d", name, loadCounts[name], outcomesPerBatch)
		}
	}
}

func TestComputeStats_CalendarDays(t *testing.T) {
	recorder := newProcessFactory(t)()
	year, month, today := time.Now().Date()
	call := func(daysAgo, second int, micros int64) store.Outcome {
		return store.Outcome{ID: store.FirstID(time.Date(year, month, today-daysAgo, 0, 0, second, 0, time.Local)),
			Event: store.EventCall, Kind: store.Tool, Capability: "t", Class: store.Success, Micros: micros}
	}
	outcomes := []store.Outcome{call(3, -1, 0), call(3, 0, 9e6), call(1, -1, 9e6)}
	for second := range maxLatencySamples {
		outcomes = append(outcomes, call(1, second, int64(second+1)*1000))
	}
	testutil.Check(t, recorder.options.Store.AddOutcomes(t.Context(), outcomes))
	actual := computeStats(t, recorder, 4).Tools[0]
	if !slices.Equal(actual.Daily, []int{1, 1, maxLatencySamples, 0}) || actual.P50 != 500 || actual.P95 != 950 {
		t.Errorf("got %+v", actual)
	}
}

func TestDrain_TruncatedSpoolLosesOneLine(t *testing.T) {
	recorder := newProcessFactory(t)()
	recorder.RecordLoad("", "whole", "")
	recorder.RecordLoad("", "torn", "")
	recorder.Close()
	path := filepath.Join(recorder.options.SpoolDir, activeSpoolName)
	info, err := os.Stat(path)
	testutil.Check(t, err)
	testutil.Check(t, os.Truncate(path, info.Size()-3))
	recorder.RecordLoad("", "later", "")
	recorder.Close()
	if actual := computeStats(t, recorder, 2).Totals.Loaded; actual != 2 {
		t.Errorf("stored %d", actual)
	}
}

func FuzzParseSpool(f *testing.F) {
	f.Add("1\t5\tcall\ttool\ta\tsuccess\t7\tp\td\t.\n")
	f.Fuzz(func(t *testing.T, text string) {
		if len(parseSpool(text)) > strings.Count(text, ".") {
			t.Error("parsed a line without its terminator")
		}
	})
}
