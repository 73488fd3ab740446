package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/termtext"
)

// printJSON writes value indented on a terminal, and on one line elsewhere.
func printJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if isTerminal(out) {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// palette colours text for a terminal, and leaves it alone elsewhere or under NO_COLOR.
type palette bool

func newPalette(out io.Writer) palette {
	return palette(isTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

func (p palette) formatBold(s string) string   { return p.applyStyle("1", s) }
func (p palette) formatDim(s string) string    { return p.applyStyle("2", s) }
func (p palette) formatRed(s string) string    { return p.applyStyle("31", s) }
func (p palette) formatGreen(s string) string  { return p.applyStyle("32", s) }
func (p palette) formatYellow(s string) string { return p.applyStyle("33", s) }

func (p palette) applyStyle(code, s string) string {
	if !p {
		return s
	}
	return "\x1b[" + code + "m" + s + "\x1b[0m"
}

// askConfirmation asks a yes-or-no question on standard error. Anything but yes is no.
func askConfirmation(cmd *cobra.Command, question string) bool {
	fmt.Fprintf(cmd.ErrOrStderr(), "%s [y/N] ", question)
	response, err := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	if err != nil || !isTerminal(cmd.InOrStdin()) {
		fmt.Fprintln(cmd.ErrOrStderr()) // no line end was echoed
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(response)))
}

// formatCount writes a number with its noun: "1 skill", "2 skills".
func formatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (p palette) formatSeverity(severity diagnostic.Severity) string {
	switch severity {
	case diagnostic.Error:
		return p.formatRed(string(severity))
	case diagnostic.Warning:
		return p.formatYellow(string(severity))
	}
	return p.formatDim(string(severity))
}

// printWithSharedFixes prints the line that format returns for each of items. Consecutive items with the same fix
// have it printed once, after the last of them and with fixPrefix.
func printWithSharedFixes[T any](out io.Writer, items []T, fixPrefix string, format func(T) (line, fix string)) {
	pendingFix := ""
	flushFix := func() {
		if pendingFix != "" {
			fmt.Fprintf(out, "  %s%s\n", fixPrefix, termtext.Line(pendingFix))
		}
	}
	for _, item := range items {
		line, fix := format(item)
		if fix != pendingFix {
			flushFix()
			pendingFix = fix
		}
		fmt.Fprintln(out, line)
	}
	flushFix()
}

func printFix(out io.Writer, colour palette, indent, fix string) {
	if fix != "" {
		fmt.Fprintf(out, "%s%s %s\n", indent, colour.formatBold("fix:"), termtext.Line(fix))
	}
}

func formatLocation(path string, line int) string {
	return diagnostic.FormatLocation(termtext.DisplayPath(path), line)
}

func printDiff(out io.Writer, diff string) {
	colour := newPalette(out)
	for line := range strings.Lines(diff) {
		line = termtext.Text(strings.TrimRight(line, "\r\n"))
		switch {
		case strings.HasPrefix(line, "+"):
			line = colour.formatGreen(line)
		case strings.HasPrefix(line, "-"):
			line = colour.formatRed(line)
		}
		fmt.Fprintln(out, line)
	}
}
