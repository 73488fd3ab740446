package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/filechange"
	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/setup/workflow"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newProjectRemoveCommand() *cobra.Command {
	m := newManifestEdit(&cobra.Command{
		Use:     "remove NAME",
		Short:   "Take a project out of the manifest, and its block out of its files",
		Example: "  skillroute project remove blog --dry-run",
		Args:    cobra.ExactArgs(1),
	})
	m.RunE = func(cmd *cobra.Command, args []string) error {
		edit, err := m.getTarget().OpenEntry(args[0])
		if err != nil {
			return err
		}
		if !strings.EqualFold(edit.Entry.Name, args[0]) {
			return fmt.Errorf("%s has no project %q", termtext.DisplayPath(edit.Editor.Path), args[0])
		}
		if err := edit.Editor.RemoveProject(edit.Entry.Name); err != nil {
			return err
		}
		// After the entry is removed, sync cannot find its block. --project is cleared, because selecting the default
		// entry would attribute the working directory's block to it.
		m.source.Project = ""
		report, err := m.source.runLint(cmd, lint.Options{ProjectsOnly: true})
		if err != nil {
			return err
		}
		defer report.Close()
		messages := []string{"Removed project " + edit.Entry.Name + "."}
		removal := &workflow.Sync{Remove: true, DryRun: m.dryRun}
		removal.Reporter = &syncPrinter{cmd: cmd, out: cmd.OutOrStdout(), sync: removal}
		for _, owner := range edit.FindBlockOwners(report) {
			if owner.Dir == "" {
				messages = append(messages,
					"Its directory was not found from here, so delete by hand any block that sync wrote there.")
				continue
			}
			result := removal.SyncBlocks(owner)
			removal.Reporter.ReportProject(&result)
			if result.Status == filechange.Failed {
				return errFailed
			}
		}
		if err := m.saveManifest(edit.Editor, messages); err != nil || m.dryRun {
			return err
		}
		before, after := edit.Editor.Texts()
		printDiff(cmd.OutOrStdout(),
			filechange.FormatDiff(edit.Editor.Path, before, after)) // so that it can be put back
		return nil
	}
	return m.Command
}
