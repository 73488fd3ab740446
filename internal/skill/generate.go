package skill

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/yamlfile"
)

// GenerateRoutingFile returns a commented routing.yaml that declares the result of DeriveRules.
func (s *Skill) GenerateRoutingFile() string {
	r := s.DeriveRules()
	return fmt.Sprintf(`# Written by skillroute init from SKILL.md, and yours to edit.
# With --scoring rules, all of it counts. The default scoring reads SKILL.md itself, and so counts
# only what you add here.
routing:
  # Words and phrases, in any letter case and inflection.
  keywords:%s
  # The keyword score is full once this share of them is in the request.
  mode: %s
  threshold_ratio: %v

  # Regular expressions, from the name and the quoted triggers. One hit is enough.
  patterns:%s

  # Tags, split at dots and underscores. The score is the share of their parts in the request.
  intents:%s

  # Each hit lowers the score. These come from what the description says the skill is not for.
  anti_keywords:%s

  # A hit keeps the skill out altogether.
  anti_patterns: []

  priority: %v # from 0 to 100

  # Tells what was generated from what you added, and lets check notice when SKILL.md has moved on.
  generated: '%s'
`, formatYAMLList(r.Keywords), r.Mode, r.ThresholdRatio, formatYAMLList(r.Patterns),
		formatYAMLList(r.Intents), formatYAMLList(r.AntiKeywords), r.Priority, r.Generated)
}

func formatYAMLList(items []string) string {
	if len(items) == 0 {
		return " []"
	}
	var lines strings.Builder
	for _, item := range items {
		line, _ := yaml.Marshal(item) // any string can be written
		lines.WriteString("\n    - " + strings.TrimSuffix(string(line), "\n"))
	}
	return lines.String()
}

// joinFrontmatterTriggers returns the text of the frontmatter keys for triggers and keywords.
func (s *Skill) joinFrontmatterTriggers() string {
	var texts []string
	for _, parent := range []*yaml.Node{s.Frontmatter, yamlfile.Lookup(s.Frontmatter, "metadata")} {
		for key, value := range yamlfile.Pairs(parent) {
			folded := yamlfile.FoldKey(key.Value)
			if strings.HasPrefix(folded, "trigger") ||
				slices.Contains([]string{"whentouse", "usewhen", "keywords", "tags"}, folded) {
				texts = append(texts, collectScalars(value)...)
			}
		}
	}
	return strings.Join(texts, " ")
}
