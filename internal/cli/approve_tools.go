package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/trust"
	"github.com/skillroute/skillroute/internal/trust/toolgate"
)

func printToolHeading(out io.Writer, colour palette, tool toolgate.QuarantinedTool) {
	state := colour.formatYellow("changed")
	if len(tool.Findings) > 0 {
		state = colour.formatTrustState(trust.Danger)
	} else if tool.Approved == "" {
		state = colour.formatYellow("revoked")
	}
	fmt.Fprintf(out, "%s  %s  %s\n", colour.formatBold(termtext.Line(tool.ID)), state,
		colour.formatDim(store.Tool+" of "+termtext.Line(tool.Server)))
}

func printToolDiff(out io.Writer, colour palette, tool toolgate.QuarantinedTool) {
	printToolHeading(out, colour, tool)
	printFindings(out, colour, tool.Findings)
	for line := range strings.Lines(udiff.Unified("approved", "now", indentJSON(tool.Approved),
		indentJSON(tool.Definition))) {
		line = termtext.Text(strings.TrimSuffix(line, "\n"))
		switch line[0] {
		case '+':
			line = colour.formatGreen(line)
		case '-':
			line = colour.formatRed(line)
		}
		fmt.Fprintln(out, " ", line)
	}
}

func indentJSON(definition string) string {
	var text bytes.Buffer
	if json.Indent(&text, []byte(definition), "", "  ") != nil {
		return definition
	}
	return text.String()
}
