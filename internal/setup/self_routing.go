package setup

import (
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

// otherAgent replaces the host's name in the owner of a skill that --skill-into installed.
const otherAgent = "other"

// BuildSkillPlan returns the self-routing skill, for an agent that reads skills from dir and has no hook.
func BuildSkillPlan(dir string, program Program, flags ...string) (Plan, error) {
	plan := Plan{Owner: FormatOwner(PurposeHook, otherAgent, dir), Title: "Any agent that reads this directory"}
	program = program.InheritCommandFlags(connector.ReadSkillCommand(dir))
	plan.Edits = []journal.Edit{connector.BuildSkillEdit(dir, program, flags...)}
	return plan, confine.CheckWriteTarget(connector.GetSkillPath(dir))
}

// ListDeadSkillDirs returns the directories in which an installed self-routing skill runs a missing program.
func ListDeadSkillDirs() (dirs []string) {
	owners, _ := journal.ListOwners() // each plan reports a corrupt journal
	for _, owner := range owners {
		if _, hostName, dir := ParseOwner(owner); hostName == otherAgent {
			if command := connector.ReadSkillCommand(dir); len(command) > 0 && connector.IsDeadProgram(command[0]) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// BuildSkillRepair is BuildSkillPlan with the --skills-dir flag that the installed skill in dir has.
func BuildSkillRepair(dir string, program Program) (Plan, error) {
	if slices.Contains(connector.ReadSkillCommand(dir), "--skills-dir") {
		return BuildSkillPlan(dir, program, "--skills-dir", dir)
	}
	return BuildSkillPlan(dir, program)
}
