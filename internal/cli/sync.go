package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/filechange"
	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/setup/workflow"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newSyncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Write each project's skills into its CLAUDE.md and AGENTS.md, and its hosts' settings",
		Long: "Run the check, then rewrite the text between the skill-routing markers of each project.\n" +
			"A project with an error is left alone; the others go on, and the status is 1.",
		GroupID: groupProjects,
		Example: "  skillroute sync --dry-run\n  skillroute sync --check    # in CI",
		Args:    cobra.NoArgs,
	}
	var run workflow.Sync
	source := addSourceFlags(cmd)
	repoOnly := addRepoOnlyFlag(cmd)
	format := addFormatFlag(cmd)
	cmd.Flags().BoolVarP(&run.DryRun, "dry-run", "n", false, "show the changes and write nothing")
	cmd.Flags().BoolVar(&run.Check, "check", false, "write nothing, and fail if a block is out of date")
	cmd.Flags().BoolVar(&run.Remove, "remove", false, "take the blocks and their markers out again")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		printer := &syncPrinter{cmd: cmd, out: cmd.OutOrStdout(), sync: &run}
		if *format == "json" {
			printer.out = cmd.ErrOrStderr()
		}
		run.Options = source.Options
		run.RepoOnly = *repoOnly
		run.Reporter = printer
		report, err := source.runLint(cmd, lint.Options{RepoOnly: *repoOnly, ProjectsOnly: true})
		if err != nil {
			return err
		}
		defer report.Close()
		projects, ok, err := run.Run(report)
		if err != nil {
			return err
		}
		if *format == "json" {
			err = printJSON(cmd.OutOrStdout(), struct {
				OK       bool                     `json:"ok"`
				Projects []workflow.ProjectResult `json:"projects"`
				Findings []lint.Finding           `json:"findings"`
			}{ok, projects, report.Findings})
		}
		if err == nil && !ok {
			return errFailed
		}
		return err
	}
	return cmd
}

// syncPrinter implements workflow.SyncReporter.
type syncPrinter struct {
	cmd  *cobra.Command
	out  io.Writer // standard error if the format is JSON
	sync *workflow.Sync
}

func (p *syncPrinter) ReportLintErrors(findings []lint.Finding) {
	printCheckFindings(p.cmd.ErrOrStderr(), newPalette(p.cmd.ErrOrStderr()), findings)
}

func (p *syncPrinter) ReportIgnoreRules(batch *workflow.Batch) {
	printBatch(p.out, batch, detailEntries)
}

func (p *syncPrinter) ReportOverrides(batch *workflow.Batch) {
	if p.sync.IsWriting() {
		printBatch(p.out, batch, detailBrief)
	} else {
		printBatch(p.out, batch, detailEntries)
	}
}

func (p *syncPrinter) ReportFailures(failures []error) {
	_ = reportFailures(p.cmd, failures) // Sync.Run returns the status
}

func (p *syncPrinter) ReportLintSummary(report *lint.Report) {
	stderr := p.cmd.ErrOrStderr()
	if len(report.Manifests) == 0 {
		fmt.Fprintf(stderr, "There is no %s, so no block to write. `skillroute project add` starts one.\n",
			manifest.FileName)
	}
	if warningCount := report.CountFindings(diagnostic.Warning); warningCount > 0 && !p.sync.Remove {
		fmt.Fprintf(stderr, "%s; see `skillroute check`.\n", formatCount(warningCount, "warning"))
	}
}

func (p *syncPrinter) ReportProject(result *workflow.ProjectResult) {
	name := termtext.Line(result.Project)
	for _, file := range result.Files {
		verb := map[filechange.Status]string{filechange.Written: "wrote %s", filechange.Unchanged: "%s is up to date",
			filechange.Stale: "%s is out of date"}[file.Status]
		if file.IsRemoved {
			verb = "removed %s, which held only the block"
		}
		fmt.Fprintf(p.out, "%s: "+verb+"\n", name, termtext.DisplayPath(file.Path))
		printDiff(p.out, file.Diff)
	}
	if len(result.SharedFiles) > 0 {
		fmt.Fprintf(p.out, "%s: your skills stay out of %s, which git can commit. "+
			"To share them, add the markers there or set files: in the manifest.\n",
			name, strings.Join(result.SharedFiles, ", "))
	}
	switch result.Status {
	case filechange.Failed:
		fmt.Fprintf(p.cmd.ErrOrStderr(), "%s: failed: %s\n", name, termtext.Line(result.Reason))
	case filechange.Skipped:
		fmt.Fprintf(p.out, "%s: skipped: %s\n", name, termtext.Line(result.Reason))
	}
}

// warnStaleOverrides asks for a sync if an approval or a revocation has changed what a host should hide.
func (s *sourceOptions) warnStaleOverrides(cmd *cobra.Command) {
	if h := workflow.FindStaleHost(s.Options); h != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Run `skillroute sync` to bring the settings of %s in line with this.\n",
			h.Title)
	}
}
