package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/setup/workflow"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newEjectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "eject",
		GroupID: groupConnect,
		Short:   "Undo setup, and the host settings that sync wrote",
		Long: `Undo setup and, in every project, the host settings that sync wrote.

A file that nobody has touched since is restored byte for byte. From any other, only skillroute's
entries are taken out. Imported MCP servers go back as they are configured now. Your manifest,
approvals and the blocks in CLAUDE.md and AGENTS.md stay; sync --remove takes the blocks out.`,
		Example: "  skillroute eject --dry-run\n  skillroute eject --for codex --yes",
		Args:    cobra.NoArgs,
	}
	var only string
	consent := addConsentFlags(cmd)
	addChoiceFlag(cmd, &only, "for", "disconnect only this host", registry.Names()...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runEject(cmd, only, consent) }
	return cmd
}

func runEject(cmd *cobra.Command, onlyHost string, consent *consentOptions) error {
	plan, err := workflow.PlanEjection(onlyHost)
	if err != nil {
		return err
	}
	var blockFiles []string
	for _, path := range workflow.ListFilesWithBlocks() {
		blockFiles = append(blockFiles, termtext.DisplayPath(path))
	}
	out := cmd.OutOrStdout()
	printEjection(out, plan, consent.dryRun)
	if proceed, err := consent.requestConsent(cmd, plan.CountWrites()); !proceed {
		return cmp.Or(reportFailures(cmd, plan.Failures), err)
	}
	unmanagedHookFiles, err := plan.Apply()
	for _, file := range unmanagedHookFiles {
		fmt.Fprintf(out, "%s still runs skillroute hook. Setup has no record of writing that entry, so take it "+
			"out yourself.\n", termtext.DisplayPath(file))
	}
	if len(plan.Failures) == 0 && plan.CountWrites() == 0 {
		fmt.Fprintln(out, "Nothing to undo.")
	} else if len(plan.Failures) == 0 {
		fmt.Fprintln(out, "Undone. Restart any agent that is running.")
	}
	if onlyHost == "" && len(blockFiles) > 0 {
		fmt.Fprintf(out, "The lists of skills that sync wrote into %s stay. `skillroute sync --remove` takes "+
			"them out.\n", termtext.SummarizeList(blockFiles))
	}
	return cmp.Or(reportFailures(cmd, plan.Failures), err)
}

func printEjection(out io.Writer, plan *workflow.Ejection, dryRun bool) {
	for _, change := range plan.LocalBlocks {
		fmt.Fprintln(out, "Remove the block from", termtext.DisplayPath(change.Path))
	}
	if dryRun {
		printBatch(out, &plan.Batch, detailEntries)
	} else {
		printBatch(out, &plan.Batch, detailBrief)
	}
	for _, dir := range plan.MissingDirs {
		fmt.Fprintf(out, "The project %s no longer exists. If it has moved, run eject in its new directory.\n",
			termtext.DisplayPath(dir))
	}
}
