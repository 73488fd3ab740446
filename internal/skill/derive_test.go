package skill

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const rainSkill = "---\nname: rain-check\ndescription: 'Forecasts for C++ (really). " +
	"Use when: \"will it rain?\", \"明天天气怎么样\". Do NOT use for tides (that is sea-state).'\n---\n"

// FuzzRoutingFile requires that a generated file reads back as the rules it was written from.
func FuzzRoutingFile(f *testing.F) {
	f.Add(rainSkill)
	f.Add("---\ndescription: 'null, true: \"yes: no\" #1 \"[a, b] *c\"'\n" +
		"triggers: [\"two\\nlines here\", '- dash it']\n---\n")
	f.Add("")
	f.Fuzz(func(t *testing.T, text string) {
		s := Parse("directory", strings.ToValidUTF8(text, ""))
		expected, problems := s.DeriveRules(), len(s.Problems)
		s.ReadRules("routing.yaml", s.GenerateRoutingFile())
		diff := cmp.Diff(expected, s.Rules, cmpopts.EquateEmpty())
		if diff != "" || len(s.Problems) > problems || s.HasStaleRules() {
			t.Errorf("problems %v, stale %v\n%s", s.Problems[problems:], s.HasStaleRules(), diff)
		}
	})
}

func TestReadRules_DeclaresOnlyAddedItems(t *testing.T) {
	s := Parse("rain-check", rainSkill)
	edited := strings.Replace(s.GenerateRoutingFile(), "  keywords:\n", "  keywords:\n    - brolly\n", 1)
	s.ReadRules("routing.yaml", edited)
	if actual := s.Rules.Declared().Items(); s.Rules.Derived || !slices.Equal(actual, []string{"brolly"}) {
		t.Errorf("derived %v, declared %q", s.Rules.Derived, actual)
	}
}

// Every later release must recognise the generated items of this file, even if DeriveRules changes.
func TestReadRules_GeneratedVersion1(t *testing.T) {
	s := Parse("rain", "---\nname: rain\ndescription: Forecasts.\n---\n")
	s.ReadRules("routing.yaml",
		"keywords: [rain, forecasts]\nintents: [rain_forecasts]\ngenerated: '1:RnNI0wd9:MZtSLXBqu'")
	if !s.Rules.Derived || s.HasStaleRules() {
		t.Errorf("derived %v, stale %v", s.Rules.Derived, s.HasStaleRules())
	}
}
