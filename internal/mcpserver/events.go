package mcpserver

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// handleBackendEvent handles an event that belongs to no call. Over HTTP there is no single client to forward it to, so
// only resource updates are relayed.
func (s *Server) handleBackendEvent(from *backend.Backend, event *backend.Event) {
	client := s.stdioClient.Load()
	switch {
	case event.Method == "notifications/resources/updated":
		s.notifyResourceUpdated(from, rawjson.Parse(event.Params).String("uri"))
	case event.Respond == nil:
		if client != nil && s.initialized.Err() != nil {
			client.forwardNotification(context.Background(), event)
		}
	case client != nil && !client.isStateless():
		context.AfterFunc(s.initialized, func() { client.relayServerRequest(context.Background(), event) })
	case client != nil && event.Method == "roots/list" && client.checkCapability(event.Method) == nil:
		s.roots.handleRootsRequest(from, event)
	default:
		go event.Respond(nil, newNoClientError())
	}
}

func newNoClientError() error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "no client can be asked now"}
}
