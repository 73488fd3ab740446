package claude

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
)

// GetHookFile implements connector.HookInstaller.
func (a *adapter) GetHookFile() string { return a.ConfigFile }

// GetCommandHooks implements connector.CommandHookInstaller.
func (a *adapter) GetCommandHooks() connector.CommandHooks {
	events := []connector.HookEvent{
		{Name: "UserPromptSubmit"}, {Name: "SessionStart"}, {Name: "PostToolUse", Matcher: "Skill|Read"},
	}
	return connector.CommandHooks{
		Host:    a.Host,
		File:    a.GetHookFile(),
		Timeout: connector.HookTimeoutSeconds,
		Events:  events,
	}
}

// PlanHook implements connector.HookInstaller.
func (a *adapter) PlanHook(plan *connector.Plan, program connector.Program) error {
	return a.GetCommandHooks().Install(plan, program)
}

// ReadHookState implements connector.HookInstaller.
func (a *adapter) ReadHookState(workDir string) connector.HookState {
	hooks := a.GetCommandHooks()
	return hooks.ReadState(func(state *connector.HookState, _ configedit.Document, _ *connector.Handler) {
		state.SetDisabledBy(a.findDisablingSetting(workDir))
		if isFileIgnored(hooks.File) {
			state.SetFileIgnored(hooks.File)
		}
	})
}

// isFileIgnored reports whether Claude Code silently skips the settings file at path.
func isFileIgnored(path string) bool { return connector.IsInvalidJSON(path, true) }

// findDisablingSetting returns the setting that disables hooks in workDir, or nil. It skips a layer that does not
// parse, as Claude Code does.
func (a *adapter) findDisablingSetting(workDir string) *connector.DisablingSetting {
	managed, _ := readManagedLayers(a.Dir, getManagedDir())
	layers, _ := settings.ReadLayers(
		filepath.Join(cmp.Or(gitrepo.FindRoot(workDir), workDir), ".claude", "settings.local.json"),
		filepath.Join(workDir, ".claude", "settings.local.json"),
		filepath.Join(workDir, ".claude", "settings.json"),
		a.ConfigFile)
	const pluginOnly = "strictPluginOnlyCustomization"
	if layer := managed.Find(pluginOnly); layer.Get(pluginOnly) == true || layer.HasItem("hooks", pluginOnly) {
		return &connector.DisablingSetting{Key: pluginOnly, Path: layer.Path}
	}
	return cmp.Or(
		connector.MatchSetting(managed, true, "allowManagedHooksOnly"),
		connector.MatchSetting(slices.Concat(managed, layers), true, "disableAllHooks"))
}

// findHookProblem returns why the hook does not run in one of projectDirs or of Claude Code's projects, or "".
func (a *adapter) findHookProblem(projectDirs []string) string {
	state := connector.GetHookState(a.Host, userdirs.Home())
	if problem := state.DescribeProblem(); problem != "" {
		return problem
	}
	stateFile, _ := settings.ReadFile(getStateFile()) // an invalid file lists no projects
	for _, dir := range slices.Concat(projectDirs, slices.Sorted(maps.Keys(stateFile.GetTree("projects")))) {
		if setting := a.findDisablingSetting(dir); setting != nil {
			return setting.Describe() + " disables the hook there"
		}
	}
	return ""
}
