package openclaw

import (
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
)

// addChange adds a change to whichever file of OpenClaw's configuration contains its key.
func (a *adapter) addChange(plan *connector.Plan, change journal.Change) {
	setting := a.findSetting(change.Path...)
	change.Path = setting.Path
	plan.Edits = append(
		plan.Edits,
		journal.Edit{Path: setting.File, Format: configedit.JSON5, Changes: []journal.Change{change}, Mode: 0o600},
	)
}

// PlanProjectOverrides sets the allowlist of each agent that works in the project. Other projects have
// no settings of their own in OpenClaw.
func (a *adapter) PlanProjectOverrides(plan *connector.Plan, policy *connector.Policy) error {
	if a.Err() != nil || !policy.IsLimited {
		return a.Err()
	}
	agents := slices.DeleteFunc(
		a.Agents(),
		func(agent host.Agent) bool { return !fsutil.IsSameFile(agent.Workspace, policy.ProjectDir) },
	)
	if len(agents) == 0 {
		plan.NoteUnhidden(policy.Unlisted, "it limits skills by agent, and no agent has this project as its workspace")
	}
	for _, agent := range agents {
		setting := a.findSetting(agent.SkillsKey...)
		before, err := journal.ReadOriginal(plan.Owner, setting.File, configedit.JSON5)
		if err != nil {
			return err
		}
		if before.Has(setting.Path...) {
			visible, _ := connector.PartitionEntries(
				policy.Unlisted,
				func(e *catalog.Entry) bool { return slices.Contains(agent.Allowlist, e.Name) },
			)
			plan.NoteUnhidden(visible, "agent "+agent.ID+" has an allowlist of yours, which sync leaves alone")
			continue
		}
		// The agent's allowlist replaces the default one, so it must be a subset of it.
		defaults, restricted := a.findSetting("agents", "defaults", "skills").Value.([]any)
		allowed := []string{}
		var excluded []string
		for _, e := range policy.Allowed {
			if restricted && !slices.Contains(defaults, any(e.Name)) {
				excluded = append(excluded, e.Name)
			} else {
				allowed = append(allowed, e.Name)
			}
		}
		if len(excluded) > 0 {
			plan.AddNote(
				"Listed, but left out since agents.defaults.skills does not allow them: %s.",
				termtext.SummarizeList(excluded),
			)
		}
		slices.Sort(allowed)
		if len(allowed) == 0 {
			plan.AddNote("None of the project's skills is open to agent %s, so it sees no skills.", agent.ID)
		}
		a.addChange(plan, journal.Add(slices.Compact(allowed), agent.SkillsKey...))
	}
	return nil
}

func (a *adapter) PlanUserOverrides(plan *connector.Plan, policy *connector.Policy) error {
	for _, e := range policy.Dangerous {
		a.addChange(plan, journal.Add(false, "skills", "entries", getEntryKey(e.Name, e.Dir(), e.Requires), "enabled"))
	}
	return a.Err()
}
