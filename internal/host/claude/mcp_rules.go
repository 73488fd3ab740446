package claude

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// mcpRules collects what Claude Code enforces for MCP tools.
type mcpRules struct {
	protections    mcpconfig.Protections
	deny           []string // the user's deny rules, which skillroute can enforce
	enabledPlugins map[string]bool
}

// readMCPRules implements Dialect.ReadRules for the configuration in dir. document is .claude.json.
func readMCPRules(dir string, document settings.Tree) (deny []string, _ func(string) string, _ error) {
	r := &mcpRules{enabledPlugins: map[string]bool{}}
	managed, err := readManagedLayers(dir, getManagedDir())
	if err != nil {
		return nil, nil, fmt.Errorf("its managed settings cannot be read: %w", err)
	}
	for _, layer := range managed {
		r.addSettings(termtext.Path(layer.Path), layer.Tree, false)
	}
	if file := filepath.Join(getManagedDir(), "managed-mcp.json"); !fsutil.IsMissing(file) {
		r.protections.AddPatterns(file, "*")
	}
	configDirs := []string{dir}
	for _, project := range mcpconfig.ListProjectDirs(document.GetTree("projects")) {
		configDirs = append(configDirs, filepath.Join(project, ".claude"))
		r.addProjectServers(project, document.GetTree("projects", project))
	}
	userFile := filepath.Join(dir, "settings.json")
	for index, configDir := range configDirs {
		if index > 0 && configDir == dir {
			continue
		}
		for _, name := range []string{"settings.json", "settings.local.json"} {
			file := filepath.Join(configDir, name)
			config, err := mcpconfig.ReadRuleFile(file)
			if err != nil {
				return nil, nil, err
			}
			r.addSettings(userdirs.Abbreviate(file), config, file == userFile)
		}
		r.addFrontmatter(configDir)
	}
	if err := r.addPlugins(dir); err != nil {
		return nil, nil, err
	}
	return r.deny, func(server string) string { return r.protections.Find(toolid.FormatClaudeName(server)) }, nil
}

func (r *mcpRules) addProjectServers(project string, state settings.Tree) {
	// Claude Code loads no server from an invalid file
	shared, _ := mcpconfig.ReadRuleFile(filepath.Join(project, ".mcp.json"))
	names := slices.AppendSeq(mcpconfig.AsStrings(state["disabledMcpServers"]), maps.Keys(state.GetTree("mcpServers")))
	for _, name := range slices.AppendSeq(names, maps.Keys(shared.GetTree("mcpServers"))) {
		r.protections.AddPatterns("the project "+userdirs.Abbreviate(project), toolid.FormatClaudeName(name))
	}
}

func (r *mcpRules) addSettings(source string, config settings.Tree, isUserFile bool) {
	r.protections.AddPermissionRules(source, mcpconfig.AsStrings(config.GetTree("permissions")["ask"])...)
	for _, rule := range mcpconfig.AsStrings(config.GetTree("permissions")["deny"]) {
		if isUserFile && strings.HasPrefix(rule, mcpconfig.ToolPrefix) && !strings.Contains(rule, "(") {
			r.deny = append(r.deny, rule)
		} else {
			r.protections.AddPermissionRules(source, rule)
		}
	}
	r.protections.AddHooks(source, config.GetTree("hooks"))
	if config["allowedMcpServers"] != nil || config["deniedMcpServers"] != nil ||
		config["allowManagedMcpServersOnly"] == true {
		r.protections.AddPatterns(source, "*")
	}
	for id, enabled := range config.GetTree("enabledPlugins") {
		r.enabledPlugins[id] = r.enabledPlugins[id] || enabled != false
	}
}

// addPlugins records the hooks of each plugin that any settings file enables.
func (r *mcpRules) addPlugins(dir string) error {
	installed, err := mcpconfig.ReadRuleFile(filepath.Join(dir, "plugins", "installed_plugins.json"))
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(installed.GetTree("plugins"))) {
		for _, installation := range mcpconfig.AsList(installed.GetTree("plugins")[id]) {
			pluginDir, _ := settings.AsTree(installation)["installPath"].(string)
			if !r.enabledPlugins[id] || pluginDir == "" {
				continue
			}
			if err := r.addPlugin("the plugin "+id, pluginDir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *mcpRules) addPlugin(source, dir string) error {
	manifest, err := mcpconfig.ReadRuleFile(filepath.Join(dir, ".claude-plugin", "plugin.json"))
	if err != nil {
		return err
	}
	// Each item is a file's path or an inline definition.
	for _, item := range append(mcpconfig.AsList(manifest["hooks"]), "hooks/hooks.json") {
		definition := settings.AsTree(item)
		if path, isPath := item.(string); isPath {
			definition, err = mcpconfig.ReadRuleFile(filepath.Join(dir, path))
		}
		if err != nil {
			return err
		}
		r.protections.AddHooks(source, definition)
		r.protections.AddHooks(source, definition.GetTree("hooks"))
	}
	r.addFrontmatter(dir)
	return nil
}

// addFrontmatter records the hooks and tool lists of the subagents, commands and skills in configDir.
func (r *mcpRules) addFrontmatter(configDir string) {
	skills, _ := fs.Glob(os.DirFS(configDir), "skills/*/"+skill.FileName) // the pattern is valid
	for _, name := range skills {
		r.addFrontmatterFile(filepath.Join(configDir, name))
	}
	for _, subdirectory := range []string{"agents", "commands"} {
		_ = fs.WalkDir(os.DirFS(configDir), subdirectory, func(name string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(name, ".md") {
				r.addFrontmatterFile(filepath.Join(configDir, name))
			}
			return nil // Claude Code also skips an unreadable file
		})
	}
}

func (r *mcpRules) addFrontmatterFile(path string) {
	text, _ := textfile.Read(path, skill.MaxFileBytes)
	if !strings.Contains(text, "hooks") && !strings.Contains(strings.ToLower(text), "tools") {
		return
	}
	var frontmatter map[string]any
	if header := skill.Parse("", text).Frontmatter; header == nil || header.Decode(&frontmatter) != nil {
		return
	}
	source := userdirs.Abbreviate(path)
	r.protections.AddHooks(source, settings.AsTree(frontmatter["hooks"]))
	for _, key := range []string{"tools", "disallowedTools", "disallowed-tools"} {
		rules := strings.Fields(strings.ReplaceAll(strings.Join(mcpconfig.AsStrings(frontmatter[key]), " "), ",", " "))
		r.protections.AddPermissionRules(source, slices.DeleteFunc(rules, func(rule string) bool {
			return !strings.HasPrefix(rule, mcpconfig.ToolPrefix)
		})...)
	}
}
