package openclaw

import (
	"embed"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

//go:embed assets
var assets embed.FS

func readAsset(name string) string {
	content, _ := assets.ReadFile("assets/" + name) // the tests install each one
	return string(content)
}

// ReadHookState implements connector.HookInstaller.
func (a *adapter) ReadHookState(string) connector.HookState {
	state := connector.ReadPluginState(a.GetHookFile())
	state.SetProblem(a.findPluginProblem())
	return state
}

func (a *adapter) GetHookFile() string {
	return filepath.Join(a.Dir, "skillroute-plugin", "index.js")
}

func (a *adapter) PlanHook(plan *connector.Plan, program connector.Program) error {
	dir := filepath.Dir(a.GetHookFile())
	plan.Edits = append(
		plan.Edits,
		connector.BuildPluginEdit(a.GetHookFile(), readAsset("index.js"), program.BuildHookArgs(a.Name)),
	)
	for _, name := range []string{"package.json", "openclaw.plugin.json"} {
		plan.Edits = append(plan.Edits, journal.Edit{Path: filepath.Join(dir, name), Content: []byte(readAsset(name))})
	}
	a.addChange(plan, journal.Append(dir, dir, "plugins", "load", "paths"))
	a.addChange(plan, journal.Add(true, "plugins", "entries", "skillroute", "enabled"))
	a.addChange(plan, journal.Add(true, "plugins", "entries", "skillroute", "hooks", "allowConversationAccess"))
	if has, hasAny := a.inspectList("skillroute", "plugins", "allow"); hasAny && !has {
		plan.AddNote(`One step is yours, since plugins.allow limits which plugins load: add "skillroute" to it.`)
	}
	plan.NoteOnChange = "A running gateway needs `openclaw gateway restart`."
	return a.Err()
}

func (a *adapter) findPluginProblem() (problem, fix string) {
	if err := a.Err(); err != nil {
		return err.Error(), "correct that file"
	}
	if has, hasAny := a.inspectList("skillroute", "plugins", "allow"); hasAny && !has {
		return "plugins.allow does not list it", `add "skillroute" to plugins.allow`
	}
	if has, _ := a.inspectList("skillroute", "plugins", "deny"); has {
		return "plugins.deny lists it", `take "skillroute" out of plugins.deny`
	}
	for _, path := range [][]string{{"plugins", "enabled"}, {"plugins", "entries", "skillroute", "enabled"},
		{"plugins", "entries", "skillroute", "hooks", "allowConversationAccess"},
		{"plugins", "entries", "skillroute", "hooks", "allowPromptInjection"}} {
		if a.findSetting(path...).Value == false {
			return configedit.FormatPath(path) + " is false", "set it to true"
		}
	}
	if has, _ := a.inspectList(filepath.Dir(a.GetHookFile()), "plugins", "load", "paths"); !has {
		return "plugins.load.paths does not list it", "run `skillroute setup`"
	}
	return "", ""
}

// inspectList reports whether a list in OpenClaw's configuration contains a name, and whether it contains any.
func (a *adapter) inspectList(name string, path ...string) (has, hasAny bool) {
	list, _ := a.findSetting(path...).Value.([]any)
	return slices.Contains(list, any(name)), len(list) > 0
}
