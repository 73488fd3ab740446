package router

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/store"
)

// Feedback states which skill or tool was expected for a query. Expected "" means none.
type Feedback struct {
	Query    string
	Expected string
	Origin   string // the source location, such as "line 3", for error messages
}

// ErrUnknownCapability is returned for feedback that names no skill or tool.
var ErrUnknownCapability = errors.New("no skill or tool is named")

// RecordFeedback stores item, and returns the canonical name of item.Expected in view. It takes effect immediately,
// and never overrides a visibility check.
func (r *Router) RecordFeedback(ctx context.Context, view *View, item Feedback) (name string, err error) {
	examples, err := r.RecordFeedbackBatch(ctx, view, []Feedback{item})
	if err != nil {
		return "", err
	}
	return examples[0].Expected.Name, nil
}

// RecordFeedbackBatch stores items atomically.
func (r *Router) RecordFeedbackBatch(ctx context.Context, view *View, items []Feedback) ([]feedback.Example, error) {
	examples := make([]feedback.Example, len(items))
	for i, item := range items {
		var err error
		examples[i], err = r.buildExample(ctx, view, item)
		if err != nil && item.Origin != "" {
			err = fmt.Errorf("%s: %w", item.Origin, err)
		}
		if err != nil {
			return nil, err
		}
	}
	return examples, r.learner.RecordFeedback(ctx, examples, view.rankQuery)
}

func (r *Router) buildExample(ctx context.Context, view *View, item Feedback) (example feedback.Example, err error) {
	if err := (&Request{Query: item.Query}).validateQuery(); err != nil {
		return example, err
	}
	example.Request = item.Query
	if item.Expected != "" {
		if example.Expected, err = r.FindCapability(ctx, view, item.Expected); err != nil {
			return example, err
		}
	}
	return example, example.Validate()
}

// RecordLatestFeedback is RecordFeedback for the latest request of the hook or of route. If expected is "", it
// applies to the latest request that got a suggestion.
func (r *Router) RecordLatestFeedback(ctx context.Context, view *View, expected string) (name string, err error) {
	var capability feedback.Capability
	if expected != "" {
		if capability, err = r.FindCapability(ctx, view, expected); err != nil {
			return "", err
		}
	}
	return capability.Name, r.learner.RecordLatestFeedback(ctx, capability)
}

// UndoFeedback deletes the latest feedback on query or, if query is "", the latest of all. It returns the capability
// that the feedback expected.
func (r *Router) UndoFeedback(ctx context.Context, query string) (feedback.Capability, error) {
	return r.learner.UndoFeedback(ctx, query)
}

// DeleteLearned deletes the feedback, statistics and history of the capability name or, if name is "", of all.
// It returns the number of records deleted.
func (r *Router) DeleteLearned(ctx context.Context, name string) (int, error) {
	r.recorder.Flush()
	if name == "" {
		r.learner.DeleteLatest()
	}
	if err := r.recorder.DrainCompletely(ctx); err != nil {
		return 0, err
	}
	rowCount, err := r.learner.DeleteLearned(ctx, name)
	if err = cmp.Or(err, r.recorder.LoadHistories(ctx)); err != nil {
		return 0, err
	}
	eventCount, err := GetHistory().Delete(name)
	return int(rowCount) + eventCount, err
}

// FindCapability resolves name to a skill in view, or to the ID of a tool that a server has listed.
func (r *Router) FindCapability(ctx context.Context, view *View, name string) (feedback.Capability, error) {
	if e := view.Find(strings.TrimPrefix(name, "skill__")); e != nil {
		return feedback.Capability{Name: e.Name}, nil
	}
	tools, err := r.gate.store.ListTools(ctx)
	if err != nil {
		return feedback.Capability{}, err
	}
	if slices.ContainsFunc(tools, func(tool store.ToolRecord) bool { return tool.ID == name }) {
		return feedback.Capability{Name: name, IsTool: true}, nil
	}
	names := view.ListNames()
	for _, tool := range tools {
		names = append(names, tool.ID)
	}
	return feedback.Capability{}, fmt.Errorf("%w %q%s", ErrUnknownCapability, name, suggest.Hint(name, names))
}
