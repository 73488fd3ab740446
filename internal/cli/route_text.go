package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

func printResponseText(writer io.Writer, response *router.Response) error {
	out, colour := bufio.NewWriter(writer), newPalette(writer)
	printInterpretation(out, response.Interpretation)
	for _, result := range response.Results {
		printResult(out, colour, &result)
	}
	if len(response.Results) == 0 {
		fmt.Fprintln(out, "No skill applies.")
	}
	printWithSharedFixes(out, response.Excluded, "", func(e router.Exclusion) (line, fix string) {
		return colour.formatYellow("excluded") + " " + termtext.Line(e.Skill) + ": " + termtext.Line(e.Reason), e.Fix
	})
	if len(response.Ranked) > 0 {
		fmt.Fprintf(out, "\nRanked (cut-off %.2f):\n", response.Cutoff)
	}
	for i, result := range response.Ranked {
		fmt.Fprintf(out, "%3d. %s  %s  %s\n", i+1, termtext.FormatScore(result.Score), termtext.Line(result.Skill),
			colour.formatDim(termtext.Line(strings.Join(result.MatchedTerms, ", "))))
		if !slices.ContainsFunc(response.Results, func(r router.Result) bool { return r.Entry == result.Entry }) {
			printSignals(out, colour, &result)
		}
	}
	return out.Flush()
}

func printResult(out io.Writer, colour palette, result *router.Result) {
	fmt.Fprintf(out, "%s  %s  %s", colour.formatBold(termtext.Line(result.Skill)), termtext.FormatScore(result.Score),
		colour.formatDim(termtext.DisplayPath(result.Path)))
	if result.Trust == "review" {
		fmt.Fprint(out, "  ", colour.formatYellow("[not reviewed]"))
	}
	fmt.Fprintf(out, "\n  %s\n", termtext.Clip(result.Description, 110))
	matched := slices.Concat(result.MatchedKeywords, result.MatchedPatterns)
	for _, term := range result.MatchedTerms {
		if !slices.Contains(matched, term) {
			matched = append(matched, term)
		}
	}
	why := "matched: " + strings.Join(matched, ", ")
	switch {
	case result.ByName:
		why = "asked for by name"
	case result.RequiredBy != "":
		why = "required by " + result.RequiredBy
	case len(matched) == 0:
		why = "matched by meaning"
	}
	fmt.Fprintf(out, "  %s\n", colour.formatDim(termtext.Line(why)))
	for _, note := range result.Notes {
		fmt.Fprintf(out, "  %s %s\n", colour.formatYellow("note:"), termtext.Line(note))
	}
	printSignals(out, colour, result)
}

func formatIntents(intents []router.IntentScore) string {
	var parts []string
	for _, intent := range intents {
		parts = append(parts, intent.Intent+" "+termtext.FormatScore(intent.Score))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func printInterpretation(out io.Writer, interpretation *router.Interpretation) {
	if interpretation == nil {
		return
	}
	fmt.Fprintln(out, "Intents:", formatIntents(interpretation.Intents))
	if interpretation.HasFailure {
		fmt.Fprintln(out, "The request quotes an error or a failing test.")
	}
	if interpretation.Approves {
		fmt.Fprintln(out, "The request approves the agent's last message.")
	}
	printList := func(label string, values []string) {
		if len(values) > 0 {
			fmt.Fprintf(out, "%s: %s\n", label, termtext.Clip(strings.Join(values, ", "), 200))
		}
	}
	printList("Declined", interpretation.Refused)
	printList("Technologies", interpretation.Technologies)
	printList("Already loaded", interpretation.Loaded)
	fmt.Fprintln(out)
}

func printSignals(out io.Writer, colour palette, result *router.Result) {
	if result.General != nil {
		fmt.Fprintf(out, "        intents: %s; general %s\n", formatIntents(result.Intents),
			termtext.FormatScore(*result.General))
	}
	for _, signal := range result.Signals {
		if math.Abs(signal.Value) < 0.005 {
			continue
		}
		colorize := colour.formatGreen
		if signal.Value < 0 {
			colorize = colour.formatRed
		}
		fmt.Fprintf(out, "       %s  %s\n", colorize(fmt.Sprintf("%+6.2f", signal.Value)), signal.Name)
	}
}
