package toolcall

import (
	"math"
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/store"
)

const (
	// callDecay is the weight of a call relative to the next one, so about the last seven dominate.
	callDecay = 0.85
	// halfLife decays all calls with time, so that the rating of a failed and then unused tool recovers.
	halfLife = 3 * 24 * time.Hour
	// priorSuccesses is a pseudo-count that rates an untried tool above a failing one.
	priorSuccesses = 2
	// confidence is the normal quantile of a one-sided 90% bound.
	confidence = 1.2816
)

// ComputeRating returns the Wilson lower bound on a tool's success rate, with recent calls weighted more.
func ComputeRating(history store.History, now time.Time) float64 {
	successes, calls := float64(priorSuccesses), float64(priorSuccesses)
	weight := math.Exp2(-max(now.Sub(history.LastCall.Time()).Hours(), 0) / halfLife.Hours())
	for _, result := range history.Results {
		calls += weight
		if result == '+' {
			successes += weight
		}
		weight *= callDecay
	}
	rate := successes / calls
	spread := confidence * confidence / calls
	return (rate + spread/2 - math.Sqrt(spread*rate*(1-rate)+spread*spread/4)) / (1 + spread)
}

const (
	// ratingMargin is the minimum difference between two ratings that reorders the tools.
	ratingMargin = 0.05
	// maxRelevanceGap is how far, in log-odds, a non-equivalent tool may be behind a failing one and still pass it.
	maxRelevanceGap = 0.5
)

// ReorderByRating returns a permutation of ranking's indexes in which each tool is above comparable tools that are
// rated lower. It returns nil if the order does not change.
func (t *Tracker) ReorderByRating(ranking []feedback.Candidate) []int {
	var ranks []int // of each tool in ranking
	var tools []string
	for i, candidate := range ranking {
		if candidate.IsTool {
			ranks = append(ranks, i)
			tools = append(tools, candidate.Name)
		}
	}
	if len(tools) < 2 {
		return nil
	}
	now := time.Now()
	ratings := make([]float64, len(tools))
	for i, history := range t.options.Recorder.GetHistories(tools) {
		ratings[i] = ComputeRating(history, now)
	}
	untriedRating := ComputeRating(store.History{}, time.Time{})
	shouldSwap := func(lower, upper int) bool {
		if ratings[lower] < ratings[upper]+ratingMargin {
			return false
		}
		isNearTie := ranking[ranks[lower]].LogOdds >= ranking[ranks[upper]].LogOdds-maxRelevanceGap
		if ratings[upper] < untriedRating && isNearTie {
			return true
		}
		a, b := t.findProfile(tools[upper]), t.findProfile(tools[lower])
		return a != nil && b != nil && a.isReplaceableBy(b)
	}
	toolOrder := make([]int, len(tools)) // indexes into tools
	for i := range toolOrder {
		toolOrder[i] = i
		for above := range i {
			if shouldSwap(toolOrder[i], toolOrder[above]) {
				toolOrder[above], toolOrder[i] = toolOrder[i], toolOrder[above]
			}
		}
	}
	if slices.IsSorted(toolOrder) {
		return nil
	}
	order := make([]int, len(ranking))
	for i := range order {
		order[i] = i
	}
	for i, tool := range toolOrder {
		order[ranks[i]] = ranks[tool]
	}
	return order
}
