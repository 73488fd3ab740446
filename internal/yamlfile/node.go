package yamlfile

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Pairs yields the keys and values of a mapping, and nothing for any other node.
func Pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if node == nil || node.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(node.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// Lookup follows keys through nested mappings, matching them as FoldKey does. It returns nil if one is absent.
func Lookup(node *yaml.Node, keys ...string) *yaml.Node {
	for _, name := range keys {
		mapping := node
		expected := FoldKey(name)
		node = nil
		for key, value := range Pairs(mapping) {
			if FoldKey(key.Value) == expected {
				node = value
			}
		}
	}
	return node
}

// DecodeEnum sets *into to the one of words that equals the value of node, ignoring case. An error names key.
func DecodeEnum[Word ~string](node *yaml.Node, key string, into *Word, words ...Word) error {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = string(word)
		if strings.EqualFold(node.Value, names[i]) {
			*into = word
			return nil
		}
	}
	return fmt.Errorf("line %d: %s must be %s", node.Line, key, strings.Join(names, " or "))
}

// Strings is a list that may also be written as one string.
type Strings []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (s *Strings) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*s = Strings{node.Value}
	} else if err := node.Decode((*[]string)(s)); err != nil {
		return err
	}
	*s = slices.DeleteFunc(*s, func(item string) bool { return strings.TrimSpace(item) == "" })
	return nil
}

// Names is a list that may also be written as one string, with commas between the items.
type Names []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (n *Names) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return (*Strings)(n).UnmarshalYAML(node)
	}
	*n = Names{}
	for item := range strings.FieldsFuncSeq(node.Value, func(r rune) bool { return strings.ContainsRune(",，、\n", r) }) {
		item = strings.TrimSpace(item)
		if item != "" {
			*n = append(*n, item)
		}
	}
	return nil
}

// UnmarshalJSON implements json.Unmarshaler, for the types that both formats fill.
func (n *Names) UnmarshalJSON(text []byte) error {
	var one string
	if text[0] == '"' && json.Unmarshal(text, &one) == nil {
		return n.UnmarshalYAML(&yaml.Node{Kind: yaml.ScalarNode, Value: one})
	}
	return json.Unmarshal(text, (*[]string)(n))
}
