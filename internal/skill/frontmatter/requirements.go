package frontmatter

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// Requirements is what a skill declares under metadata.openclaw.
type Requirements struct {
	OS         []string `json:"os,omitempty"`
	Always     bool     `json:"always,omitempty"` // waives Bins, AnyBins, Env and Config
	Bins       []string `json:"bins,omitempty"`
	AnyBins    []string `json:"any_bins,omitempty"`
	Env        []string `json:"env,omitempty"`
	Config     []string `json:"config,omitempty"`
	PrimaryEnv string   `json:"primary_env,omitempty"`
	SkillKey   string   `json:"skill_key,omitempty"`
}

// FindMetadata returns the value of the metadata key of mapping, or nil. A JSON5 string is converted to a mapping.
func FindMetadata(mapping *yaml.Node) *yaml.Node {
	node := yamlfile.Lookup(mapping, "metadata")
	if node == nil || node.Kind != yaml.ScalarNode {
		return node
	}
	object := decodeJSON5Object(node.Value)
	var converted yaml.Node
	if object == nil || converted.Encode(object) != nil {
		return nil
	}
	return &converted
}

// ParseRequirements returns the requirements in metadata, a result of FindMetadata, or nil if it declares none.
func ParseRequirements(metadata *yaml.Node) *Requirements {
	var object map[string]any
	if findValue(metadata, "openclaw") == nil && findValue(metadata, "clawdbot") == nil ||
		metadata.Decode(&object) != nil {
		return nil
	}
	return extractRequirements(object)
}

// decodeJSON5Object returns nil if text is not a JSON5 object.
func decodeJSON5Object(text string) map[string]any {
	value, err := configedit.Decode(configedit.JSON5, text)
	if err != nil {
		return nil
	}
	object, _ := value.(map[string]any)
	return object
}

// extractRequirements follows OpenClaw: keys are case-sensitive, and a value of the wrong type is ignored. In
// particular, "always: yes" is a string and has no effect.
func extractRequirements(metadata map[string]any) *Requirements {
	section, found := metadata["openclaw"].(map[string]any)
	if !found {
		section, found = metadata["clawdbot"].(map[string]any)
	}
	if !found {
		return nil
	}
	requires, _ := section["requires"].(map[string]any)
	return &Requirements{
		OS:         convertToList(section["os"]),
		Always:     section["always"] == true,
		Bins:       convertToList(requires["bins"]),
		AnyBins:    convertToList(requires["anyBins"]),
		Env:        convertToList(requires["env"]),
		Config:     convertToList(requires["config"]),
		PrimaryEnv: convertToString(section["primaryEnv"]),
		SkillKey:   convertToString(section["skillKey"]),
	}
}

func convertToString(value any) string {
	text, _ := value.(string)
	return strings.TrimSpace(text)
}

// convertToList returns the non-blank strings of a list, or splits a string at commas and spaces.
func convertToList(value any) (list []string) {
	if text := convertToString(value); text != "" {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	}
	items, _ := value.([]any)
	for _, item := range items {
		if text := convertToString(item); text != "" {
			list = append(list, text)
		}
	}
	return list
}
