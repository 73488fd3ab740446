package frontmatter

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// DecodeStrict returns the frontmatter of text, or nil unless it starts on the first line and is valid YAML.
// Timestamps are decoded as strings, so that they keep their spelling.
func DecodeStrict(text string) map[string]any {
	rest, isOpened := strings.CutPrefix(text, "---\n")
	block, _, isClosed := strings.Cut(rest, "\n---")
	if !isOpened || !isClosed {
		return nil
	}
	mapping, err := ParseMapping(block + "\n")
	if err != nil {
		return nil
	}
	retagTimestamps(mapping)
	var fields map[string]any
	if mapping.Decode(&fields) != nil {
		return nil
	}
	return fields
}

func retagTimestamps(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for _, child := range node.Content {
		retagTimestamps(child)
	}
}
