package configedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// lookUpPath returns the value at path, and path with each key=value element resolved to an index.
func lookUpPath(value any, path []string) (_ any, resolved []string, found bool) {
	resolved = slices.Clone(path)
	found = true
	for i := 0; i < len(path) && found; i++ {
		if list, isList := value.([]any); isList {
			index := findElementIndex(path[i], len(list), func(i int, key string) any {
				table, _ := list[i].(map[string]any)
				return table[key]
			})
			value = nil
			found = index >= 0
			if found {
				value = list[index]
				resolved[i] = strconv.Itoa(index)
			}
		} else {
			table, _ := value.(map[string]any)
			value, found = table[path[i]]
		}
	}
	return value, resolved, found
}

// replaceValue returns a copy of tree with path[depth:] set to value, or deleted if value is nil.
func replaceValue(tree any, path []string, depth int, value any) (_ any, err error) {
	if depth == len(path) {
		return value, nil
	}
	step := path[depth]
	switch parent := tree.(type) {
	case nil:
		return replaceValue(map[string]any{}, path, depth, value)
	case map[string]any:
		table := maps.Clone(parent)
		table[step], err = replaceValue(table[step], path, depth+1, value)
		if table[step] == nil {
			delete(table, step)
		}
		return table, err
	case []any:
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(parent) {
			list := slices.Clone(parent)
			list[index], err = replaceValue(list[index], path, depth+1, value)
			return slices.DeleteFunc(list, func(element any) bool { return element == nil }), err
		}
	}
	return nil, newKindError(path[:depth], "a table")
}

// convertToJSONTypes converts a TOML value to the types of encoding/json. With prune, it omits empty members.
func convertToJSONTypes(value any, prune bool) any {
	switch value := value.(type) {
	case map[string]any:
		table := map[string]any{}
		for key, member := range value {
			member = convertToJSONTypes(member, prune)
			if !prune || !IsEmpty(member) {
				table[key] = member
			}
		}
		return table
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = convertToJSONTypes(element, prune)
		}
		return list
	case int64:
		return float64(value)
	case float64:
		if math.IsNaN(value) {
			return math.MaxFloat64 // so that a value always equals itself
		}
	case fmt.Stringer:
		return value.String()
	}
	return value
}

// IsEmpty reports whether the decoded value is an empty object or list.
func IsEmpty(value any) bool {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	return (isObject || isList) && len(object)+len(list) == 0
}

func convertFromJSON(raw json.RawMessage) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	// A round trip through text gives numbers TOML's types.
	if wrapper, err := decodeTOML(encodeTOML(map[string]any{"v": value})); err == nil && wrapper["v"] != nil {
		return wrapper["v"], nil
	}
	return nil, errors.New("TOML cannot represent this value")
}

func encodeTOML(table map[string]any) string {
	var out strings.Builder
	// callers decode the result to check it
	_ = toml.NewEncoder(&out).SetTablesInline(true).SetMarshalJSONNumbers(true).Encode(table)
	return out.String()
}

func encodeInline(value any) string {
	return strings.TrimSpace(strings.TrimPrefix(encodeTOML(map[string]any{"v": value}), "v = "))
}

func encodeDottedKey(path []string) string {
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = strings.TrimSuffix(encodeTOML(map[string]any{key: 0}), " = 0\n")
	}
	return strings.Join(keys, ".")
}
