package codex

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
)

const defaultToolTimeoutSeconds = 300

// GetMCPDialect implements mcpconfig.Provider.
func (a *adapter) GetMCPDialect() *mcpconfig.Dialect {
	dir := a.Dir
	file := filepath.Join(dir, "config.toml")
	return &mcpconfig.Dialect{
		File:        file,
		ProjectFile: filepath.Join(".codex", "config.toml"),
		Format:      configedit.TOML,
		Keys:        []string{"mcp_servers"},
		Tradeoffs: "Codex already shows the model only a server's name until it looks for tools, so expect to save " +
			"little context. You gain tools " +
			"ranked with skills, restarts, and tools that appear without a restart. Codex treats every call as one " +
			"that may write, read-only tools too.",
		VariableListKey: "env_vars",
		Import:          importServer,
		CompleteEntry: func(hostEntry settings.Tree, _ map[string]string, imported *mcpconfig.ImportSet) {
			if names := imported.ListVariables(true); names != nil {
				hostEntry["env_vars"] = names
			}
			// One timeout covers every server, so it must not fall below the default.
			if imported.Timeout > 0 {
				hostEntry["tool_timeout_sec"] = max(int(imported.Timeout), defaultToolTimeoutSeconds)
			}
		},
		ReadRules: func(document settings.Tree) ([]string, func(string) string, error) {
			findProtection, err := readMCPRules(dir, document)
			return nil, findProtection, err
		},
		Export:         exportServer,
		FormatVariable: func(string, string, bool) string { return "" },
	}
}

// readMCPRules returns a function that names the setting, if any, for which a server must stay with Codex.
func readMCPRules(dir string, document settings.Tree) (func(server string) string, error) {
	var protections mcpconfig.Protections
	userFile := filepath.Join(dir, "config.toml")
	files := slices.Concat(settings.ListFilesWithSuffix(dir, ".config.toml"), listManagedFiles(dir))
	configDirs := []string{dir, getSystemDir()}
	for _, project := range mcpconfig.ListProjectDirs(document.GetTree("projects")) {
		configDirs = append(configDirs, filepath.Join(project, ".codex"))
	}
	for _, configDir := range configDirs {
		files = append(files, filepath.Join(configDir, "config.toml"), filepath.Join(configDir, "hooks.json"))
	}
	for _, file := range files {
		layer, err := mcpconfig.ReadRuleFile(file)
		if err != nil {
			return nil, err
		}
		source := userdirs.Abbreviate(file)
		protections.AddHooks(source, layer.GetTree("hooks"))
		if filepath.Base(file) == "requirements.toml" && layer["mcp_servers"] != nil {
			protections.AddPatterns(source, "*") // an allowlist of servers
		} else if file != userFile {
			protections.AddPatterns(source, slices.Collect(maps.Keys(layer.GetTree("mcp_servers")))...)
		}
	}
	findProtection := protections.Find
	return func(server string) string {
		// Codex replaces other characters with underscores in a tool's name.
		return cmp.Or(
			findProtection(server),
			findProtection(strings.ReplaceAll(toolid.FormatClaudeName(server), "-", "_")),
		)
	}, nil
}

func importServer(e *mcpconfig.Importer) {
	// Codex does not expand variables, so text that resembles a reference is literal.
	literal := strings.NewReplacer("${", "$${").Replace
	e.Command = literal(e.Command)
	e.Cwd = literal(e.Cwd)
	e.URL = literal(e.URL)
	e.Headers = e.TakeTable("http_headers")
	for i, argument := range e.Args {
		e.Args[i] = literal(argument)
	}
	for _, table := range []map[string]string{e.Env, e.Headers} {
		for name, value := range table {
			table[name] = literal(value)
		}
	}
	for _, name := range e.TakeList("env_vars") {
		e.Env[name] = cmp.Or(e.Env[name], "${"+name+":-}")
	}
	for header, name := range e.TakeTable("env_http_headers") {
		e.Headers[header] = "${" + name + ":-}"
	}
	if name := mcpconfig.Take[string](e, "bearer_token_env_var"); name != "" {
		e.Headers["Authorization"] = "Bearer ${" + name + "}"
	}
	e.EnabledTools = e.TakeList("enabled_tools")
	e.DisabledTools = e.TakeList("disabled_tools")
	approvals, _ := json.Marshal(
		[]any{mcpconfig.Take[any](e, "tools"), mcpconfig.Take[any](e, "default_tools_approval_mode")},
	)
	if strings.Contains(string(approvals), `"prompt"`) {
		e.Reject("Codex is told to ask before its tools run")
	}
	e.TakeTimeout("tool_timeout_sec")
	e.Ignore("startup_timeout_sec", "startup_timeout_ms", "supports_parallel_tool_calls")
}

func exportServer(x *mcpconfig.Exporter) {
	if x.IsDisabled() || slices.Contains(x.DisabledTools, "*") {
		x.Definition["enabled"] = false
	} else {
		x.RejectIf(mcpconfig.ContainsAnyRune(slices.Concat(x.EnabledTools, x.DisabledTools), "*?"), "tool pattern")
	}
	x.RejectIf(x.Type == "sse", "sse transport")
	if x.EnabledTools != nil {
		x.Definition["enabled_tools"] = x.EnabledTools
	}
	if len(x.DisabledTools) > 0 {
		x.Definition["disabled_tools"] = x.DisabledTools
	}
	var inherited []string
	for _, name := range slices.Sorted(maps.Keys(x.Env)) {
		if x.ParseReference(x.Env[name]) == name {
			inherited = append(inherited, name)
			delete(x.Env, name)
		}
	}
	if inherited != nil {
		x.Definition["env_vars"] = inherited
	}
	headerVariables := map[string]string{}
	for header, value := range x.Headers {
		token, isBearer := strings.CutPrefix(value, "Bearer ")
		switch name := x.ParseReference(token); {
		case name == "":
			continue
		case !isBearer:
			headerVariables[header] = name
		case strings.EqualFold(header, "Authorization"):
			x.Definition["bearer_token_env_var"] = name
		default:
			continue
		}
		delete(x.Headers, header)
	}
	x.SetTable("env_http_headers", headerVariables)
	x.SetTable("http_headers", x.Headers)
	x.Headers = nil
}
