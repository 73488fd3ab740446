package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/hook"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill/rules"
	"github.com/skillroute/skillroute/internal/termtext"
)

type routeCommand struct {
	*cobra.Command
	source             *sourceOptions
	format             *string
	defaults           router.Request
	contextJSON        string
	transcript         string
	batch, interactive bool
	router             *router.Router
	hasResponded       bool
}

func newRouteCommand() *cobra.Command {
	c := &routeCommand{Command: &cobra.Command{
		Use:   "route [QUERY|-]",
		Short: "Name the skills that a request needs, if any",
		Long: "Name the skills that a request needs, if any. With - or no QUERY, the request is read from " +
			"standard input.",
		GroupID: groupRoute,
		Example: `  skillroute route "review this contract for risks"
  skillroute route --top 5 --explain "does this page look right?"`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}}
	c.source = addSourceFlags(c.Command)
	c.format = addFormatFlag(c.Command, "prompt")
	c.source.Scoring = router.ScoringAuto
	addChoiceFlag(c.Command, &c.source.Scoring, "scoring",
		"score by text and rules together, or by the rules' formula alone", router.ScoringAuto, router.ScoringRules)
	flags := c.Flags()
	flags.StringVar(&c.source.Strategy, "strategy", "", "select by `NAME`: gap, fixed, top-k or pattern-gate")
	flags.IntVar(&c.defaults.Top, "top", 0, "also list the best `N` skills, whatever their score")
	flags.BoolVar(&c.defaults.Explain, "explain", false, "show what each signal added")
	flags.BoolVarP(&c.defaults.Explain, "verbose", "v", false, "the same as --explain")
	flags.StringVar(&c.contextJSON, "context-json", "",
		"what surrounds the request, as `JSON`: {\"file_types\": [\".pdf\"], \"workspace_hints\": [\"legal\"]}")
	flags.StringVar(&c.transcript, "transcript", "",
		"score as the hook would, after the conversation in the transcript `FILE`")
	flags.BoolVar(&c.batch, "batch", false, `read a {"query", "context"} object a line, and write a JSON answer a line`)
	flags.BoolVarP(&c.interactive, "interactive", "i", false, "route each line that you type")
	c.RunE = func(_ *cobra.Command, args []string) error { return c.runRoute(args) }
	return c.Command
}

func (c *routeCommand) runRoute(args []string) (err error) {
	if err := c.checkUsage(args); err != nil {
		return err
	}
	c.source.isLongRunning = c.batch || c.interactive
	if c.router, err = c.source.openRouter(c.Command); err != nil {
		return err
	}
	defer c.router.Close()
	switch {
	case c.batch:
		return c.runBatch()
	case c.interactive:
		return c.runInteractive()
	}
	request := c.defaults
	request.Query = strings.Join(args, " ")
	if len(args) == 0 || request.Query == "-" {
		text, err := io.ReadAll(io.LimitReader(textfile.NewReader(c.InOrStdin()), router.MaxRequestBytes+1))
		if err != nil {
			return err
		}
		request.Query = string(text)
		if len(text) <= router.MaxRequestBytes {
			request.Query = strings.TrimSpace(textfile.Decode(text))
		}
	}
	if c.transcript != "" {
		request.Context = hook.BuildContext(request.Query, c.router.Options().WorkDir, c.transcript)
	}
	response, err := c.routeRequest(request)
	if errors.Is(err, router.ErrEmptyRequest) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	c.router.RecordSuggestion(&response)
	c.router.SaveAsLatest(&response)
	return c.printResponse(&response)
}

func (c *routeCommand) checkUsage(args []string) error {
	streams := c.batch || c.interactive
	switch {
	case c.batch && c.interactive:
		return newUsageError("give --batch or --interactive, not both")
	case streams && len(args) > 0 && args[0] != "-":
		return newUsageError("--batch and --interactive read requests from standard input, and take no QUERY")
	case !streams && len(args) == 0 && isTerminal(c.InOrStdin()):
		return newUsageError("give a request to route")
	case c.batch && *c.format == "prompt":
		return newUsageError("--batch writes JSON, and takes no --format prompt")
	case c.transcript != "" && (streams || c.contextJSON != ""):
		return newUsageError("--transcript is for one request, and replaces --context-json")
	case c.defaults.Top < 0:
		return newUsageError("--top cannot be negative")
	}
	if _, err := os.Stat(c.transcript); c.transcript != "" && err != nil {
		return fmt.Errorf("--transcript: %w", err)
	}
	if c.source.Strategy != "" {
		if _, err := rules.NewStrategy(c.source.Strategy); err != nil {
			return usageError{err}
		}
	}
	if c.Flags().Changed("context-json") {
		if err := router.DecodeObject([]byte(c.contextJSON), &c.defaults.Context); err != nil {
			return newUsageError("--context-json: %w", err)
		}
	}
	if c.defaults.Explain && c.defaults.Top == 0 && *c.format == "text" && !c.batch {
		c.defaults.Top = 3 // an explanation includes the next candidates
	}
	return nil
}

func (c *routeCommand) routeRequest(request router.Request) (router.Response, error) {
	response, err := c.router.Route(request)
	if err == nil && !c.hasResponded {
		warnIfNoSkills(c.Command, response.View)
		c.hasResponded = true
		if c.source.isLongRunning {
			restoreGCPercent()
		}
	}
	return response, err
}

func (c *routeCommand) printResponse(response *router.Response) error {
	if *c.format == "json" {
		return printJSON(c.OutOrStdout(), response)
	}
	for _, warning := range response.Warnings {
		fmt.Fprintln(c.ErrOrStderr(), "warning:", termtext.Line(warning))
	}
	if *c.format == "prompt" {
		var selected []*catalog.Entry
		for _, result := range response.Results {
			selected = append(selected, result.Entry)
		}
		return printPrompt(c.OutOrStdout(), selected)
	}
	err := printResponseText(c.OutOrStdout(), response)
	if len(response.Results)+len(response.Ranked) == 0 && isTerminal(c.ErrOrStderr()) {
		c.printClosestSkill(response)
	}
	return err
}

// printClosestSkill tells a person of a skill that came near to being selected.
func (c *routeCommand) printClosestSkill(response *router.Response) {
	request := c.defaults
	request.Query = response.Query
	request.Top = 1
	if ranking, err := c.router.Route(request); err == nil && len(ranking.Ranked) > 0 &&
		ranking.Ranked[0].Score >= response.Cutoff/2 {
		fmt.Fprintf(c.ErrOrStderr(), "The closest is %s, with %s. --top 5 lists more.\n",
			termtext.Line(ranking.Ranked[0].Skill), termtext.FormatScore(ranking.Ranked[0].Score))
	}
}
