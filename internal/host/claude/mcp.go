package claude

import (
	"path/filepath"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
)

// GetMCPDialect implements mcpconfig.Provider.
func (a *adapter) GetMCPDialect() *mcpconfig.Dialect {
	dir := a.Dir
	return &mcpconfig.Dialect{
		File:        getStateFile(),
		ProjectFile: ".mcp.json",
		Format:      configedit.JSON,
		Keys:        []string{"mcpServers"},
		Tradeoffs: "Claude Code already loads a tool's schema only when it needs it, so expect to save little " +
			"context. You gain tools ranked " +
			"with skills, restarts, and a hold on tools that change. You lose permission prompts by tool: one rule " +
			"for call covers them all.",
		InheritsEnv: true,
		Import:      func(e *mcpconfig.Importer) { e.Ignore("alwaysLoad") },
		CompleteEntry: func(hostEntry settings.Tree, _ map[string]string, _ *mcpconfig.ImportSet) {
			hostEntry["type"] = "stdio"
		},
		ReadRules: func(document settings.Tree) ([]string, func(string) string, error) {
			return readMCPRules(dir, document)
		},
		Export:         exportServer,
		FormatVariable: formatShellVariable,
		DenyFile:       filepath.Join(dir, "settings.json"),
		FormatDenyRule: func(server, tool string) string {
			return mcpconfig.ToolPrefix + toolid.FormatClaudeName(server) + "__" + tool
		},
	}
}

func exportServer(x *mcpconfig.Exporter) {
	x.RejectUnsupportedToolLists()
	if x.Type == "sse" {
		x.Definition["type"] = x.Type
	} else if x.URL != "" {
		x.Definition["type"] = "http"
	}
}

func formatShellVariable(name, fallback string, hasFallback bool) string {
	if hasFallback {
		return "${" + name + ":-" + fallback + "}"
	}
	return "${" + name + "}"
}
