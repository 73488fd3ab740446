package opencode

import (
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
)

// buildDenyRules returns the rules for the file at path, unless a file that it is merged with sets one action for all
// skills: a table of rules would replace that action.
func buildDenyRules(
	plan *connector.Plan,
	policy *connector.Policy,
	path string,
	merged ...string,
) (changes []journal.Change, err error) {
	for _, file := range append(merged, path) {
		doc, err := journal.Read(file, configedit.JSON)
		if err != nil {
			return nil, err
		}
		for _, key := range [][]string{{"permission"}, {"permission", "skill"}} {
			if value, _ := doc.Get(key...); value == "allow" && file == path || value == "ask" {
				plan.NoteUnhidden(
					policy.ListHidden(),
					configedit.FormatPath(
						key,
					)+" in "+termtext.Path(
						file,
					)+` is a single word; write it as {"*": "`+value.(string)+`"}`,
				)
				return nil, nil
			} else if value == "deny" {
				return nil, nil
			}
		}
	}
	patterns, plain := connector.PartitionEntries(
		policy.ListHidden(),
		func(e *catalog.Entry) bool { return strings.ContainsAny(e.Name, "*?{") },
	)
	plan.NoteUnhidden(patterns, "it would read such a name as a pattern")
	for _, key := range policy.ListKeys(plain) {
		changes = append(changes, journal.Add("deny", "permission", "skill", key))
	}
	// OpenCode would otherwise add this line itself, which is indistinguishable from an edit by the user.
	before, err := journal.ReadOriginal(plan.Owner, path, configedit.JSON)
	if err == nil && len(changes) > 0 && !before.Has("$schema") {
		changes = append(changes, journal.Add("https://opencode.ai/config.json", "$schema"))
	}
	return changes, err
}

func (a *adapter) PlanProjectOverrides(plan *connector.Plan, policy *connector.Policy) error {
	if len(policy.ListHidden()) == 0 {
		return nil
	}
	topLevelFile := filepath.Join(policy.ProjectDir, "opencode.json")
	nestedFile := filepath.Join(policy.ProjectDir, ".opencode", "opencode.json")
	file, err := policy.OpenLocalFile(topLevelFile)
	if err != nil {
		file, err = policy.OpenLocalFile(nestedFile)
	}
	if err != nil {
		plan.NoteUnhidden(policy.ListHidden(), err.Error())
		return nil
	}
	changes, err := buildDenyRules(plan, policy, file.Path,
		policy.Host.ConfigFile, policy.Host.ConfigFile+"c", topLevelFile, topLevelFile+"c", nestedFile+"c")
	plan.AddLocalChanges(file, configedit.JSON, changes)
	return err
}

func (a *adapter) PlanUserOverrides(plan *connector.Plan, policy *connector.Policy) error {
	if len(policy.ListHidden()) == 0 {
		return nil
	}
	changes, err := buildDenyRules(plan, policy, policy.Host.ConfigFile, policy.Host.ConfigFile+"c")
	plan.Edits = append(
		plan.Edits,
		journal.Edit{Path: policy.Host.ConfigFile, Format: configedit.JSON, Changes: changes},
	)
	return err
}
