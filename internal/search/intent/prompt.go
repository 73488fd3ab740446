package intent

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
)

// PromptText is what the prompt classifier reads.
type PromptText struct {
	Typed  string // what the user wrote
	Pasted string // program output and code in the prompt
	Reply  string // the agent's previous message
}

// Limits on the bytes of a PromptText that count. A request is at the start or the end of a long text, and an agent's
// proposal at the end of its message.
const (
	maxTypedBytes  = 900
	maxPastedBytes = 300
	maxReplyBytes  = 160
)

// ExtractFeatures returns the prompt classifier's input.
func (p PromptText) ExtractFeatures(vectors model.Vectors) *model.Features {
	analyzer := tokenize.NewAnalyzer(128)
	listTerms := func(text string) []tokenize.Term {
		ids := analyzer.Append(nil, text)
		terms := make([]tokenize.Term, len(ids))
		for i, id := range ids {
			terms[i] = analyzer.Words[id].Term
		}
		return terms
	}
	typed := listTerms(truncateMiddle(p.Typed, maxTypedBytes))
	prompt := slices.Concat(typed, listTerms(truncateMiddle(p.Pasted, maxPastedBytes)))
	reply := listTerms(p.Reply[max(len(p.Reply)-maxReplyBytes, 0):])

	// A short prompt, and above all an approval, takes its intent from the message that it answers.
	approves := p.IsApproval()
	replyWeight := 1 / (1 + float32(len(prompt))/16)
	if !approves {
		replyWeight /= 4
	}

	features := &model.Features{Sparse: make([]model.SparseFeature, 0, 2*(len(prompt)+len(reply))+16)}
	promptWords.appendNGrams(features, prompt, true, 1.2)
	promptOpening.appendNGrams(features, typed[:min(len(typed), 2)], true, 0.3)
	replyWords.appendNGrams(features, reply, true, 1.2*replyWeight)
	for _, flag := range p.listFlags(len(typed)) {
		key := promptFlags.hashNGram(0, tokenize.HashStem(flag))
		features.Sparse = append(features.Sparse, model.SparseFeature{Key: key, Value: 0.25})
	}

	promptVector := embedTerms(vectors, prompt, 0.7)
	replyVector := embedTerms(vectors, reply, 0.4*replyWeight)
	if approves {
		for i := range promptVector {
			promptVector[i] += replyVector[i]
		}
	}
	features.Dense = slices.Concat(promptVector[:], replyVector[:])
	return features
}

// Classify returns the kinds of work that the prompt asks for.
func (p PromptText) Classify(weights *model.Weights) Scores {
	scores := weights.PromptIntents.Classify(p.ExtractFeatures(weights.Vectors))
	return Scores(scores[:Count])
}

// HasFailure reports whether the prompt quotes a stack trace, an error message or a failing test.
func (p PromptText) HasFailure() bool {
	containsAny := func(text string, markers ...string) bool {
		return slices.ContainsFunc(markers, func(marker string) bool { return strings.Contains(text, marker) })
	}
	return containsAny(p.Typed, "Error:", "Exception:", "Traceback (", "panic:", "FAIL", "error[", "error TS") ||
		containsAny(p.Pasted, "Error", "error", "ERR", "Exception", "Traceback", "panic", "FAIL", "failed", "fatal",
			"\tat ", "  at ")
}

// listFlags returns the prompt's non-lexical features: its length bucket, punctuation and pasted content.
func (p PromptText) listFlags(termCount int) []string {
	flags := []string{"length " + string(rune('0'+min(bits.Len(uint(termCount)), 8)))}
	for _, marker := range [...]string{"?", "\n", "http", "#", ".md", "@", "[Image", "\""} {
		if strings.Contains(p.Typed, marker) {
			flags = append(flags, marker)
		}
	}
	if p.Pasted != "" {
		flags = append(flags, "pasted")
	}
	if p.HasFailure() {
		flags = append(flags, "failure")
	}
	return flags
}

// truncateMiddle shortens text to limit bytes by removing its middle.
func truncateMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:limit*2/3] + " " + text[len(text)-limit/3:]
}

// IsApproval reports whether the prompt starts by accepting a proposal or by choosing an option.
func (p PromptText) IsApproval() bool {
	text := strings.ToLower(p.Typed[:min(len(p.Typed), 32)])
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '\'' }
	fields := strings.FieldsFunc(text, isSeparator)
	if len(fields) == 0 {
		return false
	}
	switch fields[0] {
	case "y", "yes", "yeah", "yea", "yep", "yup", "ya", "sure", "ok", "okay", "k", "go", "do", "proceed", "continue",
		"sounds",
		"approve", "approved", "agree", "agreed", "lgtm", "both", "all", "option", "1", "2", "3", "4", "5",
		"ja", "si", "sí", "sim", "oui", "да", "давай":
		return true
	case "let's", "lets", "please":
		return len(fields) == 1 || fields[1] == "do" || fields[1] == "go" || fields[1] == "proceed"
	}
	return slices.ContainsFunc([]string{"好", "可以", "是的", "对", "继续", "繼續", "はい", "네"}, func(prefix string) bool {
		return strings.HasPrefix(fields[0], prefix)
	})
}
