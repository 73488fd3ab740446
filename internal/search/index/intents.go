package index

import (
	"slices"

	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/technology"
)

// Traits is the classification of a document, as opposed to the terms that it contains.
type Traits struct {
	intent.Skill
	NamesTechnology bool // its name contains a language or framework
}

// maxIndexedIntents is the number of intents under which one document can be retrieved.
const maxIndexedIntents = 4

// HashIntent returns the term whose postings list the skills for a kind of work. No word has the same stem.
func HashIntent(kind intent.Intent) tokenize.Term {
	return tokenize.HashStem("intent " + kind.String())
}

// IntentFeatures returns the skill classifier's input for the last document analysed.
func (a *Analyzer) IntentFeatures() *model.Features { return &a.intentFeatures }

func (a *Analyzer) setIntentField(field *intent.SkillField, kind Kind, ids []tokenize.ID) {
	field.Embedding = a.profile.Clauses[kind].Packed
	field.Terms = field.Terms[:0]
	for _, id := range ids {
		if len(field.Terms) == intent.MaxFieldTerms {
			break
		}
		if word := &a.words[id]; word.kind != tokenize.Stop {
			field.Terms = append(field.Terms, word.term)
		}
	}
}

func (a *Analyzer) containsTechnology(ids []tokenize.ID) bool {
	if a.technologies == nil {
		for _, name := range technology.ListKnown() {
			a.technologies = append(a.technologies, tokenize.HashStem(tokenize.Stem(name)))
		}
	}
	return slices.ContainsFunc(ids, func(id tokenize.ID) bool {
		return slices.Contains(a.technologies,
			a.words[id].term)
	})
}

func (a *Analyzer) classifyIntents() intent.Skill {
	a.intentText.ExtractFeatures(&a.intentFeatures)
	return intent.ClassifySkill(a.weights.SkillIntents, &a.intentFeatures)
}

// addIntentPostings gives general skills a higher impact, since a specific one is also found by its subject.
func (d *Doc) addIntentPostings(traits *Traits) {
	scores := traits.Scores()
	generality := 0.3 + float32(0.35*traits.General()) + float32(0.35*traits.Broad())
	for _, kind := range scores.Top(maxIndexedIntents) {
		d.addSyntheticPosting(HashIntent(kind), uint8(255*scores[kind]*generality))
	}
}

// addSyntheticPosting adds a term that is in no field of the document.
func (d *Doc) addSyntheticPosting(term tokenize.Term, impact uint8) {
	if !slices.Contains(d.terms, term) {
		d.terms = append(d.terms, term)
		d.counts = append(d.counts, 0)
		d.impacts = append(d.impacts, impact)
	}
}
