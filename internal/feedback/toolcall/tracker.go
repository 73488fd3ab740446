// Package toolcall relates MCP tool calls to the searches that preceded them. It owns search sessions, tool ratings
// and the choice of a fallback tool, and turns successful calls into feedback examples.
package toolcall

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/trust/toolgate"
	"github.com/skillroute/skillroute/internal/usage"
)

// Options lists the dependencies of a Tracker. All are required.
type Options struct {
	Store    *store.Store
	Recorder *usage.Recorder
	Learner  *feedback.Learner
	Gate     *toolgate.Gate // the source of tool definitions
}

// Tracker is safe for concurrent use. Its Record methods do not fail.
type Tracker struct {
	options    Options
	searches   searchHistory
	profiles   sync.Map // tool ID → *toolProfile
	background sync.WaitGroup
}

// NewTracker accesses neither the disk nor the store.
func NewTracker(options Options) *Tracker { return &Tracker{options: options} }

// Wait blocks until the background store operations have finished or timed out.
func (t *Tracker) Wait() { t.background.Wait() }

func (t *Tracker) runInBackground(operation func(context.Context) error) {
	t.background.Go(func() { t.options.Store.RunBestEffort(store.BackgroundTimeout, operation) })
}

// RecordRanking caches the tools' probabilities for query, from which a later call's residuals are computed.
// Skills are omitted, because an agent may use both a skill and a tool.
func (t *Tracker) RecordRanking(query string, candidates []feedback.Candidate) {
	tools := slices.DeleteFunc(slices.Clone(candidates), func(c feedback.Candidate) bool { return !c.IsTool })
	t.searches.addRanking(ranking{query, feedback.ComputeProbabilities(tools)})
}

// RecordSearch records the results of a search, and returns the ID by which calls refer to it. query is retained
// only in memory.
func (t *Tracker) RecordSearch(project, query string, results []feedback.Capability) string {
	prefix := strings.Clone(query[:min(len(query), feedback.MaxAnalyzedBytes)])
	session := &search{
		probabilities: t.searches.findProbabilities(query),
		getTerms:      sync.OnceValue(func() feedback.Terms { return feedback.ExtractTerms(prefix) }),
	}
	for _, result := range results {
		if result.IsTool {
			session.tools = append(session.tools, result.Name)
		}
	}
	t.searches.addLocal(session, t.options.Store.IsShared())
	for _, result := range results {
		t.options.Recorder.RecordOutcome(store.Outcome{
			Event: store.EventSearch, Kind: result.Kind(), Capability: result.Name, Project: project,
			SearchID: t.searches.toStoredID(session.id),
		})
	}
	if t.options.Store.IsShared() && t.options.Recorder.IsEnabled() && len(session.tools) > 0 {
		t.runInBackground(func(ctx context.Context) error {
			return t.options.Store.AddSearches(ctx, []store.SharedSearch{{
				ID: session.id, Created: store.NewID(), Tools: strings.Join(session.tools, "\n"),
				Encoding: feedback.EncodeRequest(session.getTerms(), session.probabilities),
			}})
		})
	}
	return session.id
}

// RecordServe records that a skill's text was served. That says nothing about the skill's quality, so it is neither
// a success nor an example. searchID may be "".
func (t *Tracker) RecordServe(project, skill, searchID string) {
	t.options.Recorder.RecordOutcome(store.Outcome{
		Event: store.EventServe, Kind: store.Skill, Capability: skill, Project: project,
		SearchID: t.searches.toStoredID(searchID),
	})
}

// Call is a completed tool call.
type Call struct {
	Project, Tool string
	SearchID      string // as the client sent it, or ""
	Class         usage.Class
	Latency       time.Duration
	// Args are only validated against schemas, and never stored.
	Args json.RawMessage
	// IsUsable reports whether another tool could be called now. If it is nil, no fallback is suggested.
	IsUsable func(tool string) bool
}

// RecordCall records call and learns from it. After a failure it may return a fallback tool, which the agent may
// choose to call.
func (t *Tracker) RecordCall(call Call) *Fallback {
	if call.Class == usage.Other {
		if profile := t.findProfile(call.Tool); profile != nil && !profile.acceptsArguments(call.Args) {
			call.Class = usage.BadArguments
		}
	}
	session := t.searches.findSearch(call.SearchID, call.Tool)
	if session != nil {
		call.SearchID = session.id
	}
	t.options.Recorder.RecordOutcome(store.Outcome{
		Event: store.EventCall, Kind: store.Tool, Capability: call.Tool, Class: string(call.Class),
		Micros: call.Latency.Microseconds(), Project: call.Project, SearchID: t.searches.toStoredID(call.SearchID),
	})
	isRemote := session == nil && len(call.SearchID) == sharedIDLength && t.options.Store.IsShared()
	switch call.Class {
	case usage.Success:
		if isRemote {
			t.runInBackground(func(context.Context) error {
				t.learnFromCall(t.fetchRemoteSearch(call.SearchID), call.Tool)
				return nil
			})
		}
		t.learnFromCall(session, call.Tool)
	case usage.Transport, usage.Timeout, usage.Internal:
		if isRemote {
			session = t.fetchRemoteSearch(call.SearchID)
		}
		if session != nil && call.IsUsable != nil {
			return t.findFallback(call, session.tools)
		}
	}
	return nil
}

func (t *Tracker) learnFromCall(session *search, tool string) {
	if session != nil && t.options.Recorder.IsEnabled() && t.searches.claimExample(session, tool) {
		t.options.Learner.AddCallExample(tool, session.getTerms(), session.probabilities)
		t.options.Recorder.ScheduleFlush()
	}
}

// fetchRemoteSearch returns another replica's search, or nil. It retries, because that replica writes asynchronously.
func (t *Tracker) fetchRemoteSearch(id string) *search {
	findSearch := func(ctx context.Context) (*store.SharedSearch, error) { return t.options.Store.FindSearch(ctx, id) }
	for _, delay := range []time.Duration{0, 20 * time.Millisecond, 80 * time.Millisecond} {
		time.Sleep(delay)
		shared, err := store.RunWithTimeout(t.options.Store, store.RequestTimeout, findSearch)
		if err != nil {
			break
		}
		if shared != nil {
			terms, probabilities := feedback.DecodeRequest(shared.Encoding)
			session := &search{
				id: id, tools: strings.Split(shared.Tools, "\n"), probabilities: probabilities,
				getTerms: func() feedback.Terms { return terms },
			}
			t.searches.addRemote(session)
			return session
		}
	}
	return nil
}
