package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
)

// pageSize is large because some hosts read only a list's first page.
const pageSize = 1000

func (s *Server) listItems(ctx context.Context, list backend.List, cursor string) (json.RawMessage, error) {
	if list == backend.Tools && s.getMode() == config.ModeSearch {
		return s.listSearchModeTools(ctx), nil
	}
	if cursor == "" && list != backend.Tools {
		for _, b := range s.pool.Backends() {
			b.RefreshIfUnannounced(list)
		}
	}
	v := s.waitForInventory(ctx, list)
	s.announced.CompareAndSwap(nil, v)
	items := v.items[list]
	var skills skillList
	if list == backend.Resources {
		skills = s.listSkills()
	}
	result, err := buildPage(list.Names().Member, cursor, len(items)+len(skills.entries), pageSize,
		func(i int) json.RawMessage {
			if i >= len(items) {
				return skills.encodeResource(i - len(items))
			}
			return items[i].encodeDefinition(list)
		})
	if err != nil {
		return nil, err
	}
	meta := rawjson.Object{}
	if unavailable := v.listUnavailableServers(); unavailable != nil {
		result.Set("_meta", meta.Set("skillroute/unavailable", unavailable))
	}
	if list == backend.Tools && v.quarantined != nil {
		result.Set("_meta", meta.Set("skillroute/withheld", v.quarantined))
	}
	return rawjson.Encode(result), nil
}

// findItem returns the tool or prompt with id. It waits for the backend if that is not ready.
func (s *Server) findItem(ctx context.Context, list backend.List, id string) (*listedItem, error) {
	v := s.getInventory()
	if found := v.byID[list][id]; found != nil {
		return found, nil
	}
	for _, b := range v.backends {
		if strings.HasPrefix(id, getIDPrefix(b.Name)) {
			if err := b.WaitUntilReady(ctx); err != nil {
				return nil, err
			}
			if found := s.getInventory().byID[list][id]; found != nil {
				return found, nil
			}
			b.RefreshIfUnannounced(list)
		}
	}
	v = s.waitForInventory(ctx, list)
	if v.byID[list][id] != nil {
		return v.byID[list][id], nil
	}
	known := slices.DeleteFunc(slices.Sorted(maps.Keys(v.byID[list])), func(id string) bool {
		return v.byID[list][id].rejectionReason != ""
	})
	id = id[:min(len(id), 2*toolid.MaxLength)]
	return nil, newInvalidParamsError("unknown %s %q%s", strings.TrimSuffix(list.Names().Member, "s"), id,
		suggest.Hint(id, known))
}

func (c *caller) getPrompt(ctx context.Context, params *mcp.GetPromptParams) (json.RawMessage, error) {
	prompt, err := c.server.findItem(ctx, backend.Prompts, params.Name)
	if err != nil {
		return nil, err
	}
	forwarded := rawjson.Object{}.Set("name", prompt.name)
	if params.Arguments != nil {
		forwarded.Set("arguments", params.Arguments)
	}
	return c.relayRequest(ctx, &exchange{
		server: prompt.server, request: backend.Request{Method: "prompts/get", Params: forwarded},
	})
}

func (c *caller) completeArgument(ctx context.Context, params *mcp.CompleteParams) (json.RawMessage, error) {
	if params.Ref == nil {
		return nil, newInvalidParamsError("ref is required")
	}
	var server *backend.Backend
	ref := *params.Ref
	if ref.Type == "ref/prompt" {
		prompt, err := c.server.findItem(ctx, backend.Prompts, ref.Name)
		if err != nil {
			return nil, err
		}
		server = prompt.server
		ref.Name = prompt.name
	} else {
		var err error
		if server, ref.URI, err = c.server.resolveResourceURI(ctx, ref.URI); err != nil {
			return nil, err
		}
	}
	forwarded := rawjson.Parse(rawjson.Encode(&mcp.CompleteParams{
		Ref: &ref, Argument: params.Argument, Context: params.Context,
	}))
	result, err := c.relayRequest(ctx, &exchange{
		server: server, request: backend.Request{Method: "completion/complete", Params: forwarded},
	})
	// This server declares completions for all backends, so a backend without them yields an empty list.
	if rpcError, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcError.Code == jsonrpc.CodeMethodNotFound {
		return json.RawMessage(`{"completion":{"values":[]}}`), nil
	}
	return result, err
}
