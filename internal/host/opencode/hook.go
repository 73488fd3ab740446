package opencode

import (
	_ "embed"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/setup/connector"
)

//go:embed assets/plugin.js
var pluginSource string

func (a *adapter) GetHookFile() string { return filepath.Join(a.Dir, "plugins", "skillroute.js") }

func (a *adapter) PlanHook(plan *connector.Plan, program connector.Program) error {
	plan.Edits = append(
		plan.Edits,
		connector.BuildPluginEdit(a.GetHookFile(), pluginSource, program.BuildHookArgs(a.Name)),
	)
	plan.NoteOnChange = "A running OpenCode needs a restart."
	return nil
}

// ReadHookState implements connector.HookInstaller.
func (a *adapter) ReadHookState(string) connector.HookState {
	return connector.ReadPluginState(a.GetHookFile())
}
