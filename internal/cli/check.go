package cli

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/diagnostic/sarif"
	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/termtext"
)

// maxWarningsPerCode is how many warnings of one kind the text lists without --all.
const maxWarningsPerCode = 8

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [NAME|PATH]...",
		Short: "Find missing, broken, vague and competing skills, and mistakes in the manifest",
		Long: "Check the manifest against the skills on disk, and each skill by itself and against the others.\n" +
			"A NAME or a PATH is checked alone, without a manifest; a PATH is one skill or a repository of them.\n" +
			"The status is 1 if there is an error.",
		GroupID: groupProjects,
		Example: "  skillroute check\n  skillroute check ./my-skill --strict",
	}
	source, format := addSourceFlags(cmd), addFormatFlag(cmd, "sarif")
	repoOnly := addRepoOnlyFlag(cmd)
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	all := cmd.Flags().Bool("all", false,
		fmt.Sprintf("print every warning, not only %d of each kind", maxWarningsPerCode))
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if err := source.resolveSkillNames(cmd, paths); err != nil {
			return err
		}
		if err := source.usePaths(paths); err != nil {
			return err
		}
		report, err := source.runLint(cmd, lint.Options{RepoOnly: *repoOnly})
		if err != nil {
			return err
		}
		defer report.Close()
		if err := requireSkills(report.View, paths); err != nil {
			return err
		}
		if len(report.Manifests) == 0 {
			warnIfNoSkills(cmd, report.View)
		}
		failed := report.CountFindings(diagnostic.Error) > 0 || *strict && len(report.Findings) > 0
		if err := printCheck(cmd.OutOrStdout(), report, *format, *all, failed); err != nil || !failed {
			return err
		}
		return errFailed
	}
	return cmd
}

func (s *sourceOptions) runLint(cmd *cobra.Command, options lint.Options) (*lint.Report, error) {
	routerOptions := s.buildRouterOptions(cmd)
	routerOptions.Recheck = func() {} // lint reads every skill itself
	return lint.Run(routerOptions, options)
}

func printCheck(writer io.Writer, report *lint.Report, format string, all, failed bool) error {
	errors, warnings := report.CountFindings(diagnostic.Error), report.CountFindings(diagnostic.Warning)
	switch format {
	case "json":
		return printJSON(writer, struct {
			OK        bool           `json:"ok"`
			Skills    int            `json:"skills"`
			Manifests []string       `json:"manifests"`
			Errors    int            `json:"errors"`
			Warnings  int            `json:"warnings"`
			Findings  []lint.Finding `json:"findings"`
		}{!failed, report.SkillCount, report.Manifests, errors, warnings, report.Findings})
	case "sarif":
		results := make([]sarif.Result, len(report.Findings))
		for i, f := range report.Findings {
			results[i] = sarif.Result{Diagnostic: f.Diagnostic}
		}
		return sarif.Write(writer, getVersion(), report.TopDir, results)
	}
	out, seen := bufio.NewWriter(writer), map[string]int{}
	shown := slices.DeleteFunc(slices.Clone(report.Findings), func(f lint.Finding) bool {
		seen[string(f.Severity)+f.Code]++
		return f.Severity == diagnostic.Warning && !all && seen[string(f.Severity)+f.Code] > maxWarningsPerCode
	})
	printCheckFindings(out, newPalette(writer), shown)
	if len(report.Findings) > 0 {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "Checked %s", formatCount(report.SkillCount, "skill"))
	if len(report.Manifests) > 0 {
		fmt.Fprintf(out, " and %s", formatCount(len(report.Projects), "project"))
	}
	fmt.Fprintf(out, ": %s, %s", formatCount(errors, "error"), formatCount(warnings, "warning"))
	if hidden := len(report.Findings) - len(shown); hidden > 0 {
		fmt.Fprintf(out, " (%d not shown; see --all)", hidden)
	}
	fmt.Fprintln(out, ".")
	return out.Flush()
}

func printCheckFindings(out io.Writer, colour palette, findings []lint.Finding) {
	printWithSharedFixes(out, findings, "fix: ", func(f lint.Finding) (line, fix string) {
		if f.File != "" {
			line = colour.formatBold(formatLocation(f.File, f.Line)) + ": "
		}
		line += colour.formatSeverity(f.Severity) + ": " + termtext.Line(f.Message) + " " +
			colour.formatDim("["+f.Code+"]")
		return line, f.Fix
	})
}
