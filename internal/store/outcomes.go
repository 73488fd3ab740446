package store

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// ID is Unix microseconds followed by ten random bits, so it is unique and sorts by time. The writer generates it,
// which makes inserts idempotent.
type ID int64

const randomBits = 10

var lastMicrosecond atomic.Int64

// NewID returns an ID greater than any that this process has generated.
func NewID() ID {
	for {
		last := lastMicrosecond.Load()
		if now := max(time.Now().UnixMicro(), last+1); lastMicrosecond.CompareAndSwap(last, now) {
			return ID(now<<randomBits | rand.Int64N(1<<randomBits))
		}
	}
}

// FirstID returns the smallest ID of the time at.
func FirstID(at time.Time) ID { return ID(at.UnixMicro() << randomBits) }

// Time returns the timestamp in the ID.
func (id ID) Time() time.Time { return time.UnixMicro(int64(id >> randomBits)) }

// Values of Outcome.Event.
const (
	EventSuggest = "suggest" // named by route or the hook
	EventLoad    = "load"    // loaded by the host
	EventSearch  = "draft"   // returned by an MCP search
	EventServe   = "deliver" // a skill's text served
	EventCall    = "call"    // a tool called
)

// The classes that the store's queries depend on. Package usage has the rest.
const (
	Success      = "success"
	BadArguments = "tool_fail:schema"
)

// Outcome is one event. It has no field for a request, an argument or a result.
type Outcome struct {
	ID         ID
	Event      string
	Kind       string
	Capability string
	Class      string // of a call
	Micros     int64
	Project    string
	SearchID   string
}

// IsRated reports whether the outcome counts towards a tool's rating.
func (o *Outcome) IsRated() bool { return o.Event == EventCall && o.Class != BadArguments }

// HistoryLength is the number of calls that a History keeps.
const HistoryLength = 32

// History is a tool's latest rated calls, newest first: + for a success and - for a failure.
type History struct {
	Tool     string
	Results  string
	LastCall ID
}

// AddCall returns the history after one more call.
func (h History) AddCall(o *Outcome) History {
	return History{o.Capability, encodeResult(o.Class) + h.Results[:min(len(h.Results), HistoryLength-1)], o.ID}
}

func encodeResult(class string) string {
	if class == Success {
		return "+"
	}
	return "-"
}

func historyColumns(h *History) []any { return []any{&h.Tool, &h.Results, &h.LastCall} }

// AddOutcomes inserts the outcomes whose IDs are not yet stored, and updates their tools' histories.
func (s *Store) AddOutcomes(ctx context.Context, outcomes []Outcome) error {
	return s.runWrite(ctx, func(tx *sql.Tx) error {
		err := insertAll(ctx, tx, "outcomes", "DO NOTHING", outcomes, func(o *Outcome) []any {
			return []any{int64(o.ID), o.Event, o.Kind, o.Capability, o.Class, o.Micros, o.Project, o.SearchID}
		})
		done := map[string]bool{}
		for i := 0; i < len(outcomes) && err == nil; i++ {
			if o := &outcomes[i]; o.IsRated() && !done[o.Capability] {
				done[o.Capability] = true
				err = updateHistory(ctx, tx, o.Capability)
			}
		}
		return err
	})
}

func updateHistory(ctx context.Context, tx *sql.Tx, tool string) error {
	calls, err := scanAll(ctx, tx, func(o *Outcome) []any { return []any{&o.ID, &o.Class} },
		"SELECT id, class FROM outcomes WHERE event = 'call' AND capability = $1 AND class <> $2 "+
			"ORDER BY id DESC LIMIT $3", tool, BadArguments, HistoryLength)
	if len(calls) == 0 {
		return err
	}
	history := History{Tool: tool, LastCall: calls[0].ID}
	for _, call := range calls {
		history.Results += encodeResult(call.Class)
	}
	return insertAll(ctx, tx, "histories",
		"(tool) DO UPDATE SET results = excluded.results, last_call = excluded.last_call",
		[]History{history}, historyColumns)
}

// ListHistories returns the history of every tool that has been called.
func (s *Store) ListHistories(ctx context.Context) ([]History, error) {
	return selectAll(ctx, s, historyColumns, "SELECT tool, results, last_call FROM histories")
}

// Prune deletes the outcomes that are older than before or beyond the newest limit, and searches older than a day.
func (s *Store) Prune(ctx context.Context, before time.Time, limit int) error {
	newestExcess, err := s.selectID(ctx, "SELECT id FROM outcomes ORDER BY id DESC LIMIT 1 OFFSET $1", limit)
	if err != nil {
		return err
	}
	if _, err := s.removeOutcomes(ctx, max(FirstID(before), newestExcess+1), ""); err != nil {
		return err
	}
	if _, err := s.deleteRows(ctx, "DELETE FROM histories WHERE last_call < $1", FirstID(before)); err != nil {
		return err
	}
	_, err = s.deleteRows(ctx, "DELETE FROM drafts WHERE made < $1", FirstID(time.Now().AddDate(0, 0, -1)))
	return err
}

// removeOutcomes deletes the outcomes with an ID below before, of capability or, if it is "", of all. It works in
// batches, because one long transaction would block an approval.
func (s *Store) removeOutcomes(ctx context.Context, before ID, capability string) (removed int64, err error) {
	const batchSize = 20_000
	for from := ID(0); from < before; {
		next, err := s.selectID(ctx,
			"SELECT id FROM outcomes WHERE id >= $1 AND id < $2 ORDER BY id LIMIT 1 OFFSET $3", from, before, batchSize)
		if err != nil {
			return removed, err
		}
		next = cmp.Or(next, before)
		rows, err := s.deleteRows(ctx, "DELETE FROM outcomes WHERE id >= $1 AND id < $2 AND $3 IN ('', capability)",
			from, next, capability)
		removed += rows
		from = next
		if err != nil {
			return removed, err
		}
	}
	return removed, nil
}

// selectID returns 0 if the query finds no row.
func (s *Store) selectID(ctx context.Context, query string, args ...any) (ID, error) {
	ids, err := selectAll(ctx, s, func(id *ID) []any { return []any{id} }, query, args...)
	return cmp.Or(ids...), err
}

// VisitOutcomes visits the outcomes of a period, newest first, in one project or, with "", in all.
// It omits their ID, Project and Draft. Counting them here is faster than SQLite's GROUP BY, which sorts.
func (s *Store) VisitOutcomes(ctx context.Context, from, to time.Time, project string, visit func(*Outcome)) error {
	return s.runRead(ctx, func(db *sql.DB) error {
		return scanEach(ctx, db, func(o *Outcome) []any {
			return []any{&o.Event, &o.Kind, &o.Capability, &o.Class, &o.Micros}
		}, visit,
			`SELECT event, kind, capability, class, micros FROM outcomes
			WHERE id >= $1 AND id < $2 AND ($3 = '' OR project = $3) ORDER BY id DESC`,
			FirstID(from), FirstID(to), project)
	})
}

// DeleteLearned deletes the outcomes, history and examples of capability or, if it is "", of all. Approvals are
// retained.
func (s *Store) DeleteLearned(ctx context.Context, capability string) (removed int64, err error) {
	for _, query := range []string{
		"DELETE FROM lessons WHERE $1 IN ('', capability)",
		"DELETE FROM histories WHERE $1 IN ('', tool)",
		"DELETE FROM drafts WHERE $1 = ''",
	} {
		rows, err := s.deleteRows(ctx, query, capability)
		if err != nil {
			return removed, err
		}
		removed += rows
	}
	rows, err := s.removeOutcomes(ctx, math.MaxInt64, capability)
	return removed + rows, err
}
