package frontmatter

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

// ParseClaude is the Dialect of Claude Code, which rejects no file: without a usable description, it uses the first
// line of the body.
func ParseClaude(document *Document) (Fields, *Problem) {
	text := strings.TrimPrefix(document.Text, byteOrderMark)
	block, body, found := cutClaudeBlock(text)
	var mapping *yaml.Node
	var problem *Problem
	if found {
		mapping, problem = parseWithRepair(document.parseBlockAsJavaScript, block, repairClaudeBlock)
	} else {
		problem = diagnoseMissingBlock(text)
	}
	description := findValue(mapping, "description")
	fields := Fields{
		Name:        getScalar(findValue(mapping, "name")),
		Description: strings.TrimSpace(getScalar(description)),
		Restriction: cmp.Or(checkManualOnly(mapping, "/"), checkPaths(mapping)),
		Warnings:    checkTruncation(description),
	}
	if block != "" && !strings.HasSuffix(block, "\n") {
		fields.Warnings = append(fields.Warnings, Problem{Code: CodeMisread, Line: 2 + strings.Count(block, "\n"),
			Message: "the frontmatter is taken to end at the --- inside this line",
			Fix:     "write the three dashes another way"})
	}
	whenToUse := formatAsJavaScript(findValue(mapping, "when_to_use"))
	if fields.Description == "" {
		problem = cmp.Or(problem, newMissingDescription())
		if problem.Code == CodeUnknown {
			return fields, problem
		}
		problem.Code = CodeMisread
		problem.Message += ", so the first line of the text stands in for the description"
		fields.Description = extractFirstLine(body)
		fields.IsFromBody = whenToUse == ""
		fields.Warnings = append(fields.Warnings, *problem)
	}
	if whenToUse != "" {
		fields.Description += " - " + whenToUse
	}
	return fields, nil
}

// formatAsJavaScript converts node as JavaScript's String function does, which joins a list with commas.
func formatAsJavaScript(node *yaml.Node) string {
	if node != nil && node.Kind == yaml.MappingNode {
		return "[object Object]"
	}
	if node == nil || node.Kind != yaml.SequenceNode {
		return getScalar(node)
	}
	texts := make([]string, len(node.Content))
	for i, item := range node.Content {
		texts[i] = formatAsJavaScript(item)
	}
	return strings.Join(texts, ",")
}

// cutClaudeBlock ends the block at the next three dashes, even in the middle of a line.
func cutClaudeBlock(text string) (block, body string, found bool) {
	firstLine, rest, _ := strings.Cut(text, "\n")
	block, body, found = strings.Cut(rest, "---")
	if !found || trimTrailingSpace(firstLine) != "---" {
		return "", text, false
	}
	return strings.ReplaceAll(block, "\r\n", "\n"), body, true
}

// repairClaudeBlock quotes top-level values that contain YAML indicators, and replaces leading tabs with spaces.
func repairClaudeBlock(block string) string {
	isNonKeyRune := func(r rune) bool { return r != '_' && r != '-' && (r > unicode.MaxASCII || !unicode.IsLetter(r)) }
	lines := strings.Split(block, "\n")
	for i, line := range lines {
		unindented := strings.TrimLeft(line, "\t")
		lines[i] = strings.Repeat("  ", len(line)-len(unindented)) + unindented
		key, rest, _ := strings.Cut(line, ":")
		value := strings.TrimLeft(rest, " \t")
		if key == "" || strings.ContainsFunc(key, isNonKeyRune) || value == rest || stripQuotes(value) != value {
			continue
		}
		hasIndicator := strings.ContainsAny(value, "{}[]*&#!|>%@`") || strings.Contains(value, ": ") ||
			strings.HasPrefix(value, ",")
		if hasIndicator && (value[0] != '[' || !isYAML(line)) {
			lines[i] = key + ": " + addQuotes(value)
		}
	}
	return strings.Join(lines, "\n")
}

// extractFirstLine returns the first non-blank line of body without a heading marker, in at most 100 UTF-16 units.
func extractFirstLine(body string) string {
	const maxUnits, ellipsis = 100, "..."
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		if title := strings.TrimLeft(line, "#"); title != line && strings.TrimLeft(title, " \t") != title {
			line = strings.TrimSpace(title)
		}
		runes := []rune(line) // the conversion replaces invalid bytes
		if len(utf16.Encode(runes)) <= maxUnits {
			return string(runes)
		}
		end := 0
		for budget := maxUnits - len(ellipsis); budget >= utf16.RuneLen(runes[end]); end++ {
			budget -= utf16.RuneLen(runes[end])
		}
		return string(runes[:end]) + ellipsis
	}
	return "Skill"
}
