package history

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/intent"
)

var (
	now        = time.Date(2027, 1, 8, 12, 0, 0, 0, time.UTC)
	committing = intent.Sketch{{0, 200}}
	debugging  = intent.Sketch{{9, 200}}
)

func repeatEvent(count int, kind Kind) []Event {
	return slices.Repeat([]Event{NewEvent(kind, "qa", "shop", debugging, now)}, count)
}

func computeLogOdds(events []Event, project string, intents intent.Sketch, at time.Time) float64 {
	return Weigh(events, project, intents, at).LogOdds(index.HashName("qa"))
}

func TestEvidence_Order(t *testing.T) {
	unprompted := repeatEvent(2, Unprompted)
	followed := slices.Concat(repeatEvent(2, Suggested), repeatEvent(2, Followed))
	for name, descending := range map[string][]float64{
		"kind": {computeLogOdds(unprompted, "shop", debugging, now), computeLogOdds(followed, "shop", debugging, now),
			0,
			computeLogOdds(repeatEvent(2, Suggested), "shop", debugging, now),
			computeLogOdds(repeatEvent(9, Suggested), "shop", debugging, now)},
		"intent": {
			computeLogOdds(unprompted, "shop", debugging, now), computeLogOdds(unprompted, "shop", committing, now),
		},
		"project": {
			computeLogOdds(unprompted, "shop", debugging, now), computeLogOdds(unprompted, "blog", debugging, now),
		},
		"age": {
			computeLogOdds(unprompted, "shop", debugging, now),
			computeLogOdds(unprompted, "shop", debugging, now.AddDate(1, 0, 0)),
		},
	} {
		for i := range descending[1:] {
			if descending[i] <= descending[i+1] {
				t.Errorf("%s: %v is not descending", name, descending)
			}
		}
	}
}

func TestLog_Version1Record(t *testing.T) {
	log := Log(filepath.Join(t.TempDir(), "history"))
	if err := log.Append(repeatEvent(1, Unprompted)...); err != nil {
		t.Fatal(err)
	}
	content, _ := os.ReadFile(string(log))
	if actual := hex.EncodeToString(content); actual != "010352d75a42de135a5109c800000000" ||
		intent.Intent(9).String() != "debug" {
		t.Errorf("the record is %s", actual)
	}
}

func TestLog_PartialRecord(t *testing.T) {
	log := Log(filepath.Join(t.TempDir(), "history"))
	if err := os.WriteFile(string(log), []byte{formatVersion, 3, 0}, 0o600); err != nil {
		t.Fatal(err)
	}
	expected := repeatEvent(2, Unprompted)
	if err := log.Append(expected...); err != nil || !slices.Equal(log.Read(), expected) {
		t.Errorf("got %v and error %v", log.Read(), err)
	}
}

func TestLog_Compaction(t *testing.T) {
	log := Log(filepath.Join(t.TempDir(), "history"))
	for _, kind := range []Kind{Suggested, Suggested, Unprompted} {
		if err := log.Append(repeatEvent(maxEvents, kind)...); err != nil {
			t.Fatal(err)
		}
	}
	info, _ := os.Stat(string(log))
	if info.Size() != maxEvents*eventBytes || !slices.Equal(log.Read(), repeatEvent(maxEvents, Unprompted)) {
		t.Errorf("the log has %d bytes, and starts with %v", info.Size(), log.Read()[0])
	}
}

func TestEvidence_Saturates(t *testing.T) {
	weekly := computeLogOdds(repeatEvent(2*maxLoads, Unprompted), "shop", committing, now)
	hourly := computeLogOdds(repeatEvent(maxEvents, Unprompted), "shop", committing, now)
	if hourly > weekly+1e-9 {
		t.Errorf("for an unrelated prompt, %d loads give %.2f and %d give %.2f", 2*maxLoads, weekly, maxEvents, hourly)
	}
}

// What one host's transcripts contain must not limit the period that is imported from another's.
func TestImportOnce_Period(t *testing.T) {
	log := Log(filepath.Join(t.TempDir(), "history"))
	lastYear := time.Now().AddDate(-1, 0, 0)
	importBefore := func(source string) (limit time.Time) {
		if _, err := log.ImportOnce(source, func(before time.Time) []Event {
			limit = before
			return []Event{NewEvent(Suggested, "qa", "shop", debugging, lastYear)}
		}); err != nil {
			t.Fatal(err)
		}
		return limit
	}
	importBefore("claude")
	if limit := importBefore("codex"); limit.Before(lastYear.AddDate(0, 6, 0)) {
		t.Errorf("after an import, the limit is %v", limit)
	}
	if limit := importBefore("codex"); !limit.IsZero() {
		t.Error("a source was imported twice")
	}
	if err := log.Append(NewEvent(Suggested, "qa", "shop", debugging, lastYear)); err != nil {
		t.Fatal(err)
	}
	if limit := importBefore("gemini"); limit.IsZero() || limit.After(lastYear) {
		t.Errorf("after the hook recorded a suggestion at %v, the limit is %v", lastYear, limit)
	}
}
