package codex

import (
	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

// PlanProjectOverrides disables Codex's whole listing, since Codex ignores a project's per-skill overrides. The hook
// lists the project's skills instead.
func (a *adapter) PlanProjectOverrides(plan *connector.Plan, policy *connector.Policy) error {
	path := getProjectFile(policy.ProjectDir)
	own := *policy
	own.Dangerous, _ = connector.PartitionEntries(
		policy.Dangerous,
		func(e *catalog.Entry) bool { return e.Root.Scope == catalog.Project },
	)
	if err := a.PlanUserOverrides(plan, &own); err != nil || len(policy.Unlisted) == 0 {
		return err
	}
	file, err := policy.OpenLocalFile(path)
	state := connector.GetHookState(policy.Host, policy.ProjectDir)
	problem := state.DescribeProblem()
	if found := a.findProfileSetting(); problem == "" && found != nil {
		problem = found.Describe() + " disables the hook in that profile"
	}
	switch {
	case err != nil:
		plan.NoteUnhidden(policy.Unlisted, err.Error())
	case problem != "":
		plan.NoteUnhidden(policy.Unlisted,
			"a project can only drop Codex's whole listing, which the hook must replace, and "+problem)
	default:
		plan.AddLocalChanges(
			file,
			configedit.TOML,
			[]journal.Change{journal.Add(false, "skills", "include_instructions")},
		)
		plan.NoteOnChange = "The hook lists this project's skills in place of Codex. That holds while Codex " +
			"trusts the project, and typing $name still loads any skill."
	}
	return nil
}

// PlanUserOverrides disables skills by path, so that each override affects only one copy.
func (a *adapter) PlanUserOverrides(plan *connector.Plan, policy *connector.Policy) error {
	edit := journal.Edit{Path: policy.Host.ConfigFile, Format: configedit.TOML}
	for _, e := range policy.Dangerous {
		edit.Changes = append(
			edit.Changes,
			journal.Append(map[string]any{"path": e.Path, "enabled": false}, e.Path, "skills", "config"),
		)
	}
	plan.Edits = append(plan.Edits, edit)
	return nil
}

// findListingOverride returns the settings file of projectDir if it disables the listing, and otherwise "".
func findListingOverride(projectDir string) string {
	path := getProjectFile(projectDir)
	config, _ := settings.ReadFile(path) // Codex does not start with an invalid file
	if config.Get("skills", "include_instructions") != false {
		return ""
	}
	return path
}
