package prompt

import (
	"strings"

	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/mention"
)

// Analysis is the parts of a request that routing treats differently.
type Analysis struct {
	// Typed is where skills can be named and where declared rules match.
	Typed string
	// Subject is Typed without refusals and variables, and with the proposal that it approves. It is what gets ranked.
	Subject string
	Pasted  string
	Reply   string // the agent's previous message
	// Refused has the object of each refusal: "tdd" for "skip tdd".
	Refused []string
}

// Analyze splits a request outside a conversation. Pasted output stays in Typed and Subject.
func Analyze(text string) Analysis {
	analysis := Analysis{Typed: text}
	analysis.Subject, analysis.Refused = mention.CutRefusals(mention.RemoveVariables(text))
	return analysis
}

// AnalyzeTurn splits a prompt that follows the agent's message reply, which may be "".
func AnalyzeTurn(text, reply string) Analysis {
	typed, pasted := SplitPasted(text)
	analysis := Analyze(typed)
	analysis.Pasted = pasted
	analysis.Reply = reply
	// "yes, do it" asks for what the agent proposed.
	if reply != "" && analysis.GetIntentText().IsApproval() && len(strings.Fields(typed)) <= maxApprovalWords &&
		analysis.Refused == nil {
		analysis.Subject = strings.TrimSpace(analysis.Subject + " " + extractProposal(reply))
	}
	return analysis
}

// GetIntentText returns the input of the prompt classifier.
func (a Analysis) GetIntentText() intent.PromptText {
	return intent.PromptText{Typed: a.Subject, Pasted: a.Pasted, Reply: a.Reply}
}
