package openclaw

import (
	"cmp"
	"fmt"
	"sort"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// The lengths of OpenClaw's fixed text, and the bounds within which it shortens descriptions.
const (
	fullFrameLength    = 370 // around the entries, with whole descriptions
	shortFrameLength   = fullFrameLength + len("name or ")
	bareFrameLength    = fullFrameLength - len("description") + len("name")
	maxShortenedLength = 220
	minShortenedLength = 4
	minSentLength      = 64

	unshortened = -1 // as a length: descriptions are not shortened
)

// listingBlock measures the block for the first count of its skills.
type listingBlock struct {
	skills []*host.Skill
	bare   []int // the length of each entry without a description
	total  int
}

func (c *listingBlock) measureLength(count, maxLength int) int {
	length := fullFrameLength
	notice := 0
	format := "descriptions shortened"
	if maxLength == 0 {
		length = bareFrameLength
		format = "descriptions omitted"
	} else if maxLength != unshortened {
		length = shortFrameLength
	}
	// OpenClaw's overflow notice also counts: its fixed text, and the details below.
	const truncated, compact = 74, 81
	if count < c.total {
		notice = truncated + len(fmt.Sprint(count)+fmt.Sprint(c.total))
		if maxLength != unshortened {
			notice += len(" (compact format, )") + len(format)
		}
	} else if maxLength != unshortened {
		notice = compact + len(format)
	}
	for i, s := range c.skills[:count] {
		length += c.bare[i]
		if maxLength != 0 {
			length += len(
				"    <description></description>\n",
			) + host.CountUTF16(
				host.EscapeXML(shortenDescription(s.Description, maxLength)),
			)
		}
	}
	return notice + length
}

func shortenDescription(description string, maxLength int) string {
	switch maxLength {
	case unshortened:
		return description
	case 0:
		return ""
	}
	description = frontmatter.CollapseSpace(description)
	if host.CountUTF16(description) > maxLength {
		return strings.TrimRight(host.TruncateUTF16(description, maxLength-3), " ") + "..."
	}
	return description
}

// findLargest returns the greatest n from low to high that fits, or low-1.
func findLargest(low, high int, fits func(n int) bool) int {
	return low - 1 + sort.Search(high-low+1, func(i int) bool { return !fits(low + i) })
}

// BuildListing lists skills in alphabetical order, and truncates all descriptions to one length that fits the budget.
func (a *adapter) BuildListing(skills []*host.Skill) (l host.Listing) {
	host.SortByCollation(skills, func(s *host.Skill) string { return s.Name })
	maxSkillCount := a.config.GetInt(150, "skills", "limits", "maxSkillsInPrompt")
	budget := a.agent.Config.GetInt(
		a.config.GetInt(18_000, "skills", "limits", "maxSkillsPromptChars"),
		"skillsLimits",
		"maxSkillsPromptChars",
	)
	l.Budget = fmt.Sprintf("%d characters and %d skills", budget, maxSkillCount)
	count := max(min(maxSkillCount, len(skills)), 0)
	maxLength := unshortened
	c := &listingBlock{skills: skills, total: len(skills)}
	for _, s := range skills[:count] {
		c.bare = append(c.bare, host.CountUTF16(host.FormatXMLEntry(s.Name, "", a.formatLocation(s))))
	}
	if c.measureLength(count, unshortened) > budget {
		count = findLargest(1, count, func(n int) bool { return c.measureLength(n, 0) <= budget })
		maxLength = findLargest(
			minShortenedLength,
			maxShortenedLength,
			func(n int) bool { return c.measureLength(count, n) <= budget },
		)
		if maxLength < minShortenedLength {
			maxLength = 0
		}
	}
	if count > 0 {
		l.Characters = c.measureLength(count, maxLength)
	}
	reason := "the listing's budget is " + l.Budget
	fix := "disable skills that you do not use, or raise maxSkillsPromptChars and maxSkillsInPrompt under " +
		"skills.limits in " + termtext.Path(
		a.ConfigFile,
	)
	// At request time, OpenClaw truncates the descriptions again for a model with a small context window.
	again := unshortened
	if budgetLength := a.getContextTokens() / 5; budgetLength > 0 && l.Characters > budgetLength && maxLength != 0 {
		again = max(minSentLength, findLargest(minSentLength, maxShortenedLength, func(n int) bool {
			length := l.Characters - len("\n\n")
			for _, s := range skills[:count] {
				stored := shortenDescription(s.Description, maxLength)
				length += host.CountUTF16(
					host.EscapeXML(shortenDescription(stored, n)),
				) - host.CountUTF16(
					host.EscapeXML(stored),
				)
			}
			return length <= budgetLength
		}))
		reason = fmt.Sprintf(
			"the listing may have %d characters, a fifth of the model's context in tokens",
			budgetLength,
		)
		fix = "disable skills that you do not use"
	}
	for i, s := range skills {
		if i < count {
			l.Add(s, shortenDescription(shortenDescription(s.Description, maxLength), again), reason, fix)
		} else {
			l.Omit(s, fmt.Sprintf("%s, which the first %d in the alphabet fill", reason, count), fix)
		}
	}
	return l
}

// formatLocation returns a skill's path as it appears in the block.
func (a *adapter) formatLocation(s *host.Skill) string {
	path := s.Path
	if !s.Root.ConfinesSymlinks && s.Root.MaxDepth > 1 {
		path = s.RealPath()
	}
	if rest, ok := strings.CutPrefix(path, a.Home); ok && fsutil.IsWithin(a.Home, path) {
		return "~" + rest
	}
	return path
}

// getContextTokens returns the context window of the agent's model, if it is configured.
func (a *adapter) getContextTokens() int {
	defaults := a.config.GetTree("agents", "defaults")
	provider, id, _ := strings.Cut(
		cmp.Or(
			a.agent.Config.GetString("model"),
			a.agent.Config.GetString("model", "primary"),
			defaults.GetString("model"),
			defaults.GetString("model", "primary"),
		),
		"/",
	)
	for _, model := range a.config.GetTrees("models", "providers", provider, "models") {
		if model.GetString("id") == id {
			return model.GetInt(model.GetInt(0, "contextWindow"), "contextTokens")
		}
	}
	return 0
}
