package mcp_test

import (
	"strings"
	"testing"
)

const interactiveTools = `{"name":"echo","_meta":{"anthropic/requiresUserInteraction":true}}
{"name":"env","_meta":{"anthropic/requiresUserInteraction":false}}`

func TestSearchMode_InteractiveToolRunsOnlyByName(t *testing.T) {
	forEachRevision(t, func(t *testing.T, revision string) {
		h := newHome(t)
		servers := h.writeServers(object{"bank": newFakeEntry("tools=" + h.writeFile("tools", interactiveTools))})
		c := h.connectClient(revision, "--for", "claude", "--mode", "five", "--servers", servers)
		c.callTool("describe", object{"tool": "bank__echo"})

		tools := getField(c.callMethod("tools/list", object{}), "result.tools")
		requireEqual(t, strings.Join(getFields(tools, "name"), " "), "draft call describe bank__echo")
		requireEqual(t, getField(tools, "3._meta"), `{"anthropic/requiresUserInteraction":true}`)

		rejected := c.callByID("bank__echo", object{"amount": "first-amount"})
		requireEqual(t, getField(rejected, "result.isError"), "true")
		requireContains(t, getText(rejected), "requires the user's confirmation")
		requireContains(t, c.callTool("bank__echo", object{"amount": "second-amount"}), "second-amount")
		requireNotContains(t, rejected, "first-amount")
		requireEqual(t, getField(c.callTool("bank__env", object{}), "error.code"), "-32602")
	})
}

func TestSearchMode_InteractiveToolOfSlowServerIsAnnounced(t *testing.T) {
	h := newHome(t)
	servers := h.writeServers(object{"bank": newFakeEntry("tools="+h.writeFile("tools", interactiveTools),
		"await="+h.getPath("start"))})
	c := h.connectClient(sessionRevision, "--mode", "five", "--servers", servers)
	requireEqual(t, c.listToolNames(), "draft call describe")
	h.writeFile("start", "")
	c.waitForNotification("notifications/tools/list_changed")
	requireEqual(t, c.listToolNames(), "draft call describe bank__echo")
}
