package configedit

import (
	"encoding/json"
	"slices"
	"strings"
)

// linesDocument is a file like .gitignore. Each line is a path of one element, whose value is true.
type linesDocument struct {
	lines   []string // including their newlines
	newline string
}

func (d *linesDocument) String() string { return strings.Join(d.lines, "") }
func (d *linesDocument) Empty() bool    { return strings.TrimSpace(d.String()) == "" }

func newLineMatcher(path []string) func(string) bool {
	return func(line string) bool { return len(path) == 1 && strings.TrimRight(line, "\r\n") == path[0] }
}

func (d *linesDocument) Has(path ...string) bool {
	return slices.ContainsFunc(d.lines, newLineMatcher(path))
}
func (d *linesDocument) Get(path ...string) (any, bool) { return true, d.Has(path...) }

func (d *linesDocument) Set(path []string, _ json.RawMessage) error {
	if last := len(d.lines) - 1; last >= 0 && !strings.HasSuffix(d.lines[last], "\n") {
		d.lines[last] += d.newline
	}
	d.lines = append(d.lines, path[0]+d.newline)
	return nil
}

func (d *linesDocument) Append(path []string, _ json.RawMessage) error {
	return newKindError(path, "a list")
}

func (d *linesDocument) Delete(path []string) error {
	d.lines = slices.DeleteFunc(d.lines, newLineMatcher(path))
	return nil
}

func (d *linesDocument) Copy([]string) Fragment                { return Fragment{} }
func (d *linesDocument) Paste(path []string, _ Fragment) error { return d.Set(path, nil) }
