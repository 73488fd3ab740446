package frontmatter

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/yamlfile"
)

// CodeTooLarge is the code of the only problem from which ParseLenient does not recover.
const CodeTooLarge = "large-frontmatter"

// Result is the output of ParseLenient.
type Result struct {
	Mapping  *yaml.Node // nil without frontmatter; its line numbers are those of the file
	Body     string
	Problems []Problem
}

func (r *Result) addProblem(code string, line int, message, fix string) {
	r.Problems = append(r.Problems, Problem{Code: code, Line: line, Message: message, Fix: fix})
}

// ParseLenient splits the decoded text of a SKILL.md into frontmatter and body. It recovers from every error that
// has one obvious interpretation, and reports it as a Problem.
func ParseLenient(text string) (result Result) {
	start := skipPreamble(text)
	firstLine, rest, _ := strings.Cut(text[start:], "\n")
	if !isLenientFence(firstLine) {
		result.Body = text
		result.addProblem("no-frontmatter", 1,
			"no frontmatter, so the folder's name and the opening text are used; most hosts skip such a skill",
			"start the file with ---, name:, description: and ---")
		return result
	}
	fenceLine := 1 + strings.Count(text[:start], "\n")
	if start > 0 {
		result.addProblem("late-frontmatter", fenceLine,
			"the frontmatter is not on the first line, where hosts look for it", "remove what comes before ---")
	}
	block, body, isClosed := cutAtFence(rest, func(line string) bool { return isLenientFence(line) || line == "...\n" })
	if !isClosed {
		block, body, _ = strings.Cut(rest, "\n\n")
		result.addProblem("open-frontmatter", fenceLine,
			"the frontmatter is never closed, so it is read up to the first blank line",
			"end it with a line holding ---")
	}
	result.Body = strings.TrimLeft(body, "\n")
	if len(block) > maxBlockBytes {
		result.addProblem(CodeTooLarge, fenceLine,
			fmt.Sprintf("the frontmatter is larger than the limit of %d KiB", maxBlockBytes>>10),
			"move detail into the body")
		return result
	}
	result.parseBlock(block, fenceLine)
	result.checkKeys()
	return result
}

// skipPreamble returns the offset after the blank lines and HTML comments that generators put above the frontmatter.
func skipPreamble(text string) int {
	rest := strings.TrimLeft(text, " \t\n"+byteOrderMark)
	for strings.HasPrefix(rest, "<!--") {
		_, after, isClosed := strings.Cut(rest, "-->")
		if !isClosed {
			break
		}
		rest = strings.TrimLeft(after, " \t\n")
	}
	return len(text) - len(rest)
}

func isLenientFence(line string) bool {
	return strings.HasPrefix(line, "---") && strings.TrimRight(line, "- \t\n") == ""
}

// parseBlock sets Mapping from block, which starts after line lineOffset of the file. If block is invalid, each
// top-level key is parsed separately, so that one invalid value does not affect the others.
func (r *Result) parseBlock(block string, lineOffset int) {
	mapping, err := ParseMapping(block)
	if err == nil {
		r.Mapping = shiftLines(mapping, lineOffset)
		return
	}
	r.Mapping = &yaml.Node{Kind: yaml.MappingNode}
	problemCount := len(r.Problems)
	for _, entry := range splitEntries(block, lineOffset) {
		r.recoverEntry(entry)
	}
	if len(r.Problems) == problemCount {
		cause := yamlfile.ConvertError("", err)
		r.addProblem("invalid-yaml", lineOffset+max(cause.Line, 1), "the frontmatter is not valid YAML: "+cause.Message,
			"write one key: value on each line")
	}
}

// checkKeys reports duplicate keys, and restores a description that a comment truncated.
func (r *Result) checkKeys() {
	seen := map[string]bool{}
	for key, value := range yamlfile.Pairs(r.Mapping) {
		if seen[key.Value] {
			r.addProblem("duplicate-key", key.Line, key.Value+" is given twice, and the later one is used",
				"remove one")
		}
		seen[key.Value] = true
		if strings.EqualFold(key.Value, "description") && value.Style == 0 && value.LineComment != "" {
			r.addProblem("comment-in-description", key.Line,
				"YAML reads the description from # onward as a comment, so hosts lose that part",
				"put the description in quotes")
			if isTruncatedByComment(value) {
				value.Value += " " + value.LineComment
			}
		}
	}
}

// shiftLines adds lineOffset to the line numbers of node and its descendants, and returns node.
func shiftLines(node *yaml.Node, lineOffset int) *yaml.Node {
	node.Line += lineOffset
	for _, child := range node.Content {
		shiftLines(child, lineOffset)
	}
	return node
}

// rawEntry is one top-level key with the unparsed lines of its value.
type rawEntry struct {
	key        string
	line       int
	valueLines []string // the first starts after the colon
}

func splitEntries(block string, lineOffset int) (entries []rawEntry) {
	for i, line := range strings.Split(block, "\n") {
		if key, value, ok := cutKey(line); ok {
			entries = append(entries, rawEntry{key, lineOffset + i + 1, []string{value}})
		} else if len(entries) > 0 {
			last := &entries[len(entries)-1]
			last.valueLines = append(last.valueLines, line)
		}
	}
	return entries
}

// cutKey splits a line that starts with a key. It also accepts a full-width colon, and a space before the colon.
func cutKey(line string) (key, value string, ok bool) {
	rest := strings.TrimLeft(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")
	if rest == line || line[0] == '-' {
		return "", "", false
	}
	for _, colon := range []string{":", "：", " :"} {
		if value, ok := strings.CutPrefix(rest, colon); ok && !strings.HasPrefix(value, "//") {
			return line[:len(line)-len(rest)], value, true
		}
	}
	return "", "", false
}

// recoverEntry adds entry to Mapping: as YAML if it is valid, and otherwise as plain text.
func (r *Result) recoverEntry(entry rawEntry) {
	value := strings.ReplaceAll(strings.Join(entry.valueLines, "\n"), "\t", "  ")
	mapping, err := ParseMapping(entry.key + ": " + value)
	if err == nil {
		r.Mapping.Content = append(r.Mapping.Content, shiftLines(mapping, entry.line-1).Content...)
		return
	}
	text := strings.TrimSpace(value)
	if indicator, rest, _ := strings.Cut(text, "\n"); indicator != "" && strings.Trim(indicator, ">|+- ") == "" {
		text = rest
	}
	r.Mapping.Content = append(r.Mapping.Content,
		&yaml.Node{Kind: yaml.ScalarNode, Value: entry.key, Line: entry.line},
		&yaml.Node{Kind: yaml.ScalarNode, Value: stripQuotes(CollapseSpace(text)), Line: entry.line})
	cause := yamlfile.ConvertError("", err).Message
	if isUnquotedColon(cause) {
		cause = "it holds an unquoted colon"
	}
	r.addProblem("invalid-yaml", entry.line,
		fmt.Sprintf("%s is not valid YAML (%s), so it is read as plain text; some hosts skip the skill",
			entry.key, cause),
		fmt.Sprintf("write %s: >- and put the text on indented lines below", entry.key))
}
