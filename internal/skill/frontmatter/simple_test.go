package frontmatter

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"go.yaml.in/yaml/v3"
)

// describeNode formats the properties of node that the dialects read.
func describeNode(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode {
		return fmt.Sprintf("%q@%d null=%t bool=%t plain=%t",
			node.Value, node.Line, node.Tag == "!!null", node.Tag == "!!bool", node.Style == 0)
	}
	var parts []string
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			parts = append(parts, fmt.Sprintf("%q@%d:", child.Value, child.Line))
		} else {
			parts = append(parts, describeNode(child))
		}
	}
	return fmt.Sprint(node.Kind, parts)
}

// checkFastPath reports whether parseSimple accepts block, and fails the test if it disagrees with the YAML parser.
func checkFastPath(t *testing.T, block string) bool {
	simple := parseSimple(block)
	if simple == nil {
		return false
	}
	if full, err := ParseMapping(block); err != nil {
		t.Fatalf("%q is not YAML: %v", block, err)
	} else if describeNode(simple) != describeNode(full) {
		t.Fatalf("%q:\nfast path %s\nparser    %s", block, describeNode(simple), describeNode(full))
	}
	return true
}

func TestParseSimple_MatchesYAMLParser(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	taken := 0
	starts := []string{"name: ", "description: ", "metadata:", "  key: ", "  - ", "   key: ", "- ", "", "x:"}
	pieces := []string{"word", "word", "word", " ", " ", ":", "#", `"`, "'", `\`, "-", "[", "}", "é",
		"\t", "\u2028", "\u00a0", "null", "true", "1.0", "~", "*", ","}
	for range 50_000 {
		block := ""
		for range 1 + random.IntN(3) {
			block += starts[random.IntN(len(starts))]
			for range random.IntN(4) {
				block += pieces[random.IntN(len(pieces))]
			}
			block += "\n"
		}
		if checkFastPath(t, block) {
			taken++
		}
	}
	if taken < 1000 {
		t.Errorf("the fast path was taken only %d times", taken)
	}
}

func FuzzDialects(f *testing.F) {
	f.Add("name: a\ndescription: \"b: c\"\nmetadata:\n  tags: x\nlist:\n  - y\n")
	f.Add("description: Use when: x #1\nsummary: a: b\n" +
		"metadata: {\"openclaw\": {\"os\": \"a, b\", \"emoji\": \"\\ud83e\\udd80\"}}\npaths: [a]\n")
	f.Fuzz(func(t *testing.T, block string) {
		checkFastPath(t, block)
		for i, parse := range []Dialect{ParseClaude, ParseOpenClaw, ParseCodex, ParseGemini, ParseOpenCode, ParseCursor} {
			fields, problem := parse(&Document{Text: "---\n" + block + "---\nBody.\n"})
			if problem == nil && fields.Description == "" {
				t.Errorf("dialect %d loads %q without a description", i, block)
			}
		}
	})
}
