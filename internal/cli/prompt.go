package cli

import (
	"bufio"
	"io"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/termtext"
)

// printPrompt writes the <available_skills> block, or nothing if there are no skills.
func printPrompt(writer io.Writer, skills []*catalog.Entry) error {
	if len(skills) == 0 {
		return nil
	}
	out := bufio.NewWriter(writer)
	_, _ = out.WriteString("<available_skills>\n") // Flush returns the first error
	for _, e := range skills {
		_, _ = out.WriteString(host.FormatXMLEntry(termtext.Line(e.Name), termtext.Line(e.Description),
			termtext.Text(e.Path)))
	}
	_, _ = out.WriteString("</available_skills>\n")
	return out.Flush()
}
