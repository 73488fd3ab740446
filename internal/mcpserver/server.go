// Package mcpserver implements the MCP endpoint: one server in front of the user's MCP servers (backends) and skills.
//
// Transparent mode lists every backend's tools under a prefix. Search mode ("five" in the configuration) lists the
// tools draft, describe and call, and adds the skills. Both modes relay prompts and resources.
package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/app"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/router"
)

// Options configure a Server.
type Options struct {
	// Version is that of skillroute.
	Version string
	// ServersFile, if set, replaces the servers of the router's configuration.
	ServersFile string
	// Mode overrides the configuration's.
	Mode config.Mode
	// SkillsOnly serves search mode without any of the configured servers.
	SkillsOnly bool
	// HostChecked is true if the caller of Handler rejects foreign Host and Origin headers itself.
	HostChecked bool
	// Log receives lines for the user, one at a time. It may be nil.
	Log func(line string)
}

// Server is the endpoint. Serve it with ServeStdio or Handler, and Close it.
type Server struct {
	options Options
	router  *router.Router
	info    *mcp.Implementation
	sdk     *mcp.Server
	// send is the SDK's way to send any method to a client, without its checks and defaults.
	send mcp.MethodHandler
	pool backend.Pool
	logs chan string
	stop context.CancelFunc

	// watcher tracks the configuration files, and the ID of the last snapshot whose skills a client listed.
	watcher       app.Watcher
	configuration configuration
	defaultMode   config.Mode
	latest        atomic.Pointer[inventory]
	// announced is the inventory that clients have listed or were last notified of.
	announced atomic.Pointer[inventory]

	// stdio is set by ServeStdio. stdioClient is set at that client's first request.
	stdio           *stdioConn
	stdioClient     atomic.Pointer[caller]
	initialized     context.Context // done once that client may be sent messages
	markInitialized context.CancelFunc
	sessions        sync.Map // *mcp.ServerSession to log level, for clients before 2026-07-28
	minLogLevel     atomic.Int32

	ranked rankedTools
	// approvalVersion is incremented whenever the set of quarantined tools changes.
	approvalVersion atomic.Int64
	sessionGrants   sync.Map // a set of sessionGrant

	suspended sync.Map // requestState to *exchange
	roots     deferredRoots
	links     resourceLinkCache
}

// New reads the configuration. Backends start at the first stdio request, or when Handler is called. The caller must
// close r. Only one Server per router may have backends; any number may be SkillsOnly.
func New(r *router.Router, options Options) (*Server, error) {
	s := &Server{
		options: options,
		router:  r,
		logs:    make(chan string, 1024),
		info:    &mcp.Implementation{Name: "skillroute", Version: options.Version},
	}
	s.pool.OnEvent = s.handleBackendEvent
	s.pool.Logf = s.logf
	s.configuration.paths = []string{r.Config().Path}
	if options.ServersFile != "" {
		s.configuration.paths = append(s.configuration.paths, options.ServersFile)
	}
	s.latest.Store(&inventory{})
	s.roots.waiting = map[*backend.Backend]chan struct{}{}
	s.initialized, s.markInitialized = context.WithCancel(context.Background())
	s.minLogLevel.Store(int32(len(logLevels) - 1))
	if err := s.reloadSettings(); err != nil {
		return nil, err
	}
	s.defaultMode = config.ModeSearch
	for _, server := range s.getSettings().servers {
		if !server.IsDisabled() {
			s.defaultMode = config.ModeTransparent
		}
	}

	s.sdk = mcp.NewServer(s.info, &mcp.ServerOptions{
		Capabilities:       newServerCapabilities(),
		SubscribeHandler:   s.handleSubscribe,
		UnsubscribeHandler: s.handleUnsubscribe,
	})
	s.addSkillsExtension()
	s.sdk.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		s.send = next
		return next
	})
	s.sdk.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (result mcp.Result, err error) {
			recoveryErr := s.runWithRecovery(func() { result, err = s.handleRequest(ctx, method, request, next) })
			if recoveryErr != nil {
				return nil, recoveryErr
			}
			return result, err
		}
	})
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	go s.writeLogs(ctx)
	go s.watchLists(ctx)
	return s, nil
}

// Close stops every backend, and returns when their processes have exited.
func (s *Server) Close() {
	s.pool.Close()
	s.stop()
}

func (s *Server) getMode() config.Mode {
	if s.options.SkillsOnly {
		return config.ModeSearch
	}
	return cmp.Or(s.options.Mode, s.getSettings().mode, s.defaultMode)
}

// runWithRecovery runs operation and converts a panic or index corruption into an error for one request. The SDK would
// let either terminate the process, including the calls of every other client.
func (s *Server) runWithRecovery(operation func()) (recoveryErr error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.logf("panic of type %T\n%s", cause, debug.Stack()) // its value could quote the request
			recoveryErr = &jsonrpc.Error{
				Code:    jsonrpc.CodeInternalError,
				Message: "skillroute failed; its log has the details",
			}
		}
	}()
	corruptionErr := s.router.WithSnapshot(func() error {
		operation()
		return nil
	})
	if corruptionErr != nil {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: corruptionErr.Error()}
	}
	return nil
}

// handleRequest handles the methods that involve backends or skills, and passes the others to sdk.
func (s *Server) handleRequest(
	ctx context.Context, method string, request mcp.Request, sdk mcp.MethodHandler,
) (mcp.Result, error) {
	c := &caller{server: s, session: request.GetSession().(*mcp.ServerSession)}
	var params mcp.Params
	if mcp.HasParams(request) {
		params = request.GetParams()
		c.meta = params.GetMeta()
	}
	s.reloadIfChanged()
	if method == "initialize" {
		result, err := sdk(ctx, method, request)
		if handshake, ok := result.(*mcp.InitializeResult); ok && err == nil {
			c.beginSession()
			handshake.Capabilities, handshake.Instructions = s.buildHandshake(ctx)
		}
		return result, err
	}
	if request.GetID().IsValid() && c.getRevision() != "" {
		c.openPoolForClient()
	}

	var raw json.RawMessage
	var err error
	switch method {
	case "server/discover":
		// The SDK's response would fix the revision, and reject a client that then sends initialize.
		capabilities, instructions := s.buildHandshake(ctx)
		raw = rawjson.Encode(map[string]any{
			"supportedVersions": mcp.SupportedProtocolVersions(),
			"capabilities":      capabilities,
			"instructions":      instructions,
		})
	case "tools/call":
		call := params.(*mcp.CallToolParamsRaw)
		c.inputResponses = call.InputResponses
		c.requestState = call.RequestState
		c.calledName = call.Name
		if s.getMode() == config.ModeSearch &&
			!s.requiresInteraction(s.getCachedInventory().byID[backend.Tools][call.Name]) {
			raw, err = c.callSearchModeTool(ctx, call.Name, call.Arguments)
		} else {
			raw, err = c.callTool(ctx, call.Name, call.Arguments, "")
		}
	case "prompts/get":
		get := params.(*mcp.GetPromptParams)
		c.inputResponses = get.InputResponses
		c.requestState = get.RequestState
		raw, err = c.getPrompt(ctx, get)
	case "resources/read":
		read := params.(*mcp.ReadResourceParams)
		c.inputResponses = read.InputResponses
		c.requestState = read.RequestState
		raw, err = c.readResource(ctx, read.URI)
	case "completion/complete":
		raw, err = c.completeArgument(ctx, params.(*mcp.CompleteParams))
	case "tools/list", "prompts/list", "resources/list", "resources/templates/list":
		raw, err = s.listItems(ctx, backend.FindListByMethod(method),
			rawjson.Parse(rawjson.Encode(params)).String("cursor"))
	default:
		c.forwardClientState(method, params)
		return sdk(ctx, method, request)
	}
	if err != nil {
		return nil, err
	}
	result := &rawResult{
		raw:         raw,
		isCacheable: method == "resources/read" || method == "server/discover" || strings.HasSuffix(method, "/list"),
	}
	if s.stdio != nil && request.GetID().IsValid() {
		s.stdio.deferResult(request.GetID(), result)
	}
	return result, nil
}
