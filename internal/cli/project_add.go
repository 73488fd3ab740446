package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/project"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

// projectAddCommand is one run of project add.
type projectAddCommand struct {
	*manifestCommand
	options project.AddOptions
}

func newProjectAddCommand() *cobra.Command {
	a := &projectAddCommand{manifestCommand: newManifestEdit(&cobra.Command{
		Use:   "add [NAME]",
		Short: "Add a project, with the skills of one that has the same surfaces",
		Long: "Add a project to the manifest. With no NAME it is the repository that you are in, or the directory of " +
			"--path.\n" +
			"Without --skills, it copies the list of a project that has the same surfaces.",
		Example: "  skillroute project add --skills qa,verify\n  skillroute project add blog --path ~/work/blog " +
			"--surfaces marketing-site,content",
		Args: cobra.MaximumNArgs(1),
	})}
	a.Flags().StringVar(&a.options.Path, "path", "",
		"the project's directory `DIR`; without one it applies inside a repository of its name")
	a.Flags().StringSliceVar(&a.options.Surfaces, "surfaces", nil,
		"the `KINDS` of work that it has, with commas between")
	a.Flags().StringSliceVar(&a.options.Skills, "skills", nil,
		"its skills' `NAMES` in priority order, instead of a copied list")
	a.Flags().StringVar(&a.options.Like, "like", "", "copy the skills and surfaces of the project `NAME`")
	a.RunE = func(_ *cobra.Command, args []string) error { return a.addProject(args) }
	return a.Command
}

func (a *projectAddCommand) addProject(args []string) error {
	if len(args) > 0 {
		a.options.Name = &args[0]
	}
	a.options.HasSkills = a.Flags().Changed("skills")
	added, err := a.getTarget().AddProject(a.options)
	if _, isInvalid := errors.AsType[*project.InvalidNameError](err); isInvalid {
		return usageError{err}
	} else if err != nil {
		return err
	}
	if added.CopiedFrom == "" && len(added.Entry.Skills) > 0 && added.Entry.HasSkillList() {
		err := a.withSkills(func(view *router.View) error {
			a.warnAboutSkills(view, added.Edit)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return a.saveManifest(added.Editor, describeAddition(added))
}

func describeAddition(added *project.Addition) (messages []string) {
	summary := "Added project " + added.Entry.Name
	if added.CopiedFrom != "" {
		summary += ", with the skills of " + added.CopiedFrom
	}
	if routed := added.Entry.RoutedSkills().Names(); len(routed) > 0 {
		messages = append(messages, summary+": "+strings.Join(routed, ", ")+".")
	} else {
		messages = append(messages, summary+". No skill routes there until `skillroute project add-skill` lists one.")
	}
	if added.IsMatchedByName {
		messages = append(messages, "It has no path, so it applies inside a repository named "+added.Entry.Name+
			", or with --project.")
	}
	return messages
}

// warnAboutSkills only warns about a skill that is not installed, because a team's list can include such skills.
func (a *projectAddCommand) warnAboutSkills(view *router.View, edit *project.Edit) {
	for _, name := range edit.Entry.Skills.Names() {
		if _, err := view.RequireSkill(name); err != nil {
			fmt.Fprintln(a.ErrOrStderr(), "warning:", termtext.Line(err.Error()))
		}
		a.warnIfMissingTriggers(view, edit, name)
	}
}
