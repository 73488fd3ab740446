package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/setup/mcpimport"
	"github.com/skillroute/skillroute/internal/setup/workflow"
	"github.com/skillroute/skillroute/internal/termtext"
)

// What doctor prints without --all.
const (
	maxDoctorRows     = 12
	maxDoctorProblems = 15
	maxDoctorRoots    = 6
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Examine every installed host: its skills, listing, sessions and hook",
		Long: `Examine every installed host: its roots, the skills that it skips, what its listing costs and
loses, stale sessions, and skillroute's hook. The status is 1 if there is an error.`,
		GroupID: groupExplain,
		Example: "  skillroute doctor\n  skillroute doctor --for claude --all",
		Args:    cobra.NoArgs,
	}
	source, format := addSourceFlags(cmd), addFormatFlag(cmd)
	all := cmd.Flags().Bool("all", false, "print every problem, not only the worst")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reserveHeap(diagnoseHeapReserve)
		r, err := source.openRouter(cmd)
		if err != nil {
			return err
		}
		defer r.Close()
		report, err := diagnose.CheckHosts(r, func(h *host.Host) []diagnostic.Diagnostic {
			planner := workflow.NewOverridePlanner(source.Options)
			return append(planner.CheckHost(h, r.Options().WorkDir), mcpimport.CheckImport(h)...)
		})
		if err != nil {
			return err
		}
		if *format == "json" {
			err = printJSON(cmd.OutOrStdout(), report)
		} else {
			err = printDoctorReport(cmd.OutOrStdout(), report, *all)
		}
		if err == nil && report.CountProblems(diagnostic.Error) > 0 {
			return errFailed
		}
		return err
	}
	return cmd
}

func printDoctorReport(writer io.Writer, report *diagnose.Report, all bool) error {
	out, colour := bufio.NewWriter(writer), newPalette(writer)
	shown := func(total, limit int) int {
		if all || total <= limit+1 {
			return total
		}
		return limit
	}
	if len(report.Hosts) == 0 {
		fmt.Fprintf(out, "No agent host is installed. To judge your skills by one's rules, give --for %s.\n",
			strings.Join(registry.Names(), "|"))
	}
	for _, h := range report.Hosts {
		fmt.Fprintf(out, "%s%s\n", colour.formatBold(termtext.Line(h.Title+" "+h.Version)),
			colour.formatDim(formatVersionCaveat(h.Installed, h.Version, h.Verified)))
		roots := slices.DeleteFunc(slices.Clone(h.Roots), func(r diagnose.RootRecord) bool {
			return r.Skills == 0 && !all
		})
		for _, root := range roots[:shown(len(roots), maxDoctorRoots)] {
			fmt.Fprintf(out, "  %5d in %s\n", root.Skills, termtext.Line(root.Path))
		}
		if rest := len(roots) - shown(len(roots), maxDoctorRoots); rest > 0 {
			fmt.Fprintf(out, "        and %d more roots\n", rest)
		}
		fmt.Fprintf(out, "  %s\n", describeListing(h.Listing))
		var causes []string
		for _, state := range slices.Sorted(maps.Keys(h.Unlisted)) {
			causes = append(causes, fmt.Sprint(h.Unlisted[state], " ", state))
		}
		if causes != nil {
			fmt.Fprintf(out, "  not listed: %s\n", strings.Join(causes, ", "))
		}
	}
	if rows := report.Table[:shown(len(report.Table), maxDoctorRows)]; len(rows) > 0 {
		table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
		fmt.Fprint(table, "\nSKILL")
		for _, h := range report.Hosts {
			fmt.Fprint(table, "\t", termtext.Line(strings.ToUpper(h.Title)))
		}
		for _, row := range rows {
			fmt.Fprint(table, "\n", termtext.Clip(row.Skill, 48))
			for _, state := range row.States {
				fmt.Fprint(table, "\t", cmp.Or(state, "-"))
			}
		}
		fmt.Fprintln(table)
		_ = table.Flush() // out keeps the error
		if rest := len(report.Table) - len(rows); rest > 0 {
			fmt.Fprintf(out, "and %d more\n", rest)
		}
	}
	problems := report.Problems
	if !all {
		problems = report.MergeSimilarProblems()
		problems = problems[:shown(len(problems), maxDoctorProblems)]
	}
	for _, p := range problems {
		printDoctorProblem(out, colour, &p, all)
	}
	errors, warnings := report.CountProblems(diagnostic.Error), report.CountProblems(diagnostic.Warning)
	switch {
	case len(problems) < len(report.Problems):
		fmt.Fprintf(out, "\n%s and %s; --all prints each.\n", formatCount(errors, "error"),
			formatCount(warnings, "warning"))
	case errors+warnings > 0:
		fmt.Fprintf(out, "\n%s and %s.\n", formatCount(errors, "error"), formatCount(warnings, "warning"))
	case len(report.Hosts) > 0:
		fmt.Fprintf(out, "\n%s\n", colour.formatGreen("No problems."))
	}
	return out.Flush()
}

func describeListing(l host.Listing) string {
	text := "lists " + formatCount(l.Skills, "skill")
	if l.BuiltIn > 0 {
		text += fmt.Sprintf(" and %d built-in ones", l.BuiltIn)
	}
	text += fmt.Sprintf(" in %d characters", l.Characters)
	if l.Dropped > 0 {
		text += fmt.Sprintf(", %d without a description", l.Dropped)
	}
	if l.Cut > 0 {
		text += fmt.Sprintf(", %d with it cut short", l.Cut)
	}
	if l.Omitted > 0 {
		text += fmt.Sprintf("; %d left out", l.Omitted)
	}
	return text
}

func printDoctorProblem(out io.Writer, colour palette, p *diagnose.Problem, all bool) {
	subject := ""
	if p.File != "" {
		subject = formatLocation(p.File, p.Line) + ": "
	} else if len(p.Skills) > 0 {
		subject = formatCount(len(p.Skills), "skill") + ": "
	}
	fmt.Fprintf(out, "\n%s %s: %s%s\n", colour.formatSeverity(p.Severity), termtext.Line(p.Title), subject,
		termtext.Line(p.Message))
	if names := strings.Join(p.Skills, ", "); p.File == "" && names != "" && all {
		fmt.Fprintf(out, "  %s\n", termtext.Line(names))
	} else if p.File == "" && names != "" {
		fmt.Fprintf(out, "  %s\n", termtext.Clip(names, 100))
	}
	printFix(out, colour, "  ", p.Fix)
}
