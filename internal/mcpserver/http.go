package mcpserver

import (
	"bytes"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

const sessionTimeout = time.Hour

// Handler starts the backends and returns a streamable HTTP handler whose clients share them. If sessions is true,
// clients before 2026-07-28 get a session in this process. Without one they receive neither server requests nor change
// notifications.
func (s *Server) Handler(sessions bool) http.Handler {
	s.pool.Open(backend.Client{Info: s.info, Revision: backend.StatelessRevision,
		Capabilities: rawjson.Parse([]byte(`{"elicitation":{"form":{},"url":{}},"sampling":{"tools":{}},"roots":{}}`))})
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.sdk },
			&mcp.StreamableHTTPOptions{
				Stateless: stateless, SessionTimeout: sessionTimeout, PropagateRequestCancellation: true,
				MaxRequestBodyBytes: rawjson.MaxMessageBytes, DisableLocalhostProtection: s.options.HostChecked,
			})
	}
	stateless := handler(true)
	stateful := handler(false)
	var registered sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		method := r.Header.Get("Mcp-Method")
		if method == "tools/call" {
			s.registerHeaderBindings(r.Header.Get("Mcp-Name"), &registered)
		}
		isStateless := r.Header.Get("Mcp-Protocol-Version") >= backend.StatelessRevision ||
			method != "" && method != "initialize"
		if sessions && (r.Header.Get("Mcp-Session-Id") != "" || !isStateless) {
			stateful.ServeHTTP(w, r)
		} else {
			stateless.ServeHTTP(w, r)
		}
	})
}

// registerHeaderBindings registers a tool that mirrors arguments in headers with the SDK, which then rejects a call
// whose headers and body differ. The call itself never reaches the SDK's handler.
func (s *Server) registerHeaderBindings(id string, registered *sync.Map) {
	tool := s.getInventory().byID[backend.Tools][id]
	if tool == nil {
		return
	}
	schema := tool.definition["inputSchema"]
	if !bytes.Contains(schema, []byte("x-mcp-header")) {
		if _, previous := registered.LoadAndDelete(id); previous {
			s.sdk.RemoveTools(id)
		}
	} else if previous, _ := registered.Swap(id, string(schema)); previous != string(schema) {
		// AddTool panics on a malformed binding. The backend then validates the call.
		defer func() { _ = recover() }()
		s.sdk.AddTool(&mcp.Tool{Name: id, InputSchema: schema}, nil)
	}
}
