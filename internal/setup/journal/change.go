package journal

import (
	"encoding/json"
	"slices"

	"github.com/skillroute/skillroute/internal/configedit"
)

// Change is one requested entry in a settings file.
type Change struct {
	Op     string          `json:"op"`
	Path   []string        `json:"path"`
	Value  json.RawMessage `json:"value,omitempty"`
	Marker string          `json:"mark,omitempty"`

	mode changeMode
}

// changeMode selects whether a change is applied to the file, recorded for undo, or both.
type changeMode int

const (
	modeRecorded changeMode = iota
	modeRetained
	modePatch
	modeTransfer
)

// AsRetained returns c as a change that is recorded but not applied, so that the user's edit or
// deletion of its value is preserved.
func (c Change) AsRetained() Change { return c.withMode(modeRetained) }

// AsPatch returns c as an update of part of a retained change. It is applied first, and not recorded.
func (c Change) AsPatch() Change { return c.withMode(modePatch) }

// AsTransfer returns c as a change that belongs to the user. It is applied last, and never undone.
// A preview omits its value, which may be a secret.
func (c Change) AsTransfer() Change { return c.withMode(modeTransfer) }

func (c Change) withMode(mode changeMode) Change {
	c.mode = mode
	return c
}

func filterByMode(changes []Change, mode changeMode) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.mode != mode })
}

const (
	opPut    = "put"
	opAdd    = "add"
	opAppend = "append"
	opDelete = "delete"
)

// Put sets the value at path, and records the previous value for undo.
func Put(value any, path ...string) Change {
	return Change{Op: opPut, Path: path, Value: encodeJSON(value)}
}

// Add sets the value at path, unless the file already has one.
func Add(value any, path ...string) Change {
	return Change{Op: opAdd, Path: path, Value: encodeJSON(value)}
}

// Append adds value to the list at path, unless an element already contains marker. marker is a string inside value
// that still identifies it after the user edits its other members.
func Append(value any, marker string, path ...string) Change {
	return Change{Op: opAppend, Path: path, Value: encodeJSON(value), Marker: marker}
}

// Delete removes the value at path, and records it for undo.
func Delete(path ...string) Change { return Change{Op: opDelete, Path: path} }

// entry is a recorded change. If the process was killed, it may not have been applied, and reverting it does nothing.
type entry struct {
	Owner string `json:"owner"`
	Change
	Previous *configedit.Fragment `json:"was,omitempty"`
	// Pending is set from just before the file is written until just after.
	Pending bool `json:"pending,omitempty"`
}

func (c Change) computeKey() string { return string(encodeJSON(c)) }
