package gemini

import (
	"path/filepath"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

func buildDisabledList(policy *connector.Policy) (changes []journal.Change) {
	for _, key := range policy.ListKeys(policy.ListHidden()) {
		changes = append(changes, journal.Append(key, key, "skills", "disabled"))
	}
	return changes
}

func (a *adapter) PlanProjectOverrides(plan *connector.Plan, policy *connector.Policy) error {
	if len(policy.ListHidden()) == 0 {
		return nil
	}
	file, err := policy.OpenLocalFile(filepath.Join(policy.ProjectDir, ".gemini", "settings.json"))
	if err != nil {
		plan.NoteUnhidden(policy.ListHidden(), err.Error())
	} else {
		plan.AddLocalChanges(file, configedit.JSON, buildDisabledList(policy))
		plan.NoteOnChange = "This holds when it is started in the project's top directory, and trusts that directory."
	}
	return nil
}

func (a *adapter) PlanUserOverrides(plan *connector.Plan, policy *connector.Policy) error {
	plan.Edits = append(
		plan.Edits,
		journal.Edit{Path: policy.Host.ConfigFile, Format: configedit.JSON, Changes: buildDisabledList(policy)},
	)
	return nil
}
