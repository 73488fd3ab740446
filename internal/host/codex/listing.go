package codex

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/termtext"
)

const (
	maxDescriptionLength = 1024
	maxListingTokens     = 10_000

	// The bytes of the block's fixed text, with a table of roots and without. The budget is charged the difference.
	frameBytes      = 310
	plainFrameBytes = 451
)

// listingLine is one line of the listing.
type listingLine struct {
	skill       *host.Skill
	bare        int // bytes without a description
	description string
	shown       int // bytes of the description
}

func estimateTokens(bytes int) int { return (bytes + 3) / 4 }

func (line *listingLine) countBytes(shown int) int {
	if shown == 0 {
		return line.bare
	}
	return line.bare + len(" ") + shown
}

// BuildListing lists the names that fit the budget, then distributes the remainder among the descriptions.
func (a *adapter) BuildListing(skills []*host.Skill) (l host.Listing) {
	if layer := a.getLayers().
		Find("skills", "include_instructions"); layer.Get(
		"skills",
		"include_instructions",
	) == false {
		for _, s := range skills {
			s.Blocker = &host.Finding{
				Step:   host.StepListed,
				State:  host.Disabled,
				Reason: "include_instructions = false removes the whole listing",
				Fix:    "ask for it by name with $NAME, or remove that line from " + termtext.Path(layer.Path),
			}
		}
		return l
	}
	budget, basis := a.computeBudget()
	l.Budget = fmt.Sprintf("%d tokens, %s", budget, basis)
	described := a.getLayers().Get("features", "omit_skill_descriptions") == false
	lines, tableBytes := a.buildLines(skills, described)
	full := "the listing's budget is " + l.Budget
	fix := fmt.Sprintf(
		"disable skills that you do not use, or set max_context_tokens (at most %d) under [skills] in %s",
		maxListingTokens,
		termtext.Path(a.ConfigFile),
	)
	describe := "set omit_skill_descriptions = false under [features] in " + termtext.Path(a.ConfigFile)
	frame := frameBytes + tableBytes
	plainFrame := plainFrameBytes
	if !described {
		frame = frame - len(", description,")
		plainFrame = plainFrame - len(", description,")
	}
	remainingTokens := budget - max(estimateTokens(frame)-estimateTokens(plainFrame), 0)
	lines = slices.DeleteFunc(lines, func(line *listingLine) bool {
		if estimateTokens(line.bare) > remainingTokens {
			l.Omit(line.skill, full, fix)
			return true
		}
		remainingTokens -= estimateTokens(line.bare)
		return false
	})
	if l.Omitted == 0 {
		distributeBudget(lines, remainingTokens)
	}
	if len(lines) > 0 {
		l.Characters = frame
	}
	for _, line := range lines {
		l.Characters += line.countBytes(line.shown)
		switch shown := line.description[:line.shown]; {
		case !described:
			l.AddNameOnly(line.skill, "Codex lists no descriptions by default", describe)
		case shown == line.description:
			l.Add(
				line.skill,
				shown,
				fmt.Sprintf("an entry holds at most %d", maxDescriptionLength),
				"shorten the description",
			)
		default:
			l.Add(line.skill, shown, full, fix)
		}
	}
	return l
}

// buildLines returns the listing's lines in order, and the bytes of the table that shortens their paths.
func (a *adapter) buildLines(skills []*host.Skill, described bool) (lines []*listingLine, tableBytes int) {
	system := a.getSystemSkillsDir()
	scope := func(s *host.Skill) int {
		if s.Root.Path == system {
			return -1
		}
		return slices.Index(
			[]catalog.Scope{catalog.Bundled, catalog.Project, catalog.User, catalog.Configured},
			s.Root.Scope,
		)
	}
	slices.SortFunc(skills, func(a, b *host.Skill) int {
		return cmp.Or(scope(a)-scope(b), strings.Compare(a.Name, b.Name), strings.Compare(a.RealDir, b.RealDir))
	})
	counts := map[*host.Root]int{}
	for _, s := range skills {
		counts[s.Root]++
	}
	aliases := map[string]string{}
	for _, s := range skills {
		base := s.Root.Path
		// Plugins of one skill share their marketplace's alias.
		if s.Root.Plugin != "" && counts[s.Root] == 1 && filepath.Base(base) == "skills" {
			base = filepath.Join(base, "..", "..", "..")
		}
		if aliases[base] == "" {
			aliases[base] = fmt.Sprint("r", len(aliases))
			tableBytes += len("- `` = ``\n") + len(aliases[base]) + len(fsutil.RealPath(base))
		}
		line := &listingLine{
			skill: s,
			bare:  len("- : (file: )\n") + len(s.Name) + len(aliases[base]) + len(s.Path) - len(base),
		}
		if described {
			line.description = s.Description
		}
		if utf8.RuneCountInString(line.description) > maxDescriptionLength {
			line.description = string([]rune(s.Description)[:maxDescriptionLength-3]) + "..."
		}
		lines = append(lines, line)
	}
	return lines, tableBytes
}

// distributeBudget extends the descriptions round-robin by one character until the token budget is exhausted.
func distributeBudget(lines []*listingLine, remainingTokens int) {
	for growing := slices.Clone(lines); len(growing) > 0; {
		growing = slices.DeleteFunc(growing, func(line *listingLine) bool {
			_, size := utf8.DecodeRuneInString(line.description[line.shown:])
			cost := estimateTokens(line.countBytes(line.shown+size)) - estimateTokens(line.countBytes(line.shown))
			if size == 0 || cost > remainingTokens {
				return true
			}
			line.shown = line.shown + size
			remainingTokens -= cost
			return false
		})
	}
}

func (a *adapter) computeBudget() (tokens int, basis string) {
	if fixed := int(a.getLayers().GetNumber(0, "skills", "max_context_tokens")); fixed > 0 {
		return min(fixed, maxListingTokens), "set by max_context_tokens"
	}
	model := cmp.Or(a.getLayers().GetString("model"), "the default model")
	window := 272_000.0
	if slices.Contains([]string{"gpt-6.2-sol", "gpt-6.1-sol", "gpt-6.1-terra"}, model) {
		window = 500_000
	}
	return int(a.getLayers().GetNumber(window, "model_context_window")) * 2 / 100, "2% of the context of " + model
}
