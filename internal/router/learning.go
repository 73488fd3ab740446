package router

import (
	"context"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/feedback/toolcall"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/usage"
)

// LearningOptions are the options of usage recording and learning.
type LearningOptions struct {
	// NoLearning ranks without this user's feedback, history and ratings, so that a response is reproducible.
	NoLearning bool
}

// learning holds the components that record usage and learn from it.
type learning struct {
	recorder  *usage.Recorder
	learner   *feedback.Learner
	toolCalls *toolcall.Tracker

	getRepositoryName   func() string
	isRecordingDisabled atomic.Bool
	toolIndex           atomic.Pointer[toolIndex]
}

func (r *Router) openLearning() {
	// Each store has its own spool and feedback index.
	key := fsutil.ComputeShortDigest(r.gate.store.Key(), 8)
	r.learner = feedback.NewLearner(r.gate.store, joinIfSet(userdirs.Cache(), "coach-"+key))
	r.recorder = usage.NewRecorder(usage.Options{
		Store:      r.gate.store,
		SpoolDir:   joinIfSet(userdirs.State(), "spool-"+key),
		IsDisabled: r.checkRecordingDisabled,
		AfterFlush: r.learner.SaveCallExamples,
		AfterDrain: r.learner.VerifyIndex,
	})
	r.toolCalls = toolcall.NewTracker(toolcall.Options{
		Store: r.gate.store, Recorder: r.recorder, Learner: r.learner, Gate: r.gate.tools,
	})
	r.getRepositoryName = sync.OnceValue(func() string {
		if root := gitrepo.FindRoot(r.options.WorkDir); root != "" {
			return filepath.Base(root)
		}
		return ""
	})
	r.checkRecordingDisabled()
}

// checkRecordingDisabled returns its previous result while the index is being built, so that it never blocks.
func (r *Router) checkRecordingDisabled() bool {
	if r.mutex.TryLock() {
		r.isRecordingDisabled.Store(r.config.IsRecordingDisabled())
		r.mutex.Unlock()
	}
	return r.isRecordingDisabled.Load()
}

func (r *Router) closeLearning() {
	r.toolCalls.Wait()
	needsMaintenance := r.recorder.Close() || r.learner.TakeCompileRequest()
	if needsMaintenance && r.options.Recheck != nil {
		r.options.Recheck()
	}
}

// RunMaintenance does the work that short-lived commands defer: it drains a large spool, and compiles a missing
// feedback index.
func (r *Router) RunMaintenance(ctx context.Context) error {
	if r.recorder.IsDrainDue() {
		return r.recorder.Drain(ctx)
	}
	return r.learner.CompileIfMissing(ctx)
}

// ToolCalls returns the tracker of searches, served skills and tool calls.
func (r *Router) ToolCalls() *toolcall.Tracker { return r.toolCalls }

// ProjectName returns the name under which outcomes are recorded: the manifest's project, else the repository's
// directory name.
func (v *View) ProjectName() string {
	if v.policy.Project == "" {
		return v.router.getRepositoryName()
	}
	return v.policy.Project
}

// RecordSuggestion records the response's skills as suggested. It does not block.
func (r *Router) RecordSuggestion(response *Response) {
	for _, result := range response.Results {
		r.recorder.RecordSuggestion(response.View.ProjectName(), result.Skill, "")
	}
}

// ComputeStats aggregates the last days of usage in project or, if it is "", in all projects. view supplies the
// installed skills.
func (r *Router) ComputeStats(ctx context.Context, view *View, days int, project string) (*usage.Stats, error) {
	query := usage.StatsQuery{Days: days, Project: project, RateTool: toolcall.ComputeRating}
	for _, e := range view.Snapshot.Entries() {
		if e.Tool == nil && e.FindFatalProblem() == nil && view.getActiveID(e) == e.ID {
			installed := usage.Installed{Skill: e.Name, ListingTokens: estimateListingTokens(e)}
			query.Installed = append(query.Installed, installed)
		}
	}
	stats, err := r.recorder.ComputeStats(ctx, query)
	if err != nil {
		return nil, err
	}
	stats.Examples = r.learner.CountExamples()
	return stats, nil
}

// estimateListingTokens estimates the size of e's line in a host's listing, at four bytes per token. Hosts omit a
// manual-only skill.
func estimateListingTokens(e *catalog.Entry) int {
	if e.ManualOnly != "" {
		return 0
	}
	return (len("- : \n") + len(e.Name) + len(e.Description) + 3) / 4
}
