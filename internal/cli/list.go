package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the skills found, their state and every problem",
		GroupID: groupRoute,
		Example: "  skillroute list\n  skillroute list --for codex --format json",
		Args:    cobra.NoArgs,
	}
	source, format := addSourceFlags(cmd), addFormatFlag(cmd, "prompt")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return source.withView(cmd, func(view *router.View) error {
			warnIfNoSkills(cmd, view)
			if *format == "prompt" {
				var visible []*catalog.Entry
				for _, s := range view.ListSkills() {
					if s.Visibility.IsVisible() {
						visible = append(visible, s.Entry)
					}
				}
				return printPrompt(cmd.OutOrStdout(), visible)
			}
			if *format == "json" {
				return printJSON(cmd.OutOrStdout(), struct {
					Snapshot string               `json:"snapshot"`
					Roots    []catalog.Root       `json:"roots"`
					Skills   []router.SkillStatus `json:"skills"`
					Problems []catalog.Note       `json:"problems"`
				}{view.Snapshot.ID, append([]catalog.Root{}, view.Snapshot.Roots...), view.ListSkills(),
					append([]catalog.Note{}, view.Snapshot.Notes...)})
			}
			return printList(cmd.OutOrStdout(), view)
		})
	}
	return cmd
}

func printList(writer io.Writer, view *router.View) error {
	out := bufio.NewWriter(writer)
	colour := newPalette(writer)
	skills := view.ListSkills()
	table, visible := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), 0
	if len(skills) > 0 {
		fmt.Fprintln(table, "SKILL\tSTATE\tTRUST\tFROM\tFOLDER")
	}
	for _, s := range skills {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", termtext.Clip(s.Skill, 40), s.State, cmp.Or(s.Trust, "-"),
			s.Root.Scope, termtext.DisplayPath(filepath.Dir(s.Path)))
		if s.Visibility.IsVisible() {
			visible++
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if len(skills) > 0 {
		fmt.Fprintf(out, "\n%s, %d visible\n", formatCount(len(skills), "skill"), visible)
	}
	for _, s := range skills {
		if block := s.Visibility.Block; block != nil && block.Step != router.StepParsed &&
			block.Step != router.StepAutomatic && block.Step != router.StepManifest {
			printProblem(out, colour, termtext.DisplayPath(filepath.Dir(s.Path)), s.Reason, s.Fix)
		}
		printProblems(out, colour, &s)
	}
	for _, note := range view.Snapshot.Notes {
		printProblem(out, colour, termtext.DisplayPath(note.Path), note.Message, note.Fix)
	}
	return out.Flush()
}

// printProblems prints what is wrong in a skill's files, and the notes of its result.
func printProblems(out io.Writer, colour palette, s *router.SkillStatus) {
	for _, problem := range s.Problems {
		location := formatLocation(filepath.Join(filepath.Dir(s.Path), problem.File), problem.Line)
		printProblem(out, colour, location, problem.Message, problem.Fix)
	}
	for _, note := range s.Notes {
		printProblem(out, colour, termtext.DisplayPath(filepath.Dir(s.Path)), note, "")
	}
}

func printProblem(out io.Writer, colour palette, location, message, fix string) {
	fmt.Fprintf(out, "\n%s: %s\n", colour.formatYellow(location), termtext.Line(message))
	if fix != "" {
		fmt.Fprintf(out, "  fix: %s\n", termtext.Line(fix))
	}
}
