package cli

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/usage"
)

func newStatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show which skills and tools are used, and how calls go",
		Long: "Show which skills and tools are used, and how calls go: in every project, or in the one given " +
			"by --project.",
		GroupID: groupRoute,
		Example: "  skillroute stats --days 7",
		Args:    cobra.NoArgs,
	}
	source, format := addSourceFlags(cmd), addFormatFlag(cmd)
	days := cmd.Flags().Int("days", 30, "cover the last `N` days")
	rows := cmd.Flags().Int("top", 10, "show at most `N` rows of each table; JSON has all")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *days < 1 || *days > usage.RetentionDays || *rows < 1 {
			return newUsageError("--days must be from 1 to %d, and --top at least 1", usage.RetentionDays)
		}
		// A project here is a filter, and need not be in any manifest.
		project := source.Project
		source.Project = ""
		return source.withRouter(cmd, func(r *router.Router, view *router.View) error {
			stats, err := r.ComputeStats(cmd.Context(), view, *days, project)
			if err != nil {
				return err
			}
			if *format == "json" {
				return printJSON(cmd.OutOrStdout(), stats)
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			statsPrinter{stats, out, newPalette(cmd.OutOrStdout()), *rows}.printStats()
			return out.Flush()
		})
	}
	return cmd
}

type statsPrinter struct {
	*usage.Stats
	out     io.Writer
	colour  palette
	maxRows int
}

func (p statsPrinter) printStats() {
	if !p.Recording {
		fmt.Fprintln(p.out, "Recording is off (record: false in the configuration).")
	}
	if p.Totals == (usage.Counts{}) {
		fmt.Fprintf(p.out, "Nothing was recorded in the last %s. Use is recorded by route, the prompt hook (see "+
			"setup), mcp and serve.\n", formatCount(p.Days, "day"))
	} else {
		p.printTrends()
	}
	if hook := p.Hook; hook != (usage.HookCounts{}) {
		fmt.Fprintf(p.out,
			"\nThe hook's suggestions: %d followed, %d ignored; %d missed (loaded without a suggestion)\n",
			hook.Followed, hook.Ignored, hook.Missed)
	}
	used := slices.DeleteFunc(slices.Clone(p.Skills), func(s usage.SkillUse) bool { return s.Loaded+s.Served == 0 })
	topCount := min(len(used), p.maxRows)
	leastUsed := slices.Clone(used[max(topCount, len(used)-p.maxRows):])
	slices.Reverse(leastUsed)
	p.printSkills("Most used", used[:topCount])
	p.printSkills("Least used", leastUsed)
	p.printSkills("Suggested, never loaded", p.Skills[len(used):min(len(p.Skills), len(used)+p.maxRows)])
	p.printUnusedSkills()
	p.printTools()
	if p.Examples > 0 {
		fmt.Fprintf(p.out, "\nWording is learned from %s.\n", formatCount(p.Examples, "request"))
	}
}

func (p statsPrinter) printTable(title string, write func(table io.Writer)) {
	fmt.Fprintln(p.out, p.colour.formatBold(title))
	table := tabwriter.NewWriter(p.out, 0, 0, 2, ' ', 0)
	write(table)
	_ = table.Flush() // the caller's flush reports a failed write
}

func (p statsPrinter) printTrends() {
	p.printTable(strings.TrimSuffix("Last "+formatCount(p.Days, "day")+" in "+termtext.Line(p.Project), " in "),
		func(table io.Writer) {
			for _, series := range []struct {
				name string
				of   func(usage.Counts) int
			}{
				{"skills suggested", func(c usage.Counts) int { return c.Suggested }},
				{"skills loaded", func(c usage.Counts) int { return c.Loaded }},
				{"cards drafted", func(c usage.Counts) int { return c.Searched }},
				{"skills delivered", func(c usage.Counts) int { return c.Served }},
				{"tool calls", func(c usage.Counts) int { return c.Calls }},
				{"tool failures", func(c usage.Counts) int { return c.Failed }},
			} {
				var daily []int
				for _, day := range p.Daily {
					daily = append(daily, series.of(day.Counts))
				}
				if total := series.of(p.Totals); total > 0 {
					fmt.Fprintf(table, "  %s\t%d\t%s\n", series.name, total, formatSparkline(daily))
				}
			}
		})
}

func (p statsPrinter) printSkills(title string, skills []usage.SkillUse) {
	if len(skills) == 0 {
		return
	}
	p.printTable("\n"+title, func(table io.Writer) {
		fmt.Fprintln(table, "  SKILL\tSUGGESTED\tLOADED\tFOLLOWED\tIGNORED\tMISSED\tDRAFTED\tDELIVERED\tUSE")
		for _, s := range skills {
			fmt.Fprintf(table, "  %s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%s\n", termtext.Clip(s.Skill, 40), s.Suggested,
				s.Loaded,
				s.Followed, s.Ignored, s.Missed, s.Searched, s.Served, formatSparkline(s.Daily))
		}
	})
}

func (p statsPrinter) printUnusedSkills() {
	skills := p.NeverUsed.Skills
	if len(skills) == 0 {
		return
	}
	title := fmt.Sprintf("\nNever used in this period: %s, whose listing costs about %s in every session",
		formatCount(len(skills), "skill"), formatCount(p.NeverUsed.ListingTokens, "token"))
	p.printTable(title, func(table io.Writer) {
		for _, s := range skills[:min(len(skills), p.maxRows)] {
			fmt.Fprintf(table, "  %s\t%d\n", termtext.Clip(s.Skill, 40), s.ListingTokens)
		}
		if len(skills) > p.maxRows {
			fmt.Fprintf(table, "  and %d more\n", len(skills)-p.maxRows)
		}
	})
}

func (p statsPrinter) printTools() {
	if len(p.Tools) == 0 {
		return
	}
	p.printTable("\nTools", func(table io.Writer) {
		fmt.Fprintln(table, "  TOOL\tRATING\tCALLS\tFAILED\tP50 MS\tP95 MS\tCALLS BY DAY")
		for _, t := range p.Tools[:min(len(p.Tools), p.maxRows)] {
			fmt.Fprintf(table, "  %s\t%.2f\t%d\t%d\t%.1f\t%.1f\t%s\n", termtext.Clip(t.Tool, 48), t.Rating, t.Calls,
				t.Failed, t.P50, t.P95, formatSparkline(t.Daily))
		}
	})
}

// formatSparkline draws counts as bars, adding up neighbours so that a long period fits a line.
func formatSparkline(daily []int) string {
	const width = 30
	perBar := (len(daily) + width - 1) / width
	sums := make([]int, (len(daily)+perBar-1)/perBar)
	for age := range daily {
		sums[len(sums)-1-age/perBar] += daily[len(daily)-1-age]
	}
	bars, peak := []rune("·▁▂▃▄▅▆▇█"), max(slices.Max(sums), 1)
	var line strings.Builder
	for _, sum := range sums {
		line.WriteRune(bars[(sum*(len(bars)-1)+peak-1)/peak])
	}
	return line.String()
}
