package gemini

import (
	"cmp"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
)

func (a *adapter) PlanHook(plan *connector.Plan, program connector.Program) error {
	plan.NoteOnChange = "A running Gemini CLI needs a restart."
	return a.GetCommandHooks().Install(plan, program)
}

// GetHookFile implements connector.HookInstaller.
func (a *adapter) GetHookFile() string { return a.ConfigFile }

// GetCommandHooks implements connector.CommandHookInstaller.
func (a *adapter) GetCommandHooks() connector.CommandHooks {
	events := []connector.HookEvent{
		{Name: "BeforeAgent"}, {Name: "SessionStart"}, {Name: "AfterTool", Matcher: "activate_skill|read_file"},
	}
	return connector.CommandHooks{
		Host:    a.Host,
		File:    a.GetHookFile(),
		Timeout: connector.HookTimeoutSeconds * 1000,
		Events:  events,
	}
}

// ReadHookState implements connector.HookInstaller.
func (a *adapter) ReadHookState(workDir string) connector.HookState {
	hooks := a.GetCommandHooks()
	return hooks.ReadState(func(state *connector.HookState, _ configedit.Document, handler *connector.Handler) {
		state.SetDisabledBy(a.findDisablingSetting(workDir, handler))
	})
}

// findDisablingSetting returns the setting that disables handler in workDir, or nil.
func (a *adapter) findDisablingSetting(workDir string, handler *connector.Handler) *connector.DisablingSetting {
	layers, _ := settings.ReadLayers(filepath.Join(workDir, ".gemini", "settings.json"), a.ConfigFile)
	name, _ := handler.Fields["name"].(string)
	for _, layer := range layers {
		if layer.HasItem(cmp.Or(name, handler.Command), "hooksConfig", "disabled") {
			return &connector.DisablingSetting{Key: "hooksConfig.disabled", Path: layer.Path}
		}
	}
	return connector.MatchSetting(layers, false, "hooksConfig", "enabled")
}
