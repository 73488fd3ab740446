package mcpserver

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// Stems of the keys under which hosts, or users from memory, list tools. A key may add a suffix such as "tools".
const (
	denyKeyStems  = "deny denied block blocked black exclude excluded disallow disallowed disable disabled forbidden"
	allowKeyStems = "allow allowed include included white enable enabled only"
)

func hasKeyStem(key, stems string) bool {
	key = strings.TrimPrefix(strings.TrimPrefix(yamlfile.FoldKey(key), "tools"), "tool")
	for _, suffix := range []string{"list", "tools", "tool"} {
		key = strings.TrimSuffix(key, suffix)
	}
	return slices.Contains(strings.Fields(stems), key)
}

func isPolicyKey(key string) bool {
	folded := yamlfile.FoldKey(key)
	return folded == "tool" || folded == "tools" || hasKeyStem(key, denyKeyStems) || hasKeyStem(key, allowKeyStems)
}

// isRestrictive reports whether value, under a policy key, would exclude any tool.
func isRestrictive(key string, value *yaml.Node) bool {
	var names yamlfile.Names
	if value.Decode(&names) != nil {
		return len(value.Content) > 0 || value.Alias != nil
	}
	text := strings.ToLower(strings.Join(names, ","))
	if hasKeyStem(key, denyKeyStems) {
		return text != "" && text != "false"
	}
	return names != nil && text != "*" && text != "true"
}

// checkServerKeys rejects a misspelt tool list, or another host's, in a server's entry. Ignoring it would allow
// every tool.
func checkServerKeys(file string, entry *yaml.Node) error {
	var fields map[string]yaml.Node
	_ = entry.Decode(&fields) // resolves aliases and merges; the caller reports an entry that is no mapping
	supported := []string{"disabled", "disabledtools", "enabled", "enabledtools"}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fields[key]
		folded := yamlfile.FoldKey(key)
		isCollection := len(value.Content) > 0
		isToolList := isPolicyKey(key) || isCollection && (strings.Contains(folded, "tool") || folded == "permissions")
		isMisspelt := (isCollection || value.ShortTag() == "!!str") &&
			strings.HasSuffix(suggest.Closest(folded, supported), "tools")
		if (isToolList || isMisspelt) && !slices.Contains(supported, folded) && isRestrictive(key, &value) {
			return &diagnostic.Diagnostic{File: file, Line: value.Line,
				Message: fmt.Sprintf("unknown key %q; write enabledTools or disabledTools, or disabled", key)}
		}
	}
	return nil
}

// checkPolicyPlacement rejects a tool list at the top level of a servers file other than "tools", and one that
// is indented as a server.
func checkPolicyPlacement(file string, root, servers *yaml.Node) error {
	for _, parent := range []*yaml.Node{root, servers} {
		for key, value := range yamlfile.Pairs(parent) {
			isServer := yamlfile.Lookup(value, "command") != nil || yamlfile.Lookup(value, "url") != nil
			isSupported := parent == root && yamlfile.FoldKey(key.Value) == "tools"
			if isPolicyKey(key.Value) && !isServer && !isSupported && isRestrictive(key.Value, value) {
				return &diagnostic.Diagnostic{File: file, Line: key.Line, Message: fmt.Sprintf(
					`unknown key %q; write "tools": {"allow": […], "deny": […]} at the top level`, key.Value)}
			}
		}
	}
	return nil
}

// mayContainPolicy reports whether a configuration file that failed to load could contain a tool list.
func mayContainPolicy(path string) bool {
	text, err := textfile.ReadLossy(path, maxServersFileBytes)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	text = strings.ToLower(strings.ReplaceAll(text, "\x00", ""))
	return slices.ContainsFunc([]string{"tool", "abled", "allow", "deny", "exclude"}, func(fragment string) bool {
		return strings.Contains(text, fragment)
	})
}
