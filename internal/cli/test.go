package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/app"
	"github.com/skillroute/skillroute/internal/eval"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

// testCommand is one use of the test command.
type testCommand struct {
	cmd    *cobra.Command
	router *router.Router
	format *string

	sources       eval.Sources
	baseline      string
	writeBaseline string

	watchedPaths []string // what the last replay read, or looked for
}

func newTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test [FILE|NAME|PATH]...",
		Short: "Replay requests that should trigger a skill, and requests that should not",
		Long: `Replay phrasings through the router. The status is 1 if one fails.

A FILE holds phrasings, as YAML, JSON or lines of "request => skill". A skill's NAME,
or the PATH of one or of a repository of them, is tested by its evals directories.
With none of these, the project's skill-phrasings.yaml is replayed. It reads:

  should_trigger:
    qa: [find bugs in the checkout]
  should_not_trigger: [check my maths]`,
		GroupID: groupProjects,
		Example: "  skillroute test\n  skillroute test cases.yaml --baseline known.json\n  skillroute test " +
			"./my-skill --watch",
	}
	t := &testCommand{cmd: cmd, format: addFormatFlag(cmd, "junit")}
	source := addSourceFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&t.sources.PositiveFiles, "should-trigger", nil,
		"read lines of \"request => skill\" from `FILE`")
	flags.StringArrayVar(&t.sources.NegativeFiles, "should-not-trigger", nil,
		"read requests that should trigger nothing from `FILE`, one a line")
	flags.StringVar(&t.sources.Skill, "skill", "",
		"the skill `NAME` that a file of should_trigger cases is about, if it is in no evals directory")
	flags.BoolVar(&t.sources.IncludeEvals, "evals", false, "also replay the evals directories of the project's skills")
	flags.StringVar(&t.baseline, "baseline", "", "fail only on failures that `FILE` does not list")
	flags.StringVar(&t.writeBaseline, "write-baseline", "", "list the present failures in `FILE`, for --baseline")
	addChoiceFlag(cmd, &source.Scoring, "scoring", "how to score", router.ScoringAuto, router.ScoringRules)
	learned := flags.Bool("learned", false, "apply what your feedback has taught, which others cannot reproduce")
	watch := flags.Bool("watch", false, "replay whenever a skill, the manifest or a phrasing changes")
	markFlagsExclusive(cmd, "watch", "write-baseline")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := source.resolveSkillNames(cmd, args); err != nil {
			return err
		}
		if t.sources.Files, t.sources.Dirs, err = eval.SplitPaths(args); err != nil {
			return err
		}
		if err := source.usePaths(t.sources.Dirs); err != nil {
			return err
		}
		if len(source.SkillDirs) == 0 && source.Project == "" {
			if err := source.usePaths(eval.FindOwnerDirs(t.sources.Files)); err != nil {
				return err
			}
		}
		source.NoLearning = !*learned
		source.isLongRunning = *watch
		if t.router, err = source.openRouter(cmd); err != nil {
			return err
		}
		defer t.router.Close()
		if *watch {
			return t.watchAndReplay()
		}
		return t.replayCases()
	}
	return cmd
}

func (t *testCommand) discoverCases() (cases []eval.Case, err error) {
	t.watchedPaths = nil
	view, err := t.router.View(router.Scope{})
	if err != nil {
		return nil, err
	}
	if err := requireSkills(view, t.sources.Dirs); err != nil {
		return nil, err
	}
	cases, t.watchedPaths, err = eval.DiscoverCases(t.router, view, t.sources)
	if errors.Is(err, eval.ErrNoCases) {
		warnIfNoSkills(t.cmd, view)
	}
	return cases, err
}

func (t *testCommand) replayCases() error {
	cases, err := t.discoverCases()
	if err != nil {
		return err
	}
	err = errors.Join(checkSymlinks(t.baseline), checkSymlinks(t.writeBaseline))
	if err != nil {
		return err
	}
	var baseline eval.Baseline
	t.watchedPaths = append(t.watchedPaths, t.baseline)
	if t.baseline != "" {
		if baseline, err = eval.ReadBaseline(t.baseline); err != nil {
			return err
		}
	}
	outcomes, err := eval.ReplayCases(t.router, cases)
	if err != nil {
		return err
	}
	if t.writeBaseline != "" {
		if err := eval.SaveBaseline(t.writeBaseline, outcomes); err != nil {
			return err
		}
		if baseline, err = eval.ReadBaseline(t.writeBaseline); err != nil {
			return err
		}
		fmt.Fprintf(t.cmd.ErrOrStderr(), "Listed %s in %s.\n", formatCount(len(baseline), "failure"),
			termtext.DisplayPath(t.writeBaseline))
	}
	summary, out := eval.Summarize(outcomes, baseline), t.cmd.OutOrStdout()
	switch *t.format {
	case "json":
		err = printJSON(out, struct {
			OK bool `json:"ok"`
			eval.Summary
			Cases []eval.Outcome `json:"cases"`
		}{summary.OK(), summary, outcomes})
	case "junit":
		err = eval.WriteJUnit(out, outcomes, termtext.DisplayPath)
	default:
		err = printReplay(out, outcomes, &summary)
	}
	if err == nil && !summary.OK() {
		return errFailed
	}
	return err
}

func (t *testCommand) watchAndReplay() error {
	interrupted, stop := signal.NotifyContext(t.cmd.Context(), os.Interrupt)
	defer stop()
	stderr := t.cmd.ErrOrStderr()
	separator := ""
	replay := func() (paths []string) {
		fmt.Fprint(stderr, separator)
		separator = "\n"
		printError(stderr, t.replayCases())
		return t.watchedPaths
	}
	app.RunOnChange(interrupted, t.router, replay, func() {
		fmt.Fprintln(stderr, "Watching for changes; Ctrl-C ends.")
	})
	return nil
}

func printReplay(writer io.Writer, outcomes []eval.Outcome, s *eval.Summary) error {
	out, colour := bufio.NewWriter(writer), newPalette(writer)
	for _, o := range outcomes {
		if !o.Passed && !o.InBaseline {
			fmt.Fprintf(out, "%s %s: %s\n  %s\n", colour.formatRed("FAIL"), formatLocation(o.File, o.Line),
				termtext.Clip(o.Query, 160), termtext.Line(o.DescribeFailure()))
		}
	}
	if !s.OK() {
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%d of %d passed (should trigger: %d of %d; should not: %d of %d).\n",
		s.Passed, s.Total, s.Positive.Passed, s.Positive.Total, s.Negative.Passed, s.Negative.Total)
	if s.Known+s.Fixed > 0 {
		fmt.Fprintf(out, "Against the baseline: %s, %d known, %d fixed.\n", formatCount(s.Failed-s.Known, "regression"),
			s.Known, s.Fixed)
	}
	if len(s.Confusions) > 0 {
		fmt.Fprintln(out, "\nCommonest confusions:")
	}
	for _, c := range s.Confusions {
		fmt.Fprintf(out, "%5d  wanted %s, got %s\n", c.Count, termtext.Line(c.Expected), termtext.Line(c.Actual))
	}
	if len(s.FalsePositives) > 0 {
		fmt.Fprintln(out, "\nGreediest descriptions:")
	}
	for _, g := range s.FalsePositives {
		fmt.Fprintf(out, "%5d  %s  %s\n", g.Count, termtext.Line(g.Skill),
			colour.formatDim(termtext.Line(strings.Join(g.MatchedTerms, ", "))))
	}
	return out.Flush()
}
