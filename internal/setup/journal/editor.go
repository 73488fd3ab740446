package journal

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	"github.com/skillroute/skillroute/internal/configedit"
)

// editor applies and reverts changes in one document.
type editor struct {
	configedit.Document
	createdPaths [][]string              // the objects and lists that were created as parents of entries
	markers      map[string]stringCounts // cached by list path, so that a long list is read once
}

// stringCounts counts the occurrences of each string in a list.
type stringCounts map[string]int

func (m stringCounts) addValue(value any) {
	switch value := value.(type) {
	case string:
		m[value]++
	case []any:
		for _, element := range value {
			m.addValue(element)
		}
	case map[string]any:
		for _, member := range value {
			m.addValue(member)
		}
	}
}

func (e *editor) countMarkers(path []string) stringCounts {
	list := string(encodeJSON(path))
	if e.markers[list] == nil {
		value, _ := e.Get(path...)
		e.markers[list] = stringCounts{}
		e.markers[list].addValue(value)
	}
	return e.markers[list]
}

// isApplied reports whether the document already has the result of c.
func (e *editor) isApplied(c Change) bool {
	switch c.Op {
	case opDelete:
		return !e.Has(c.Path...)
	case opAppend:
		return e.countMarkers(c.Path)[c.Marker] > 0
	}
	var expected any
	value, found := e.Get(c.Path...)
	return found && json.Unmarshal(c.Value, &expected) == nil && reflect.DeepEqual(value, expected)
}

func (e *editor) applyChange(c Change) (previous *configedit.Fragment, err error) {
	if c.Op != opAppend && e.Has(c.Path...) {
		previous = new(e.Copy(c.Path))
	}
	for depth := 1; depth < len(c.Path) || depth == len(c.Path) && c.Op == opAppend; depth++ {
		if !e.Has(c.Path[:depth]...) {
			e.createdPaths = append(e.createdPaths, c.Path[:depth])
		}
	}
	switch c.Op {
	case opDelete:
		return previous, e.Delete(c.Path)
	case opAppend:
		e.countMarkers(c.Path)[c.Marker]++
		return nil, e.Append(c.Path, c.Value)
	}
	return previous, e.Set(c.Path, c.Value)
}

// revertEntries reverts entries, each of which must be in effect.
func (e *editor) revertEntries(entries []entry) error {
	lists := map[string]stringCounts{}
	for _, en := range slices.Backward(entries) {
		var err error
		switch list := string(encodeJSON(en.Path)); {
		case en.Op == opAppend && lists[list] == nil:
			lists[list] = stringCounts{en.Marker: 1}
		case en.Op == opAppend:
			lists[list][en.Marker] = 1
		case en.Previous != nil:
			err = e.Paste(en.Path, *en.Previous)
		default:
			err = e.Delete(en.Path)
		}
		if err != nil {
			return err
		}
	}
	for _, en := range entries {
		if list := string(encodeJSON(en.Path)); lists[list] != nil {
			value, _ := e.Get(en.Path...)
			for _, path := range slices.Backward(findMarkedPaths(value, en.Path, lists[list])) {
				if err := e.Delete(path); err != nil {
					return err
				}
			}
			delete(lists, list)
			delete(e.markers, list)
		}
	}
	return nil
}

// findMarkedPaths returns the paths of the elements of value that contain one of markers. For an element with a nested
// list
// that also has unmanaged elements, it returns only the managed elements of that list.
func findMarkedPaths(value any, path []string, markers stringCounts) (paths [][]string) {
	list, _ := value.([]any)
	for i, element := range list {
		elementStrings, isManaged := stringCounts{}, false
		elementStrings.addValue(element)
		for text := range elementStrings {
			isManaged = isManaged || markers[text] > 0
		}
		if !isManaged {
			continue
		}
		found := [][]string{append(slices.Clone(path), strconv.Itoa(i))}
		object, _ := element.(map[string]any)
		for key, member := range object {
			if inner, isList := member.([]any); isList {
				if innerPaths := findMarkedPaths(inner, append(slices.Clone(found[0]), key),
					markers); len(innerPaths) > 0 && len(innerPaths) < len(inner) {
					found = innerPaths
					break
				}
			}
		}
		paths = append(paths, found...)
	}
	return paths
}

// pruneCreated removes the created objects and lists that are now empty.
func (e *editor) pruneCreated() error {
	slices.SortFunc(e.createdPaths, slices.Compare)
	e.createdPaths = slices.CompactFunc(e.createdPaths, slices.Equal)
	for _, path := range slices.Backward(e.createdPaths) {
		if value, _ := e.Get(path...); configedit.IsEmpty(value) {
			if err := e.Delete(path); err != nil {
				return err
			}
		}
	}
	e.createdPaths = slices.DeleteFunc(e.createdPaths, func(path []string) bool { return !e.Has(path...) })
	return nil
}
