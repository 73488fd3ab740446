package eval

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

const baselineVersion = 1

// Baseline is the failures that have been accepted for now.
type Baseline map[baselineEntry]bool

// baselineEntry identifies a case without its file and line, which change when cases are added.
type baselineEntry struct {
	Project string `json:"project,omitempty"`
	Query   string `json:"query"`
	Wanted  string `json:"wanted"`
}

type baselineFile struct {
	Version int             `json:"version"`
	Failing []baselineEntry `json:"failing"`
}

func newBaselineEntry(c *Case) baselineEntry {
	return baselineEntry{c.Project, c.Query, c.FormatExpected()}
}

// ReadBaseline loads what SaveBaseline wrote.
func ReadBaseline(path string) (Baseline, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	var file baselineFile
	if json.Unmarshal([]byte(text), &file) != nil || file.Version == 0 || file.Failing == nil {
		return nil, fmt.Errorf("%s is not a baseline that test --write-baseline saved", path)
	}
	if file.Version > baselineVersion {
		return nil, fmt.Errorf("%s was written by a newer skillroute; upgrade this one", path)
	}
	baseline := Baseline{}
	for _, entry := range file.Failing {
		baseline[entry] = true
	}
	return baseline, nil
}

// SaveBaseline writes the failed outcomes to path. It replaces only an empty file or an earlier baseline.
func SaveBaseline(path string, outcomes []Outcome) error {
	if err := confine.CheckWriteTarget(path); err != nil {
		return err
	}
	if old, err := textfile.ReadBytes(path, maxFileBytes); len(old) > 0 ||
		err != nil && !errors.Is(err, fs.ErrNotExist) {
		if _, err := ReadBaseline(path); err != nil {
			return err
		}
	}
	file := baselineFile{Version: baselineVersion, Failing: []baselineEntry{}}
	for _, o := range outcomes {
		if !o.Passed {
			file.Failing = append(file.Failing, newBaselineEntry(&o.Case))
		}
	}
	slices.SortFunc(file.Failing, func(a, b baselineEntry) int {
		return cmp.Or(strings.Compare(a.Project, b.Project), strings.Compare(a.Wanted, b.Wanted),
			strings.Compare(a.Query, b.Query))
	})
	file.Failing = slices.Compact(file.Failing)
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(file); err != nil {
		return err
	}
	return textfile.Replace(path, content.Bytes(), 0o644)
}
