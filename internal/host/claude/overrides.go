package claude

import (
	"path/filepath"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
)

func isInPlugin(e *catalog.Entry) bool { return e.Root.Plugin != "" }

func buildOverrides(policy *connector.Policy, entries []*catalog.Entry, mode string) (changes []journal.Change) {
	_, own := connector.PartitionEntries(entries, isInPlugin)
	for _, key := range policy.ListKeys(own) {
		changes = append(changes, journal.Add(mode, "skillOverrides", key))
	}
	return changes
}

func buildHidingOverrides(plan *connector.Plan, policy *connector.Policy, path string) []journal.Change {
	if isFileIgnored(path) {
		plan.NoteUnhidden(policy.ListHidden(), "it ignores "+termtext.Path(path)+" until you "+connector.PlainJSONFix)
	}
	plugins, _ := connector.PartitionEntries(policy.ListHidden(), isInPlugin)
	plan.NoteUnhidden(plugins, "a plugin's skills go only with the whole plugin, in /plugin")
	return buildOverrides(policy, policy.ListHidden(), "off")
}

func (a *adapter) PlanProjectOverrides(plan *connector.Plan, policy *connector.Policy) error {
	if len(policy.ListHidden()) == 0 {
		return nil
	}
	file, err := policy.OpenLocalFile(filepath.Join(policy.ProjectDir, ".claude", "settings.local.json"))
	if err != nil {
		plan.NoteUnhidden(policy.ListHidden(), err.Error())
	} else {
		plan.AddLocalChanges(file, configedit.JSON, buildHidingOverrides(plan, policy, file.Path))
	}
	return nil
}

// PlanUserOverrides writes name-only at the user level, which has the lowest precedence and cannot override an "off".
func (a *adapter) PlanUserOverrides(plan *connector.Plan, policy *connector.Policy) error {
	changes := buildHidingOverrides(plan, policy, policy.Host.ConfigFile)
	if policy.IsNamesOnly {
		if problem := a.findHookProblem(policy.KnownProjectDirs); problem != "" {
			plan.AddNote("`listing: names` waits for the hook, which supplies the descriptions: %s. Then sync again.",
				problem)
		} else {
			changes = append(changes, buildOverrides(policy, policy.Allowed, "name-only")...)
		}
	}
	plan.Edits = append(
		plan.Edits,
		journal.Edit{Path: policy.Host.ConfigFile, Format: configedit.JSON, Changes: changes},
	)
	return nil
}
