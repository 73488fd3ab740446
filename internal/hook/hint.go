package hook

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

const (
	maxTerms             = 4
	maxDescriptionLength = 240
	// maxListingBytes is below the size at which Codex truncates a hook's output.
	maxListingBytes = 9000
)

// buildSuggestion returns the text that names an answer's skills, or "". It has no angle brackets of its
// own, which Gemini CLI would escape.
func (c *Call) buildSuggestion(answer *router.Response) string {
	if len(answer.Results) == 0 {
		return ""
	}
	text := "skillroute: this skill fits the request. Load it before you answer, unless it is plainly beside the point."
	if len(answer.Results) > 1 {
		text = "skillroute: these skills fit the request. Load them before you answer, except any that is plainly " +
			"beside the point."
	}
	for _, result := range answer.Results {
		changed := hasChangedSince(result.Entry, c.conversation.startTime)
		tool := c.traits.SkillTool
		text += fmt.Sprintf("\n- %s (%s). ", termtext.Line(result.Skill), describeMatch(result))
		read := "Read " + termtext.Text(result.Path) + " and follow it."
		if tool == "" {
			text += read
		} else {
			call := " the " + tool + " tool with " + strconv.Quote(answer.View.Host().GetSkillKey(result.Entry)) + "."
			if changed {
				text += read + " If you may not read it, call" + call
			} else {
				text += "Call" + call
			}
		}
		if changed {
			text += " It was installed or edited after this conversation began, so your own list of skills may be " +
				"out of date."
		}
		// In these cases the host's listing has no description of the skill.
		if changed || !c.traits.ListsDescriptions || answer.View.Config.Listing == config.ListingNames {
			text += " It describes itself as " + strconv.Quote(termtext.Clip(result.Description, maxDescriptionLength))
		}
		c.conversation.recordSuggestion(result.Skill, result.ByName)
	}
	return text
}

func describeMatch(result router.Result) string {
	switch terms := result.MatchedTerms; {
	case result.ByName:
		return "asked for by name"
	case result.RequiredBy != "":
		return termtext.Line(result.RequiredBy) + " needs it"
	case len(terms) > 0:
		return "matches: " + termtext.Clip(strings.Join(terms[:min(len(terms), maxTerms)], ", "), 80)
	}
	return "fits this kind of work"
}

// buildListing returns the project's skills, for a host whose own listing is disabled.
func buildListing(view *router.View) string {
	names := view.ProjectPolicy().Skills
	if names == nil {
		names = view.ListNames()
	}
	var lines strings.Builder
	for _, name := range names {
		if e := view.Find(name); e != nil && view.CheckVisibility(e).IsVisible() {
			line := "\n- " + termtext.Line(e.Name) + ": " + termtext.Text(e.Path)
			if lines.Len()+len(line) > maxListingBytes {
				lines.WriteString("\nThere are more, and skillroute names each when a request needs it.")
				break
			}
			lines.WriteString(line)
		}
	}
	if lines.Len() == 0 {
		return ""
	}
	return "The skills of this project. To use one, read its file and follow it." + lines.String()
}
