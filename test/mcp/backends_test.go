package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestBackends_StartConcurrently(t *testing.T) {
	h := newHome(t)
	// Servers a and z wait for a file that m creates, so a serial start in either order would block.
	c := h.connectClient(sessionRevision, "--servers",
		h.writeServers(object{
			"a": newFakeEntry("await=ready"),
			"m": newFakeEntry("touch=ready"),
			"z": newFakeEntry("await=ready"),
		}))
	for _, server := range []string{"a", "m", "z"} {
		requireContains(t, getText(c.callTool(server+"__echo", object{"n": 1})), `"arguments":{"n":1}`)
	}
}

func TestBackends_FailuresAreIsolated(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	broken := newFakeEntry("broken")
	broken["env"] = object{"TOKEN": "correct-horse"}
	c := h.connectClient(sessionRevision, "--servers", h.writeServers(object{
		"good": newFakeEntry(), "garbage": newFakeEntry("garbage"), "flood": newFakeEntry("flood"),
		"deaf": newFakeEntry("deaf"), "broken": broken,
		"absent": object{"command": "no-such-program --flag"},
		"unset":  object{"command": "x", "args": []string{"${NOT_SET}"}},
		"astray": object{"command": getExecutable(), "cwd": "nowhere"}, "empty": object{},
		"malformed": object{"command": "x", "args": "two words"}, "off": object{"command": "x", "disabled": true},
	}))
	hung := c.sendRequest("tools/call", object{"name": "good__hang"})
	for _, server := range []string{"good", "garbage", "flood"} {
		requireContains(t, getText(c.callTool(server+"__echo", object{"n": 1})), `"n":1`)
	}
	requireContains(t, getText(c.callTool("broken__echo", nil)), "server broken is down", "exit status 3",
		"cannot log in with [redacted]")
	requireContains(t, getText(c.callTool("absent__echo", nil)), "put its arguments in args")
	requireContains(t, getText(c.callTool("astray__echo", nil)), "its cwd, nowhere, is not a directory")
	requireContains(t, getText(c.callTool("unset__echo", nil)), "${NOT_SET}, which is not set")
	requireContains(t, getText(c.callTool("empty__echo", nil)), "either command or url")

	listing := c.callMethod("tools/list", object{})
	requireEqual(t, strings.Join(getFields(getField(listing, "result._meta.skillroute/unavailable"), "server"), " "),
		"absent astray broken deaf empty unset")
	requireNotContains(t, getField(listing, "result.tools"), "broken__")
	c.writeMessage(object{"method": "notifications/cancelled", "params": object{"requestId": hung}})
	c.closeConnection()
	requireContains(t, c.stderr.String(), "[broken] cannot log in", "[garbage] Listening", "args contains spaces")
	requireNotContains(t, c.stderr.String(), "correct-horse")
}

func TestBackends_RestartWithoutRetry(t *testing.T) {
	h := newHome(t)
	c := h.connectClient(sessionRevision, "--servers", h.writeServers(object{"s": newFakeEntry()}))
	c.callMethod("resources/subscribe", object{"uri": "note://one"})
	c.waitForNotification("notifications/resources/updated")

	crashed := c.callTool("s__crash", nil)
	requireEqual(t, getField(crashed, "result.isError"), "true")
	requireContains(t, getText(crashed), "exit status 7", "out of cheese", "not repeated")
	requireContains(t, getText(c.callTool("s__echo", object{"n": 1})), `"n":1`)
	requireEqual(t, fmt.Sprint(strings.Count(h.readFile("journal"), "crash")), "1")
	// The new process was given the subscription.
	c.waitForNotification("notifications/resources/updated")
}

func TestHandshake_ServerWithoutDiscover(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	c := h.connectClient(statelessRevision, "--servers",
		h.writeServers(object{
			"exits":   newFakeEntry("strict"),
			"ignores": newFakeEntry("mute"),
			"refuses": newFakeEntry(),
		}))
	for _, server := range []string{"exits", "ignores", "refuses"} {
		requireEqual(t, getText(c.callTool(server+"__echo", object{})), `{"arguments":{},"name":"echo"}`)
	}
}

func TestBackends_EnvironmentIsIsolated(t *testing.T) {
	h := newHome(t)
	h.env = append(h.env, "FIRST_KEY=one", "SECOND_KEY=two")
	first := newFakeEntry()
	second := newFakeEntry()
	first["env"] = object{
		"KEY":      "${FIRST_KEY}",
		"PORT":     8080,
		"OPTIONAL": "${NOT_SET:-}",
		"PRICE":    "$5 $${kept} ${NOT_SET:-plain}",
	}
	second["envFile"] = h.writeFile("second.env", "\ufeff# comment\r\nFROM_FILE=three\r\n")
	c := h.connectClient(sessionRevision, "--servers", h.writeServers(object{"first": first, "second": second}))

	environment := getText(c.callTool("first__env", nil))
	requireContains(t, environment, "KEY=one", "PORT=8080", "PRICE=$5 ${kept} plain", "HOME="+h.dir)
	requireNotContains(t, environment, "SECOND_KEY")
	requireNotContains(t, environment, "OPTIONAL")
	requireNotContains(t, environment, "FROM_FILE")
	environment = getText(c.callTool("second__env", nil))
	requireContains(t, environment, "FROM_FILE=three")
	requireNotContains(t, environment, "KEY=")
}

func TestReload_ServersAndToolLists(t *testing.T) {
	h := newHome(t)
	configure := func(config object) { h.writeFile("config.yaml", encodeJSON(config)) }
	configure(object{"mcpServers": object{"a": newFakeEntry()}})
	c := h.connectClient(sessionRevision)
	c.callTool("a__echo", nil)
	c.listToolNames()

	configure(object{
		"mcpServers": object{"a": newFakeEntry(), "b": newFakeEntry()},
		"tools":      object{"deny": "A__ec*, crash"},
	})
	requireContains(t, getText(c.callTool("a__echo", nil)), `denies "A__ec*"`)
	requireContains(t, getText(c.callTool("b__crash", nil)), `denies "crash"`)
	c.waitForNotification("notifications/tools/list_changed")
	requireContains(t, c.listToolNames(), "b__echo")
	requireNotContains(t, c.listToolNames(), "a__echo")
	requireEqual(t, fmt.Sprint(strings.Count(h.readFile("journal"), "pid")), "2")

	h.writeFile("config.yaml", "tools: [")
	requireContains(t, getText(c.callTool("a__echo", nil)), "denies")
	testutil.WaitUntil(t, "the parse error is logged", func() bool {
		return strings.Contains(c.stderr.String(), "config.yaml:1")
	})

	only := newFakeEntry()
	only["enabled_tools"] = []string{"echo", "env"}
	configure(object{"mcpServers": object{"b": only}, "tools": object{"allow": []string{"echo", "log"}}})
	requireEqual(t, c.listToolNames(), "b__echo")
}

func TestBackends_RecursiveConfiguration(t *testing.T) {
	h := newHome(t)
	c := h.connectClient(sessionRevision, "--servers",
		h.writeServers(object{"loop": object{
			"command": getExecutable(),
			"args":    []string{"mcp", "--servers", h.getPath("servers.json")},
		}}))
	requireContains(t, getText(c.callTool("loop__anything", nil)), "lists skillroute itself")
}

func newRemoteServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "remote", Version: "1"}, nil)
	schema := object{"type": "object", "properties": object{"region": object{
		"type": "string", "x-mcp-header": "Region",
	}}}
	var grow mcp.ToolHandler
	grow = func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		server.AddTool(&mcp.Tool{Name: "grown", InputSchema: schema}, grow)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
	}
	server.AddTool(&mcp.Tool{Name: "grow", InputSchema: schema}, grow)
	return server
}

func TestBackends_HTTPTransports(t *testing.T) {
	for _, kind := range []string{"sessions", "stateless", "sse"} {
		t.Run(kind, func(t *testing.T) {
			forEachRevision(t, func(t *testing.T, revision string) {
				// A server without sessions cannot notify an older client of changes.
				announces := kind != "stateless" || revision == statelessRevision
				var handler atomic.Pointer[http.Handler]
				restart := func() {
					server := newRemoteServer()
					get := func(*http.Request) *mcp.Server { return server }
					var fresh http.Handler = mcp.NewStreamableHTTPHandler(get,
						&mcp.StreamableHTTPOptions{Stateless: kind == "stateless"})
					if kind == "sse" {
						fresh = mcp.NewSSEHandler(get, nil)
					}
					handler.Store(&fresh)
				}
				restart()
				web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if r.Header.Get("Authorization") != "Bearer correct-horse" {
						w.WriteHeader(http.StatusUnauthorized)
						return
					}
					(*handler.Load()).ServeHTTP(w, r)
				}))
				t.Cleanup(web.Close)
				h := newHome(t)
				h.env = append(h.env, "TOKEN=correct-horse")
				c := h.connectClient(revision, "--servers", h.writeServers(object{
					"in":  object{"type": kind, "url": web.URL, "headers": object{"Authorization": "Bearer ${TOKEN}"}},
					"out": object{"url": web.URL + "/?key=in-the-address"},
				}))
				grows := func() bool {
					return getText(c.callTool("in__grow", object{"region": " é "})) == "done" &&
						(!announces || strings.Contains(c.listToolNames(), "in__grown"))
				}
				testutil.WaitUntil(t, "the new tool is listed", grows)
				rejection := getText(c.callTool("out__grow", nil))
				requireContains(t, rejection, "401 Unauthorized")
				requireNotContains(t, rejection+c.stderr.String(), "in-the-address")

				restart()
				web.CloseClientConnections()
				testutil.WaitUntil(t, "the restarted server is reached", grows)
			})
		})
	}
}

func TestBackends_BlockedServerIsIsolated(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	c := h.connectClient(sessionRevision, "--servers",
		h.writeServers(object{"good": newFakeEntry("circular"), "stuck": newFakeEntry(), "wordy": newFakeEntry()}))
	c.sendRequest("tools/call", object{"name": "stuck__freeze"})
	testutil.WaitUntil(t, "it has stopped reading", func() bool {
		return strings.Contains(h.readFile("journal"), "frozen")
	})
	c.sendRequest("tools/call", object{
		"name":      "stuck__echo",
		"arguments": object{"exceeds the pipe buffer": strings.Repeat("x", 1<<20)},
	})

	requireContains(t, getText(c.callTool("wordy__endless", nil)), "more than 64 MiB")
	requireEqual(t, getField(c.callMethod("logging/setLevel", object{"level": "info"}), "result"), "{}")
	requireContains(t, getText(c.callTool("good__echo", object{"n": 1})), `"n":1`)
	c.closeConnection()
	requireEqual(t, c.cmd.ProcessState.String(), "exit status 0")
}
