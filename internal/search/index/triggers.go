package index

import (
	"strings"

	"github.com/skillroute/skillroute/internal/search/tokenize"
)

// Limits on the triggers of one document that match exactly.
const (
	maxTriggers     = 200
	maxTriggerBytes = 200
)

// computeTriggerTerm returns one term for a whole phrase. Case, punctuation, inflection and polite words at either end
// make no difference. ok is false for a phrase that is empty or longer than maxTriggerBytes.
func computeTriggerTerm(analyzer *tokenize.Analyzer, phrase string) (term tokenize.Term, ok bool) {
	if len(phrase) > maxTriggerBytes {
		return 0, false
	}
	var key strings.Builder
	for _, id := range analyzer.Append(nil, strings.ToLower(phrase)) {
		key.WriteString(" " + analyzer.Words[id].Stem)
	}
	stems := key.String()
	for _, prefix := range [...]string{" ok ", " okay ", " now ", " can you ", " could you ", " please ", " pls "} {
		if strings.HasPrefix(stems, prefix) {
			stems = stems[len(prefix)-1:]
		}
	}
	for _, suffix := range [...]string{" thank", " please", " pls", " for me"} {
		if stems != suffix {
			stems = strings.TrimSuffix(stems, suffix)
		}
	}
	return tokenize.HashStem("trigger" + stems + " "), stems != ""
}

func (a *Analyzer) addTriggerPostings(doc *Doc, triggers []string) {
	for _, trigger := range triggers[:min(len(triggers), maxTriggers)] {
		if term, ok := computeTriggerTerm(&a.tokenizer, trigger); ok {
			doc.addSyntheticPosting(term, 1)
		}
	}
}

// FindTriggered returns the live documents that declare request, as a whole, as a trigger.
func (l *Library) FindTriggered(request string) (ids []ID) {
	term, ok := computeTriggerTerm(new(tokenize.Analyzer), request)
	if !ok {
		return nil
	}
	for id := range l.Postings(term) {
		if l.Live[id] {
			ids = append(ids, id)
		}
	}
	return ids
}
