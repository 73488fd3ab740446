// Package usage records suggestions, loads, searches and tool calls, and computes statistics from them. It owns the
// event spool and the classification of tool errors. It never stores the text of a request, an argument or a result.
package usage

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/store"
)

// Options configures a Recorder. Only Store is required.
type Options struct {
	Store    *store.Store
	SpoolDir string
	// IsDisabled reports whether recording is currently turned off.
	IsDisabled func() bool
	// AfterFlush runs at the end of each flush, so that other buffered writes share its schedule.
	AfterFlush func(context.Context)
	// AfterDrain runs at the end of each successful drain.
	AfterDrain func(context.Context) error
}

const (
	// flushDelay batches the outcomes of a long-running command into few transactions.
	flushDelay = 500 * time.Millisecond
	// maxPending bounds memory when outcomes arrive faster than the store accepts them; later ones are dropped.
	maxPending = 8192
	// drainInterval is the minimum time between drains in a long-running command.
	drainInterval = 10 * time.Minute
)

// Recorder buffers outcomes and writes them to the store or the spool. It is safe for concurrent use, and its
// Record methods neither block nor fail.
type Recorder struct {
	options Options

	mutex     sync.Mutex
	pending   []store.Outcome
	inFlight  []store.Outcome // being written to the store
	timer     *time.Timer
	drainedAt time.Time
	// isSpooling is set while the store rejects writes. Call histories cannot be read back from the spool.
	isSpooling bool

	flushMutex sync.Mutex
	histories  callHistories
}

// NewRecorder accesses neither the disk nor the store.
func NewRecorder(options Options) *Recorder { return &Recorder{options: options} }

// IsEnabled reports whether outcomes are currently recorded.
func (r *Recorder) IsEnabled() bool { return r.options.IsDisabled == nil || !r.options.IsDisabled() }

// Classes of the outcomes that the hook records.
const (
	ClassHook       = "hook"       // a suggestion to an agent
	ClassFollowed   = "followed"   // a load after such a suggestion
	ClassUnprompted = "unprompted" // a load without one
)

// RecordSuggestion records that skill was suggested. class is ClassHook or "".
func (r *Recorder) RecordSuggestion(project, skill, class string) {
	r.RecordOutcome(store.Outcome{
		Event: store.EventSuggest, Kind: store.Skill, Capability: skill, Project: project, Class: class,
	})
}

// RecordLoad records that the host loaded skill. class is ClassFollowed or ClassUnprompted.
func (r *Recorder) RecordLoad(project, skill, class string) {
	r.RecordOutcome(store.Outcome{
		Event: store.EventLoad, Kind: store.Skill, Capability: skill, Project: project, Class: class,
	})
}

// RecordOutcome assigns outcome an ID and buffers it.
func (r *Recorder) RecordOutcome(outcome store.Outcome) {
	if !r.IsEnabled() {
		return
	}
	outcome.ID = store.NewID()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if outcome.IsRated() {
		r.histories.addCall(&outcome)
	}
	// Calls are rarer and more informative than suggestions, so they have additional buffer capacity.
	if len(r.pending) < maxPending || outcome.Event == store.EventCall && len(r.pending) < 2*maxPending {
		r.pending = append(r.pending, outcome)
	}
	r.startTimer()
}

// ScheduleFlush ensures that a flush runs within flushDelay.
func (r *Recorder) ScheduleFlush() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.startTimer()
}

// startTimer requires r.mutex. If the process ends before the timer fires, Close saves the outcomes.
func (r *Recorder) startTimer() {
	if r.timer == nil {
		r.timer = time.AfterFunc(flushDelay, r.Flush)
	}
}

// Flush writes the buffered outcomes to the store, or to the spool if that fails.
func (r *Recorder) Flush() {
	r.flushMutex.Lock()
	defer r.flushMutex.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), store.BackgroundTimeout)
	defer cancel()
	r.mutex.Lock()
	outcomes := r.pending
	r.inFlight = outcomes
	r.pending = nil
	r.timer = nil
	r.mutex.Unlock()
	if r.options.AfterFlush != nil {
		defer r.options.AfterFlush(ctx)
	}
	if len(outcomes) == 0 {
		return
	}
	err := r.options.Store.AddOutcomes(ctx, outcomes)
	r.mutex.Lock()
	r.inFlight = nil
	r.isSpooling = err != nil
	isDrainDue := time.Since(r.drainedAt) > drainInterval
	if isDrainDue {
		r.drainedAt = time.Now()
	}
	r.mutex.Unlock()
	if err != nil {
		r.appendToSpool(outcomes)
	} else if isDrainDue {
		_ = r.Drain(ctx) // the next drain retries
	}
}

// Close saves the buffered outcomes, and reports whether the spool has grown enough that another process should
// drain it. Call it after the response has been written. A short-lived command appends to the spool once; a server
// writes to the store, from which the next server reads the call histories.
func (r *Recorder) Close() (needsDrain bool) {
	isCall := func(outcome store.Outcome) bool { return outcome.Event == store.EventCall }
	r.mutex.Lock()
	if r.timer != nil {
		r.timer.Stop()
	}
	isServer := !r.drainedAt.IsZero() || r.inFlight != nil || slices.ContainsFunc(r.pending, isCall)
	r.mutex.Unlock()
	if isServer {
		r.options.Store.RunBestEffort(2*store.RequestTimeout, func(context.Context) error {
			r.Flush()
			return nil
		})
	}
	r.mutex.Lock()
	// In-flight outcomes may be written twice; the store deduplicates them by ID.
	outcomes := slices.Concat(r.inFlight, r.pending)
	r.pending = nil
	r.timer = nil
	r.mutex.Unlock()
	return r.appendToSpool(outcomes)
}
