// Package instructions owns the generated section (the block) of a project's CLAUDE.md and AGENTS.md: its text, its
// markers and the choice of files.
package instructions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// An agent reads the block on every turn, so each skill gets one short line.
const (
	maxTriggers     = 6
	maxTriggerRunes = 200
)

// Render returns the text between the markers. describe returns a skill's clauses, which may be empty, and whether to
// list the skill.
func Render(p *manifest.Project, describe func(name string) (skill.Clauses, bool)) string {
	var out strings.Builder
	out.WriteString("## Skill routing\n\nGenerated from " + manifest.FileName +
		" by `skillroute sync`. Do not edit this block by hand; change the manifest.\n\n")
	if len(p.Surfaces) > 0 {
		fmt.Fprintf(&out, "Surfaces: %s\n\n", escapeMarkdown(strings.Join(p.Surfaces.Names(), ", ")))
	}
	var lines []string
	added := manifest.Selection{User: p}.Triggers()
	for _, name := range p.RoutedSkills().Names() {
		if clauses, listed := describe(name); listed {
			lines = append(lines, fmt.Sprintf("%d. `/%s`%s\n", len(lines)+1, escapeMarkdown(name),
				formatTriggers(added[strings.ToLower(name)], clauses)))
		}
	}
	switch {
	case !p.HasSkillList():
		out.WriteString("Every installed skill may be used in this project.\n")
	case lines == nil:
		out.WriteString("No skills are routed to this project.\n")
	default:
		out.WriteString("This project uses these skills and no others, in priority order. When several fit a " +
			"request, prefer the earlier one.\n\n")
		out.WriteString(strings.Join(lines, ""))
	}
	if p.IsExplicitOnly() {
		return out.String() + "\nProactive suggestion: off. Load a skill only when it is asked for by name.\n"
	}
	return out.String() + "\nProactive suggestion: on. Load a skill when a request matches it, without waiting for " +
		"its name.\n"
}

// formatTriggers formats the trigger phrases added by the manifest, then the skill's own triggers.
func formatTriggers(added []string, clauses skill.Clauses) string {
	var shown []string
	for i, trigger := range slices.Concat(added, clauses.Triggers) {
		text := escapeMarkdown(termtext.Clip(trigger, maxTriggerRunes))
		if i < len(added) || slices.Contains(clauses.Phrases, trigger) {
			text = `"` + text + `"`
		}
		if (i < len(added) || len(shown) < maxTriggers) && !slices.Contains(shown, text) {
			shown = append(shown, text)
		}
	}
	if shown == nil {
		return ""
	}
	return ". Use when: " + strings.Join(shown, ", ")
}

// escapeMarkdown escapes untrusted text so that it cannot form a marker, HTML, a link, code, or an @path that a host
// imports.
func escapeMarkdown(text string) string {
	return strings.NewReplacer("<", "&lt;", ">", "&gt;", "@", "&#64;", "](", "] (", "`", "'", "skill-routing:",
		"skill-routing&#58;").Replace(termtext.Line(text))
}
