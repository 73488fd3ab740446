// Package frontmatter parses the YAML block at the top of a SKILL.md.
//
// Hosts disagree on where the block ends and on which syntax errors they repair, so each host has a Dialect that
// reproduces its parser. ParseLenient recovers as much as possible for routing, and DecodeStrict accepts only what
// the Agent Skills specification allows.
package frontmatter

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

const byteOrderMark = "\ufeff"

// The codes of the problems that a Dialect reports.
const (
	CodeInvalid     = "invalid"     // the host skips the skill
	CodeMisread     = "misread"     // the host loads the skill, but not as its author intended
	CodeUnknown     = "cannot-tell" // the host's behaviour cannot be determined
	CodeManualOnly  = "manual-only" // the host loads the skill only when the user names it
	CodeConditional = "conditional" // the host lists the skill only after a matching file is read
)

// Problem is a defect in the frontmatter, or a key in it that restricts the skill's visibility.
type Problem struct {
	Code    string
	Line    int // in the file, from 1; 0 if it concerns the whole file
	Message string
	Fix     string
}

// Fields is what a host reads from a skill's file.
type Fields struct {
	Name         string
	Description  string
	IsFromBody   bool     // Description is the first line of the body
	Restriction  *Problem // a key that hides the skill from the model, or nil
	Requirements *Requirements
	Warnings     []Problem
}

// Dialect parses a document as one host does. It returns a Problem if the host does not load the skill.
type Dialect func(*Document) (Fields, *Problem)

// Document is the undecoded text of a SKILL.md. It is safe for concurrent use, and caches the last block that was
// parsed, because most dialects extract the same one.
type Document struct {
	Text           string // the frontmatter and at least the start of the body
	HasInvalidUTF8 bool   // anywhere in the file

	mutex       sync.Mutex
	cachedBlock string
	cachedNode  *yaml.Node
	cachedErr   error
}

// parseBlock is parseLimitedMapping with the document's cache.
func (d *Document) parseBlock(block string) (*yaml.Node, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if block != d.cachedBlock || block == "" {
		d.cachedBlock = block
		d.cachedNode, d.cachedErr = parseLimitedMapping(block)
	}
	return d.cachedNode, d.cachedErr
}

// parseBlockAsJavaScript parses block as JavaScript's YAML libraries do. They also accept the control characters
// U+0080 to U+009F, surrogate pairs written as \u escapes, and "&nbsp;" as an anchor.
func (d *Document) parseBlockAsJavaScript(block string) (*yaml.Node, error) {
	node, err := d.parseBlock(block)
	if err == nil {
		return node, nil
	}
	const privateUseBase = 0x10F000 // the control characters are mapped here during parsing
	surrogatePair := regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}`)
	normalized := surrogatePair.ReplaceAllStringFunc(remapControls(block, 0, privateUseBase), decodeSurrogatePair)
	normalized = strings.ReplaceAll(normalized, "\n&nbsp;", "\n&nbsp")
	if normalized == block {
		return nil, err
	}
	node, err = parseLimitedMapping(normalized)
	if err != nil {
		return nil, err
	}
	for _, value := range node.Content {
		value.Value = remapControls(value.Value, privateUseBase, 0)
	}
	return node, nil
}

// remapControls moves the runes from oldBase+0x80 to oldBase+0x9F to the same offsets from newBase.
func remapControls(text string, oldBase, newBase rune) string {
	return strings.Map(func(r rune) rune {
		if r >= oldBase+0x80 && r < oldBase+0xA0 {
			return r - oldBase + newBase
		}
		return r
	}, text)
}

func decodeSurrogatePair(escapes string) (character string) {
	_ = json.Unmarshal([]byte(`"`+escapes+`"`), &character) // two \u escapes are valid JSON
	return character
}
