package mcpserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// caller is the client that sent a request, together with that request's metadata.
type caller struct {
	server  *Server
	session *mcp.ServerSession
	meta    mcp.Meta
	// calledName is the name in a tools/call request, to which the client applied its permission rules.
	calledName string
	// grants come from the draft_id argument of a search mode request.
	grants searchGrants
	// inputResponses and requestState resume a request whose result was input_required.
	inputResponses mcp.InputResponseMap
	requestState   string
}

func (c *caller) getRevision() string {
	if revision, ok := c.meta[mcp.MetaKeyProtocolVersion].(string); ok && revision != "" {
		return revision
	}
	if params := c.session.InitializeParams(); params != nil {
		return params.ProtocolVersion
	}
	return ""
}

// isStateless reports whether the client receives server requests only inside an input_required result.
func (c *caller) isStateless() bool {
	if _, hasSession := c.server.sessions.Load(c.session); hasSession {
		return false
	}
	return c.getRevision() >= backend.StatelessRevision
}

func (c *caller) getCapabilities() rawjson.Object {
	if declared, ok := c.meta[mcp.MetaKeyClientCapabilities]; ok {
		return removeTaskCapabilities(rawjson.Parse(rawjson.Encode(declared)))
	}
	if params := c.session.InitializeParams(); params != nil {
		return encodeCapabilities(params.Capabilities)
	}
	return rawjson.Object{}
}

//nolint:staticcheck // roots are deprecated, but servers still ask for them
func encodeCapabilities(declared *mcp.ClientCapabilities) rawjson.Object {
	capabilities := rawjson.Parse(rawjson.Encode(declared))
	delete(capabilities, "roots")
	if declared != nil && declared.RootsV2 != nil {
		capabilities.Set("roots", declared.RootsV2)
	}
	return removeTaskCapabilities(capabilities)
}

// removeTaskCapabilities deletes the task capabilities, because this server does not implement their methods.
func removeTaskCapabilities(capabilities rawjson.Object) rawjson.Object {
	delete(capabilities, "tasks")
	if extensions := capabilities.Object("extensions"); len(extensions) > 0 {
		delete(extensions, "io.modelcontextprotocol/tasks")
		capabilities.Set("extensions", extensions)
	}
	return capabilities
}

// buildForwardedMeta returns the request's _meta for server. A stateless server also gets the client's capabilities and
// log level.
func (c *caller) buildForwardedMeta(server *backend.Backend) rawjson.Object {
	meta := rawjson.Object{}
	for key, value := range c.meta {
		if key != mcp.MetaKeyProtocolVersion && key != mcp.MetaKeyClientCapabilities && key != mcp.MetaKeyClientInfo {
			meta.Set(key, value)
		}
	}
	if server.Status().Stateless {
		meta.Set(mcp.MetaKeyClientCapabilities, c.getCapabilities())
		if level := c.getLogLevel(); level != "" {
			meta.Set(backend.LogLevelKey, level)
		}
	}
	return meta
}

var logLevels = [...]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

func getSeverity(level string) int { return slices.Index(logLevels[:], level) }

// getLogLevel returns the minimum log level that the client requested, or "".
func (c *caller) getLogLevel() string {
	level, hasSession := c.server.sessions.Load(c.session)
	if !hasSession {
		level = c.meta[backend.LogLevelKey]
	}
	name, _ := level.(string)
	return name
}

// forwardNotification sends a backend's notification to the client, unless the client did not request that kind.
func (c *caller) forwardNotification(ctx context.Context, event *backend.Event) {
	params := event.Params
	switch event.Method {
	case "notifications/progress":
		params = rawjson.Encode(rawjson.Parse(params).Set("progressToken", c.meta["progressToken"]))
		if c.meta["progressToken"] == nil {
			return
		}
	case "notifications/message":
		requested := c.getLogLevel()
		if requested == "" && c.isStateless() ||
			getSeverity(rawjson.Parse(params).String("level")) < getSeverity(requested) {
			return
		}
	case "notifications/elicitation/complete":
		if c.isStateless() {
			return
		}
	default:
		return
	}
	_, _ = c.sendMessage(ctx, event.Method, params)
}

func (c *caller) sendMessage(ctx context.Context, method string, params json.RawMessage) (mcp.Result, error) {
	return c.server.send(ctx, method, &mcp.ServerRequest[*rawParams]{
		Session: c.session, Params: &rawParams{raw: params},
	})
}

// checkCapability returns an error if the client lacks the capability that method requires.
func (c *caller) checkCapability(method string) error {
	capability := map[string]string{
		"roots/list":             "roots",
		"sampling/createMessage": "sampling",
		"elicitation/create":     "elicitation",
	}[method]
	if capability == "" || !c.getCapabilities().Has(capability) {
		return &jsonrpc.Error{
			Code:    jsonrpc.CodeMethodNotFound,
			Message: fmt.Sprintf("the client does not support %s", method),
		}
	}
	return nil
}

// sendServerRequest sends a backend's request to a client that has a session, and returns the client's result.
func (c *caller) sendServerRequest(
	ctx context.Context, method string, params json.RawMessage,
) (json.RawMessage, error) {
	if err := c.checkCapability(method); err != nil {
		return nil, err
	}
	result, err := c.sendMessage(ctx, method, params)
	if rpcError, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return nil, rpcError
	}
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
	}
	return json.Marshal(result)
}

// relayServerRequest sends serverRequest to the client and its response to the backend, unless the backend cancels it.
func (c *caller) relayServerRequest(ctx context.Context, serverRequest *backend.Event) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(serverRequest.Context, cancel)()
	serverRequest.Respond(c.sendServerRequest(ctx, serverRequest.Method, serverRequest.Params))
}
