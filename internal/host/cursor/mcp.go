package cursor

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
)

// addHooks records Cursor's hooks on MCP calls. Its matchers name a tool without its server.
func addHooks(protections *mcpconfig.Protections, source string, hooks settings.Tree) {
	for _, event := range []string{"beforeMCPExecution", "afterMCPExecution", "preToolUse"} {
		handlers, _ := hooks[event].([]any)
		watchesMCP := func(handler any) bool {
			matcher, _ := settings.AsTree(handler)["matcher"].(string)
			return event != "preToolUse" || matcher == "" ||
				slices.ContainsFunc(mcpconfig.SplitAlternatives(matcher), mcpconfig.IsNotBuiltinTool)
		}
		if slices.ContainsFunc(handlers, watchesMCP) {
			*protections = append(
				*protections,
				mcpconfig.Protection{
					Reason:    mcpconfig.DescribeHook(source, event),
					AppliesTo: func(string) bool { return true },
				},
			)
		}
	}
}

// GetMCPDialect implements mcpconfig.Provider.
func (a *adapter) GetMCPDialect() *mcpconfig.Dialect {
	dir := a.Dir
	return &mcpconfig.Dialect{
		File: filepath.Join(
			dir,
			"mcp.json",
		),
		ProjectFile: filepath.Join(".cursor", "mcp.json"),
		Format:      configedit.JSON,
		Keys:        []string{"mcpServers"},
		Tradeoffs: "Cursor will see three tools in place of all your servers' tools; what that saves has not been " +
			"measured. Servers and tools " +
			"that you switched off in Cursor's settings screen are not in any file read here: list them under " +
			"tools.deny.",
		InheritsEnv: true,
		Import:      func(e *mcpconfig.Importer) { e.EnvFile = mcpconfig.Take[string](e, "envFile") },
		CompleteEntry: func(_ settings.Tree, env map[string]string, imported *mcpconfig.ImportSet) {
			mcpconfig.ForwardVariables(env, imported, "env:")
		},
		ReadRules: func(settings.Tree) (deny []string, _ func(string) string, _ error) {
			var protections mcpconfig.Protections
			files := []string{filepath.Join(dir, "cli-config.json")}
			files = append(files, filepath.Join(dir, "hooks.json"))
			for _, project := range mcpconfig.ListProjectDirs(nil) {
				files = append(files, filepath.Join(project, ".cursor", "cli.json"),
					filepath.Join(project, ".cursor", "hooks.json"))
			}
			for i, file := range files {
				config, err := mcpconfig.ReadRuleFile(file)
				if err != nil {
					return nil, nil, err
				}
				addHooks(&protections, userdirs.Abbreviate(file), config.GetTree("hooks"))
				for _, rule := range mcpconfig.AsStrings(config.GetTree("permissions")["deny"]) {
					if pattern, ok := strings.CutPrefix(rule, "Mcp("); ok {
						pattern = strings.Replace(strings.TrimSuffix(pattern, ")"), ":", "__", 1)
						if i == 0 {
							deny = append(deny, pattern)
						} else {
							protections.AddPatterns(userdirs.Abbreviate(file), pattern)
						}
					}
				}
			}
			return deny, protections.Find, nil
		},
		Export:         exportServer,
		FormatVariable: mcpconfig.BuildVariableFormatter("env:"),
		DenyFile:       filepath.Join(dir, "cli-config.json"),
		FormatDenyRule: func(server, tool string) string { return "Mcp(" + server + ":" + tool + ")" },
	}
}

func exportServer(x *mcpconfig.Exporter) {
	x.RejectUnsupportedToolLists()
	if x.EnvFile != "" {
		x.Definition["envFile"] = x.TranslateVariables(x.EnvFile)
		x.EnvFile = ""
	}
}
