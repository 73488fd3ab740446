// Package feedback learns from examples of which skill or tool a request needed, and adjusts the scores of similar
// requests. It owns the examples' encoding and their compiled index. It never stores the text of a request.
package feedback

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/store"
)

// The number of examples retained for one capability, by source.
const (
	maxFeedbackExamples = 500
	maxCallExamples     = 64
)

// Reasons for which feedback is rejected.
var (
	ErrNothingToLearn = errors.New("the request has no word that could be learned")
	ErrNothingToUndo  = errors.New("there is no such feedback to undo")
)

// Capability identifies a skill by its name, or a tool by its ID.
type Capability struct {
	Name   string
	IsTool bool
}

// Kind returns store.Tool or store.Skill.
func (c Capability) Kind() string {
	if c.IsTool {
		return store.Tool
	}
	return store.Skill
}

// computeKey returns the hash that identifies the capability in a stored example.
func (c Capability) computeKey() uint32 {
	if c.IsTool {
		return ^index.HashName(c.Name)
	}
	return index.HashName(c.Name)
}

// Example is a request and the capability expected for it. The zero Capability means none.
type Example struct {
	Request  string
	Expected Capability
}

// Validate returns ErrNothingToLearn if the request has only stop words and punctuation.
func (e Example) Validate() error {
	if len(ExtractTerms(e.Request)) == 0 {
		return ErrNothingToLearn
	}
	return nil
}

// Learner stores examples and finds those that are similar to a request. It is safe for concurrent use.
type Learner struct {
	store    *store.Store
	cacheDir string
	cache    indexCache
	// isCompileDue is set when compiling the index timed out.
	isCompileDue atomic.Bool
}

// NewLearner accesses neither the disk nor the store. With cacheDir "", nothing is cached on disk.
func NewLearner(exampleStore *store.Store, cacheDir string) *Learner {
	return &Learner{store: exampleStore, cacheDir: cacheDir}
}

// RecordFeedback stores examples atomically. rank returns the current ranking of a request. Feedback is explicit,
// so it is accepted even while usage recording is disabled.
func (l *Learner) RecordFeedback(ctx context.Context, examples []Example, rank func(request string) []Candidate) error {
	var records []store.Example
	for _, example := range examples {
		probabilities := ComputeProbabilities(rank(example.Request))
		record := l.addRecent(example.Expected, store.FromFeedback, ExtractTerms(example.Request), probabilities)
		records = append(records, record)
	}
	return l.saveFeedback(ctx, records)
}

func (l *Learner) saveFeedback(ctx context.Context, records []store.Example) error {
	defer l.removeRecent(records)
	return l.updateExamples(ctx, func() error { return l.store.AddExamples(ctx, records, maxFeedbackExamples) })
}

// addRecent applies an example in this process, and returns the record to store.
func (l *Learner) addRecent(expected Capability, source string, terms Terms, probabilities []Weight) store.Example {
	record := store.Example{
		ID: store.NewID(), Kind: expected.Kind(), Capability: expected.Name, Source: source,
		Encoding: EncodeRequest(terms, computeResiduals(probabilities, expected)),
	}
	example := decodeExample(record)
	cache := &l.cache
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	cache.recent = append(cache.recent[max(len(cache.recent)-maxExamples, 0):], example)
	return record
}

// removeRecent drops records from memory, once they are in the index or have been rejected.
func (l *Learner) removeRecent(records []store.Example) {
	isRemoved := map[store.ID]bool{}
	for _, record := range records {
		isRemoved[record.ID] = true
	}
	cache := &l.cache
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	cache.recent = slices.DeleteFunc(slices.Clone(cache.recent), func(e decodedExample) bool { return isRemoved[e.id] })
	cache.unsaved = slices.DeleteFunc(slices.Clone(cache.unsaved), func(e store.Example) bool {
		return isRemoved[e.ID]
	})
}

// UndoFeedback deletes the latest feedback on request or, if request is "", the latest of all. It returns the
// capability that the feedback expected.
func (l *Learner) UndoFeedback(ctx context.Context, request string) (undone Capability, err error) {
	encodedTerms := EncodeRequest(ExtractTerms(request), nil)
	err = l.updateExamples(ctx, func() error {
		records, err := l.store.ListExamples(ctx, 100*maxExamples)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(records, func(e store.Example) bool {
			return e.Source == store.FromFeedback && (request == "" || strings.HasPrefix(e.Encoding, encodedTerms))
		})
		if i < 0 {
			return ErrNothingToUndo
		}
		undone = Capability{records[i].Capability, records[i].Kind == store.Tool}
		_, err = l.store.DeleteExample(ctx, records[i].ID)
		return err
	})
	return undone, err
}

// DeleteLearned deletes the stored examples and outcomes of the capability name or, if name is "", of all, and
// recompiles the index. It returns the number of rows deleted. Approvals are retained.
func (l *Learner) DeleteLearned(ctx context.Context, name string) (rowCount int64, err error) {
	err = l.updateExamples(ctx, func() (err error) {
		rowCount, err = l.store.DeleteLearned(ctx, name)
		return err
	})
	return rowCount, err
}

// AddCallExample applies a successful tool call as an example in this process. SaveCallExamples stores it.
func (l *Learner) AddCallExample(tool string, terms Terms, probabilities []Weight) {
	if len(terms) == 0 {
		return
	}
	record := l.addRecent(Capability{tool, true}, store.FromCall, terms, probabilities)
	cache := &l.cache
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	cache.unsaved = append(cache.unsaved[max(len(cache.unsaved)-maxExamples, 0):], record)
}

// SaveCallExamples stores the examples from AddCallExample. If the store fails, the next call retries them.
func (l *Learner) SaveCallExamples(ctx context.Context) {
	l.cache.mutex.Lock()
	unsaved := l.cache.unsaved
	l.cache.mutex.Unlock()
	if len(unsaved) == 0 {
		return
	}
	if l.updateExamples(ctx, func() error { return l.store.AddExamples(ctx, unsaved, maxCallExamples) }) == nil {
		l.removeRecent(unsaved)
	}
}

// CountExamples returns the number of examples in use.
func (l *Learner) CountExamples() int {
	compiled, recent := l.loadExamples()
	if compiled == nil {
		return 0
	}
	return compiled.metadata.Len() + len(recent)
}
