package frontmatter

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// MissingDescriptionFix is the fix for a skill without a description.
const MissingDescriptionFix = `add "description: …", in lower case, with what the skill does and when to use it`

func newInvalid(line int, message, fix string) *Problem {
	return &Problem{Code: CodeInvalid, Line: line, Message: message, Fix: fix}
}

func newMissingDescription() *Problem {
	return newInvalid(1, "the frontmatter has no description", MissingDescriptionFix)
}

// checkRequiredFields reports a missing name or description.
func checkRequiredFields(fields Fields) *Problem {
	switch {
	case fields.Name == "":
		return newInvalid(1, "the frontmatter has no name", `add "name: …", the same as the directory's`)
	case fields.Description == "":
		return newMissingDescription()
	}
	return nil
}

// diagnoseMissingBlock returns the reason why a host finds no frontmatter in text.
func diagnoseMissingBlock(text string) *Problem {
	switch start := text[:min(len(text), 1<<10)]; {
	case strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff"):
		return newInvalid(1, "the file is saved as UTF-16", "save it as UTF-8 without a byte order mark")
	case strings.HasPrefix(start, byteOrderMark+"---"):
		return newInvalid(1, "the file starts with a byte order mark", "save it as UTF-8 without a byte order mark")
	case strings.HasPrefix(start, "---\r") && !strings.Contains(start, "\n"):
		return newInvalid(1, "its lines end in a bare carriage return", "save it with LF or CRLF line ends")
	case strings.HasPrefix(start, "---"):
		return newInvalid(1, "the frontmatter is never closed", "end it with a line that holds exactly ---")
	case strings.Contains(start, "---") && strings.Contains(start, "description:"):
		return newInvalid(1, "the frontmatter is not on the first line", "remove what comes before ---")
	}
	return newInvalid(1, "the file has no frontmatter", "start it with ---, name:, description: and ---")
}

// diagnoseSyntaxError attributes err, the result of parsing block, to the first top-level key that does not parse.
func diagnoseSyntaxError(block string, err error) *Problem {
	if errors.Is(err, errBlockTooLarge) {
		return &Problem{Code: CodeUnknown, Message: "cannot tell, because " + err.Error(),
			Fix: "move detail into the body"}
	}
	cause := yamlfile.ConvertError("", err)
	if isUnquotedColon(cause.Message) {
		cause.Message = "an unquoted colon"
	}
	lines := strings.SplitAfter(block, "\n")
	for start, end := 0, 1; end <= len(lines); end++ {
		if end < len(lines) && !startsWithKey(lines[end]) {
			continue
		}
		if startsWithKey(lines[start]) && !isYAML(strings.Join(lines[start:end], "")) {
			key, _, _ := strings.Cut(lines[start], ":")
			key = termtext.Clip(key, 40)
			fix := fmt.Sprintf("put its text in single quotes, or write %q and the text on indented lines below",
				key+": >-")
			return newInvalid(start+2, fmt.Sprintf("%s is not valid YAML (%s)", key, cause.Message), fix)
		}
		start = end
	}
	return newInvalid(max(cause.Line, 1)+1, "the frontmatter is not valid YAML ("+cause.Message+")",
		`write one "key: value" on each line`)
}

// isUnquotedColon reports whether message is the YAML parser's error for a second colon on a line.
func isUnquotedColon(message string) bool {
	return strings.Contains(message, "mapping values are not allowed")
}

func startsWithKey(line string) bool {
	key, _, found := strings.Cut(line, ":")
	return found && key != "" && !strings.ContainsAny(key, " \t#")
}

// checkDuplicateKeys reports the first repeated key of mapping for which isChecked is true.
func checkDuplicateKeys(mapping *yaml.Node, isChecked func(key string) bool) *Problem {
	seen := make(map[string]bool, 8)
	for key := range yamlfile.Pairs(mapping) {
		if seen[key.Value] && isChecked(key.Value) {
			return newInvalid(key.Line+1, termtext.Clip(key.Value, 40)+" is given twice", "remove one")
		}
		seen[key.Value] = true
	}
	return nil
}

// isTruncatedByComment reports whether the comment after a plain scalar was meant as text, as in "port #80".
// A comment that starts with "# " is intentional.
func isTruncatedByComment(node *yaml.Node) bool {
	return node != nil && node.Style == 0 && node.LineComment != "" && !strings.HasPrefix(node.LineComment, "# ")
}

// checkTruncation returns a warning if a comment truncates description.
func checkTruncation(description *yaml.Node) []Problem {
	if !isTruncatedByComment(description) {
		return nil
	}
	return []Problem{{Code: CodeMisread, Line: description.Line + 1,
		Message: "the description ends at its #, where YAML starts a comment", Fix: "put the description in quotes"}}
}

// checkManualOnly reports disable-model-invocation. sigil is the prefix with which the host's user invokes a skill.
func checkManualOnly(mapping *yaml.Node, sigil string) *Problem {
	node := findValue(mapping, "disable-model-invocation")
	if !IsTrue(getScalar(node)) {
		return nil
	}
	return &Problem{Code: CodeManualOnly, Line: node.Line + 1, Message: "it is manual-only (disable-model-invocation)",
		Fix: "ask for it by name with " + sigil + "NAME, or remove that line"}
}

// checkPaths reports a paths key, which hides the skill until the host reads a matching file.
func checkPaths(mapping *yaml.Node) *Problem {
	node := findValue(mapping, "paths")
	var patterns yamlfile.Names
	if node == nil || node.Decode(&patterns) != nil {
		return nil
	}
	for _, pattern := range patterns {
		if prefix := strings.TrimSuffix(pattern, "/**"); prefix != "**" && prefix != "" {
			return &Problem{Code: CodeConditional, Line: node.Line + 1,
				Message: "it is listed only after a file that matches its paths is read",
				Fix:     "remove paths to have it listed from the start"}
		}
	}
	return nil
}
