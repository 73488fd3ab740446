// Package intent classifies prompts and skills by type of task, such as debugging or committing, independent of
// their subject.
package intent

import (
	"cmp"
	"slices"
)

// Intent is an index into Names.
type Intent uint8

// Count is the number of intents.
const Count = len(Names)

// Names lists the intents. The usage history stores indexes into it, so a new intent goes at the end.
var Names = [...]string{
	"commit", "git-sync", "git-history", "worktree", "pr-create", "pr-merge", "review-code", "review-feedback",
	"review-document", "debug", "ci-fix", "ci-config", "lint-fix", "test-write", "verify", "browser-test",
	"brainstorm", "plan", "execute-plan", "implement", "architecture", "api-design", "refactor", "performance",
	"security", "dependencies", "database", "ui-build", "ui-review", "docs", "prose", "release", "deploy", "explain",
	"research", "issues", "agent-config", "skill-authoring", "delegate", "handoff", "monitor", "llm",
	"data-analysis", "diagram", "media",
}

// String returns the intent's name.
func (i Intent) String() string { return Names[i] }

// Scores has a value from 0 to 1 for each intent. Several intents can be high at once.
type Scores [Count]float32

// minScore separates a predicted intent from the classifier's noise.
const minScore = 0.1

// Top returns up to limit intents that reach minScore, highest first.
func (s *Scores) Top(limit int) (intents []Intent) {
	for i, score := range s {
		if score >= minScore {
			intents = append(intents, Intent(i))
		}
	}
	slices.SortStableFunc(intents, func(a, b Intent) int { return cmp.Compare(s[b], s[a]) })
	return intents[:min(len(intents), limit)]
}

// Dot returns the dot product of s and other.
func (s *Scores) Dot(other *Scores) (sum float32) {
	for i, score := range s {
		sum += float32(score * other[i])
	}
	return sum
}
