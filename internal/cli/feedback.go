package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

type feedbackCommand struct {
	*cobra.Command
	expectedSkill, deleteName    string
	none, undo, batch, deleteAll bool
	last, yes                    bool
	router                       *router.Router
	view                         *router.View
}

func newFeedbackCommand() *cobra.Command {
	c := &feedbackCommand{Command: &cobra.Command{
		Use:   "feedback [QUERY|-]",
		Short: "Say which skill a request wanted, so that similar requests go there",
		Long: `Say which skill or tool a request wanted, or that it wanted none. Similar
requests then move the same way. The request's text is not stored.`,
		GroupID: groupRoute,
		Example: `  skillroute feedback "kick the tyres on staging" --skill qa
  skillroute feedback "what is a contract, in law?" --none
  skillroute feedback --last --skill qa
  skillroute feedback --undo`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}}
	source, flags := addSourceFlags(c.Command), c.Flags()
	flags.StringVar(&c.expectedSkill, "skill", "", "the request wanted this skill or tool, by `NAME`")
	flags.BoolVar(&c.none, "none", false, "the request wanted no skill")
	flags.BoolVar(&c.last, "last", false,
		"correct the latest request in place of QUERY; with --none, the latest suggestion")
	flags.BoolVar(&c.undo, "undo", false, "take back the latest feedback, or the latest on QUERY")
	flags.BoolVar(&c.batch, "batch", false, `read a {"query", "skill"} or {"query", "none": true} object a line`)
	flags.StringVar(&c.deleteName, "forget", "",
		"delete the feedback, history and statistics of one skill or tool, by `NAME`")
	flags.BoolVar(&c.deleteAll, "forget-all", false,
		"delete all feedback, history and statistics, after asking; approvals stay")
	flags.BoolVarP(&c.yes, "yes", "y", false, "do not ask")
	modes := []string{"skill", "none", "undo", "batch", "forget", "forget-all"}
	_ = c.RegisterFlagCompletionFunc("skill",
		func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return source.completeSkills(cmd, nil, prefix)
		})
	c.RunE = func(_ *cobra.Command, args []string) error {
		given := 0
		for _, mode := range modes {
			if value := flags.Lookup(mode).Value.String(); value != "" && value != "false" {
				given++
			}
		}
		switch isRecording := c.expectedSkill != "" || c.none; {
		case given != 1:
			return newUsageError("give one of --%s", strings.Join(modes, ", --"))
		case c.last && (!isRecording || len(args) > 0):
			return newUsageError("--last goes with --skill or --none, and takes no QUERY")
		case isRecording && !c.last && len(args) == 0:
			return newUsageError("give the request as QUERY, - to read it from standard input, or --last")
		case !isRecording && !c.undo && len(args) > 0:
			return newUsageError("--batch, --forget and --forget-all take no QUERY")
		}
		return source.withRouter(c.Command, func(r *router.Router, view *router.View) error {
			c.router = r
			c.view = view
			return c.runFeedback(strings.Join(args, " "))
		})
	}
	return c.Command
}

func (c *feedbackCommand) runFeedback(query string) error {
	if query == "-" {
		text, err := io.ReadAll(io.LimitReader(textfile.NewReader(c.InOrStdin()), router.MaxRequestBytes+1))
		if err != nil {
			return err
		}
		query = textfile.Decode(text)
	}
	switch {
	case c.batch:
		return c.recordBatch()
	case c.undo:
		undone, err := c.router.UndoFeedback(c.Context(), query)
		if err == nil {
			fmt.Fprintf(c.OutOrStdout(), "Took back the feedback that a request wanted %s.\n",
				termtext.Line(cmp.Or(undone.Name, "no skill")))
		}
		return err
	case c.deleteName != "" || c.deleteAll:
		return c.deleteFeedback()
	}
	expected, err := c.recordFeedback(query)
	if errors.Is(err, router.ErrEmptyRequest) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	fmt.Fprintf(c.OutOrStdout(),
		"Learned: requests like this want %s. Take it back with `skillroute feedback --undo`.\n",
		termtext.Line(cmp.Or(expected, "no skill")))
	if e := c.view.Find(expected); e != nil {
		if block := c.view.CheckVisibility(e).Block; block != nil {
			fmt.Fprintf(c.ErrOrStderr(), "note: %s is still kept out here: %s\n", termtext.Line(e.Name),
				termtext.Line(block.Reason))
		}
	}
	return nil
}

func (c *feedbackCommand) recordFeedback(query string) (string, error) {
	if c.last {
		return c.router.RecordLatestFeedback(c.Context(), c.view, c.expectedSkill)
	}
	return c.router.RecordFeedback(c.Context(), c.view, router.Feedback{Query: query, Expected: c.expectedSkill})
}

// recordBatch records every line of standard input, or none if one is invalid.
func (c *feedbackCommand) recordBatch() error {
	items, err := router.ReadFeedbackBatch(c.InOrStdin())
	if err != nil {
		return err
	}
	if _, err := c.router.RecordFeedbackBatch(c.Context(), c.view, items); err != nil {
		return err
	}
	fmt.Fprintf(c.OutOrStdout(), "Learned from %s.\n", formatCount(len(items), "request"))
	return nil
}

func (c *feedbackCommand) deleteFeedback() error {
	name, unknown := c.deleteName, error(nil)
	if name != "" {
		// The records of an uninstalled skill can still be deleted.
		capability, err := c.router.FindCapability(c.Context(), c.view, name)
		name = cmp.Or(capability.Name, name)
		unknown = err
	}
	if c.deleteAll {
		fmt.Fprintln(c.ErrOrStderr(),
			"This deletes all feedback, the learned history, tool ratings and the statistics that `stats` shows.")
		if !c.yes && !askConfirmation(c.Command, "Delete them?") {
			return errors.New("nothing was deleted; answer y, or pass --yes")
		}
	}
	removed, err := c.router.DeleteLearned(c.Context(), name)
	if err != nil || removed == 0 && unknown != nil {
		return cmp.Or(err, unknown)
	}
	fmt.Fprintf(c.OutOrStdout(), "Forgot %s. Approvals are unchanged.\n", formatCount(removed, "record"))
	return nil
}
