package configedit

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/skillroute/skillroute/internal/diagnostic"
)

// tomlDocument is a TOML file. TOML has many representations of one tree and restricts mixing them, so each edit
// generates candidate texts and accepts the first that decodes to the expected tree.
type tomlDocument struct {
	text, newline string
	tree          map[string]any
	statements    []statement
}

// statement is a table header or a key-value pair.
type statement struct {
	path                 []string // from the root, with indexes in arrays of tables
	tableDepth           int      // the number of leading elements of path that belong to the header
	start, end           int      // the byte range of its lines
	valueStart, valueEnd int      // the byte range of its value
}

func (s statement) isHeader() bool { return s.tableDepth == len(s.path) }

func parseTOML(text, newline string) (Document, error) {
	tree, err := decodeUserTOML(text)
	if err != nil {
		return nil, err
	}
	return &tomlDocument{text, newline, tree, parseStatements(text)}, nil
}

// decodeUserTOML is decodeTOML with a nesting limit and line numbers in errors, for text that the user wrote.
func decodeUserTOML(text string) (map[string]any, error) {
	// The library recurses without a bound, on brackets and on the dots of a key.
	for offset, depth, dots := 0, 0, 0; offset < len(text); offset++ {
		switch text[offset] {
		case '"', '\'':
			offset += measureString(text[offset:]) - 1
		case '#':
			offset += measureLine(text[offset:]) - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '.':
			dots++
		case '=', ',', '\n':
			dots = 0
		}
		if depth+dots > maxDepth {
			return nil, &diagnostic.Diagnostic{Line: 1 + strings.Count(text[:offset], "\n"), Message: "nested too deeply"}
		}
	}
	tree, err := decodeTOML(text)
	if err == nil {
		return tree, nil
	}
	failure := &diagnostic.Diagnostic{Line: 1, Message: strings.TrimPrefix(err.Error(), "toml: ")}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		failure.Line, _ = located.Position()
	}
	return nil, failure
}

func decodeTOML(text string) (map[string]any, error) {
	tree := map[string]any{}
	return tree, toml.Unmarshal([]byte(text), &tree)
}

func parseStatements(text string) (statements []statement) {
	var parser unstable.Parser
	var table []string
	lengths := map[string]int{} // the length so far of each array of tables
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		expression, s := parser.Expression(), statement{start: -1}
		if expression.Kind == unstable.KeyValue {
			s.path = slices.Clone(table)
		}
		for keys := expression.Key(); keys.Next(); {
			key := keys.Node()
			if s.start < 0 {
				s.start = strings.LastIndexByte(text[:key.Raw.Offset], '\n') + 1
			}
			s.path = append(s.path, string(key.Data))
			s.valueEnd = int(key.Raw.Offset + key.Raw.Length)
			list := strings.Join(s.path, "\x00")
			if keys.IsLast() && expression.Kind == unstable.ArrayTable {
				lengths[list]++
			}
			if lengths[list] > 0 {
				s.path = append(s.path, strconv.Itoa(lengths[list]-1))
			}
		}
		if expression.Kind == unstable.KeyValue {
			s.valueStart = len(text) - len(strings.TrimLeft(text[s.valueEnd:], " \t="))
			s.valueEnd = int(expression.Raw.Offset + expression.Raw.Length)
		} else {
			table = s.path
		}
		s.tableDepth = len(table)
		s.end = len(text)
		if strings.Contains(text[s.valueEnd:], "\n") {
			s.end = s.valueEnd + strings.IndexByte(text[s.valueEnd:], '\n') + 1
		}
		statements = append(statements, s)
	}
	return statements
}

func (d *tomlDocument) String() string { return d.text }
func (d *tomlDocument) Empty() bool    { return strings.TrimSpace(d.text) == "" }

func (d *tomlDocument) Has(path ...string) bool {
	_, _, found := lookUpPath(d.tree, path)
	return found
}

func (d *tomlDocument) Get(path ...string) (any, bool) {
	value, _, found := lookUpPath(d.tree, path)
	return convertToJSONTypes(value, false), found
}

func (d *tomlDocument) Set(path []string, raw json.RawMessage) error {
	value, err := convertFromJSON(raw)
	if err != nil {
		return err
	}
	return d.setValue(path, value)
}

func (d *tomlDocument) setValue(path []string, value any, preferred ...string) error {
	_, path, _ = lookUpPath(d.tree, path)
	expected, err := replaceValue(d.tree, path, 0, value)
	if err != nil {
		return err
	}
	rest := d.removeStatements(path)
	candidates := append(preferred, d.editInlineValue(path, encodeInline(value)), d.rewriteValue(path, expected))
	parent, last := path[:len(path)-1], path[len(path)-1:]
	if table, isTable := value.(map[string]any); isTable {
		candidates = append(candidates, d.appendSection(rest, "["+encodeDottedKey(path)+"]", table))
	}
	return d.acceptCandidate(path, expected, append(candidates, d.insertKey(path, value, len(parent)),
		d.appendSection(rest, "["+encodeDottedKey(parent)+"]", map[string]any{last[0]: value}), d.insertKey(path, value, 0)))
}

func (d *tomlDocument) Append(path []string, raw json.RawMessage) error {
	value, err := convertFromJSON(raw)
	if err != nil {
		return err
	}
	present, path, found := lookUpPath(d.tree, path)
	list, isList := present.([]any)
	if found && !isList {
		return newKindError(path, "a list")
	}
	preferred := []string{d.editInlineValue(append(slices.Clone(path), strconv.Itoa(len(list))), encodeInline(value))}
	if table, isTable := value.(map[string]any); isTable {
		preferred = append(preferred, d.appendSection(d.text, "[["+encodeDottedKey(path)+"]]", table))
	}
	return d.setValue(path, append(slices.Clone(list), value), preferred...)
}

func (d *tomlDocument) Delete(path []string) error {
	_, path, found := lookUpPath(d.tree, path)
	if !found {
		return nil
	}
	expected, _ := replaceValue(d.tree, path, 0, nil) // the path exists
	return d.acceptCandidate(path, expected,
		[]string{d.removeStatements(path), d.editInlineValue(path, ""), d.rewriteValue(path, expected)})
}

func (d *tomlDocument) Copy(path []string) (fragment Fragment) {
	value, path, found := lookUpPath(d.tree, path)
	if !found {
		return fragment
	}
	for _, s := range d.statements {
		if hasPrefix(s.path, path) {
			fragment.Source += d.text[s.start:s.end]
		}
	}
	fragment.Inline = encodeInline(value)
	return fragment
}

func (d *tomlDocument) Paste(path []string, fragment Fragment) error {
	wrapper, err := decodeTOML("v = " + fragment.Inline)
	if err != nil {
		return err
	}
	return d.setValue(path, wrapper["v"], d.appendBlock(d.removeStatements(path), fragment.Source))
}

// acceptCandidate accepts the first of candidates that decodes to expected.
func (d *tomlDocument) acceptCandidate(path []string, expected any, candidates []string) error {
	for _, text := range candidates {
		// An implicit table disappears with its last child, so the comparison ignores empty tables.
		if tree, err := decodeTOML(text); err == nil &&
			reflect.DeepEqual(convertToJSONTypes(tree, true), convertToJSONTypes(expected, true)) {
			_, _, exists := lookUpPath(tree, path)
			if _, _, isExpected := lookUpPath(expected, path); exists == isExpected {
				d.text = text
				d.tree = tree
				d.statements = parseStatements(text)
				return nil
			}
		}
	}
	return fmt.Errorf("%s cannot be changed without losing comments; write it as a [table] of its own", FormatPath(path))
}

// removeStatements returns the text without the statements at or below path.
func (d *tomlDocument) removeStatements(path []string) string {
	var out []byte
	offset, cutHeader := 0, false
	for _, s := range d.statements {
		if !hasPrefix(s.path, path) {
			continue
		}
		out = append(out, d.text[offset:s.start]...)
		offset = s.end
		cutHeader = cutHeader || s.isHeader()
		// Also remove the blank line that preceded the table.
		if after := d.text[offset:]; cutHeader && (after == "" || strings.HasPrefix(after, d.newline)) &&
			strings.HasSuffix(string(out), d.newline+d.newline) {
			out = out[:len(out)-len(d.newline)]
		}
	}
	return string(out) + d.text[offset:]
}

// editInlineValue returns the text with editInline applied to the inline value that contains path.
func (d *tomlDocument) editInlineValue(path []string, value string) string {
	for _, s := range d.statements {
		if !s.isHeader() && hasPrefix(path, s.path) {
			return d.text[:s.valueStart] + editInline(d.text[s.valueStart:s.valueEnd], path[len(s.path):], value) +
				d.text[s.valueEnd:]
		}
	}
	return d.text
}

// rewriteValue returns the text with the value that contains path re-encoded from expected, unless that value contains
// comments.
func (d *tomlDocument) rewriteValue(path []string, expected any) string {
	for _, s := range d.statements {
		if !s.isHeader() && hasPrefix(path, s.path) {
			commented := strings.Contains(d.text[s.valueStart:s.valueEnd], "\n") &&
				strings.Contains(d.text[s.valueStart:s.valueEnd], "#")
			if value, _, found := lookUpPath(expected, s.path); found && !commented {
				return d.text[:s.valueStart] + encodeInline(value) + d.text[s.valueEnd:]
			}
		}
	}
	return d.text
}

// insertKey returns the text with a key-value pair added to the deepest table above path, if the path of that table has
// at least depth elements.
func (d *tomlDocument) insertKey(path []string, value any, depth int) string {
	offset, table := 0, 0
	for _, s := range d.statements {
		if s.tableDepth >= table && s.tableDepth < len(path) && hasPrefix(path, s.path[:s.tableDepth]) {
			offset = s.end
			table = s.tableDepth
		}
	}
	if table < depth {
		return d.text
	}
	return d.terminateLine(d.text[:offset]) + encodeDottedKey(path[table:]) + " = " + encodeInline(value) + d.newline +
		d.text[offset:]
}

func (d *tomlDocument) appendSection(text, header string, table map[string]any) string {
	return d.appendBlock(text, header+d.newline+strings.ReplaceAll(encodeTOML(table), "\n", d.newline))
}

func (d *tomlDocument) appendBlock(text, block string) string {
	if text == "" {
		return block
	}
	return d.terminateLine(text) + d.newline + block
}

func (d *tomlDocument) terminateLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + d.newline
}
