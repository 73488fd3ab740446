package manifest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/yamlfile"
)

// source is YAML text, edited at the positions of its parsed nodes, because the YAML library's encoder drops blank
// lines and alignment. An edit of an unusual layout may produce incorrect text, which the Editor rejects.
type source struct{ text, newline string }

func (s source) String() string { return s.text }

func (s source) replaceRange(from, to int, with string) source {
	to = min(to, len(s.text))
	return source{s.text[:min(from, to)] + strings.ReplaceAll(with, "\n", s.newline) + s.text[to:], s.newline}
}

func (s source) insertText(offset int, text string) source {
	return s.replaceRange(offset, offset, text)
}

// withFinalNewline appends a newline to a non-empty text that lacks one.
func (s source) withFinalNewline() source {
	if s.text == "" || strings.HasSuffix(s.text, "\n") {
		return s
	}
	return s.insertText(len(s.text), "\n")
}

// findLineStart returns the offset of a line, or the text's length for one past the end.
func (s source) findLineStart(number int) (offset int) {
	for line := range strings.Lines(s.text) {
		number--
		if number <= 0 {
			break
		}
		offset += len(line)
	}
	return offset
}

func (s source) findNodeStart(node *yaml.Node) int {
	offset := s.findLineStart(node.Line)
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[offset:])
		offset += size
	}
	return offset
}

// findNodeEnd returns the offset after a single-line scalar or an alias.
func (s source) findNodeEnd(node *yaml.Node) int {
	length := len(node.Value)
	if node.Kind == yaml.AliasNode {
		length++
	} else if node.Style&yaml.SingleQuotedStyle != 0 {
		length += 2 + strings.Count(node.Value, "'")
	} else if node.Style&yaml.DoubleQuotedStyle != 0 {
		length += 2 + strings.Count(node.Value, `"`) + strings.Count(node.Value, `\`)
	}
	return min(s.findNodeStart(node)+length, len(s.text))
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

func renderNode(node *yaml.Node, indent int) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(indent)
	_ = encoder.Encode(node) // it was made from strings
	return strings.TrimSuffix(out.String(), "\n")
}

func newScalarNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func newPairNode(name string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{newScalarNode(name), value}}
}

func encodeNode(value any, style yaml.Style) *yaml.Node {
	var node yaml.Node
	_ = node.Encode(value) // it is made of strings
	node.Style = style
	return &node
}

func findKey(mapping *yaml.Node, name string) *yaml.Node {
	for key := range yamlfile.Pairs(mapping) {
		if key.Value == name {
			return key
		}
	}
	return nil
}

// renderItem quotes name as necessary for both flow and block sequences.
func renderItem(name string) string {
	list := renderNode(&yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle,
		Content: []*yaml.Node{newScalarNode(name)}}, 2)
	return list[1 : len(list)-1]
}

// addKey adds name: value to the mapping under key, which may be empty.
func (s source) addKey(key, mapping *yaml.Node, name string, value *yaml.Node) source {
	pair := newPairNode(name, value)
	if isFlow(mapping) && len(mapping.Content) > 0 {
		pair.Style = yaml.FlowStyle
		return s.insertText(s.findNodeStart(mapping.Content[0]), strings.TrimSuffix(renderNode(pair, 2)[1:], "}")+", ")
	}
	step := 2
	if len(mapping.Content) > 0 {
		step = max(mapping.Content[0].Column-key.Column, 1)
	} else if isFlow(mapping) {
		s = s.replaceRange(s.findNodeStart(mapping)-len(" "), s.findNodeStart(mapping)+len("{}"), "")
	} else if mapping.Value != "" { // ~ or null
		s = s.replaceRange(s.findNodeStart(mapping)-len(" "), s.findNodeEnd(mapping), "")
	}
	var lines strings.Builder
	for line := range strings.Lines(renderNode(pair, max(step, 2)) + "\n") {
		lines.WriteString(strings.Repeat(" ", key.Column-1+step) + line)
	}
	s = s.withFinalNewline()
	return s.insertText(s.findBlockEnd(key), lines.String())
}

// removeKey removes a key that starts its line, with the lines indented under it.
func (s source) removeKey(key *yaml.Node) source {
	return s.replaceRange(s.findLineStart(key.Line), s.findBlockEnd(key), "")
}

// setList sets name to items in the mapping under key. It calls edit if the existing value is a YAML sequence, and
// otherwise writes a new flow sequence.
func (s source) setList(key, mapping *yaml.Node, name string, items []string,
	edit func(list *yaml.Node) source) source {
	for listKey, list := range yamlfile.Pairs(mapping) {
		if listKey.Value == name && list.Kind == yaml.SequenceNode {
			return edit(list)
		} else if listKey.Value == name {
			return s.replaceValue(listKey, list, encodeNode(items, yaml.FlowStyle))
		}
	}
	return s.addKey(key, mapping, name, encodeNode(items, yaml.FlowStyle))
}

// findBlockEnd returns the offset after the last line that is indented under a key.
func (s source) findBlockEnd(key *yaml.Node) int {
	end := s.findLineStart(key.Line + 1)
	offset := end
	for line := range strings.Lines(s.text[end:]) {
		offset += len(line)
		content := strings.TrimSpace(line)
		if content != "" && len(line)-len(strings.TrimLeft(line, " ")) >= key.Column {
			end = offset
		} else if content != "" && content[0] != '#' {
			break
		}
	}
	return end
}

// replaceValue replaces old, which is a scalar, an alias or empty, with value.
func (s source) replaceValue(key, old, value *yaml.Node) source {
	if old.Value == "" && old.Style == 0 {
		return s.insertText(s.findNodeEnd(key)+len(":"), " "+renderNode(value, 2))
	}
	return s.replaceRange(s.findNodeStart(old), s.findNodeEnd(old), renderNode(value, 2))
}

func (s source) addItem(list *yaml.Node, name string, first bool) source {
	item := renderItem(name)
	if len(list.Content) == 0 {
		return s.insertText(s.findNodeStart(list)+len("["), item)
	}
	head, last := list.Content[0], list.Content[len(list.Content)-1]
	switch dash := s.text[s.findLineStart(head.Line):s.findNodeStart(head)]; {
	case isFlow(list) && first:
		return s.insertText(s.findNodeStart(head), item+", ")
	case isFlow(list):
		return s.insertText(s.findNodeEnd(last), ", "+item)
	case first:
		return s.insertText(s.findLineStart(head.Line), dash+item+"\n")
	default:
		s = s.withFinalNewline()
		return s.insertText(s.findLineStart(last.Line+1), dash+item+"\n")
	}
}

// removeItem removes every item equal to name, in reverse order so that earlier offsets remain valid.
func (s source) removeItem(list *yaml.Node, name string) source {
	for _, item := range slices.Backward(list.Content) {
		if !strings.EqualFold(strings.TrimPrefix(item.Value, "/"), name) {
			continue
		}
		from := s.findNodeStart(item)
		to := s.findNodeEnd(item)
		line := s.findLineStart(item.Line)
		before, after := s.text[line:from], s.text[to:max(s.findLineStart(item.Line+1), to)]
		rest := strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(after, " \t"), ","), " \t")
		switch alone := strings.Trim(before, " -") == ""; {
		case alone && strings.TrimSpace(rest) == "":
			s = s.replaceRange(line, to+len(after), "")
		case alone && !isFlow(list): // its comment stays
			s = s.replaceRange(line+strings.IndexAny(before+"-", "-"), to+len(after)-len(rest), "")
		case strings.HasPrefix(strings.TrimLeft(after, " \t"), ","):
			s = s.replaceRange(from, to+len(after)-len(rest), "")
		default:
			s = s.replaceRange(line+len(strings.TrimRight(before, ", ")), to, "")
		}
	}
	return s
}
