// Package configedit owns reading and editing JSON, JSON5, TOML and line-based files. An edit preserves every byte
// outside the value that it changes.
package configedit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Format is the syntax of a document.
type Format string

// The formats. JSON may have comments and trailing commas.
const (
	JSON  Format = "json"
	JSON5 Format = "json5"
	TOML  Format = "toml"
	Lines Format = "lines"
)

// Document is a parsed file that can be edited.
//
// A path is a list of keys. Within a list, a path element is an index, or key=value for the first element that has
// that member.
type Document interface {
	// Get returns the value at a path as encoding/json would decode it.
	Get(path ...string) (value any, found bool)
	// Has reports whether path exists, without decoding its value.
	Has(path ...string) bool
	// Set adds or replaces the value at path, and creates missing parent objects.
	Set(path []string, value json.RawMessage) error
	// Append adds value to the end of the list at path, and creates the list if it is missing.
	Append(path []string, value json.RawMessage) error
	// Delete removes the value at path. Adjacent comments on their own lines are preserved.
	Delete(path []string) error
	// Copy returns the source text of the value at path.
	Copy(path []string) Fragment
	// Paste is Set for a fragment that Copy returned.
	Paste(path []string, fragment Fragment) error
	// Empty reports whether the document has neither a value nor a comment.
	Empty() bool
	String() string
}

// Fragment is the source text of a value, including its comments.
type Fragment struct {
	Source string `json:"source"`
	Inline string `json:"inline,omitempty"` // for TOML, the inline form, used where Source is not valid
}

// Parse parses text, whose root must be an object. Blank text is an empty object. A syntax error is a
// *diagnostic.Diagnostic that never quotes text, which may contain secrets.
func Parse(format Format, text string) (Document, error) {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	switch format {
	case TOML:
		return parseTOML(text, newline)
	case Lines:
		return &linesDocument{slices.Collect(strings.Lines(text)), newline}, nil
	}
	return parseJSON(text, newline, format == JSON5)
}

// Decode reads JSON, JSON5 or TOML into the types of encoding/json. JSON may be any value, and is nil if blank.
func Decode(format Format, text string) (any, error) {
	if format != TOML {
		return (&jsonParser{text: text, json5: format == JSON5}).decodeDocument()
	}
	tree, err := decodeUserTOML(text)
	return convertToJSONTypes(tree, false), err
}

// DecodeAsWritten is Decode for JSON or JSON5, with each number as a json.Number of its source text. A key for which
// isUniqueKey returns true is an error if it repeats within an object.
func DecodeAsWritten(format Format, text string, isUniqueKey func(string) bool) (any, error) {
	return (&jsonParser{text: text, json5: format == JSON5, numbersAsWritten: true,
		isUniqueKey: isUniqueKey}).decodeDocument()
}

// FormatPath joins path with dots, for display.
func FormatPath(path []string) string { return strings.Join(path, ".") }

func newKindError(path []string, expected string) error {
	return fmt.Errorf("%s is not %s", FormatPath(path), expected)
}

// findElementIndex returns the index that the path element step selects in a list of length n, or -1.
func findElementIndex(step string, n int, member func(i int, key string) any) int {
	if key, expected, selects := strings.Cut(step, "="); selects {
		for i := range n {
			if member(i, key) == expected {
				return i
			}
		}
	} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < n {
		return i
	}
	return -1
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}
