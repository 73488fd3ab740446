package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

// sourceOptions is the flags that say which skills a command works on.
type sourceOptions struct {
	router.Options
	isLongRunning bool // the command keeps running, and so needs no refresher
}

// addSourceFlags adds the flags that all such commands share.
func addSourceFlags(cmd *cobra.Command) *sourceOptions {
	s, flags := &sourceOptions{}, cmd.Flags()
	flags.StringArrayVarP(&s.SkillDirs, "skills-dir", "s", nil,
		"look for skills in `DIR` instead of the default roots (repeatable)")
	flags.StringVarP(&s.ConfigFile, "config", "c", "", "read settings from `FILE`")
	flags.StringVar(&s.Manifest, "manifest", "", "read the manifest from `FILE`")
	flags.StringVar(&s.Project, "project", "", "act as in the manifest's project `NAME`")
	addChoiceFlag(cmd, &s.Host, "for", "see skills as this agent host does", registry.Names()...)
	_ = cmd.MarkFlagDirname("skills-dir")
	s.addTrustFlags(cmd)
	return s
}

// buildRouterOptions returns s.Options with the progress bar, the GC hook and the background refresh.
func (s *sourceOptions) buildRouterOptions(cmd *cobra.Command) router.Options {
	options := s.Options
	options.Progress = newProgressBar(cmd.ErrOrStderr())
	options.BeforeBuild = limitBuildHeap
	if !s.isLongRunning {
		options.Recheck = s.startRefresher
	}
	return options
}

// openRouter returns a router, which its caller closes.
func (s *sourceOptions) openRouter(cmd *cobra.Command) (*router.Router, error) {
	return router.Open(s.buildRouterOptions(cmd))
}

// withRouter is withView for a command that also writes.
func (s *sourceOptions) withRouter(cmd *cobra.Command, run func(*router.Router, *router.View) error) error {
	return router.WithRouter(s.buildRouterOptions(cmd), run)
}

// withView runs a command on the skills as they are now.
func (s *sourceOptions) withView(cmd *cobra.Command, run func(*router.View) error) error {
	return router.WithView(s.buildRouterOptions(cmd), run)
}

// completeSkills completes a command's first argument with the names of skills.
func (s *sourceOptions) completeSkills(
	cmd *cobra.Command, args []string, _ string,
) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		_ = s.withView(cmd, func(view *router.View) error { names = view.ListNames(); return nil })
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// warnIfNoSkills says where skills were looked for, if none was found.
func warnIfNoSkills(cmd *cobra.Command, view *router.View) {
	if !view.IsEmpty() {
		return
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "No skills found. A skill is a directory that contains a SKILL.md. Looked in:")
	for _, root := range view.Searched {
		fmt.Fprintln(cmd.ErrOrStderr(), " ", termtext.DisplayPath(root.Path))
	}
}
