package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/approval"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/trust"
)

func (p palette) formatTrustState(state trust.State) string {
	switch state {
	case trust.Danger:
		return p.formatRed(string(state))
	case trust.Review:
		return p.formatYellow(string(state))
	}
	return p.formatGreen(string(state))
}

func printSkillHeading(out io.Writer, colour palette, s approval.Skill) {
	fmt.Fprintf(out, "%s  %s  %s\n", colour.formatBold(termtext.Line(s.Name)), colour.formatTrustState(s.State),
		colour.formatDim(termtext.DisplayPath(filepath.Dir(s.Path))))
}

// printFindings lists findings, putting the files that break one rule as a whole on one line.
func printFindings(out io.Writer, colour palette, findings []trust.Finding) {
	wholeFiles := map[string][]string{}
	for _, f := range findings {
		if f.Line == 0 && f.Text == "" {
			wholeFiles[f.Rule] = append(wholeFiles[f.Rule], termtext.Line(f.File))
		}
	}
	for _, f := range findings {
		location := termtext.Line(f.File)
		switch {
		case f.Line > 0:
			location += fmt.Sprintf(":%d", f.Line)
		case f.Text == "" && wholeFiles[f.Rule] == nil:
			continue
		case f.Text == "":
			const limit = 30
			files := wholeFiles[f.Rule]
			location = strings.Join(files[:min(len(files), limit)], ", ")
			wholeFiles[f.Rule] = nil
			if len(files) > limit {
				location += fmt.Sprintf(" and %d more (all are in --format json)", len(files)-limit)
			}
		}
		fmt.Fprintf(out, "  %s %s: %s\n    %s\n", colour.formatTrustState(f.Level), f.Rule, f.Message, location)
		if f.Text != "" {
			fmt.Fprintf(out, "    %s %s\n", colour.formatDim("|"), f.Text)
		}
	}
}

func printDigest(out io.Writer, colour palette, digest string) {
	if digest != "" {
		fmt.Fprintf(out, "  %s\n", colour.formatDim("digest "+digest[:approval.MinDigestLength]))
	}
}

// withNamesOrPaths runs a command on arguments that are skills' names, or else paths to skills.
// A word that could be either is a name.
func (s *sourceOptions) withNamesOrPaths(
	cmd *cobra.Command, args []string, run func(r *router.Router, view *router.View, names []string) error,
) error {
	arePaths := slices.ContainsFunc(args, func(arg string) bool {
		return filepath.Base(arg) != arg || arg == "." || arg == ".."
	})
	if !arePaths {
		err := s.withRouter(cmd, func(r *router.Router, view *router.View) error {
			arePaths = slices.ContainsFunc(args, func(arg string) bool {
				_, err := os.Stat(arg)
				return err == nil && view.Find(arg) == nil
			})
			if arePaths {
				return nil
			}
			return run(r, view, args)
		})
		if !arePaths {
			return err
		}
	}
	s.SkillDirs = nil
	s.Host = ""
	if err := s.usePaths(args); err != nil {
		return err
	}
	return s.withRouter(cmd, func(r *router.Router, view *router.View) error {
		err := requireSkills(view, args)
		if err != nil {
			err = requireSkills(view, args, view.ListUncataloged()...)
		}
		if err != nil {
			return err
		}
		return run(r, view, nil)
	})
}
