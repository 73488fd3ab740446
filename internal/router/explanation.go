package router

import (
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// maxExplainedIntents is how many intents an explanation lists for a request or a skill.
const maxExplainedIntents = 3

// Interpretation is the classification of a request. It contains none of the conversation's text.
type Interpretation struct {
	Intents      []IntentScore `json:"intents"`
	Refused      []string      `json:"refused,omitempty"`
	HasFailure   bool          `json:"has_failure,omitempty"`    // it quotes a stack trace, an error or a failing test
	Approves     bool          `json:"approves_reply,omitempty"` // it accepts what the agent offered
	Technologies []string      `json:"technologies,omitempty"`
	Loaded       []string      `json:"loaded,omitempty"`
}

// IntentScore is one kind of work, with a score from 0 to 1.
type IntentScore struct {
	Intent string  `json:"intent"`
	Score  float64 `json:"score"`
}

func listTopIntents(scores *intent.Scores) []IntentScore {
	top := []IntentScore{}
	for _, kind := range scores.Top(maxExplainedIntents) {
		top = append(top, IntentScore{kind.String(), rules.Round(float64(scores[kind]))})
	}
	return top
}

func (r *routing) buildInterpretation() *Interpretation {
	r.classifyTurn()
	text := r.getPromptText()
	interpretation := &Interpretation{
		Intents:      listTopIntents(r.search.Intents()),
		Refused:      r.analysis.Refused,
		HasFailure:   text.HasFailure(),
		Approves:     text.IsApproval() && text.Reply != "",
		Technologies: r.listTechnologies(),
	}
	for _, id := range r.loaded {
		interpretation.Loaded = append(interpretation.Loaded, r.Snapshot.Entry(id).Name)
	}
	return interpretation
}

// addSkillIntents adds the skill classifier's output to an explained result.
func (r *routing) addSkillIntents(result *Result) {
	traits := r.search.Traits(result.Entry.ID)
	result.Intents = listTopIntents(new(traits.Scores()))
	result.General = new(rules.Round(float64(traits.General())))
}
