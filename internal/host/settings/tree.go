// Package settings reads the configuration files of hosts into untyped trees, alone or as layers of precedence.
package settings

import (
	"slices"
	"strings"
)

// Tree is a settings file. A missing file, key or branch reads as empty.
type Tree map[string]any

// Get returns the value at keys, or nil.
func (t Tree) Get(keys ...string) (value any) {
	value = map[string]any(t)
	for _, key := range keys {
		branch, _ := value.(map[string]any)
		value = branch[key]
	}
	return value
}

// GetTree returns the object at keys, or nil.
func (t Tree) GetTree(keys ...string) Tree {
	branch, _ := t.Get(keys...).(map[string]any)
	return branch
}

// GetTrees returns the objects in the list at keys.
func (t Tree) GetTrees(keys ...string) (branches []Tree) {
	items, _ := t.Get(keys...).([]any)
	for _, item := range items {
		if branch, ok := item.(map[string]any); ok {
			branches = append(branches, branch)
		}
	}
	return branches
}

// GetString returns the trimmed string at keys, or "".
func (t Tree) GetString(keys ...string) string {
	text, _ := t.Get(keys...).(string)
	return strings.TrimSpace(text)
}

// GetStrings returns a list of strings, or one string as a list. It is nil only if the key is absent.
func (t Tree) GetStrings(keys ...string) []string {
	switch value := t.Get(keys...).(type) {
	case string:
		return []string{value}
	case []any:
		texts := []string{}
		for _, item := range value {
			if text, ok := item.(string); ok && strings.TrimSpace(text) != "" {
				texts = append(texts, strings.TrimSpace(text))
			}
		}
		return texts
	}
	return nil
}

// GetNumber returns the number at keys, or fallback.
func (t Tree) GetNumber(fallback float64, keys ...string) float64 {
	if value, ok := t.Get(keys...).(float64); ok {
		return value
	}
	return fallback
}

// GetInt returns the number at keys as an integer, or fallback.
func (t Tree) GetInt(fallback int, keys ...string) int {
	return int(t.GetNumber(float64(fallback), keys...))
}

// HasItem reports whether the value at keys is a list that contains item.
func (t Tree) HasItem(item string, keys ...string) bool {
	items, _ := t.Get(keys...).([]any)
	return slices.Contains(items, any(item))
}

// AsTree returns value if it is a decoded object, and otherwise nil.
func AsTree(value any) Tree {
	members, _ := value.(map[string]any)
	return members
}
