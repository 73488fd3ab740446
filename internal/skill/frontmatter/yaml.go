package frontmatter

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/yamlfile"
)

// maxBlockBytes bounds the YAML parser's work on one skill.
const maxBlockBytes = 64 << 10

var errBlockTooLarge = errors.New("the frontmatter is larger than skillroute's limit of 64 KiB")

// ParseMapping parses text as a YAML mapping. Empty text is an empty mapping.
func ParseMapping(text string) (*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: expected key: value", document.Content[0].Line)
	}
	return document.Content[0], nil
}

// parseLimitedMapping is ParseMapping for at most maxBlockBytes.
func parseLimitedMapping(block string) (*yaml.Node, error) {
	if len(block) > maxBlockBytes {
		return nil, errBlockTooLarge
	}
	if node := parseSimple(block); node != nil {
		return node, nil
	}
	return ParseMapping(block)
}

func isYAML(text string) bool { return yaml.Unmarshal([]byte(text), new(yaml.Node)) == nil }

// cutAtFence splits text around its first line for which isFence is true. Lines include their terminator.
func cutAtFence(text string, isFence func(line string) bool) (before, after string, found bool) {
	offset := 0
	for line := range strings.Lines(text) {
		if isFence(line) {
			return text[:offset], text[offset+len(line):], true
		}
		offset += len(line)
	}
	return "", "", false
}

// cutBlock returns the lines between a first line of --- and the next such line. trim removes the white space that
// the host allows around the dashes.
func cutBlock(text string, trim func(string) string) (string, *Problem) {
	isFence := func(line string) bool { return trim(line) == "---" }
	firstLine, rest, _ := strings.Cut(text, "\n")
	if isFence(firstLine) {
		if block, _, found := cutAtFence(rest, isFence); found {
			return strings.ReplaceAll(block, "\r\n", "\n"), nil
		}
	}
	return "", diagnoseMissingBlock(text)
}

func trimTrailingSpace(line string) string { return strings.TrimRight(line, " \t\r\n") }

// findValue returns the last value of the case-sensitive key name in mapping, or nil. It resolves an alias.
func findValue(mapping *yaml.Node, name string) (found *yaml.Node) {
	for key, value := range yamlfile.Pairs(mapping) {
		if key.Value == name {
			found = value
		}
	}
	if found != nil && found.Kind == yaml.AliasNode {
		return found.Alias
	}
	return found
}

// getScalar returns the text of node, or "" if node is nil, null, a sequence or a mapping.
func getScalar(node *yaml.Node) string {
	if node == nil || node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return ""
	}
	return node.Value
}

// findRawValue returns the unparsed remainder of the first line of block that starts with key and a colon.
func findRawValue(block, key string) string {
	_, rest, _ := strings.Cut("\n"+block, "\n"+key+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(line)
}

func addQuotes(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func stripQuotes(value string) string {
	if len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[0] == value[len(value)-1] {
		return value[1 : len(value)-1]
	}
	return value
}

// CollapseSpace trims text and replaces each run of white space in it with one space.
func CollapseSpace(text string) string {
	isOtherSpace := func(r rune) bool { return (r < ' ' || r > '~') && unicode.IsSpace(r) }
	if !strings.Contains(text, "  ") && !strings.ContainsFunc(text, isOtherSpace) {
		return strings.Trim(text, " ")
	}
	return strings.Join(strings.Fields(text), " ")
}

// IsTrue reports whether text is a spelling of true that hosts accept in a flag.
func IsTrue(text string) bool {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		return true
	}
	return false
}

// parseWithRepair parses block, and if that fails, the result of repair(block).
func parseWithRepair(
	parse func(string) (*yaml.Node, error), block string, repair func(string) string,
) (*yaml.Node, *Problem) {
	if mapping, err := parse(block); err == nil {
		return mapping, nil
	}
	repaired := repair(block)
	mapping, err := parse(repaired)
	if err != nil {
		return nil, diagnoseSyntaxError(repaired, err)
	}
	return mapping, nil
}
