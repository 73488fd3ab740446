package mcpconfig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/host/settings"
)

// ToolPrefix starts the name of every MCP tool in Claude Code and Codex: mcp__SERVER__TOOL.
const ToolPrefix = "mcp__"

// Protection is a host's rule that would no longer apply to a server's tools behind skillroute's entry.
type Protection struct {
	Reason    string
	AppliesTo func(server string) bool
}

// Protections collects a host's protections.
type Protections []Protection

// AddPatterns records patterns of SERVER__TOOL from the settings in source.
func (p *Protections) AddPatterns(source string, patterns ...string) {
	for _, pattern := range patterns {
		literal, _, hasWildcard := strings.Cut(strings.ToLower(pattern), "*")
		*p = append(*p, Protection{"it has settings of its own in " + source, func(server string) bool {
			prefix := strings.ToLower(server) + "__"
			return strings.HasPrefix(literal+"__", prefix) || hasWildcard && strings.HasPrefix(prefix, literal)
		}})
	}
}

// AddPermissionRules records those of Claude Code's rules that can match an MCP tool.
func (p *Protections) AddPermissionRules(source string, rules ...string) {
	for _, rule := range rules {
		if pattern, ok := parsePermissionRule(rule); ok {
			p.AddPatterns(source, pattern)
		}
	}
}

// parsePermissionRule returns a pattern of SERVER__TOOL that covers the MCP tools that rule can match.
func parsePermissionRule(rule string) (pattern string, matchesMCP bool) {
	toolName, _, _ := strings.Cut(strings.TrimSpace(rule), "(")
	if pattern, ok := strings.CutPrefix(toolName, ToolPrefix); ok {
		return pattern, true
	}
	literal, _, hasWildcard := strings.Cut(toolName, "*")
	return "*", hasWildcard && strings.HasPrefix(ToolPrefix, literal)
}

// AddHooks records the hooks, in the format of Claude Code and Codex, that depend on an MCP tool's name.
func (p *Protections) AddHooks(source string, hooks settings.Tree) {
	for _, event := range slices.Sorted(maps.Keys(hooks)) {
		groups, _ := hooks[event].([]any)
		for _, group := range groups {
			if appliesTo := compileHookGroup(event, settings.AsTree(group)); appliesTo != nil {
				*p = append(*p, Protection{DescribeHook(source, event), appliesTo})
			}
		}
	}
}

// DescribeHook returns the reason for a protection by a hook on event in the file source.
func DescribeHook(source, event string) string {
	return "it has settings of its own in " + source + ": a " + event + " hook can match its tools"
}

// compileHookGroup returns a function that reports whether group watches a server, or nil if it watches none.
func compileHookGroup(event string, group settings.Tree) func(server string) bool {
	matcher, _ := group["matcher"].(string)
	matcher = strings.TrimSpace(matcher)
	matchesAll := slices.Contains([]string{"", "*", ".*"}, matcher)
	switch event {
	case "Elicitation", "ElicitationResult": // these match the server's name, and may answer for the user
		return func(string) bool { return true }
	case "PostToolUse", "PostToolUseFailure", "PermissionDenied":
		if matchesAll {
			return nil // it still runs, and cannot block a call
		}
	case "PreToolUse", "PermissionRequest":
		// A hook that matches every tool still runs, but would receive skillroute's tool name instead of the server's.
	default:
		return nil
	}
	handlers, _ := group["hooks"].([]any)
	canRunForMCP := func(handler any) bool {
		condition, _ := settings.AsTree(handler)["if"].(string)
		_, matchesMCP := parsePermissionRule(condition)
		return condition == "" || matchesMCP
	}
	if len(handlers) > 0 && !slices.ContainsFunc(handlers, canRunForMCP) {
		return nil
	}
	return func(server string) bool { return matchesAll || canMatchServer(matcher, server) }
}

// Find returns the reason why server must stay with the host, or "". server is spelled as in the host's rules.
func (p Protections) Find(server string) string {
	for _, protection := range p {
		if protection.AppliesTo(server) {
			return protection.Reason
		}
	}
	return ""
}

// ReadRuleFile reads a settings file that may have rules for MCP tools. A missing file has none. An invalid file is an
// error, because its rules are unknown.
func ReadRuleFile(path string) (settings.Tree, error) {
	tree, err := settings.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("its rules for MCP tools cannot be read: %w", err)
	}
	return tree, nil
}
