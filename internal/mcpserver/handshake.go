package mcpserver

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// instructionsTimeout is how long the handshake of transparent mode waits for servers' instructions.
const instructionsTimeout = 2 * time.Second

// newServerCapabilities declares every capability that a backend may need, since backends are added and removed after
// the handshake.
func newServerCapabilities() *mcp.ServerCapabilities {
	return &mcp.ServerCapabilities{
		Tools:       &mcp.ToolCapabilities{ListChanged: true},
		Prompts:     &mcp.PromptCapabilities{ListChanged: true},
		Resources:   &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
		Completions: &mcp.CompletionCapabilities{},
		Logging:     &mcp.LoggingCapabilities{}, //nolint:staticcheck // most servers still log this way
	}
}

// buildHandshake returns the capabilities and instructions for initialize and server/discover.
func (s *Server) buildHandshake(ctx context.Context) (_ *mcp.ServerCapabilities, instructions string) {
	capabilities := newServerCapabilities()
	if s.getMode() == config.ModeSearch {
		capabilities.AddExtension(skillsExtension, map[string]any{"directoryRead": true})
		return capabilities, searchModeInstructions
	}
	ctx, cancel := context.WithTimeout(ctx, instructionsTimeout)
	defer cancel()
	return capabilities, s.waitForInventory(ctx, backend.Tools).joinInstructions()
}

// beginSession registers a client that has sent initialize.
func (c *caller) beginSession() {
	c.server.sessions.Store(c.session, "")
	go func() {
		_ = c.session.Wait()
		c.server.sessions.Delete(c.session)
		c.revokeSessionGrants()
	}()
	c.openPoolForClient()
}

// openPoolForClient starts the backends with the stdio client's revision and capabilities, at its first request.
func (c *caller) openPoolForClient() {
	s := c.server
	if s.stdio == nil || s.stdioClient.Load() != nil {
		return
	}
	revision := c.getRevision()
	capabilities := c.getCapabilities()
	if older := mcp.SupportedProtocolVersions()[1:]; !c.isStateless() && !slices.Contains(older, revision) {
		revision = older[0]
	}
	if c.isStateless() && capabilities.Has("roots") {
		capabilities.Set("roots", map[string]bool{"listChanged": true}) // see deferredRoots
	}
	s.stdioClient.Store(&caller{server: s, session: c.session,
		meta: mcp.Meta{mcp.MetaKeyProtocolVersion: revision, mcp.MetaKeyClientCapabilities: capabilities}})
	s.pool.Open(backend.Client{Info: s.info, Revision: revision, Capabilities: capabilities})
}

// forwardClientState forwards the client's initialization, root changes and log level to the backends.
func (c *caller) forwardClientState(method string, params mcp.Params) {
	s := c.server
	switch method {
	case "notifications/initialized":
		s.markInitialized()
	case "notifications/roots/list_changed":
		for _, b := range s.pool.Backends() {
			b.NotifyRootsChanged()
		}
	case "logging/setLevel":
		level := rawjson.Parse(rawjson.Encode(params)).String("level")
		if _, hasSession := s.sessions.Load(c.session); hasSession {
			s.sessions.Store(c.session, level)
		}
		if s.stdio == nil {
			level = s.lowerLogLevel(level)
		}
		var calls sync.WaitGroup
		for _, b := range s.pool.Backends() {
			calls.Go(func() { b.SetLogLevel(level) })
		}
		calls.Wait()
	}
}

// lowerLogLevel records level and returns the lowest level that any request has set. forwardNotification filters the
// messages for each client.
func (s *Server) lowerLogLevel(level string) string {
	for requested := int32(max(getSeverity(level), 0)); ; {
		if lowest := s.minLogLevel.Load(); s.minLogLevel.CompareAndSwap(lowest, min(lowest, requested)) {
			return logLevels[min(lowest, requested)]
		}
	}
}
