package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// Resource URIs are not rewritten, so that links to them work. If two backends list the same URI, the later backend's
// becomes skillroute://SERVER/URI.
const qualifiedScheme = "skillroute://"

const maxCachedLinks = 10_000

func qualifyURI(server *backend.Backend, uri string) string {
	return qualifiedScheme + url.QueryEscape(server.Name) + "/" + uri
}

// resourceLinkCache maps the URI of an unlisted resource to the backend whose result linked to it.
type resourceLinkCache struct {
	mu           sync.Mutex
	newer, older map[string]string
}

func (l *resourceLinkCache) addLink(uri, server string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.newer == nil || len(l.newer) >= maxCachedLinks {
		l.newer, l.older = map[string]string{}, l.newer
	}
	l.newer[uri] = server
}

func (l *resourceLinkCache) findServer(uri string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if server, ok := l.newer[uri]; ok {
		return server
	}
	return l.older[uri]
}

// findResourceOwner returns the backend that serves uri, or nil, and the URI that this backend uses for it.
func (s *Server) findResourceOwner(v *inventory, uri string) (*backend.Backend, string) {
	findBackend := func(name string) *backend.Backend {
		if index := slices.IndexFunc(v.backends, func(b *backend.Backend) bool { return b.Name == name }); index >= 0 {
			return v.backends[index]
		}
		return nil
	}
	if rest, ok := strings.CutPrefix(uri, qualifiedScheme); ok {
		escaped, backendURI, _ := strings.Cut(rest, "/")
		name, _ := url.QueryUnescape(escaped)
		return findBackend(name), backendURI
	}
	if listed := v.byID[backend.Resources][uri]; listed != nil {
		return listed.server, uri
	}
	var owner *backend.Backend
	longest := 0
	for _, template := range v.items[backend.Templates] {
		if fixed, _, _ := strings.Cut(template.id, "{"); len(fixed) > longest && strings.HasPrefix(uri, fixed) {
			owner = template.server
			longest = len(fixed)
		}
	}
	if owner == nil {
		owner = findBackend(s.links.findServer(uri))
	}
	return owner, uri
}

// resolveResourceURI is findResourceOwner with a fallback: if exactly one backend has resources, it serves any unknown
// uri.
func (s *Server) resolveResourceURI(ctx context.Context, uri string) (*backend.Backend, string, error) {
	owner, backendURI := s.findResourceOwner(s.getInventory(), uri)
	if owner != nil {
		return owner, backendURI, nil
	}
	v := s.waitForInventory(ctx, backend.Resources, backend.Templates)
	owner, backendURI = s.findResourceOwner(v, uri)
	if owner != nil {
		return owner, backendURI, nil
	}
	candidates := slices.DeleteFunc(slices.Clone(v.backends),
		func(b *backend.Backend) bool { return !b.Status().HasResources })
	if len(candidates) != 1 {
		return nil, "", mcp.ResourceNotFoundError(uri)
	}
	return candidates[0], uri, nil
}

// rewriteResourceLinks makes the resource links in the tool result raw resolve to the backend that sent it.
func (s *Server) rewriteResourceLinks(ctx context.Context, from *backend.Backend, raw json.RawMessage) json.RawMessage {
	if !bytes.Contains(raw, []byte(`"resource_link"`)) {
		return raw
	}
	v := s.waitForInventory(ctx, backend.Resources)
	result := rawjson.Parse(raw)
	blocks := rawjson.Decode[[]rawjson.Object](result["content"])
	changed := false
	for _, block := range blocks {
		if uri := block.String("uri"); block.String("type") == "resource_link" {
			if owner, _ := s.findResourceOwner(v, uri); owner == nil {
				s.links.addLink(uri, from.Name)
			} else if owner != from && !strings.HasPrefix(uri, "http") {
				block.Set("uri", qualifyURI(from, uri))
				changed = true
			}
		}
	}
	if !changed {
		return raw
	}
	return rawjson.Encode(result.Set("content", blocks))
}

func (c *caller) readResource(ctx context.Context, uri string) (json.RawMessage, error) {
	if raw, err := c.readSkillFile(uri); !errors.Is(err, errNotSkillURI) {
		return raw, err
	}
	server, backendURI, err := c.server.resolveResourceURI(ctx, uri)
	if err != nil {
		return nil, err
	}
	raw, err := c.relayRequest(ctx, &exchange{
		server:  server,
		request: backend.Request{Method: "resources/read", Params: rawjson.Object{}.Set("uri", backendURI)},
	})
	if err != nil || backendURI == uri {
		return raw, err
	}
	result := rawjson.Parse(raw)
	contents := rawjson.Decode[[]rawjson.Object](result["contents"])
	for _, content := range contents {
		if content.String("uri") == backendURI {
			content.Set("uri", uri)
			result.Set("contents", contents)
		}
	}
	return rawjson.Encode(result), nil
}

func (s *Server) handleSubscribe(ctx context.Context, request *mcp.SubscribeRequest) error {
	c := &caller{server: s, session: request.Session}
	if _, _, err := c.resolveSkillURI(request.Params.URI); !errors.Is(err, errNotSkillURI) {
		return err
	}
	server, backendURI, err := s.resolveResourceURI(ctx, request.Params.URI)
	if err != nil {
		return err
	}
	return server.Subscribe(ctx, backendURI)
}

func (s *Server) handleUnsubscribe(ctx context.Context, request *mcp.UnsubscribeRequest) error {
	if server, backendURI, _ := s.resolveResourceURI(ctx, request.Params.URI); server != nil {
		server.Unsubscribe(backendURI)
	}
	return nil
}

func (s *Server) notifyResourceUpdated(from *backend.Backend, uri string) {
	if owner, _ := s.findResourceOwner(s.getCachedInventory(), uri); owner != nil && owner != from {
		uri = qualifyURI(from, uri)
	}
	_ = s.sdk.ResourceUpdated(context.Background(), &mcp.ResourceUpdatedNotificationParams{URI: uri})
}
