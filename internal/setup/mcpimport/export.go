package mcpimport

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/mcpserver"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// decodeServer decodes a server as the proxy does, and returns the keys that the proxy ignores separately.
func decodeServer(value any) (server config.Server, unknown settings.Tree, err error) {
	unknown = settings.Tree{}
	for key, member := range settings.AsTree(value) {
		var node yaml.Node
		if err := node.Encode(map[string]any{key: convertIntegers(member)}); err != nil {
			return server, nil, err
		}
		if len(yamlfile.NormalizeKeys("", &node, &server)) > 0 {
			unknown[key] = member
		} else if node.Decode(&server) != nil {
			// The decoder's message may quote a secret.
			return server, nil, fmt.Errorf("its %s has an invalid value", key)
		}
	}
	return server, unknown, nil
}

// convertIntegers replaces integral floats in value, which YAML would write with an exponent, by integers.
func convertIntegers(value any) any {
	switch value := value.(type) {
	case float64:
		if value == float64(int64(value)) {
			return int64(value)
		}
	case []any:
		converted := make([]any, len(value))
		for i, item := range value {
			converted[i] = convertIntegers(item)
		}
		return converted
	case map[string]any:
		converted := map[string]any{}
		for key, member := range value {
			converted[key] = convertIntegers(member)
		}
		return converted
	}
	return value
}

// exportServer translates the server name, whose decoded JSON is value, under the file-wide deny patterns.
func exportServer(
	d *mcpconfig.Dialect,
	name string,
	value any,
	deny []string,
	entryEnv map[string]string,
) *mcpconfig.Exporter {
	server, unknown, err := decodeServer(value)
	x := &mcpconfig.Exporter{Server: server, Dialect: d, EntryEnv: entryEnv, Definition: unknown}
	if err != nil {
		x.Rejection = err.Error()
		return x
	}
	for _, key := range slices.Sorted(maps.Keys(unknown)) {
		_, isList := unknown[key].([]any)
		x.RejectIf(isList || settings.AsTree(unknown[key]) != nil, key) // it may be a misspelt tool list
	}
	x.DisabledTools = resolveToolEntries(x.DisabledTools, name, true)
	for _, tool := range resolveToolEntries(deny, name, false) {
		if !slices.Contains(x.DisabledTools, tool) {
			x.DisabledTools = append(x.DisabledTools, tool)
		}
	}
	for _, tool := range x.DisabledTools {
		isUnsupported := func(r rune) bool {
			return !mcpconfig.IsNameRune(r) && r != '*' &&
				(r != '.' || d.DenyFile != "")
		}
		x.RejectIf(strings.ContainsFunc(tool, isUnsupported), fmt.Sprintf("deny entry %q", tool))
	}
	d.Export(x)
	x.ExportSharedFields()
	if d.DenyFile != "" {
		for _, tool := range x.DisabledTools {
			x.DenyRules = append(x.DenyRules, d.FormatDenyRule(name, tool))
		}
	}
	return x
}

// resolveToolEntries returns patterns of the tool names of server that the entries of a deny list cover.
// isPerServer is true for disabledTools, in which an entry without a separator is always a tool.
func resolveToolEntries(entries []string, server string, isPerServer bool) (tools []string) {
	matchesServer := func(pattern string) bool {
		return slices.ContainsFunc([]string{server, toolid.FormatClaudeName(server)}, func(spelling string) bool {
			matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(spelling))
			return matched
		})
	}
	for _, entry := range mcpserver.SplitToolEntries(entries) {
		entry, hasPrefix := strings.CutPrefix(entry, mcpconfig.ToolPrefix)
		serverPattern, tool, isQualified := cutServer(entry)
		switch {
		case matchesServer(serverPattern) && (isQualified || hasPrefix || !isPerServer):
			tools = append(tools, cmp.Or(tool, "*"))
		case isPerServer || !isQualified && !hasPrefix:
			tools = append(tools, entry)
			if tool, ok := strings.CutPrefix(entry, server+"_"); ok {
				tools = append(tools, tool) // a single underscore may be a separator too
			}
		}
	}
	return tools
}

// cutServer splits entry at the first separator that the proxy accepts between a server and a tool.
func cutServer(entry string) (server, tool string, isQualified bool) {
	for _, separator := range []string{"__", ":", "/", "."} {
		if server, tool, found := strings.Cut(entry, separator); found {
			return server, tool, true
		}
	}
	return entry, "", false
}
