package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/project"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newAddSkillCommand() *cobra.Command {
	m := newManifestEdit(&cobra.Command{
		Use:   "add-skill NAME...",
		Short: "Put skills on a project's list",
		Example: "  skillroute project add-skill qa verify --project blog\n  skillroute project add-skill verify " +
			"--when \"show me the receipts\"",
		Args: cobra.MinimumNArgs(1),
	})
	first := m.Flags().Bool("first", false, "put them at the start, where they win ties")
	force := m.Flags().BoolP("force", "f", false, "list a skill that is not installed here")
	phrases := m.Flags().StringArray("when", nil,
		"in this project, also use the skill for requests like `PHRASE` (repeatable)")
	m.ValidArgsFunction = m.source.completeSkills
	m.RunE = func(_ *cobra.Command, args []string) error {
		names := project.ParseNames(args)
		if len(*phrases) > 0 && (len(names) != 1 || slices.ContainsFunc(*phrases, func(phrase string) bool {
			return strings.TrimSpace(phrase) == ""
		})) {
			return newUsageError("--when takes a phrase, for one skill")
		}
		if *first {
			slices.Reverse(names)
		}
		edit, err := m.getTarget().OpenEntry(m.source.Project)
		if err != nil {
			return err
		}
		if len(m.source.SkillDirs) == 0 {
			m.source.WorkDir = edit.Entry.Dir() // where the project's own skills are
		}
		return m.withSkills(func(view *router.View) error {
			var messages []string
			for _, name := range names {
				if _, err := view.RequireSkill(name); err != nil && !*force {
					return fmt.Errorf("%w; --force lists it anyway", err)
				}
				isAdded, err := edit.AddSkill(name, *first, *phrases)
				if err != nil {
					return err
				}
				line := describeAddedSkill(edit.Entry.Name, name, isAdded, *phrases)
				if edit.IsExcludedByOther(name) {
					line += fmt.Sprintf(", but it will not route until project %s in %s lists it too", edit.Other.Name,
						termtext.DisplayPath(edit.Other.File.Path))
				}
				m.warnIfMissingTriggers(view, edit, name)
				messages = append(messages, line+".")
			}
			return m.saveManifest(edit.Editor, messages)
		})
	}
	return m.Command
}

func describeAddedSkill(projectName, skillName string, isAdded bool, phrases []string) string {
	switch {
	case len(phrases) > 0:
		return fmt.Sprintf(`Project %s uses %s for "%s"`, projectName, skillName, strings.Join(phrases, `" and "`))
	case isAdded:
		return "Added " + skillName + " to project " + projectName
	}
	return "Project " + projectName + " has " + skillName + " already"
}

func newRemoveSkillCommand() *cobra.Command {
	m := newManifestEdit(&cobra.Command{
		Use:     "remove-skill NAME...",
		Short:   "Take skills off a project's list; the skills themselves stay",
		Example: "  skillroute project remove-skill qa --project blog",
		Args:    cobra.MinimumNArgs(1),
	})
	m.RunE = func(_ *cobra.Command, args []string) error {
		edit, err := m.getTarget().OpenEntry(m.source.Project)
		if err != nil {
			return err
		}
		var messages []string
		for _, name := range project.ParseNames(args) {
			if err := edit.Editor.RemoveSkill(edit.Entry.Name, name); err != nil {
				return err
			}
			messages = append(messages, "Removed "+name+" from project "+edit.Entry.Name+".")
		}
		return m.saveManifest(edit.Editor, messages)
	}
	return m.Command
}
