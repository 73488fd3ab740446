package openclaw

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
)

// GetMCPDialect implements mcpconfig.Provider.
func (a *adapter) GetMCPDialect() *mcpconfig.Dialect {
	file := a.ConfigFile
	return &mcpconfig.Dialect{
		File:   file,
		Format: configedit.JSON5,
		Keys:   []string{"mcp", "servers"},
		Tradeoffs: "OpenClaw already keeps MCP tools behind tool_search, so expect to save no context unless you " +
			"turned that off. " +
			"You gain tools ranked with skills, restarts, and a hold on tools that change.",
		Import: func(e *mcpconfig.Importer) {
			e.Cwd = cmp.Or(e.Cwd, mcpconfig.Take[string](e, "workingDirectory"))
			if e.URL != "" {
				e.SetTransport(cmp.Or(mcpconfig.Take[string](e, "transport"), "sse"))
			}
			filter := &mcpconfig.Importer{Fields: maps.Clone(mcpconfig.Take[map[string]any](e, "toolFilter"))}
			e.EnabledTools = filter.TakeList("include")
			e.DisabledTools = filter.TakeList("exclude")
			if filter.Rejection != "" || len(filter.Fields) > 0 {
				e.Reject("its toolFilter has a form that skillroute does not know")
			}
			if len(e.EnabledTools) == 0 {
				e.EnabledTools = nil
			}
			e.TakeTimeout("requestTimeoutMs")
			e.Ignore("transport", "connectionTimeoutMs", "supportsParallelToolCalls")
		},
		CompleteEntry: func(hostEntry settings.Tree, env map[string]string, imported *mcpconfig.ImportSet) {
			mcpconfig.ForwardVariables(env, imported, "")
			if imported.Timeout > 60_000 {
				hostEntry["requestTimeoutMs"] = int(imported.Timeout)
			}
		},
		ReadRules: func(document settings.Tree) (deny []string, _ func(string) string, _ error) {
			var protections mcpconfig.Protections
			collectToolPolicies(&protections, "", map[string]any(document))
			for _, rule := range mcpconfig.AsStrings(document.GetTree("tools")["deny"]) {
				if strings.Contains(rule, "__") || strings.Contains(rule, "*") {
					deny = append(deny, rule)
				}
			}
			findProtection := protections.Find
			return deny, func(server string) string {
				// OpenClaw's rules use a different encoding of such a name.
				if isRenamed := !strings.HasPrefix(toolid.FormatToolID(server, "x"), server+"__") || server[0] < 'A' ||
					len(server) > 30; isRenamed &&
					len(deny)+len(protections) > 0 {
					return "OpenClaw renames it, so its tool rules cannot be carried over"
				}
				return findProtection(server)
			}, nil
		},
		Export:         exportServer,
		FormatVariable: mcpconfig.BuildVariableFormatter(""),
	}
}

// collectToolPolicies collects OpenClaw's tool rules per agent, provider, channel or sandbox, which skillroute cannot
// distinguish.
func collectToolPolicies(protections *mcpconfig.Protections, where string, value any) {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			collectToolPolicies(protections, where, item)
		}
	}
	members := settings.AsTree(value)
	for _, key := range slices.Sorted(maps.Keys(members)) {
		switch inner := strings.TrimPrefix(where+"."+key, "."); {
		case key == "$include":
			protections.AddPatterns("a file that openclaw.json includes, for all that skillroute can tell", "*")
		case (key == "allow" || key == "alsoAllow" || key == "deny") && inner != "tools.deny":
			protections.AddPatterns(
				"OpenClaw's "+inner,
				slices.DeleteFunc(
					mcpconfig.AsStrings(members[key]),
					func(rule string) bool { return rule == "*" || !strings.ContainsAny(rule, "_*") },
				)...)
		default:
			collectToolPolicies(protections, inner, members[key])
		}
	}
}

func exportServer(x *mcpconfig.Exporter) {
	if x.IsDisabled() {
		x.Definition["enabled"] = false
	}
	if x.URL != "" && x.Type != "sse" {
		x.Definition["transport"] = "streamable-http"
	}
	x.RejectIf(mcpconfig.ContainsAnyRune(x.EnabledTools, "?"), "tool pattern")
	filter := settings.Tree{}
	if len(x.DisabledTools) > 0 {
		filter["exclude"] = x.DisabledTools
	}
	if len(x.EnabledTools) > 0 {
		filter["include"] = x.EnabledTools
	} else if x.EnabledTools != nil {
		filter["exclude"] = []string{"*"} // to OpenClaw an empty include list allows every tool
	}
	if len(filter) > 0 {
		x.Definition["toolFilter"] = filter
	}
}
