package feedback

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/store/storetest"
	"github.com/skillroute/skillroute/internal/testutil"
)

// newProcessFactory returns a function that simulates another process with the same store and cache.
func newProcessFactory(t testing.TB) func() *Learner {
	location := storetest.Location(t)
	cacheDir := filepath.Join(t.TempDir(), "cache")
	return func() *Learner { return NewLearner(storetest.CloseOnCleanup(t, store.New(location)), cacheDir) }
}

func rankNothing(string) []Candidate { return nil }

func FuzzDecodeRequest(f *testing.F) {
	f.Add(EncodeRequest(ExtractTerms("review the zzyzx contract"), []Weight{{1, 0.5}}))
	f.Fuzz(func(t *testing.T, text string) {
		if terms, weights := DecodeRequest(text); terms != nil {
			if actual, _ := DecodeRequest(EncodeRequest(terms, weights)); !slices.Equal(actual, terms) {
				t.Errorf("got %v after a round trip, expected %v", actual, terms)
			}
		}
	})
}

func TestFindNearest_OtherProcessAndCorruptIndex(t *testing.T) {
	newProcess := newProcessFactory(t)
	server, command := newProcess(), newProcess()
	const request = "kick the tyres on staging"
	hasExample := func(learner *Learner) bool {
		return slices.Equal(learner.FindNearest(request).ListFavoured(), []Capability{{Name: "qa"}})
	}
	if hasExample(server) {
		t.Fatal("the example is found before it is recorded")
	}
	testutil.Check(t, command.RecordFeedback(t.Context(), []Example{{request, Capability{Name: "qa"}}}, rankNothing))
	testutil.WaitUntil(t, "the example is found", func() bool { return hasExample(server) })
	if content, err := os.ReadFile(command.getIndexPath()); err == nil {
		content[5] ^= 1
		testutil.Check(t, os.WriteFile(command.getIndexPath()+".new", content, 0o600))
		testutil.Check(t, os.Rename(command.getIndexPath()+".new", command.getIndexPath()))
	}
	testutil.WaitUntil(t, "the corrupt index is recompiled", func() bool { return hasExample(newProcess()) })
	_, err := command.UndoFeedback(t.Context(), "")
	testutil.Check(t, err)
	testutil.WaitUntil(t, "the example is deleted", func() bool { return !hasExample(server) })
}

// setUpExample stores one example in SQLite. hasExample reports whether a Learner finds it.
func setUpExample(t *testing.T) (newProcess func() *Learner, hasExample func(*Learner) bool) {
	const request = "kick the tyres on staging"
	newProcess = newProcessFactory(t)
	learner := newProcess()
	if !learner.usesIndexFile() {
		t.Skip("the index is a file only with SQLite")
	}
	testutil.Check(t, learner.RecordFeedback(t.Context(), []Example{{request, Capability{Name: "qa"}}}, rankNothing))
	testutil.Check(t, learner.store.Close())
	return newProcess, func(learner *Learner) bool { return !learner.FindNearest(request).IsEmpty() }
}

func TestFindNearest_DuringUpdate(t *testing.T) {
	newProcess, hasExample := setUpExample(t)
	testutil.Check(t, newProcess().updateExamples(t.Context(), func() error {
		if !hasExample(newProcess()) {
			t.Error("the example is not found during the update")
		}
		return nil
	}))
}

func TestFindNearest_IgnoresIndexOfKilledWriter(t *testing.T) {
	newProcess, hasExample := setUpExample(t)
	learner := newProcess()
	testutil.Check(t, os.Rename(learner.getIndexPath(), learner.getPreviousPath()))
	_, err := learner.store.DeleteLearned(t.Context(), "")
	testutil.Check(t, err)
	if hasExample(newProcess()) {
		t.Error("a deleted example is found")
	}
}

func TestFindNearest_DeletedStore(t *testing.T) {
	for name, detectDeletion := range map[string]func(*Learner) error{
		"a request while there is no store": func(learner *Learner) error {
			learner.FindNearest("anything")
			return learner.store.Approve(t.Context(), store.Approval{})
		},
		"verification against a new store": func(learner *Learner) error {
			return errors.Join(learner.store.Approve(t.Context(), store.Approval{}), learner.VerifyIndex(t.Context()))
		},
	} {
		newProcess, hasExample := setUpExample(t)
		testutil.Check(t, os.Remove(newProcess().store.Path()))
		testutil.Check(t, detectDeletion(newProcess()))
		if hasExample(newProcess()) {
			t.Errorf("the example is found after %s", name)
		}
	}
}

func TestFindNearest_SlowCompileRequestsMaintenance(t *testing.T) {
	newProcess, _ := setUpExample(t)
	learner := newProcess()
	path := learner.getIndexPath()
	lock := learner.newIndexLock()
	testutil.Check(t, errors.Join(os.Remove(path), lock.Lock()))
	learner.FindNearest("anything")
	if !learner.TakeCompileRequest() {
		t.Error("no compile was requested after the timeout")
	}

	// The compile that timed out resumes once it has the lock. It must finish before the directory is changed.
	testutil.Check(t, lock.Unlock())
	testutil.WaitUntil(t, "the background compile writes the index", func() bool { return openIndex(path) != nil })
	testutil.Check(t, errors.Join(lock.Lock(), os.Remove(path), lock.Close()))

	testutil.Check(t, newProcess().CompileIfMissing(t.Context()))
	if openIndex(path) == nil {
		t.Error("CompileIfMissing wrote no index")
	}
}

func TestExtractTerms_TruncatesUnknownWords(t *testing.T) {
	terms := ExtractTerms("xq7zvkw9plm")
	if len(terms) == 0 || slices.ContainsFunc(terms, func(entry weightedTerm) bool { return entry.term > rareMask }) {
		t.Errorf("got %v", terms)
	}
}
