package prompt

import (
	"strings"
)

// Limits on an approval that refers to the agent's proposal, and on that proposal.
const (
	maxApprovalWords = 6
	maxProposalBytes = 300
)

// extractProposal returns the last question near the end of reply as an imperative, or "" if there is none.
// "Done. Want me to commit this, or wait?" gives "commit this".
func extractProposal(reply string) string {
	tail := strings.ToValidUTF8(reply[max(len(reply)-maxProposalBytes, 0):], "")
	end := strings.LastIndexAny(tail, "?？")
	if end < 0 {
		return ""
	}
	proposal := tail[:end]
	for _, boundary := range [...]string{"\n", ". ", "! ", "? ", "。", "！", "？"} {
		if _, after, found := strings.CutLast(proposal, boundary); found {
			proposal = after
		}
	}
	for _, lead := range [...]string{" me to ", "hould I ", "hall I ", "hall we ", "hould we ", "eady to "} {
		if _, after, found := strings.Cut(proposal, lead); found {
			proposal = after
			break
		}
	}
	proposal, _, _ = strings.Cut(proposal, ", or ")
	return strings.TrimSpace(proposal)
}
