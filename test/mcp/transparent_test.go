package mcp_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

// forEachRevisionPair runs test for a session client and a stateless client, each with a session backend and a
// stateless backend. The backend is named s.
func forEachRevisionPair(t *testing.T, capabilities object, test func(t *testing.T, h *home, c *client)) {
	for _, server := range []string{"older", "stateless"} {
		t.Run(server+" server", func(t *testing.T) {
			forEachRevision(t, func(t *testing.T, revision string) {
				h := newHome(t)
				test(t, h, h.connectTo(h.newCommand(getExecutable(), "mcp", "--servers",
					h.writeServers(object{"s": newFakeEntry(server)})), revision, capabilities))
			})
		})
	}
}

func TestRelay_PreservesMessages(t *testing.T) {
	forEachRevisionPair(t, object{}, func(t *testing.T, _ *home, c *client) {
		requireContains(t, getField(c.handshake, "result.instructions"), "Server s", "Mind the tide.")
		result := getField(c.callTool("s__odd", nil), "result")
		for _, member := range []string{"content", "structuredContent", "future"} {
			requireEqual(t, getField(result, member), getField(oddResult, member))
		}
		listed := getField(c.callMethod("tools/list", object{}), "result.tools.0")
		requireEqual(t, getField(listed, "name"), "s__odd")
		for _, member := range []string{"description", "inputSchema", "annotations", "_meta", "future"} {
			requireEqual(t, getField(listed, member), getField(oddTool, member))
		}
		echoed := getText(c.callMethod("tools/call", object{
			"name":      "s__echo",
			"arguments": json.RawMessage(`{"z":9007199254740993,"a":1.0}`),
			"_meta":     object{"trace": "t1"},
		}))
		requireEqual(t, getField(echoed, "arguments"), `{"z":9007199254740993,"a":1.0}`)
		requireEqual(t, getField(echoed, "_meta.trace"), "t1")
		requireEqual(t, getField(c.callTool("s__fail", nil), "error"),
			`{"code":-32099,"message":"no tide today","data":{"retry":false}}`)
		requireEqual(t, getField(c.callTool("s__ecko", nil), "error"),
			`{"code":-32602,"message":"unknown tool \"s__ecko\" (did you mean \"s__echo\"?)"}`)
	})
}

func TestHandshake_EveryRevision(t *testing.T) {
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", sessionRevision} {
		h := newHome(t)
		c := h.connectClient(revision, "--servers",
			h.writeServers(object{"old": newFakeEntry(), "new": newFakeEntry("stateless")}))
		requireEqual(t, getField(c.handshake, "result.protocolVersion"), revision)
		requireContains(t, getText(c.callTool("old__echo", object{"n": 1}))+
			getText(c.callTool("new__echo", object{"n": 2})), `"n":1`, `"n":2`)
	}
}

func TestRelay_ProgressPrecedesResult(t *testing.T) {
	forEachRevisionPair(t, object{}, func(t *testing.T, _ *home, c *client) {
		c.callMethod("tools/call", object{"name": "s__progress", "_meta": object{"progressToken": "mine"}})
		step := 0
		for _, message := range c.received {
			if getField(message, "method") == "notifications/progress" {
				requireEqual(t, getField(message, "params"),
					fmt.Sprintf(`{"progress":%d,"progressToken":"mine"}`, step))
				step++
			}
		}
		requireEqual(t, fmt.Sprint(step), "100")
	})
}

func TestRelay_Cancellation(t *testing.T) {
	forEachRevisionPair(t, object{}, func(t *testing.T, h *home, c *client) {
		id := c.sendRequest("tools/call", object{"name": "s__hang"})
		testutil.WaitUntil(t, "the call arrives", func() bool {
			return strings.Contains(h.readFile("journal"), "hang ")
		})
		_, backendID, _ := strings.Cut(strings.TrimSpace(h.readFile("journal")), "hang ")
		c.writeMessage(object{"method": "notifications/cancelled", "params": object{"requestId": id}})
		testutil.WaitUntil(t, "it is cancelled", func() bool {
			return strings.Contains(h.readFile("journal"), `cancelled {"requestId":`+backendID+`}`)
		})
		c.callTool("s__echo", nil)
		requireNotContains(t, strings.Join(c.received, ""), `"id":`)
	})
}

func TestRelay_LogLevel(t *testing.T) {
	forEachRevisionPair(t, object{}, func(t *testing.T, _ *home, c *client) {
		call := object{"name": "s__log"}
		if c.revision == statelessRevision {
			c.callTool("s__log", nil)
			requireNotContains(t, strings.Join(c.received, ""), "trouble")
			call["_meta"] = object{"io.modelcontextprotocol/logLevel": "warning"}
		} else {
			c.callMethod("logging/setLevel", object{"level": "warning"})
		}
		c.callMethod("tools/call", call)
		requireContains(t, strings.Join(c.received, ""), "trouble")
		requireNotContains(t, strings.Join(c.received, ""), "detail")
	})
}

func TestServerRequest_EveryRevisionPair(t *testing.T) {
	inputResponse := object{"action": "accept", "content": object{"name": "Tern"}}
	forEachRevisionPair(t, object{"elicitation": object{}}, func(t *testing.T, h *home, c *client) {
		c.respond = func(request string) any {
			requireEqual(t, getField(request, "params.message"), "Name?")
			return inputResponse
		}
		response := c.callTool("s__ask", nil)
		if c.revision == statelessRevision {
			requireEqual(t, getField(response, "result.resultType"), "input_required")
			var serverRequests map[string]json.RawMessage
			_ = json.Unmarshal([]byte(getField(response, "result.inputRequests")), &serverRequests)
			responses := object{}
			for key, serverRequest := range serverRequests {
				responses[key] = c.respond(string(serverRequest))
			}
			response = c.callMethod("tools/call", object{
				"name":           "s__ask",
				"inputResponses": responses,
				"requestState":   getField(response, "result.requestState"),
			})
		}
		requireEqual(t, getText(response), "Tern")
		if strings.Count(h.readFile("journal"), "ask") > 1 {
			t.Fatal("the call ran twice")
		}
	})
}

func TestServerRequest_MissingCapability(t *testing.T) {
	forEachRevision(t, func(t *testing.T, revision string) {
		h := newHome(t)
		c := h.connectClient(revision, "--servers", h.writeServers(object{"s": newFakeEntry()}))
		requireContains(t, getText(c.callTool("s__ask", nil)), "elicitation/create")
		requireEqual(t, getField(c.callMethod("tools/call",
			object{"name": "s__ask", "requestState": "skillroute:guess"}), "error.code"), "-32602")
	})
}

func TestServerRequest_RootsAtStartup(t *testing.T) {
	roots := object{"roots": []object{{"uri": "file:///project"}}}
	forEachRevision(t, func(t *testing.T, revision string) {
		h := newHome(t)
		c := h.connectTo(h.newCommand(getExecutable(), "mcp", "--servers",
			h.writeServers(object{"s": newFakeEntry("rooted")})), revision, object{"roots": object{}})
		c.respond = func(string) any { return roots }
		testutil.WaitUntil(t, "the server has the roots", func() bool {
			response := c.callTool("s__roots", nil)
			if state := getField(response, "result.requestState"); state != "" {
				response = c.callMethod("tools/call",
					object{"name": "s__roots", "inputResponses": object{"roots": roots}, "requestState": state})
			}
			return getText(response) == "file:///project"
		})
	})
}

func TestList_ChangeNotification(t *testing.T) {
	forEachRevisionPair(t, object{}, func(t *testing.T, _ *home, c *client) {
		if c.revision == statelessRevision {
			c.sendRequest("subscriptions/listen", object{"notifications": object{"toolsListChanged": true}})
			c.waitForNotification("notifications/subscriptions/acknowledged")
		}
		c.callTool("s__echo", nil)
		requireNotContains(t, c.listToolNames(), "s__grown")
		c.callTool("s__grow", nil)
		c.waitForNotification("notifications/tools/list_changed")
		testutil.WaitUntil(t, "the tool is listed", func() bool {
			return strings.Contains(c.listToolNames(), "s__grown")
		})
	})
}

func TestList_Pagination(t *testing.T) {
	h := newHome(t)
	var tools strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&tools, `{"name":"t%d"}`+"\n", i)
	}
	c := h.connectClient(sessionRevision, "--servers",
		h.writeServers(object{"s": newFakeEntry("tools=" + h.writeFile("tools", tools.String()))}))
	c.callTool("s__t0", nil)
	first := c.callMethod("tools/list", object{})
	requireEqual(t, getField(first, "result.tools.999"), `{"inputSchema":{"type":"object"},"name":"s__t999"}`)
	second := c.callMethod("tools/list", object{"cursor": getField(first, "result.nextCursor")})
	requireEqual(t, getField(second, "result.tools.499.name")+getField(second, "result.nextCursor"), "s__t1499")
	requireEqual(t, getField(c.callMethod("tools/list", object{"cursor": "x"}), "error.code"), "-32602")
}

func TestResources_ResolveToOwningServer(t *testing.T) {
	h := newHome(t)
	c := h.connectClient(sessionRevision, "--servers",
		h.writeServers(object{"a": newFakeEntry("name=first"), "b": newFakeEntry("name=second")}))
	read := func(uri string) string {
		return getField(c.callMethod("resources/read", object{"uri": uri}), "result.contents.0.text")
	}
	link := func(server, uri string) string {
		return getField(c.callTool(server+"__link", object{"uri": uri}), "result.content.0.uri")
	}
	testutil.WaitUntil(t, "both notes are listed", func() bool {
		return strings.Join(getFields(getField(c.callMethod("resources/list", object{}), "result.resources"), "uri"),
			" ") == "note://one skillroute://b/note://one"
	})
	requireEqual(t, read("note://one")+" "+read("skillroute://b/note://one"), "first second")
	requireEqual(t, read(link("b", "note://one")), "second")
	requireEqual(t, link("b", "note://unlisted"), "note://unlisted")
	requireEqual(t, read("note://unlisted"), "second")
	requireEqual(t, getField(c.callMethod("resources/read", object{"uri": "note://unknown"}), "error.code"), "-32602")
}

func TestStdio_CompletesRequestsAfterEOF(t *testing.T) {
	h := newHome(t)
	cmd := h.newCommand(getExecutable(), "mcp", "--servers", h.writeServers(object{"s": newFakeEntry()}))
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":0,"method":"initialize",` +
		`"params":{"protocolVersion":"2025-03-26"}}` + "\r\n\nnot json\n{}\n" +
		`[{"jsonrpc":"2.0","id":"a","method":"ping"},{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call",` +
		`"params":{"name":"s__odd"}}]`)
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	requireContains(t, string(output), `"id":0,"result"`, `"id":null,"error":{"code":-32700`,
		`"id":null,"error":{"code":-32600`)
	_, batch, _ := strings.Cut(string(output), "\n[")
	requireContains(t, batch, `"id":"a"`, `"id":9007199254740993`, "hologram")
}

func TestHandshake_DiscoverThenInitialize(t *testing.T) {
	h := newHome(t)
	c := h.connectClient(statelessRevision, "--servers", h.writeServers(object{"s": newFakeEntry()}))
	c.revision = sessionRevision
	requireEqual(t, getField(c.callMethod("initialize",
		object{"protocolVersion": c.revision, "capabilities": object{}}), "result.protocolVersion"), c.revision)
	requireEqual(t, getField(c.callTool("s__odd", nil), "result"), oddResult)
}
