package lint

import (
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/skill"
)

func newTestSkill(name, description string) *lintedSkill {
	s := skill.Parse("directory", "---\nname: '"+name+"'\ndescription: >\n  "+description+"\n---\n")
	return &lintedSkill{Entry: &catalog.Entry{Summary: s.Summary}, text: newSkillText(s)}
}

func TestProposeExclusion_ResolvesOverlap(t *testing.T) {
	const description = "Reads text from PDF files. Use when the user asks about a PDF"
	for _, name := range []string{"pdf-tables", "qa", "plugin:pdf", "PDF Table Tool", "pdf.v2", "表格"} {
		a, b := newTestSkill("pdf-reader", description), newTestSkill(name,
			"Reads text from PDF files, and exports spreadsheets. Use when the user asks about a PDF.")
		line := proposeExclusion(new(tokenize.Analyzer), buildTermVectors([]*lintedSkill{a, b})[0], b)
		if expected := "Do NOT use for exports spreadsheets (that is " + name + ")."; line != expected {
			t.Errorf("got %q, expected %q", line, expected)
		}
		if !canCompete(a, b) || canCompete(newTestSkill("pdf-reader", description+" "+line), b) {
			t.Errorf("%q does not settle the pair", line)
		}
	}
}

func TestHasTriggers(t *testing.T) {
	for text, expected := range map[string]bool{
		"description: Makes slides. Use when presenting.\n---":              true,
		"description: Makes slides whenever a talk is due.\n---":            true,
		"description: Makes slides. TRIGGER on decks.\n---":                 true,
		"description: Reach for this to make slides.\n---":                  true,
		"description: 制作幻灯片时使用。\n---":                                       true,
		"description: Makes slides.\nwhen_to_use: before a talk\n---":       true,
		"description: Makes slides.\n---\n## When to use\n- A talk is due":  true,
		"description: Makes slides.\n---\n**Use when** a talk is due":       true,
		"description: Makes slides.\n---\nSave the file when you are done.": false,
		"description: Makes slides. Do NOT use when writing prose.\n---":    false,
	} {
		if actual := HasTriggers(skill.Parse("slides", "---\n"+text+"\n")); actual != expected {
			t.Errorf("%s: got %v", strings.ReplaceAll(text, "\n", " / "), actual)
		}
	}
}
