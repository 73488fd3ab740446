package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// builtInSkill is a skill inside Claude Code's executable, with the length of its listing entry.
type builtInSkill struct {
	name      string
	length    int
	protected bool // the budget never removes its description
}

func listDefaultBuiltIns() []builtInSkill {
	return []builtInSkill{
		{
			"dataviz",
			1447,
			true,
		},
		{"update-config", 707, true},
		{"keybindings-help", 248, true},
		{"code-review", 1075, true},
		{
			"simplify",
			188,
			true,
		},
		{"fewer-permission-prompts", 191, true},
		{"loop", 344, true},
		{"claude-api", 1184, true},
		{"workflow-authoring", 252, true},
		{"run", 368, true},
		{"plugin-authoring", 275, true},
		{"init", 67, false},
		{"security-review", 90, false},
	}
}

// HasBuiltInSkill implements host.BuiltInProvider.
func (a *adapter) HasBuiltInSkill(name string) bool {
	return slices.ContainsFunc(a.listBuiltIns(), func(b builtInSkill) bool { return b.name == name })
}

// listBuiltIns updates the table of built-in skills from the latest transcript, since they vary by version and account.
func (a *adapter) listBuiltIns() []builtInSkill {
	builtIns := listDefaultBuiltIns()
	if sessions := a.getTranscripts(); len(sessions) > 0 {
		for _, seen := range sessions[0].builtIns {
			if index := slices.IndexFunc(builtIns, func(b builtInSkill) bool { return b.name == seen.name }); index < 0 {
				builtIns = append(builtIns, seen)
			} else if seen.length > len("- ")+len(seen.name) {
				builtIns[index].length = seen.length
			}
		}
	}
	return builtIns
}

// listingEntry is one line of the listing.
type listingEntry struct {
	skill       *host.Skill // nil for a built-in one
	description string
	bare, extra int // the length of the name alone, and what the description adds
	use         float64
}

// BuildListing lists every skill's name, then adds descriptions in order of usage until the budget is exhausted.
func (a *adapter) BuildListing(skills []*host.Skill) (l host.Listing) {
	budget, basis := a.computeBudget()
	l.Budget = fmt.Sprintf("%d characters, %s", budget, basis)
	limit := int(a.getLayers().GetNumber(1536, "skillListingMaxDescChars"))
	entries := a.buildEntries(skills, limit)
	needed := -1
	l.Characters = -1
	for _, e := range entries {
		l.Characters = l.Characters + e.bare + 1
		needed = needed + e.bare + e.extra + 1
	}
	if needed > budget {
		a.sortByUse(entries)
	}
	tooLong := fmt.Sprintf("an entry holds at most %d", limit)
	full := fmt.Sprintf("the listing needs %d characters, and its budget is %s", needed, l.Budget)
	budgetFix := fmt.Sprintf(
		`hide skills that you do not use, or set "skillListingBudgetFraction": %g in %s`,
		a.computeFraction(needed),
		termtext.Path(a.ConfigFile),
	)
	if a.getVariable("SLASH_COMMAND_TOOL_CHAR_BUDGET") != "" {
		budgetFix = fmt.Sprintf("hide skills that you do not use, or set SLASH_COMMAND_TOOL_CHAR_BUDGET=%d", needed)
	}
	for _, e := range entries {
		reason := tooLong
		fix := "shorten the description, or raise skillListingMaxDescChars"
		switch {
		case e.skill != nil && e.skill.IsNameOnly:
			l.AddNameOnly(
				e.skill,
				`skillOverrides sets it to "name-only"`,
				fmt.Sprintf(
					"remove %q from skillOverrides in %s",
					e.skill.Name,
					termtext.Path(a.getLayers().Find("skillOverrides", e.skill.Name).Path),
				),
			)
			continue
		case l.Characters+e.extra > budget && needed > budget:
			e.description = ""
			reason = full
			fix = budgetFix
		default:
			l.Characters += e.extra
		}
		if e.skill != nil {
			l.Add(e.skill, e.description, reason, fix)
		} else {
			l.BuiltIn++
		}
	}
	return l
}

func (a *adapter) buildEntries(skills []*host.Skill, limit int) (entries []listingEntry) {
	host.SortByCollation(skills, func(s *host.Skill) string { return s.Name })
	group := func(s *host.Skill) int {
		if s.Root.HasCommands && s.Root.Plugin == "" {
			return 1 << 20
		} else if s.Root.HasCommands {
			return 2 << 20
		} else if s.Root.Plugin != "" {
			return 3<<20 + s.Root.Rank
		} else if s.Plugin != "" {
			return 4 << 20
		}
		return s.Root.Rank
	}
	slices.SortStableFunc(skills, func(a, b *host.Skill) int { return group(a) - group(b) })
	usedNames := make(map[string]bool, len(skills))
	for _, s := range skills {
		usedNames[s.Name] = true
	}
	for _, s := range skills {
		e := listingEntry{skill: s, bare: len("- ") + computeDisplayWidth(s.Name)}
		if !s.IsNameOnly {
			escaped := strings.ReplaceAll(
				strings.ReplaceAll(host.ReplaceControls(s.Description), "<", "&lt;"),
				">",
				"&gt;",
			)
			if host.CountUTF16(escaped) > limit {
				escaped = host.TruncateUTF16(escaped, limit-1)
				if host.CountUTF16(escaped) < limit-1 {
					escaped += string(unicode.ReplacementChar) // truncation split a surrogate pair
				}
				escaped += "…"
			}
			e.description = unescapeAngles(escaped)
			e.extra = len(": ") + computeDisplayWidth(escaped)
			if s.AliasName != "" && !usedNames[s.AliasName] {
				e.bare = e.bare + len(" ()") + computeDisplayWidth(s.AliasName)
				usedNames[s.AliasName] = true
			}
		}
		entries = append(entries, e)
	}
	for _, builtIn := range a.listBuiltIns() {
		e := listingEntry{bare: len("- ") + len(builtIn.name)}
		switch mode := a.getLayers().GetString("skillOverrides", builtIn.name); {
		case usedNames[builtIn.name] || mode == "off" || mode == "user-invocable-only" ||
			a.getLayers().Get("disableBundledSkills") == true && builtIn.name != "plugin-authoring":
			continue
		case mode == "name-only":
		case builtIn.protected:
			e.bare = min(builtIn.length, e.bare+len(": ")+limit)
			if builtIn.name == "claude-api" && e.bare < builtIn.length {
				e.bare-- // its first line break has no width
			}
		default:
			e.extra = min(builtIn.length-e.bare, len(": ")+limit)
		}
		entries = append(entries, e)
	}
	return entries
}

func unescapeAngles(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "&lt;", "<"), "&gt;", ">")
}

// computeDisplayWidth returns the width of text on a terminal, which is what the budget counts.
func computeDisplayWidth(text string) (count int) {
	last := 0
	for _, r := range text {
		switch {
		case r >= ' ' && r < 0x300:
			last = 1
		case r == '\ufe0f' && last == 1: // the variation selector widens a narrow character to an emoji
		case r < ' ' || unicode.In(r, unicode.Mn, unicode.Me):
			last = 0
		case width.LookupRune(r).Kind() == width.EastAsianWide ||
			width.LookupRune(r).Kind() == width.EastAsianFullwidth:
			last = 2
		default:
			last = 1
		}
		count += last
	}
	return count
}

// sortByUse sorts by descending usage. The weight of a use has a half-life of one week and a minimum of 0.1.
func (a *adapter) sortByUse(entries []listingEntry) {
	uses, _ := settings.ReadCached(
		host.JoinPath(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), a.Home), ".claude.json"),
		func(text []byte, into *settings.Tree) error {
			var state struct{ SkillUsage settings.Tree } // the rest is history, of up to tens of megabytes
			err := json.Unmarshal(text, &state)
			*into = state.SkillUsage
			return err
		},
	)
	for i, e := range entries {
		if e.skill != nil {
			use := uses.GetTree(e.skill.Name)
			weeks := time.Since(time.UnixMilli(int64(use.GetNumber(0, "lastUsedAt")))).Hours() / (7 * 24)
			entries[i].use = use.GetNumber(0, "usageCount") * max(math.Pow(0.5, weeks), 0.1)
		}
	}
	slices.SortStableFunc(entries, func(a, b listingEntry) int { return cmp.Compare(b.use, a.use) })
}

func (a *adapter) computeBudget() (characters int, basis string) {
	if fixed, _ := strconv.Atoi(a.getVariable("SLASH_COMMAND_TOOL_CHAR_BUDGET")); fixed > 0 {
		return fixed, "set by SLASH_COMMAND_TOOL_CHAR_BUDGET"
	}
	fraction := a.getLayers().GetNumber(0.01, "skillListingBudgetFraction")
	window, model := a.getContextWindow()
	return int(window * fraction), fmt.Sprintf("%.3g%% of the context of %s", 100*fraction, model)
}

// computeFraction returns a budget fraction, in multiples of 0.01, that is sufficient for a listing.
func (a *adapter) computeFraction(characters int) float64 {
	window, _ := a.getContextWindow()
	return math.Ceil(100*float64(characters)/window) / 100
}

// getContextWindow returns the context window of the configured model, in characters.
func (a *adapter) getContextWindow() (characters float64, model string) {
	model = cmp.Or(a.getVariable("ANTHROPIC_MODEL"), a.getLayers().GetString("model"), "the default model")
	tokens := 1_000_000.0
	perToken := 3.0
	for _, older := range []string{"*claude-3*", "*-4", "*-4-[0156]*", "*-4-2025*"} {
		if matches, _ := filepath.Match(older, strings.TrimSuffix(model, "[1m]")); matches {
			perToken = 4
			if !strings.HasSuffix(model, "[1m]") {
				tokens = 200_000
			}
		}
	}
	if frontmatter.IsTrue(a.getVariable("CLAUDE_CODE_DISABLE_1M_CONTEXT")) {
		tokens = 200_000
	}
	return tokens * perToken, model
}
