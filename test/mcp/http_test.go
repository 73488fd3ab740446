package mcp_test

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/testutil"
)

// startEndpoint serves MCP over HTTP and returns its URL.
func (h *home) startEndpoint(options mcpserver.Options) string {
	for _, variable := range h.env {
		name, value, _ := strings.Cut(variable, "=")
		h.Setenv(name, value)
	}
	skills, err := router.Open(router.Options{WorkDir: h.dir})
	if err != nil {
		h.Fatal(err)
	}
	server, err := mcpserver.New(skills, options)
	if err != nil {
		h.Fatal(err)
	}
	web := httptest.NewServer(server.Handler(true))
	h.Cleanup(func() {
		server.Close()
		web.CloseClientConnections()
		web.Close()
		skills.Close()
	})
	return web.URL
}

// Over HTTP, clients share a backend, whose requests do not identify the call that they belong to.
func TestServerRequest_HTTPClientsAreSeparate(t *testing.T) {
	forEachRevision(t, func(t *testing.T, revision string) {
		h := newHome(t)
		server := newFakeEntry()
		server["cwd"] = h.dir
		url := h.startEndpoint(mcpserver.Options{ServersFile: h.writeServers(object{"s": server})})
		caller := func(name string) func(ctx context.Context, tool string) string {
			client := mcp.NewClient(&mcp.Implementation{Name: name, Version: "1"}, &mcp.ClientOptions{
				ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					return &mcp.ElicitResult{Action: "accept", Content: object{"name": name}}, nil
				}})
			session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url},
				&mcp.ClientSessionOptions{ProtocolVersion: revision})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { session.Close() })
			return func(ctx context.Context, tool string) string {
				result, _ := session.CallTool(ctx, &mcp.CallToolParams{Name: tool})
				return getField(encodeJSON(result), "content.0.text")
			}
		}
		first := caller("first")
		second := caller("second")
		requireEqual(t, first(t.Context(), "s__ask")+" "+second(t.Context(), "s__ask"), "first second")

		ctx, cancel := context.WithCancel(t.Context())
		go second(ctx, "s__hang")
		testutil.WaitUntil(t, "the other call is open", func() bool {
			return strings.Contains(h.readFile("journal"), "hang")
		})
		requireEqual(t, first(t.Context(), "s__ask"), "no client can be asked now")
		cancel()
		testutil.WaitUntil(t, "it is cancelled", func() bool {
			return strings.Contains(h.readFile("journal"), "cancelled")
		})
	})
}
