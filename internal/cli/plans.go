package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/workflow"
	"github.com/skillroute/skillroute/internal/termtext"
)

// maxBriefEntries is the number of a file's changes that detailBrief prints.
const maxBriefEntries = 5

// detailLevel is how much printBatch prints for each file.
type detailLevel int

const (
	detailBrief detailLevel = iota
	detailEntries
	detailContent
)

func printBatch(out io.Writer, batch *workflow.Batch, detail detailLevel) {
	colorize := newPalette(out)
	for _, plan := range batch.Plans {
		if len(plan.Steps)+len(plan.Notes) > 0 {
			fmt.Fprintln(out, colorize.formatBold(plan.Title))
		}
		for _, step := range plan.Steps {
			path, lines := termtext.Path(step.Path), step.Lines()
			if step.Link != "" {
				path += ", a link to " + termtext.Path(step.Link)
			}
			if step.Action != "" {
				fmt.Fprintln(out, " ", step.Action, path)
			}
			purpose, _, _ := setup.ParseOwner(plan.Owner)
			if detail == detailBrief && purpose != setup.PurposeMCP && len(lines) > maxBriefEntries+1 {
				lines = append(lines[:maxBriefEntries], fmt.Sprintf("… and %d more", len(lines)-maxBriefEntries))
			} else if detail == detailContent {
				for line := range strings.Lines(step.Text()) {
					lines = append(lines, strings.TrimSpace("+ "+line))
				}
			}
			for _, line := range lines {
				fmt.Fprintln(out, "   ", colorize.formatDim(termtext.Text(line)))
			}
			for _, left := range step.Skipped {
				fmt.Fprintf(out, "  left alone: %s: %s\n", path, termtext.Line(left))
			}
		}
		for _, note := range plan.Notes {
			fmt.Fprintln(out, " ", colorize.formatYellow(termtext.Text(note)))
		}
	}
}

// reportFailures prints failures, and returns errFailed if there are any.
func reportFailures(cmd *cobra.Command, failures []error) error {
	for _, failure := range failures {
		fmt.Fprintln(cmd.ErrOrStderr(), "skillroute:", termtext.Line(failure.Error()))
	}
	if len(failures) > 0 {
		return errFailed
	}
	return nil
}

// consentOptions is the flags of a command that asks before it writes.
type consentOptions struct{ yes, dryRun bool }

func addConsentFlags(cmd *cobra.Command) *consentOptions {
	c := &consentOptions{}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVarP(&c.dryRun, "dry-run", "n", false, "show the changes and make none")
	return c
}

// requestConsent reports whether to go on. A refusal is an error, so that a script that forgot --yes notices.
func (c *consentOptions) requestConsent(cmd *cobra.Command, files int) (bool, error) {
	switch {
	case c.dryRun:
		return false, nil
	case files == 0 || c.yes || askConfirmation(cmd, "Change "+formatCount(files, "file")+"?"):
		return true, nil
	}
	return false, errors.New("nothing was changed; answer y, or pass --yes")
}
