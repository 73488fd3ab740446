// Package prompt separates what a user typed from the markup that a host adds and from pasted program output.
package prompt

import (
	"slices"
	"strings"
	"unicode"
)

// hostTags wrap text that a host adds to a prompt, or sends as one.
const hostTags = " task-notification system-reminder teammate-message agent-message command-name command-message " +
	"command-args local-command-stdout local-command-stderr local-command-caveat bash-input " +
	"bash-stdout bash-stderr user-prompt-submit-hook ide_opened_file ide_selection ide_diagnostics " +
	"environment_context turn_aborted subagent_notification user_shell_command hook_prompt " +
	"hook_context session_context "

// hostPromptPrefixes begin whole prompts that a host wrote.
var hostPromptPrefixes = [...]string{
	"[Request interrupted by user", "[SYSTEM NOTIFICATION",
	"This session is being continued from a previous conversation",
	"Caveat: The messages below were generated", "Stop hook feedback:",
	"Read HEARTBEAT.md", "[OpenClaw heartbeat", "A new session was started via /new", "Pre-compaction memory flush",
}

// StripHostMarkup returns the user's part of a prompt: "" if the host wrote all of it.
func StripHostMarkup(prompt string) string {
	prompt, _, _ = strings.Cut(prompt, "--- Content from referenced files ---")
	prompt = strings.TrimSpace(removeHostTags(prompt))
	// OpenClaw puts the time first: [Mon 2027-01-04 14:00 UTC].
	timestamp, rest, found := strings.Cut(prompt, "]")
	if found && len(timestamp) > 4 && len(timestamp) < 64 && timestamp[0] == '[' &&
		strings.HasPrefix(maskDigits(timestamp[4:]), " 0000-00-00 00:00") {
		prompt = strings.TrimSpace(rest)
	}
	if slices.ContainsFunc(hostPromptPrefixes[:],
		func(opening string) bool { return strings.HasPrefix(prompt, opening) }) {
		return ""
	}
	return removeEnvelopes(prompt)
}

// removeEnvelopes removes the metadata that OpenClaw puts before a message: a heading, then a fenced block.
func removeEnvelopes(text string) string {
	for _, suffix := range [...]string{"⟦openclaw:ctx⟧", "(untrusted metadata):"} {
		for range 8 {
			before, after, found := strings.Cut(text, suffix)
			block, isFenced := strings.CutPrefix(strings.TrimSpace(after), "```")
			_, rest, isClosed := strings.Cut(block, "```")
			if !found || !isFenced || !isClosed {
				break
			}
			text = strings.TrimSpace(before[:strings.LastIndexByte(before, '\n')+1] + rest)
		}
	}
	return text
}

func removeHostTags(text string) string {
	var retained strings.Builder
	unclosed := map[string]bool{}
	for {
		before, rest, found := strings.Cut(text, "<")
		retained.WriteString(before)
		if !found {
			return retained.String()
		}
		tag := rest[:max(strings.IndexAny(rest[:min(len(rest), 32)], "> "), 0)]
		if !unclosed[tag] && strings.Contains(hostTags, " "+tag+" ") {
			if _, after, closed := strings.Cut(rest, "</"+tag+">"); closed {
				text = after
				continue
			}
			unclosed[tag] = true
		}
		retained.WriteByte('<')
		text = rest
	}
}

// ParseCommand returns the name of the command that a prompt begins with. A path is not one.
func ParseCommand(request string) (name string, ok bool) {
	name, ok = strings.CutPrefix(request, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name = name[:end]
	}
	return name, ok && name != "" && !strings.ContainsAny(name, "/.")
}
