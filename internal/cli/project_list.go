package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/project"
	"github.com/skillroute/skillroute/internal/termtext"
)

type listedProject struct {
	Name      string   `json:"name"`
	Current   bool     `json:"current"`
	Manifest  string   `json:"manifest"`
	Path      string   `json:"path,omitempty"`
	Surfaces  []string `json:"surfaces"`
	Proactive bool     `json:"proactive_suggest"`
	Skills    []string `json:"skills"`
}

func newProjectListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the projects, marking with * those that apply here",
		Example: "  skillroute project list",
		Args:    cobra.NoArgs,
	}
	source, format := addSourceFlags(cmd), addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		set, err := project.Target{Manifest: source.Manifest}.LoadManifests()
		if err != nil {
			return err
		}
		current, err := set.Select(source.Project)
		if err != nil {
			return err
		}
		projects := []listedProject{}
		for _, file := range set.Files() {
			for _, p := range file.Projects {
				projects = append(projects, listedProject{p.Name, slices.Contains(current.Entries(), p), file.Path,
					p.Dir(), p.Surfaces.Names(), !p.IsExplicitOnly(), p.RoutedSkills().Names()})
			}
		}
		if *format == "json" {
			return printJSON(cmd.OutOrStdout(), map[string]any{"projects": projects})
		}
		if len(projects) == 0 {
			fmt.Fprintf(cmd.ErrOrStderr(),
				"No %s lists a project, so every skill routes everywhere. `skillroute project add` starts one.\n",
				manifest.FileName)
			return nil
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "  PROJECT\tMANIFEST\tPATH\tSKILLS")
		for _, p := range projects {
			mark := " "
			if p.Current {
				mark = "*"
			}
			fmt.Fprintf(table, "%s %s\t%s\t%s\t%s\n", mark, termtext.Line(p.Name), termtext.DisplayPath(p.Manifest),
				cmp.Or(termtext.DisplayPath(p.Path), "-"), termtext.Line(strings.Join(p.Skills, ", ")))
		}
		return table.Flush()
	}
	return cmd
}
