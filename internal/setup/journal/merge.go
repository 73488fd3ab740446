package journal

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// Merge is a three-way merge of decoded JSON values, in which nil is an absent value. It returns the
// changes that apply the difference between base and next to current, which is the value at path.
// Objects merge by key. Where current and next both differ from base and from each other, it returns
// the change to next among the conflicts.
func Merge(base, next, current any, path ...string) (changes, conflicts []Change) {
	if reflect.DeepEqual(base, next) || reflect.DeepEqual(current, next) {
		return nil, nil
	}
	baseObject, _ := base.(map[string]any)
	nextObject, nextIsObject := next.(map[string]any)
	currentObject, currentIsObject := current.(map[string]any)
	if currentIsObject && (nextIsObject || next == nil && baseObject != nil && !reflect.DeepEqual(base, current)) {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(baseObject)), maps.Keys(nextObject))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			memberPath := append(slices.Clip(path), key)
			memberChanges, memberConflicts := Merge(baseObject[key], nextObject[key], currentObject[key], memberPath...)
			changes = append(changes, memberChanges...)
			conflicts = append(conflicts, memberConflicts...)
		}
		return changes, conflicts
	}
	change := Put(next, path...)
	if next == nil {
		change = Delete(path...)
	}
	if reflect.DeepEqual(base, current) {
		return []Change{change}, nil
	}
	return nil, []Change{change}
}

// DecodeValue returns the value of c as encoding/json decodes it, or nil if c has none.
func (c Change) DecodeValue() (value any) {
	_ = json.Unmarshal(c.Value, &value) // fails only for an empty Value
	return value
}
