package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

func newWhyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why NAME",
		Short: "Say why an agent can or cannot see a skill, and how to fix it",
		Long: `Walk one skill from its directory to each installed host's model, show where it stops, and say
how to fix that. Then do the same for skillroute's own routing. NAME may be the path of its directory.`,
		GroupID: groupExplain,
		Example: `  skillroute why contract-review
  skillroute why qa --for openclaw
  skillroute why qa --query "does the signup flow work?"`,
		Args: cobra.ExactArgs(1),
	}
	source, format := addSourceFlags(cmd), addFormatFlag(cmd)
	query := cmd.Flags().StringP("query", "q", "", "also say why the skill wins or loses this `REQUEST`")
	agent := cmd.Flags().String("agent", "", "ask about OpenClaw's agent `ID`; implies --for openclaw")
	cmd.ValidArgsFunction = source.completeSkills
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := source.selectAgent(*agent); err != nil {
			return err
		}
		reserveHeap(diagnoseHeapReserve)
		r, err := source.openRouter(cmd)
		if err != nil {
			return err
		}
		defer r.Close()
		explanation, err := diagnose.ExplainSkill(r, newWhyRequest(args[0], *query))
		if errors.Is(err, diagnose.ErrNoName) || errors.Is(err, router.ErrEmptyRequest) {
			return usageError{err}
		} else if err != nil {
			return err
		}
		if *format == "json" {
			return printJSON(cmd.OutOrStdout(), explanation)
		}
		return printExplanation(cmd.OutOrStdout(), explanation)
	}
	return cmd
}

// newWhyRequest takes the path of a skill's directory or file for that directory's name.
func newWhyRequest(name, query string) diagnose.Request {
	dir, _ := filepath.Abs(name)
	if strings.EqualFold(filepath.Base(dir), skill.FileName) {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(dir); err != nil || !strings.ContainsAny(strings.TrimPrefix(name, "/"), `/\`) && name != "." {
		return diagnose.Request{Skill: name, Query: query}
	}
	return diagnose.Request{Skill: filepath.Base(dir), Dir: dir, Query: query}
}

// selectAgent moves the command into the workspace of one of OpenClaw's agents, which selects that agent.
func (s *sourceOptions) selectAgent(id string) error {
	if id == "" {
		return nil
	}
	agentHost := registry.Find(func(d host.Descriptor) bool { return d.Traits.HasAgents })
	if s.Host != "" && s.Host != agentHost.Name {
		return newUsageError("--agent is for OpenClaw, not for %s", s.Host)
	}
	workDir, _ := filepath.Abs(".")
	openClaw := registry.Open(agentHost.Name, workDir)
	if err := openClaw.Err(); err != nil {
		return err
	}
	var known []string
	for _, agent := range openClaw.Agents() {
		known = append(known, agent.ID)
		if strings.EqualFold(agent.ID, id) {
			for i, dir := range s.SkillDirs {
				s.SkillDirs[i] = userdirs.Expand(dir, workDir)
			}
			s.Host = agentHost.Name
			s.WorkDir = agent.Workspace
			return nil
		}
	}
	return newUsageError("OpenClaw has no agent %q; it has %s", id, strings.Join(known, ", "))
}

func printExplanation(writer io.Writer, e *diagnose.Explanation) error {
	out, colour := bufio.NewWriter(writer), newPalette(writer)
	for _, h := range e.Hosts {
		visibility := colour.formatYellow("may or may not see")
		if h.Visible != nil && *h.Visible {
			visibility = colour.formatGreen("sees")
		} else if h.Visible != nil {
			visibility = colour.formatRed("does not see")
		}
		fmt.Fprintf(out, "%s %s %s%s\n", colour.formatBold(termtext.Line(h.Title)), visibility, termtext.Line(e.Skill),
			colour.formatDim(formatVersionCaveat(h.Installed, h.Version, h.Verified)))
		printSteps(out, colour, h.Path, h.Steps)
		fmt.Fprintln(out)
	}
	if e.Routing.Routed {
		fmt.Fprintf(out, "%s %s it\n", colour.formatBold("skillroute"), colour.formatGreen("routes"))
	} else {
		fmt.Fprintf(out, "%s %s it\n", colour.formatBold("skillroute"), colour.formatRed("does not route"))
	}
	if len(e.Routing.Steps) == 0 {
		fmt.Fprintf(out, "  %s\n", termtext.Line(e.Routing.Reason))
	}
	if path := e.Routing.Path; len(e.Hosts) > 0 && e.Hosts[len(e.Hosts)-1].Path == path {
		e.Routing.Path = ""
	}
	printSteps(out, colour, e.Routing.Path, e.Routing.Steps)
	if c := e.Query; c != nil {
		fmt.Fprintf(out, "\n%s %q\n  %s\n", colour.formatBold("For"), termtext.Clip(c.Query, 80),
			termtext.Line(c.Reason))
		for _, signal := range c.SignalGaps {
			fmt.Fprintf(out, "  %s  %s\n", colour.formatRed(fmt.Sprintf("%+6.2f", -signal.Value)), signal.Name)
		}
		printFix(out, colour, "  ", c.Fix)
	}
	return out.Flush()
}

// formatVersionCaveat says when a host is simulated with rules other than those of its installed version.
func formatVersionCaveat(installed bool, version, verified string) string {
	switch {
	case verified == "":
		return "  (unverified: by its documentation)"
	case !installed:
		return "  (not installed: by the rules of " + verified + ")"
	case version != "" && version != verified:
		return "  (" + termtext.Line(version) + " is installed: by the rules of " + verified + ")"
	}
	return ""
}

// printSteps puts passed steps on one line, and gives each other step its own.
func printSteps(out io.Writer, colour palette, path string, steps []diagnose.Step) {
	if path != "" {
		fmt.Fprintf(out, "  %s\n", colour.formatDim(termtext.DisplayPath(path)))
	}
	var passed []string
	flush := func() {
		if passed != nil {
			fmt.Fprintf(out, "  %s %s\n", colour.formatGreen("✓"), strings.Join(passed, ", "))
		}
		passed = nil
	}
	for _, step := range steps {
		if step.Status == diagnose.StatusPass {
			passed = append(passed, step.Step)
			continue
		}
		flush()
		mark := map[string]string{diagnose.StatusStop: colour.formatRed("✗"),
			diagnose.StatusNote:    colour.formatYellow("!"),
			diagnose.StatusUnknown: colour.formatYellow("?")}[step.Status]
		fmt.Fprintf(out, "  %s %s: %s\n", mark, step.Step, termtext.Line(step.Detail))
		printFix(out, colour, "    ", step.Fix)
	}
	flush()
}
