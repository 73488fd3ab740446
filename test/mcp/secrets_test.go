package mcp_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestSecrets_CommandServer(t *testing.T) {
	h := newHome(t)
	h.env = append(h.env, "PIN=sesame")
	arguments := []string{"postgres://me:sesame1@db/shop", "--password", "sesame2", "sesame3-positional", "${PIN}"}
	leaking := newFakeEntry(arguments...)
	leaking["env"] = object{"TOKEN": "sesame4"}
	c := h.connectClient(sessionRevision, "--servers", h.writeServers(object{
		"s":      leaking,
		"inline": object{"command": "no-such-program --password sesame5"},
		"typo":   object{"command": "run", "env": "A=sesame6"},
	}))
	c.callTool("s__echo", nil)
	c.callMethod("logging/setLevel", object{"level": "debug"})
	for _, channel := range []string{"error", "result", "stderr"} {
		message := "login as me with sesame1, sesame2, sesame4 or sesame failed"
		if channel == "stderr" {
			message += " " + strings.Join(arguments, " ") + "\n" + strings.Repeat(".", 16<<10-8) + " sesame3-positional"
		}
		response := c.callTool("s__leak", object{"channel": channel, "message": message})
		requireContains(t, response, "login as me with [redacted], [redacted], [redacted] or [redacted] failed")
		requireNotContains(t, response, "sesame")
	}
	requireContains(t, c.waitForNotification("notifications/message"), "login as me with [redacted]")
	requireContains(t, getText(c.callTool("inline__echo", nil)), "no-such-program --password [redacted]")
	requireNotContains(t, c.callMethod("tools/list", object{})+strings.Join(c.received, ""), "sesame")
	// A successful result is data, which the agent may write back.
	requireContains(t, getText(c.callTool("s__echo", object{"word": "sesame2"})), "sesame2")
	c.closeConnection()
	requireContains(t, c.stderr.String(), "postgres://me:[redacted]@db/shop", "server typo is not started")
	requireNotContains(t, c.stderr.String(), "sesame")
}

func TestSecrets_RemoteServer(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusBadRequest)
		message := fmt.Sprint("rejected ", r.URL.Path, " ", r.URL.Query().Get("key"), " ", r.Header.Get("X-Api-Key"))
		fmt.Fprint(w, encodeJSON(object{
			"jsonrpc": "2.0", "id": 1, "error": object{"code": -32000, "message": message},
		}))
	}))
	t.Cleanup(web.Close)
	h := newHome(t)
	c := h.connectClient(sessionRevision, "--servers", h.writeServers(object{
		"s": object{"url": web.URL + "/s/sesame111/mcp?key=sesame2", "headers": object{"X-Api-Key": "sesame3"}},
	}))
	requireContains(t, getText(c.callTool("s__echo", nil)), "rejected /s/[redacted]/mcp [redacted] [redacted]")
	c.closeConnection()
	requireNotContains(t, c.stderr.String(), "sesame")
}

func TestSecrets_ConfigurationErrors(t *testing.T) {
	h := newHome(t)
	for content, expected := range map[string]string{
		"mcpServers: {s: {headers: sesame}}":          "expected keys and values",
		"mcpServers: {s: {args: [--token, *sesame]}}": "put it in quotes",
		"mcpServers: {s: {TOKEN=sesame}}":             `unknown key "TOKEN=…"`,
		"store: host=db password=sesame":              "postgres://",
		"store: mysql://me:sesame@db":                 "postgres://",
	} {
		h.writeFile("config.yaml", content)
		output, _ := h.newCommand(getExecutable(), "mcp").CombinedOutput()
		requireContains(t, string(output), expected)
		requireNotContains(t, string(output), "sesame")
	}
}

func TestEnvFile_UnsupportedEncoding(t *testing.T) {
	h := newHome(t)
	server := newFakeEntry()
	server["envFile"] = h.writeFile("server.env", "A=1\nPLACE=caf\xe9\n")
	c := h.connectClient(sessionRevision, "--servers", h.writeServers(object{"s": server}))
	requireContains(t, getText(c.callTool("s__env", nil)), "server.env: line 2: the text is not valid UTF-8")
}
