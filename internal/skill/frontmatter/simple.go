package frontmatter

import (
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// parseSimple is a fast path for the most common frontmatter: "key: text" lines, with at most one nested level. It is
// about ten times as fast as the YAML parser. It returns nil for any input that YAML might interpret differently.
func parseSimple(block string) *yaml.Node {
	nodes := make([]yaml.Node, 1, 3+2*strings.Count(block, "\n")) // never reallocated, so pointers stay valid
	addChild := func(parent *yaml.Node, node yaml.Node) *yaml.Node {
		nodes = append(nodes, node)
		parent.Content = append(parent.Content, &nodes[len(nodes)-1])
		return &nodes[len(nodes)-1]
	}
	root := &nodes[0]
	root.Kind = yaml.MappingNode
	var lineNumber, nestedIndent int
	var nested *yaml.Node // the value of the last top-level key, if it had none on its own line
	for line := range strings.Lines(block) {
		lineNumber++
		line = strings.TrimRight(line, " \n")
		if line == "" {
			continue
		}
		entry := strings.TrimLeft(line, " ")
		parent := root
		switch indent := len(line) - len(entry); {
		case indent == 0:
			nested = nil
			nestedIndent = 0
		case nested == nil || nestedIndent != 0 && indent != nestedIndent:
			return nil
		default:
			parent = nested
			nestedIndent = indent
		}
		kind := yaml.SequenceNode
		text, isItem := strings.CutPrefix(entry, "- ")
		key, value, hasKey := strings.Cut(entry, ":")
		if !isItem || parent == root {
			kind = yaml.MappingNode
			text = strings.TrimLeft(value, " ")
			if !hasKey || !isSimpleKey(key) || value != "" && text == value {
				return nil
			}
		}
		if parent.Kind != yaml.ScalarNode && parent.Kind != kind {
			return nil
		}
		parent.Kind = kind
		parent.Tag = ""
		if kind == yaml.MappingNode {
			addChild(parent, yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: lineNumber})
		}
		if text == "" && parent == root {
			nested = addChild(root, yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: lineNumber})
		} else if node, ok := parseSimpleScalar(text, lineNumber); ok {
			addChild(parent, node)
		} else {
			return nil
		}
	}
	return root
}

func isSimpleKey(key string) bool {
	for i, c := range []byte(key) {
		if letter := 'a' <= c|0x20 && c|0x20 <= 'z'; !letter && (i == 0 || c != '-' && c != '_') {
			return false
		}
	}
	return key != "" && len(key) < 100
}

func parseSimpleScalar(text string, line int) (node yaml.Node, ok bool) {
	node = yaml.Node{Kind: yaml.ScalarNode, Value: stripQuotes(text), Line: line}
	for _, r := range text {
		if r < ' ' || r >= 0x7f && (!unicode.IsGraphic(r) || r == unicode.ReplacementChar) {
			return node, false
		}
	}
	if node.Value != text {
		node.Style = yaml.DoubleQuotedStyle
		return node, !strings.Contains(node.Value, text[:1]) && !strings.Contains(text, `\`)
	}
	// The dialects distinguish only null and boolean values from strings.
	if text == "true" || text == "false" {
		node.Tag = "!!bool"
		return node, true
	}
	for _, special := range []string{"", "null", "true", "false"} {
		if strings.EqualFold(text, special) {
			return node, false
		}
	}
	return node, !strings.ContainsAny(text[:1], " -?:,[]{}#&*!|>'\"%@`~<=") && !strings.Contains(text, ": ") &&
		!strings.Contains(text, " #") && !strings.HasSuffix(text, ":")
}
