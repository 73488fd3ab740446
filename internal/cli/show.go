package cli

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/skill/rules"
	"github.com/skillroute/skillroute/internal/termtext"
)

type skillDetails struct {
	router.SkillStatus
	Triggers   []string                  `json:"triggers"`
	Exclusions []skill.Exclusion         `json:"exclusions"`
	Requires   *frontmatter.Requirements `json:"requires,omitempty"`
	Rules      *rules.Rules              `json:"rules,omitempty"`
	Shadows    []string                  `json:"shadows"`
}

func newShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show NAME",
		Short:   "Show how one skill was read",
		GroupID: groupRoute,
		Example: "  skillroute show design-review",
		Args:    cobra.ExactArgs(1),
	}
	source, format := addSourceFlags(cmd), addFormatFlag(cmd)
	cmd.ValidArgsFunction = source.completeSkills
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return source.withView(cmd, func(view *router.View) error {
			warnIfNoSkills(cmd, view)
			e, err := view.RequireSkill(args[0])
			if err != nil {
				return err
			}
			shown := skillDetails{SkillStatus: view.Describe(e), Triggers: []string{}, Exclusions: []skill.Exclusion{},
				Shadows: []string{}}
			if !view.IsTextHidden(e, shown.Visibility) {
				read := e.Load()
				shown.Triggers = append(shown.Triggers, read.Triggers...)
				shown.Exclusions = append(shown.Exclusions, read.Exclusions...)
				shown.Requires = e.Requires
				shown.Rules = e.Rules
			}
			for _, other := range view.Snapshot.FindByName(e.Name) {
				if other != e && strings.EqualFold(other.Name, e.Name) {
					shown.Shadows = append(shown.Shadows, other.Path)
				}
			}
			if *format == "json" {
				return printJSON(cmd.OutOrStdout(), &shown)
			}
			return shown.printText(cmd.OutOrStdout())
		})
	}
	return cmd
}

func (s *skillDetails) printText(writer io.Writer) error {
	out, colour := bufio.NewWriter(writer), newPalette(writer)
	field := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				fmt.Fprintf(out, "  %s %s\n", colour.formatDim(fmt.Sprintf("%-13s", label)), termtext.Line(value))
				label = ""
			}
		}
	}
	fmt.Fprintln(out, colour.formatBold(termtext.Line(s.Skill)))
	field("path", termtext.DisplayPath(s.Path))
	field("from", strings.TrimSpace(string(s.Root.Scope)+" "+s.Root.Host))
	field("state", s.State, s.Reason, s.Fix)
	field("trust", s.Trust)
	field("description", s.Description)
	field("use when", s.Triggers...)
	var exclusions, shadows []string
	for _, exclusion := range s.Exclusions {
		exclusions = append(exclusions, exclusion.Text)
	}
	field("not for", exclusions...)
	if declared := s.Rules; declared != nil {
		field("keywords", strings.Join(declared.Keywords, ", "))
		field("patterns", declared.Patterns...)
		field("anti-patterns", declared.AntiPatterns...)
		field("priority", fmt.Sprint(declared.Priority))
	}
	for _, path := range s.Shadows {
		shadows = append(shadows, termtext.DisplayPath(path))
	}
	field("shadows", shadows...)
	printProblems(out, colour, &s.SkillStatus)
	return out.Flush()
}
