package trust

import (
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/termtext"
)

// Assessment is a report with the trust state that results from approvals and overrides. Its slices are shared and must
// not be modified.
type Assessment struct {
	Report
	State State
	// Overridden is set if the skill is servable only because of Options.Allow.
	Overridden bool
	// ApprovalError is the error from reading approvals, if the skill needs an approval and none was found.
	ApprovalError error
	// ApprovedDigest is Digest or DirectDigest, whichever the user approved, or "".
	ApprovedDigest string

	dir, text string
}

// IsRoutable reports whether routing may return the skill's name.
func (v Assessment) IsRoutable() bool { return v.State == Review || v.IsServable() }

// IsServable reports whether MCP search may return the skill and its text may be served.
func (v Assessment) IsServable() bool { return v.State == OK || v.State == Approved || v.Overridden }

// Reason explains why the skill name is blocked and how to approve it, without quoting the skill. flags are the
// arguments that the approve command needs to find the skill.
func (v Assessment) Reason(name string, flags ...string) string {
	return v.Cause() + "; withheld until the user runs `" + ApproveCommand(name, flags...) + "`"
}

// Cause names the state and the rules that led to it.
func (v Assessment) Cause() string {
	var rules []string
	for _, finding := range v.Findings {
		if finding.Level == v.State && !slices.Contains(rules, finding.Rule) {
			rules = append(rules, finding.Rule)
		}
	}
	reason := string(v.State) + ": " + strings.Join(rules, ", ")
	if v.ApprovalError != nil {
		reason += " (approvals could not be read: " + v.ApprovalError.Error() + ")"
	}
	return reason
}

// ApproveCommand returns the shell-quoted command that reviews the skill or tool name.
func ApproveCommand(name string, flags ...string) string {
	words := append([]string{name}, flags...)
	if strings.HasPrefix(name, "-") {
		words = append(slices.Clone(flags), "--", name)
	}
	for i := range words {
		words[i] = termtext.QuoteArgument(words[i])
	}
	return "skillroute approve " + strings.Join(words, " ")
}

// ApproveServerCommand returns the shell-quoted command that reviews all of a server's changed tools.
func ApproveServerCommand(server string) string {
	return "skillroute approve --server " + termtext.QuoteArgument(server)
}
