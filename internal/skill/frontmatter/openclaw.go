package frontmatter

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ParseOpenClaw is the Dialect of OpenClaw.
func ParseOpenClaw(document *Document) (Fields, *Problem) {
	text := strings.TrimPrefix(document.Text, byteOrderMark)
	if strings.HasPrefix(text, "---\r") && !strings.HasPrefix(text, "---\r\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	block, problem := cutBlock(text, trimTrailingSpace)
	if problem != nil {
		return Fields{}, problem
	}
	mapping, problem := parseWithRepair(document.parseBlockAsJavaScript, block, repairOpenClawBlock)
	if problem != nil {
		return Fields{}, problem
	}
	fields := Fields{
		Name:        formatOpenClawValue(mapping, block, "name"),
		Description: formatOpenClawValue(mapping, block, "description"),
		Restriction: checkManualOnly(mapping, "$"),
		Warnings:    checkTruncation(findValue(mapping, "description")),
	}
	if problem := checkNestedDuplicateKeys(mapping); problem != nil {
		return fields, problem
	}
	if fields.Description == "" {
		return fields, newMissingDescription()
	}
	if text := formatOpenClawValue(mapping, block, "metadata"); strings.Contains(text, "claw") {
		metadata := decodeJSON5Object(text)
		fields.Requirements = extractRequirements(metadata)
		if metadata == nil && strings.HasPrefix(text, "{") {
			fields.Warnings = append(fields.Warnings, Problem{
				Code:    CodeMisread,
				Line:    findValue(mapping, "metadata").Line + 1,
				Message: "metadata is on one line but is not JSON5, so its requirements are ignored",
				Fix:     "put its strings in quotes, or write it as indented YAML",
			})
		}
	}
	return fields, nil
}

// checkNestedDuplicateKeys reports the first repeated key at any depth of node.
func checkNestedDuplicateKeys(node *yaml.Node) *Problem {
	problem := checkDuplicateKeys(node, func(string) bool { return true })
	for _, child := range node.Content {
		if problem == nil && child.Content != nil {
			problem = checkNestedDuplicateKeys(child)
		}
	}
	return problem
}

// repairOpenClawBlock quotes the values of description, summary and read_when if their own line is invalid.
func repairOpenClawBlock(block string) string {
	lines := strings.Split(strings.TrimSuffix(block, "\n"), "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		isFreeText := key == "description" || (key == "summary" || key == "read_when") && strings.Contains(value, ": ")
		if !isFreeText || isYAML(line) {
			continue
		}
		// The parser attributes an unclosed quote to the last line of the block.
		hasUnclosedQuote := isYAML(line + value[:min(len(value), 1)])
		if !hasUnclosedQuote || i == len(lines)-1 {
			lines[i] = key + ": " + addQuotes(stripQuotes(value))
		}
	}
	return strings.Join(lines, "\n")
}

// formatOpenClawValue returns the value of key as text. A sequence or mapping becomes JSON, unless the key's line in
// block contains a second colon: then the result is the rest of that line.
func formatOpenClawValue(mapping *yaml.Node, block, key string) string {
	node := findValue(mapping, key)
	if node == nil || node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		return strings.TrimSpace(getScalar(node))
	}
	if raw := findRawValue(block, key); node.Kind == yaml.ScalarNode || strings.Contains(raw, ":") {
		return raw
	}
	var value any
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if node.Decode(&value) != nil || encoder.Encode(value) != nil {
		return ""
	}
	return strings.TrimSpace(text.String())
}
