package config

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/yamlfile"
)

// Mode is how the MCP endpoint lists tools. The zero value leaves the choice to the endpoint.
type Mode string

// The modes.
const (
	ModeTransparent Mode = "transparent"
	ModeSearch      Mode = "five"
)

// UnmarshalYAML implements yaml.Unmarshaler.
func (m *Mode) UnmarshalYAML(node *yaml.Node) error {
	return yamlfile.DecodeEnum(node, "mode", m, ModeTransparent, ModeSearch)
}

// ToolRules are patterns of tool ids. Deny wins; an absent Allow allows the rest, an empty one nothing.
type ToolRules struct {
	Allow yamlfile.Names `yaml:"allow" json:"allow,omitzero"`
	Deny  yamlfile.Names `yaml:"deny" json:"deny,omitempty"`
}

// UnmarshalYAML makes an allow whose items are all commented out allow nothing.
func (r *ToolRules) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected an allow: or a deny: list", node.Line)
	}
	type fields ToolRules
	var written struct{ Allow yaml.Node }
	if err := cmp.Or(node.Decode((*fields)(r)), node.Decode(&written)); err != nil {
		return err
	}
	if r.Allow == nil && !written.Allow.IsZero() {
		r.Allow = yamlfile.Names{}
	}
	return nil
}

// Server is one MCP server, in the form that agent hosts use.
type Server struct {
	Command string            `yaml:"command" json:"command,omitempty"`
	Args    Arguments         `yaml:"args" json:"args,omitempty"`
	Env     map[string]string `yaml:"env" json:"env,omitempty"`
	EnvFile string            `yaml:"envFile" json:"envFile,omitempty"`
	Cwd     string            `yaml:"cwd" json:"cwd,omitempty"`

	URL     string            `yaml:"url" json:"url,omitempty"`
	Headers map[string]string `yaml:"headers" json:"headers,omitempty"`
	// Type matters only as "sse", the transport that streamable HTTP replaced.
	Type string `yaml:"type" json:"type,omitempty"`
	// ProtocolVersion is the protocol revision to request from the server first, instead of the client's.
	ProtocolVersion string `yaml:"protocolVersion" json:"protocolVersion,omitempty"`

	Disabled      bool           `yaml:"disabled" json:"disabled,omitempty"`
	Enabled       *bool          `yaml:"enabled" json:"enabled,omitempty"`
	EnabledTools  yamlfile.Names `yaml:"enabledTools" json:"enabledTools,omitzero"`
	DisabledTools yamlfile.Names `yaml:"disabledTools" json:"disabledTools,omitempty"`
	// Prefix set to false keeps the server's own names for its tools and prompts.
	Prefix *bool `yaml:"prefix" json:"prefix,omitempty"`
}

// UnmarshalYAML makes an enabledTools whose items are all commented out allow nothing.
func (s *Server) UnmarshalYAML(node *yaml.Node) error {
	type fields Server
	var written struct {
		EnabledTools yaml.Node `yaml:"enabledTools"`
	}
	err := cmp.Or(node.Decode((*fields)(s)), node.Decode(&written))
	if s.EnabledTools == nil && !written.EnabledTools.IsZero() {
		s.EnabledTools = yamlfile.Names{}
	}
	return err
}

// IsDisabled reports whether disabled is true or enabled is false. Hosts use both forms.
func (s Server) IsDisabled() bool { return s.Disabled || s.Enabled != nil && !*s.Enabled }

// Arguments is a list of command arguments. A single word is accepted as a list of one.
type Arguments []string

// UnmarshalYAML implements yaml.Unmarshaler.
func (a *Arguments) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(a))
	}
	*a = strings.Fields(node.Value)
	if len(*a) > 1 {
		return fmt.Errorf("line %d: args contains spaces, so write it as a list with one item for each argument",
			node.Line)
	}
	return nil
}
