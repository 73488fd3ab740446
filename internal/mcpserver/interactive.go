package mcpserver

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// requiresInteraction reports whether the client must prompt the user before each call of tool. Claude Code
// enforces that flag only on a tool that it calls by name, so search mode lists such a tool and call rejects it.
func (s *Server) requiresInteraction(tool *listedItem) bool {
	if hostName := s.router.Options().Host; tool == nil || hostName != "" && !registry.GetTraits(hostName).PromptsForFlaggedTools {
		return false
	}
	return rawjson.Decode[bool](tool.definition.Object("_meta")["anthropic/requiresUserInteraction"])
}

// listInteractiveTools returns the definitions of the tools in v that require user interaction.
func (s *Server) listInteractiveTools(v *inventory) (definitions []json.RawMessage) {
	for _, tool := range v.items[backend.Tools] {
		if s.requiresInteraction(tool) {
			definitions = append(definitions, tool.encodeDefinition(backend.Tools))
		}
	}
	return definitions
}

func (s *Server) haveInteractiveToolsChanged(previous, current *inventory) bool {
	return !previous.hasSameItems(current, backend.Tools) &&
		!slices.EqualFunc(s.listInteractiveTools(previous), s.listInteractiveTools(current), slices.Equal)
}

// listSearchModeTools returns the tools/list result of search mode: the fixed tools, then the interactive ones.
func (s *Server) listSearchModeTools(ctx context.Context) json.RawMessage {
	if registry.GetTraits(s.router.Options().Host).PromptsForFlaggedTools {
		s.pool.WaitForList(ctx, backend.Tools)
	}
	v := s.getInventory()
	s.announced.CompareAndSwap(nil, v)
	result := rawjson.Parse(json.RawMessage(searchModeTools))
	tools := append(rawjson.Decode[[]json.RawMessage](result["tools"]), s.listInteractiveTools(v)...)
	return rawjson.Encode(result.Set("tools", tools))
}
