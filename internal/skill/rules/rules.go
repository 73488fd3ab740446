// Package rules owns routing.yaml: it parses the routing rules that a skill's author declares, scores requests against
// them, and selects skills by a threshold strategy.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// FileName is the name of the rules file, in the same directory as SKILL.md.
const FileName = "routing.yaml"

// The modes that convert keyword matches to a score.
const (
	ModeAny       = "any"
	ModeAll       = "all"
	ModeThreshold = "threshold"
)

// Rules is one skill's declarations.
type Rules struct {
	Keywords        yamlfile.Names     `yaml:"keywords" json:"keywords,omitempty"`
	Mode            string             `yaml:"mode" json:"mode"`
	ThresholdRatio  float64            `yaml:"threshold_ratio" json:"threshold_ratio"`
	Patterns        yamlfile.Strings   `yaml:"patterns" json:"patterns,omitempty"`
	Intents         yamlfile.Names     `yaml:"intents" json:"intents,omitempty"`
	Context         Context            `yaml:"context" json:"context,omitzero"`
	Priority        float64            `yaml:"priority" json:"priority"`
	AntiPatterns    yamlfile.Strings   `yaml:"anti_patterns" json:"anti_patterns,omitempty"`
	AntiKeywords    yamlfile.Names     `yaml:"anti_keywords" json:"anti_keywords,omitempty"`
	WeightOverrides map[string]float64 `yaml:"weight_overrides" json:"weight_overrides,omitempty"`
	ExclusiveWith   yamlfile.Names     `yaml:"exclusive_with" json:"exclusive_with,omitempty"`
	RequiresSkills  yamlfile.Names     `yaml:"requires_skills" json:"requires_skills,omitempty"`
	// Generated is set by init, and records what the rules were written from.
	Generated string `yaml:"generated" json:"generated,omitempty"`
	// Derived rules only repeat the skill's own text, so auto scoring does not count their hits again.
	Derived bool `yaml:"-" json:"derived,omitempty"`
	// GeneratedItems are the items derived from the skill's text, in generated rules that the author has extended.
	GeneratedItems []string `yaml:"-" json:"echoes,omitempty"`
}

// Context is the file types and workspace hints of a request, or those that a skill declares.
type Context struct {
	FileTypes      yamlfile.Names `yaml:"file_types" json:"file_types,omitempty"`
	WorkspaceHints yamlfile.Names `yaml:"workspace_hints" json:"workspace_hints,omitempty"`
}

// DefaultPriority is the priority of a skill that declares none.
const DefaultPriority = 50

// Defaults returns rules that declare nothing.
func Defaults() *Rules {
	return &Rules{Mode: ModeAny, ThresholdRatio: 0.5, Priority: DefaultPriority}
}

// Parse decodes a mapping of rule fields. An invalid field yields a diagnostic and does not affect the others.
func Parse(node *yaml.Node) (*Rules, []diagnostic.Diagnostic) {
	r := Defaults()
	var diagnostics []diagnostic.Diagnostic
	for key, value := range yamlfile.Pairs(node) {
		switch yamlfile.FoldKey(key.Value) {
		case "name", "description", "version":
			continue
		}
		field := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}
		for _, unknown := range yamlfile.NormalizeKeys("", field, r) {
			diagnostics = append(diagnostics, diagnostic.Diagnostic{Code: "unknown-key", Line: unknown.Line,
				Message: unknown.Message, Fix: "correct or remove the key"})
		}
		before := *r
		err := field.Decode(r)
		if err == nil {
			err = r.normalizeAndValidate()
		}
		if err != nil {
			*r = before
			diagnostics = append(diagnostics, diagnostic.Diagnostic{Code: "invalid-rule", Line: key.Line,
				Message: fmt.Sprintf("%s is ignored: %s", key.Value, yamlfile.ConvertError("", err).Message),
				Fix:     "correct the value"})
		}
	}
	for _, pattern := range r.Patterns {
		if err := ValidatePattern(pattern); err != nil {
			diagnostics = append(diagnostics, diagnostic.Diagnostic{Code: "invalid-pattern",
				Line:    findItemLine(yamlfile.Lookup(node, "patterns"), pattern),
				Message: fmt.Sprintf("pattern %q never matches: %v", pattern, err),
				Fix:     "correct the regular expression"})
		}
	}
	return r, diagnostics
}

func (r *Rules) normalizeAndValidate() error {
	r.Mode = strings.ToLower(r.Mode)
	switch modes := []string{ModeAny, ModeAll, ModeThreshold}; {
	case !slices.Contains(modes, r.Mode):
		return fmt.Errorf("%q is not any, all or threshold%s", r.Mode, suggest.Hint(r.Mode, modes))
	case !(r.Priority >= 0 && r.Priority <= 100):
		return fmt.Errorf("%v is not between 0 and 100", r.Priority)
	case !(r.ThresholdRatio >= 0 && r.ThresholdRatio <= 1):
		return fmt.Errorf("%v is not between 0 and 1", r.ThresholdRatio)
	}
	_, err := DefaultWeights().With(r.WeightOverrides)
	return err
}

func findItemLine(list *yaml.Node, item string) int {
	if list == nil {
		return 0
	}
	for _, node := range list.Content {
		if node.Value == item {
			return node.Line
		}
	}
	return list.Line
}
