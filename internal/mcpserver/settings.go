package mcpserver

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// maxServersFileBytes allows for ~/.claude.json, which also contains history.
const maxServersFileBytes = 64 << 20

// settings is the merged content of config.yaml and the --servers file.
type settings struct {
	mode    config.Mode
	servers map[string]config.Server
	rules   []config.ToolRules
	// warnings describe the ignored keys and entries.
	warnings []string
	// reloadError is the reason that the last reload failed, or "".
	reloadError string
	// isPolicyUnreadable is true if reloadError is set and the files may contain a tool list that is not in rules.
	isPolicyUnreadable bool
}

func loadSettings(configFile, serversFile string) (*settings, error) {
	main, err := config.Load(configFile)
	if err != nil {
		return nil, err
	}
	loaded := &settings{mode: main.Mode, servers: main.Servers, rules: []config.ToolRules{main.Tools}}
	source := main.Path
	if serversFile != "" {
		if source, err = filepath.Abs(serversFile); err != nil {
			return nil, err
		}
		if err := loaded.readServers(source); err != nil {
			return nil, err
		}
	}
	chain := os.Getenv(backend.ChainVariable)
	if len(loaded.servers) > 0 && strings.Contains(chain, toolid.ComputeNameDigest(source)) {
		return nil, fmt.Errorf("%s lists skillroute itself as a server; remove that entry", source)
	}
	for name, server := range loaded.servers {
		env := map[string]string{backend.ChainVariable: chain + toolid.ComputeNameDigest(source)}
		maps.Copy(env, server.Env)
		server.Env = env
		loaded.servers[name] = server
	}
	return loaded, nil
}

// readServers reads file in the mcpServers format of the agent hosts. Hosts add their own keys, so an unknown key is
// only a warning, and an invalid entry does not affect the others.
func (s *settings) readServers(file string) error {
	text, err := textfile.Read(file, maxServersFileBytes)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		return &diagnostic.Diagnostic{File: file, Message: "the file is empty"}
	}
	root, err := parseDocument(file, text)
	if err != nil {
		return err
	}
	servers := cmp.Or(yamlfile.Lookup(root, "mcpServers"), yamlfile.Lookup(root, "servers"))
	if servers == nil || servers.Kind != yaml.MappingNode && servers.Tag != "!!null" {
		return &diagnostic.Diagnostic{File: file, Message: `expected {"mcpServers": {"NAME": {"command": …}}}`}
	}
	var topLevel struct {
		Version int              `yaml:"version"`
		Mode    config.Mode      `yaml:"mode"`
		Tools   config.ToolRules `yaml:"tools"`
		// Permissions contains a host's own rules, which the host cannot apply to a tool behind this endpoint.
		Permissions struct {
			Deny yamlfile.Strings `yaml:"deny"`
		} `yaml:"permissions"`
	}
	toolsNode := cmp.Or(yamlfile.Lookup(root, "tools"), &yaml.Node{})
	if unknown := yamlfile.NormalizeKeys(file, toolsNode, &topLevel.Tools); unknown != nil {
		return unknown[0]
	}
	yamlfile.NormalizeKeys(file, root, &topLevel)
	if err := checkPolicyPlacement(file, root, servers); err != nil {
		return err
	}
	if err := root.Decode(&topLevel); err != nil {
		return yamlfile.ConvertError(file, err)
	}
	if topLevel.Version > config.Version {
		return &diagnostic.Diagnostic{File: file, Message: "written for a newer skillroute; upgrade this one"}
	}
	for _, rule := range topLevel.Permissions.Deny {
		if strings.HasPrefix(strings.ToLower(strings.TrimSpace(rule)), "mcp") {
			topLevel.Tools.Deny = append(topLevel.Tools.Deny, rule)
		}
	}
	s.mode = cmp.Or(topLevel.Mode, s.mode)
	s.rules = append(s.rules, topLevel.Tools)
	s.servers = map[string]config.Server{}
	for name, entry := range yamlfile.Pairs(servers) {
		var server config.Server
		unknowns := yamlfile.NormalizeKeys(file, entry, &server)
		err := checkServerKeys(file, entry)
		if decodeErr := entry.Decode(&server); decodeErr != nil {
			err = yamlfile.ConvertError(file, decodeErr)
		}
		if err != nil {
			s.warnings = append(s.warnings, fmt.Sprintf("%s; server %s is not started", err, name.Value))
			continue
		}
		for _, unknown := range unknowns {
			s.warnings = append(s.warnings, fmt.Sprintf("%s in server %s is ignored", unknown, name.Value))
		}
		s.servers[name.Value] = server
	}
	return nil
}

// parseDocument reads YAML, or JSON with the comments and trailing commas that hosts allow.
func parseDocument(file, text string) (*yaml.Node, error) {
	if strings.ToLower(filepath.Ext(file)) == ".json" || strings.HasPrefix(strings.TrimSpace(text), "{") {
		value, err := configedit.DecodeAsWritten(configedit.JSON5, text, isPolicyKey)
		if syntax, ok := errors.AsType[*diagnostic.Diagnostic](err); ok {
			return nil, &diagnostic.Diagnostic{
				File: file, Line: syntax.Line, Message: "not valid JSON: " + syntax.Message,
			}
		}
		return toNode(value), err
	}
	top, err := yamlfile.Parse(file, text)
	return cmp.Or(top, &yaml.Node{}), err
}

func toNode(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, toNode(key), toNode(value[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, toNode(item))
		}
	case string:
		node.Tag = "!!str"
		node.Value = value
	case nil:
		node.Tag = "!!null"
	default:
		node.Value = fmt.Sprint(value)
	}
	return node
}
