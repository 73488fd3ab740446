package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/filechange"
	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/project"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newProjectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "project",
		Short:   "List the manifest's projects, add or remove one, or change its skills",
		GroupID: groupProjects,
		Example: "  skillroute project add --skills design-review,qa\n  skillroute project add-skill verify",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newProjectListCommand(), newProjectAddCommand(), newProjectRemoveCommand(), newAddSkillCommand(),
		newRemoveSkillCommand())
	return cmd
}

// manifestCommand is what the commands that change a manifest share.
type manifestCommand struct {
	*cobra.Command
	source *sourceOptions
	isRepo bool
	dryRun bool
}

func newManifestEdit(cmd *cobra.Command) *manifestCommand {
	m := &manifestCommand{Command: cmd, source: addSourceFlags(cmd)}
	cmd.Flags().BoolVar(&m.isRepo, "repo", false, "change the manifest committed in this repository, not your own")
	cmd.Flags().BoolVarP(&m.dryRun, "dry-run", "n", false, "show the change and write nothing")
	markFlagsExclusive(cmd, "repo", "manifest")
	return m
}

func (m *manifestCommand) saveManifest(editor *manifest.Editor, messages []string) error {
	before, after := editor.Texts()
	if m.dryRun {
		printDiff(m.OutOrStdout(), filechange.FormatDiff(editor.Path, before, after))
		return nil
	}
	if err := editor.Save(); err != nil {
		return err
	}
	for _, line := range messages {
		fmt.Fprintln(m.OutOrStdout(), termtext.Line(line))
	}
	if before != after {
		fmt.Fprintf(m.OutOrStdout(), "Saved %s. Run `skillroute sync` to bring the project's files up to date.\n",
			termtext.DisplayPath(editor.Path))
	}
	return nil
}

// withSkills calls edit with a view of every installed skill, ignoring the manifest.
func (m *manifestCommand) withSkills(edit func(*router.View) error) error {
	unfiltered := *m.source
	unfiltered.Manifest = manifest.None
	unfiltered.Project = ""
	return unfiltered.withView(m.Command, edit)
}

func (m *manifestCommand) getTarget() project.Target {
	return project.Target{Manifest: m.source.Manifest, IsRepo: m.isRepo}
}

func (m *manifestCommand) warnIfMissingTriggers(view *router.View, edit *project.Edit, name string) {
	if edit.IsMissingTriggers(view, name) {
		fmt.Fprintf(m.ErrOrStderr(), "warning: %s never says when to use it, which stops sync\n  fix: %s\n",
			termtext.Line(name), lint.FormatTriggerCommand(name, edit.Entry.Name, edit.IsCommitted))
	}
}
