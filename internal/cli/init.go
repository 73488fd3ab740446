package cli

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/filechange"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/scaffold"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [NAME]...",
		Short: "Write a routing.yaml for skills that have none",
		Long: "Write a commented routing.yaml from each skill's name, description, triggers and exclusions.\n" +
			"Routing needs no such file: it is a start for rules of your own. Name the skills, or pass --skills-dir.",
		GroupID: groupRoute,
		Example: "  skillroute init --skills-dir ./skills --dry-run\n  skillroute init weather",
	}
	var generator scaffold.Generator
	source, format := addSourceFlags(cmd), addFormatFlag(cmd)
	cmd.Flags().BoolVarP(&generator.Force, "force", "f", false,
		"replace existing rules, keeping the old file as a backup beside the new")
	cmd.Flags().BoolVarP(&generator.DryRun, "dry-run", "n", false, "show the files and write nothing")
	cmd.ValidArgsFunction = source.completeSkills
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names)+len(source.SkillDirs) == 0 {
			return newUsageError("name the skills to write into, or pass --skills-dir")
		}
		return source.withRouter(cmd, func(r *router.Router, view *router.View) error {
			generator.View = view
			generator.Gate = r.Gate()
			results, err := generator.GenerateFiles(cmd.Context(), names)
			if err != nil {
				return err
			}
			if view.IsEmpty() {
				warnIfNoSkills(cmd, view)
				return errFailed
			}
			if *format == "json" {
				err = printJSON(cmd.OutOrStdout(), map[string]any{"skills": results})
			} else {
				printInitResults(cmd, results, generator.DryRun)
			}
			if err == nil && slices.ContainsFunc(results, func(r scaffold.Result) bool {
				return r.Status == filechange.Failed
			}) {
				return errFailed
			}
			return err
		})
	}
	return cmd
}

func printInitResults(cmd *cobra.Command, results []scaffold.Result, dryRun bool) {
	out := cmd.OutOrStdout()
	counts := map[filechange.Status]int{}
	for _, result := range results {
		counts[result.Status]++
		switch result.Status {
		case filechange.Written:
			fmt.Fprint(out, "wrote ", termtext.DisplayPath(result.Path))
			if result.Backup != "" {
				fmt.Fprintf(out, " (the old file is %s)", filepath.Base(result.Backup))
			}
			fmt.Fprintln(out)
		case filechange.Stale:
			if result.Diff == "" {
				fmt.Fprintf(out, "would write %s: %s\n", termtext.DisplayPath(result.Path),
					termtext.Line(result.Reason))
			} else {
				printDiff(out, result.Diff)
			}
		case filechange.Failed:
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: failed: %s\n", termtext.Line(result.Skill),
				termtext.Line(result.Reason))
		default:
			fmt.Fprintf(out, "left %s alone: %s\n", termtext.Line(result.Skill), termtext.Line(result.Reason))
		}
	}
	if dryRun {
		fmt.Fprintf(out, "Would write %s for %s.\n", formatCount(counts[filechange.Stale], "file"),
			formatCount(len(results), "skill"))
	} else {
		fmt.Fprintf(out, "Wrote %s for %s.\n", formatCount(counts[filechange.Written], "file"),
			formatCount(len(results), "skill"))
	}
}
