package yamlfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
)

// TypeMismatchError is the Cause of a diagnostic about a value that cannot be decoded into GoType.
type TypeMismatchError struct{ GoType string }

func (e *TypeMismatchError) Error() string { return "cannot decode the value into " + e.GoType }

// Diagnose is ConvertError for a text that does not parse. If text contains a code fence, a tab in an indentation or a
// no-break space, it reports that instead of the parser's error.
func Diagnose(file, text string, err error) *diagnostic.Diagnostic {
	for i, line := range strings.Split(text, "\n") {
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
		switch content := line[len(indent):]; {
		case content == "" || content[0] == '#':
		case strings.HasPrefix(line, "```"):
			return &diagnostic.Diagnostic{File: file, Line: i + 1, Message: "a Markdown code fence is not YAML; remove it"}
		case strings.Contains(indent, "\t"):
			return &diagnostic.Diagnostic{File: file, Line: i + 1, Message: "indented with a tab; YAML needs spaces"}
		case strings.Contains(indent, "\u00a0") || strings.Contains(content, ":\u00a0") ||
			strings.HasPrefix(content, "-\u00a0"):
			return &diagnostic.Diagnostic{
				File:    file,
				Line:    i + 1,
				Message: "contains a no-break space where YAML needs a plain one",
			}
		}
	}
	return ConvertError(file, err)
}

// ConvertError turns an error of the YAML library into a Diagnostic.
func ConvertError(file string, err error) *diagnostic.Diagnostic {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = mismatch.Errors[0]
	}
	if strings.HasPrefix(message, "unknown anchor ") { // the library quotes the value, which may be a password
		message = "a value that starts with * refers to no anchor; put it in quotes"
	}
	message, goType := rewriteTypeError(message)
	located := &diagnostic.Diagnostic{File: file, Message: message}
	if goType != "" {
		located.Cause = &TypeMismatchError{GoType: goType}
	}
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		number, cause, _ := strings.Cut(rest, ": ")
		if line, err := strconv.Atoi(number); err == nil {
			located.Line = line
			located.Message = cause
		}
	}
	return located
}

// rewriteTypeError rewrites a message that names Go types in terms of YAML, and returns the Go type that it named.
func rewriteTypeError(message string) (reworded, goType string) {
	where, rest, mismatch := strings.Cut(message, "cannot unmarshal ")
	into := strings.LastIndex(rest, " into ")
	if !mismatch || into < 0 {
		return message, ""
	}
	found := strings.NewReplacer("!!seq", "a list", "!!map", "keys and values", "!!str ", "", "!!int ", "", "!!float ",
		"", "!!bool ", "").Replace(rest[:into])
	expected := "keys and values"
	goType = rest[into+len(" into "):]
	switch {
	case goType == "bool":
		expected = "true or false"
	case goType == "string":
		expected = "text (in quotes, if it contains a colon)"
	case strings.HasPrefix(goType, "int"), strings.HasPrefix(goType, "float"):
		expected = "a number"
	case strings.HasPrefix(goType, "[]"):
		expected = "a list"
	}
	// The YAML library quotes the start of the value, which in env or headers is a secret.
	if strings.HasSuffix(found, "`") && (expected == "keys and values" || expected == "a list") {
		found = "a single value"
	}
	return fmt.Sprintf("%sexpected %s, not %s", where, expected, found), goType
}
