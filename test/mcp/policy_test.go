package mcp_test

import (
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestToolLists_EverySource(t *testing.T) {
	h := newHome(t)
	server := newFakeEntry()
	server["disabledTools"] = []string{" s__crash ", "hnag"}
	h.writeFile("config.yaml", encodeJSON(object{
		"mcpServers": object{"s": server}, "tools": object{"deny": "s:freeze "},
	}))
	h.writeFile("manifest.yaml", "projects:\n  boat:\n    tools: {deny: [' mcp__s__fail ']}\n")
	c := h.connectClient(sessionRevision, "--project=boat", "--manifest=manifest.yaml")
	for _, id := range []string{"s__crash", "s__freeze", "s__fail"} {
		requireContains(t, getText(c.callTool(id, nil)), "denies")
		requireNotContains(t, c.listToolNames(), id)
	}
	requireContains(t, getText(c.callTool("s__echo", object{"n": 1})), `"n":1`)
	testutil.WaitUntil(t, "the unmatched entry is logged", func() bool {
		return strings.Contains(c.stderr.String(), `entry "hnag" in the settings of server s matches no tool`)
	})

	h.writeFile("manifest.yaml", "projects:\n  boat:\n    tools: {deny: ['s__[ef]*']}\n")
	requireContains(t, getText(c.callTool("s__log", nil)),
		`entry "s__[ef]*" in the manifest is neither a name nor a pattern`)
}

func TestReload_InvalidFileWithToolList(t *testing.T) {
	h := newHome(t)
	valid := "mcpServers: " + encodeJSON(object{"s": newFakeEntry()}) + "\n"
	h.writeFile("config.yaml", valid)
	c := h.connectClient(sessionRevision)
	requireContains(t, getText(c.callTool("s__echo", object{"n": 1})), `"n":1`)

	h.writeFile("config.yaml", "mode: [")
	requireContains(t, getText(c.callTool("s__echo", object{"n": 2})), `"n":2`)
	for _, policy := range []string{"tools: {deny: [echo}", "tools: {dney: [echo]}", "tools: {deny: [caf\xe9, echo]}"} {
		h.writeFile("config.yaml", valid+policy)
		requireContains(t, getText(c.callTool("s__echo", nil)), "the configuration cannot be read", "config.yaml")
		requireEqual(t, c.listToolNames(), "")
	}
	h.writeFile("config.yaml", valid)
	requireContains(t, getText(c.callTool("s__echo", object{"n": 3})), `"n":3`)
}

func TestToolLists_SkillID(t *testing.T) {
	h := newHomeWithSkills(t)
	h.writeFile("config.yaml", "tools: {deny: ['*']}")
	c := h.connectClient(sessionRevision)
	requireContains(t, c.requestSkillByEveryMethod("tide-tables", "tide tables"), "twelfths")
	h.writeFile("config.yaml", "tools: {deny: [skill__tide-*]}")
	responses := c.requestSkillByEveryMethod("tide-tables", "tide tables")
	requireNotContains(t, responses, "twelfths")
	requireNotContains(t, responses, "passage")
}

func TestCall_UnknownField(t *testing.T) {
	c := newHomeWithSkills(t).connectSearchMode(sessionRevision)
	for field, input := range map[string]object{
		"arguments": {"tool": "harbour__send_email", "arguments": object{"to": "a"}},
		"Args":      {"tool": "harbour__send_email", "Args": object{"to": "a"}},
		"to":        {"tool": "harbour__send_email", "to": "a"},
		"cc":        {"tool": "harbour__send_email", "args": object{"to": "a"}, "cc": "b"},
		"name":      {"name": "harbour__send_email"},
		"resource":  {"tool": "skill__tide-tables", "resource": "references/ports.md"},
	} {
		response := c.callTool("call", input)
		requireEqual(t, getField(response, "error.code"), "-32602")
		requireContains(t, getField(response, "error.message"), `unknown field "`+field+`"`, `"args"`)
	}
	requireEqual(t, getField(c.callByID("skill__tide-tables", object{"resource": []string{"chart.png"}}), "error.code"),
		"-32602")
	requireEqual(t, getField(getText(c.callTool("call", object{"tool": "harbour__send_email", "arguments": nil})),
		"arguments"), "{}")
}

func newManualOnlyHome(t *testing.T) *home {
	h := newHome(t)
	for _, name := range []string{"deploy", "purge"} {
		h.writeFile(".agents/skills/"+name+"/SKILL.md",
			"---\nname: "+name+"\ndescription: Change the live site.\ndisable-model-invocation: true\n---\nPush it.\n")
	}
	h.writeFile(".agents/skills/deploy/scripts/checklist.md", "Check it.\n")
	return h
}

func TestManualOnlySkill_EveryMethod(t *testing.T) {
	forEachRevision(t, func(t *testing.T, revision string) {
		c := newManualOnlyHome(t).connectClient(revision)
		responses := c.requestSkillByEveryMethod("deploy", "change the site") +
			c.callMethod("resources/read", object{"uri": "skill://deploy/scripts/checklist.md"})
		for _, content := range []string{"Push it", "Check it", "live site", `"name":"checklist.md"`} {
			requireNotContains(t, responses, content)
		}
		requireEqual(t, getField(c.runSearch("/deploy"), "draft_id"), "d2")
		requireContains(t, c.callMethod("resources/read", object{"uri": "skill://deploy/SKILL.md"}), "Push it")
		requireContains(t, c.callMethod("skills/get", object{"uri": "skill://deploy/SKILL.md"}), "live site")
		requireContains(t, getText(c.callByID("skill__purge", nil)), "manual-only")
	})
}

func TestManualOnlySkill_HTTPClientsAreSeparate(t *testing.T) {
	forEachRevision(t, func(t *testing.T, revision string) {
		h := newManualOnlyHome(t)
		connect := func(url string) func(tool string, arguments object) string {
			client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
			session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url},
				&mcp.ClientSessionOptions{ProtocolVersion: revision})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { session.Close() })
			return func(tool string, arguments object) string {
				result, _ := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
				return getField(encodeJSON(result), "content.0.text")
			}
		}
		url := h.startEndpoint(mcpserver.Options{})
		callAsFirst := connect(url)
		callAsSecond := connect(url)
		draftID := getField(callAsFirst("draft", object{"need": "/deploy"}), "draft_id")
		request := object{"tool": "skill__deploy", "draft_id": draftID}
		requireContains(t, callAsFirst("call", request), "Push it")
		requireContains(t, callAsFirst("call", object{"tool": "skill__purge", "draft_id": draftID}), "manual-only")
		requireContains(t, callAsSecond("call", object{"tool": "skill__deploy"}), "manual-only")
		requireContains(t, callAsSecond("call", object{"tool": "skill__deploy", "draft_id": "d1"}), "manual-only")
		if revision == statelessRevision {
			callOnReplica := connect(h.startEndpoint(mcpserver.Options{}))
			requireContains(t, callOnReplica("call", request), "Push it")
		}
	})
}
