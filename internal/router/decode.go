package router

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// RequestJSON is a request as programs send it: a line of --batch, or the body of POST /route.
type RequestJSON struct {
	Query   string   `json:"query"`
	Context *Context `json:"context"`
	Project string   `json:"project"`
	Top     *int     `json:"top"`
	Explain *bool    `json:"explain"`
}

// ToRequest returns the request, with omitted fields taken from defaults.
func (j *RequestJSON) ToRequest(defaults Request) Request {
	defaults.Query = j.Query
	if j.Context != nil && !reflect.ValueOf(*j.Context).IsZero() {
		defaults.Context = *j.Context
	}
	if j.Project != "" {
		defaults.Scope.Project = j.Project
	}
	if j.Top != nil {
		defaults.Top = *j.Top
	}
	if j.Explain != nil {
		defaults.Explain = *j.Explain
	}
	return defaults
}

// ReadFeedbackBatch parses input, which has one {"query", "skill"} or {"query", "none": true} object per line. It skips
// blank lines, and fails at the first invalid line.
func ReadFeedbackBatch(input io.Reader) ([]Feedback, error) {
	const maxBytes = 64 << 20
	text, err := io.ReadAll(io.LimitReader(textfile.NewReader(input), maxBytes+1))
	if err != nil || len(text) > maxBytes {
		return nil, cmp.Or(err, errors.New("the input is larger than the limit of 64 MiB"))
	}
	lines, err := textfile.DecodeStrict(text)
	if err != nil {
		return nil, err
	}
	var items []Feedback
	for i, line := range strings.Split(lines, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var entry struct {
			Query, Skill string
			None         bool
		}
		err := DecodeObject([]byte(line), &entry)
		if err == nil && entry.None == (entry.Skill != "") {
			err = errors.New(`give either "skill" or "none": true`)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		items = append(items, Feedback{Query: entry.Query, Expected: entry.Skill, Origin: fmt.Sprintf("line %d", i+1)})
	}
	return items, nil
}

// DecodeObject decodes the JSON object in text. Its errors name JSON types, not Go types.
func DecodeObject(text []byte, into any) error {
	if invalid, ok := errors.AsType[*textfile.EncodingError](textfile.Validate(text)); ok {
		return errors.New(invalid.Cause())
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		return errors.New("want a JSON object")
	}
	err := json.Unmarshal(text, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", strings.TrimSpace(mismatch.Field), mismatch.Value)
	}
	return err
}
