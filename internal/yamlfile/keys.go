package yamlfile

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
)

// NormalizeKeys rewrites the keys under node to the spelling of the fields of out, and returns a diagnostic for each
// unknown key. It follows aliases and merge keys.
func NormalizeKeys(file string, node *yaml.Node, out any) []*diagnostic.Diagnostic {
	matcher := keyMatcher{file: file}
	matcher.matchNode(node, reflect.TypeOf(out))
	return matcher.unknown
}

type keyMatcher struct {
	file    string
	unknown []*diagnostic.Diagnostic
	// followedAliases stops the recursion of an anchor that refers to itself.
	followedAliases map[aliasTarget]bool
}

type aliasTarget struct {
	node   *yaml.Node
	goType reflect.Type
}

func (m *keyMatcher) matchNode(node *yaml.Node, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == reflect.TypeFor[yaml.Node]():
	case node.Alias != nil:
		m.matchAlias(aliasTarget{node.Alias, t})
	case node.Kind == yaml.ScalarNode && (t.Kind() == reflect.Bool || t.Kind() == reflect.Int ||
		t.Kind() == reflect.Float64):
		node.Style, node.Tag = 0, "" // "70" in quotes is still the number
	case t.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			m.matchNode(item, t.Elem())
		}
	case t.Kind() == reflect.Map || t.Kind() == reflect.Struct:
		m.matchMapping(node, t)
	}
}

func (m *keyMatcher) matchAlias(target aliasTarget) {
	if m.followedAliases[target] {
		return
	}
	if m.followedAliases == nil {
		m.followedAliases = map[aliasTarget]bool{}
	}
	m.followedAliases[target] = true
	m.matchNode(target.node, target.goType)
}

func (m *keyMatcher) matchMapping(node *yaml.Node, t reflect.Type) {
	var fields map[string]reflect.Type
	if t.Kind() == reflect.Struct && node.Kind == yaml.MappingNode {
		fields = listFieldTypes(t)
	}
	names := slices.Sorted(maps.Keys(fields))
	for key, value := range Pairs(node) {
		index := slices.IndexFunc(names, func(name string) bool { return FoldKey(name) == FoldKey(key.Value) })
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			m.matchNode(value, reflect.SliceOf(t))
		case key.Tag == "!!merge":
			m.matchNode(value, t)
		case t.Kind() == reflect.Map:
			m.matchNode(value, t.Elem())
		case index >= 0:
			key.Value = names[index]
			m.matchNode(value, fields[key.Value])
		default:
			m.unknown = append(m.unknown, &diagnostic.Diagnostic{File: m.file, Line: key.Line,
				Message: fmt.Sprintf("unknown key %q%s", omitValue(key.Value), suggest.Hint(key.Value, names))})
		}
	}
}

// omitValue cuts a key such as TOKEN=value, which lacks its ": ", after the separator. The value may be a secret.
func omitValue(key string) string {
	if index := strings.IndexAny(key, ":="); index >= 0 && index < len(key)-1 {
		return key[:index+1] + "…"
	}
	return key
}

func listFieldTypes(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if options == "inline" && field.Type.Kind() == reflect.Struct {
			maps.Copy(fields, listFieldTypes(field.Type))
		} else if name != "" && name != "-" {
			fields[name] = field.Type
		}
	}
	return fields
}

// FoldKey makes the usual spellings of one key equal: skillSources, skill_sources, Skill-Sources.
func FoldKey(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "-", ""), "_", ""))
}
