package mcp_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

const (
	tideSkill = "---\nname: tide-tables\ndescription: Work out high and low water from tide tables. Use when " +
		"planning a passage by the tide.\n" +
		"metadata:\n  revised: 2026-01-02\n---\n\n# Tide tables\n\nRead references/ports.md, then apply the rule of " +
		"twelfths.\n"
	knotSkill = "---\nname: knots\ndescription: Choose and tie sailing knots such as a bowline or a cleat hitch.\n" +
		"---\nRun scripts/draw.py to picture the knot.\n"

	sampleTools = `{"name":"book_berth","description":"Book a berth in a marina for a boat",` +
		`"annotations":{"readOnlyHint":false,"destructiveHint":true,"title":"Book"},` +
		`"inputSchema":{"type":"object","properties":{"boats":{"type":"array","items":{"type":"object",` +
		`"properties":{"length":{"type":"number"}},"required":["length"]}}},"required":["boats"]}}
{"name":"send_email","description":"Send an email message to a recipient","inputSchema":{"type":"object"}}
{"name":"wind_forecast","description":"Get the wind forecast for a sea area",` +
		`"annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}}
{"name":"ask","description":"Ask the skipper for a name"}
{"name":"fail","description":"Raise an anchor"}`
)

// newHomeWithSkills returns a home with two skills, the second of which bundles a script.
func newHomeWithSkills(t *testing.T) *home {
	h := newHome(t)
	h.writeFile(".agents/skills/tide-tables/SKILL.md", tideSkill)
	h.writeFile(".agents/skills/tide-tables/references/ports.md", "Dover is a standard port.\n")
	h.writeFile(".agents/skills/tide-tables/chart.png", "\x89PNG\r\n\x1a\n\x00\xff")
	h.writeFile(".agents/skills/knots/SKILL.md", knotSkill)
	h.writeFile(".agents/skills/knots/scripts/draw.py", "open('ran', 'w')\n")
	return h
}

func (h *home) connectSearchMode(revision string, args ...string) *client {
	servers := h.writeServers(object{"harbour": newFakeEntry("tools=" + h.writeFile("tools", sampleTools))})
	c := h.connectClient(revision, append([]string{"--mode", "five", "--servers", servers}, args...)...)
	c.callTool("describe", object{"tool": "harbour__send_email"}) // waits until the backend is ready
	return c
}

func (c *client) runSearch(query string) string {
	return getText(c.callTool("draft", object{"need": query}))
}

func (c *client) callByID(id string, args object) string {
	return c.callTool("call", object{"tool": id, "args": args})
}

func (h *home) approveSkill(name string) {
	scanned, _ := h.newCommand(getExecutable(), "scan", name, "--format", "json").Output()
	h.runCommand("approve", name, "--digest", getField(string(scanned), "skills.0.digest"))
}

func listResultIDs(searchResponse string) string {
	return strings.Join(getFields(getField(searchResponse, "starters"), "id"), " ")
}

func TestSearchMode_WithoutBackends(t *testing.T) {
	forEachRevision(t, func(t *testing.T, revision string) {
		h := newHomeWithSkills(t)
		c := h.connectClient(revision)
		listed := getField(c.callMethod("tools/list", object{}), "result.tools")
		requireEqual(t, fmt.Sprint(getFields(listed, "name"), getFields(listed, "annotations.readOnlyHint")),
			"[draft call describe] [true false true]")

		searchResponse := c.runSearch("when is high water, from the tide tables")
		requireEqual(t, getField(searchResponse, "draft_id")+" "+getField(searchResponse, "starters.0.id")+" "+
			getField(searchResponse, "starters.0.kind"), "d1 skill__tide-tables skill")
		served := getText(c.callTool("call", object{"tool": "skill__tide-tables", "draft_id": "d1"}))
		requireEqual(t, getField(served, "instructions"),
			"# Tide tables\n\nRead references/ports.md, then apply the rule of twelfths.")
		requireEqual(t, getField(served, "resources.1"), h.getPath(".agents/skills/tide-tables/references/ports.md"))
		requireContains(t, served, `"name":"tide-tables"`, `"scriptsNote":null`)
		requireNotContains(t, served, "Dover")
		requireEqual(t, getText(c.callByID("skill__tide-tables", object{"resource": getField(served, "resources.1")})),
			"Dover is a standard port.\n")
	})
}

func TestSearch_RanksToolsAndSkills(t *testing.T) {
	c := newHomeWithSkills(t).connectSearchMode(sessionRevision)
	result := getField(c.runSearch("book a berth in the marina"), "starters.0")
	requireEqual(t, getField(result, "id")+" "+getField(result, "server")+" "+getField(result, "name")+" "+
		getField(result, "kind"), "harbour__book_berth harbour book_berth tool")
	requireEqual(t, getField(result, "input.properties.boats.items.required"), `["length"]`)
	requireEqual(t, getField(result, "annotations"), `{"destructiveHint":true,"readOnlyHint":false}`)

	requireContains(t, listResultIDs(c.runSearch("get the wind forecast, then work out high water from the tide "+
		"tables, then send an email")),
		"harbour__wind_forecast", "skill__tide-tables", "harbour__send_email")
	requireNotContains(t, c.runSearch("book a berth in the marina"), "None is a clear match")
	requireContains(t, getField(c.runSearch("say that again more briefly"), "usage"), "None is a clear match")
	requireEqual(t, getField(c.runSearch("zxqv wrrp blorf"), "starters"), "[]")
	for k, size := range map[any]int{0: 1, -3: 1, "2": 2, 2.0: 2} {
		response := getText(c.callTool("draft", object{"need": "wind forecast, berth and email", "k": k}))
		requireEqual(t, fmt.Sprint(len(getFields(getField(response, "starters"), "id"))), fmt.Sprint(size))
	}
	described := getText(c.callTool("describe", object{"tool": "harbour__book_berth"}))
	requireEqual(t, getField(described, "inputSchema"), getField(strings.Split(sampleTools, "\n")[0], "inputSchema"))
	requireEqual(t, getField(described, "serverInstructions"), "Mind the tide.")
}

func TestCall_ForwardsArgumentsAndErrors(t *testing.T) {
	c := newHomeWithSkills(t).connectSearchMode(sessionRevision)
	requireEqual(t, getField(getText(c.callByID("harbour__send_email", object{"to": "a"})), "arguments"), `{"to":"a"}`)
	requireEqual(t, getField(getText(c.callTool("call",
		object{"tool": "harbour__send_email", "args": "{\n\"to\": 1}"})), "arguments.to"), "1")
	failed := c.callByID("harbour__fail", nil)
	requireEqual(t, getField(failed, "result.isError"), "true")
	requireContains(t, getText(failed), "no tide today", `{"retry":false}`)
	for _, response := range []string{
		c.callTool("draft", object{"need": " "}), c.callTool("draft", nil), c.callTool("call", nil),
		c.callTool("harbour__send_email", nil),
		c.callByID("harbour__nothing", nil), c.callByID("skill__nothing", nil),
		c.callTool("call", object{"tool": "harbour__send_email", "args": []int{1}}),
	} {
		requireEqual(t, getField(response, "error.code"), "-32602")
	}
}

func TestCall_RelaysServerRequests(t *testing.T) {
	h := newHomeWithSkills(t)
	c := h.connectSearchMode(statelessRevision)
	c.capabilities = object{"elicitation": object{}}
	params := object{"name": "call", "arguments": object{"tool": "harbour__ask"}}
	params["requestState"] = getField(c.callMethod("tools/call", params), "result.requestState")
	params["inputResponses"] = object{"q1": object{"action": "accept", "content": object{"name": "Tern"}}}
	requireEqual(t, getText(c.callMethod("tools/call", params)), "Tern")
}

func TestSearch_ListsUnavailableServers(t *testing.T) {
	h := newHomeWithSkills(t)
	c := h.connectClient(sessionRevision, "--mode", "five", "--servers",
		h.writeServers(object{"broken": newFakeEntry("broken")}))
	c.callByID("broken__echo", nil)
	searchResponse := c.runSearch("work out high water from the tide tables")
	requireEqual(t, getField(searchResponse, "starters.0.id")+" "+getField(searchResponse, "unavailable.0.server"),
		"skill__tide-tables broken")
}

// requestSkillByEveryMethod returns the concatenated responses of every method that can expose a skill's text.
func (c *client) requestSkillByEveryMethod(name, query string) string {
	uri := "skill://" + name + "/SKILL.md"
	return getField(c.runSearch(query), "starters") + c.callByID("skill__"+name, nil) +
		c.callByID("skill__"+name, object{"resource": "SKILL.md"}) +
		c.callTool("describe", object{"tool": "skill__" + name}) + c.callMethod("resources/read", object{"uri": uri}) +
		c.callMethod("resources/list", object{}) +
		c.callMethod("skills/get", object{"uri": uri}) + c.callMethod("skills/list", object{}) +
		c.callMethod("resources/directory/read", object{"uri": "skill://" + name + "/scripts"})
}

func TestUnapprovedSkill_EveryMethod(t *testing.T) {
	h := newHomeWithSkills(t)
	c := h.connectClient(sessionRevision)
	const query = "which sailing knot should I tie, a bowline?"
	closed := func() {
		t.Helper()
		seen := c.requestSkillByEveryMethod("knots", query)
		requireNotContains(t, seen, "cleat")
		requireNotContains(t, seen, "picture the knot")
		requireNotContains(t, seen, "skill://knots/scripts/draw.py")
	}
	closed()
	requireContains(t, getField(c.runSearch(query), "withheld"), "skill__knots", "skillroute approve knots")

	h.approveSkill("knots")
	testutil.WaitUntil(t, "the skill is a search result", func() bool {
		return getField(c.runSearch(query), "starters.0.id") == "skill__knots"
	})
	requireContains(t, getField(getText(c.callByID("skill__knots", nil)), "scriptsNote"), "never runs")
	if fileExists(h.getPath("ran")) {
		t.Fatal("the script ran")
	}
	h.writeFile(".agents/skills/knots/scripts/draw.py", "print('changed')\n")
	closed()
}

func TestManualOnlySkill_RequiresGrant(t *testing.T) {
	h := newHome(t)
	h.writeFile(".agents/skills/deploy/SKILL.md",
		"---\nname: deploy\ndescription: Deploy the site to production.\n"+
			"disable-model-invocation: true\n---\nPush it.\n")
	c := h.connectClient(sessionRevision)
	requireEqual(t, listResultIDs(c.runSearch("put the site in production")), "")
	requireContains(t, getText(c.callByID("skill__deploy", nil)), "manual-only")
	requireEqual(t, listResultIDs(c.runSearch("/deploy")), "skill__deploy")
	requireEqual(t, getField(getText(c.callByID("skill__deploy", nil)), "instructions"), "Push it.")
}

func TestReload_Skills(t *testing.T) {
	h := newHomeWithSkills(t)
	c := h.connectClient(sessionRevision)
	c.runSearch("tide tables")
	h.writeFile(".agents/skills/flags/SKILL.md",
		"\ufeff---\r\nname: Signal Flags\r\ndescription: Use when: reading maritime signal flags\r\n---\r\nOld.\r\n")
	id := getField(c.runSearch("read these maritime signal flags"), "starters.0.id")
	requireContains(t, id, "skill__Signal-Flags-")
	h.writeFile(".agents/skills/flags/SKILL.md",
		"---\nname: Signal Flags\ndescription: Reading maritime signal flags\n---\nNew.\n")
	requireEqual(t, getField(getText(c.callByID(id, nil)), "instructions"), "New.")
	requireContains(t, c.callMethod("resources/read", object{"uri": "skill://Signal%20Flags/SKILL.md"}), "New.")
}

func TestResources_SkillFiles(t *testing.T) {
	h := newHomeWithSkills(t)
	h.writeFile("secret.txt", "hidden treasure")
	c := h.connectSearchMode(statelessRevision)
	requireEqual(t, getField(c.handshake, "result.capabilities.extensions"),
		`{"io.modelcontextprotocol/skills":{"directoryRead":true}}`)
	testutil.WaitUntil(t, "both kinds are listed", func() bool {
		return fmt.Sprint(getFields(getField(c.callMethod("resources/list", object{}), "result.resources"),
			"uri")) == "[note://one skill://tide-tables/SKILL.md]"
	})
	entry := getField(c.callMethod("skills/list", object{}), "result.skills.0")
	requireEqual(t, getField(c.callMethod("skills/get", object{"uri": getField(entry, "uri")}), "result.skill"), entry)
	requireEqual(t, getField(entry, "frontmatter.metadata.revised"), "2026-01-02")
	digests := getFields(getField(entry, "resources"), "digest")
	requireEqual(t, fmt.Sprint(len(digests)), "3")
	for i, uri := range getFields(getField(entry, "resources"), "uri") {
		read := getField(c.callMethod("resources/read", object{"uri": uri}), "result.contents.0")
		blob, _ := base64.StdEncoding.DecodeString(getField(read, "blob"))
		requireEqual(t, fmt.Sprintf("sha256:%x", sha256.Sum256(append(blob, getField(read, "text")...))), digests[i])
	}
	directory := getField(c.callMethod("resources/directory/read", object{"uri": "skill://tide-tables"}),
		"result.resources")
	requireEqual(t, fmt.Sprint(getFields(directory, "mimeType")), "[text/markdown image/png inode/directory]")

	escapes := func() {
		for _, path := range []string{
			"../../../secret.txt", "..%2F..%2F..%2Fsecret.txt", "../knots/SKILL.md", h.getPath("secret.txt"),
			"link.txt",
		} {
			seen := c.callMethod("resources/read", object{"uri": "skill://tide-tables/" + path}) +
				c.callByID("skill__tide-tables", object{"resource": path})
			requireContains(t, seen, `"code":-32602`, `"isError":true`)
			requireNotContains(t, seen, "treasure")
		}
	}
	escapes()
	if os.Symlink(h.getPath("secret.txt"), h.getPath(".agents/skills/tide-tables/link.txt")) == nil {
		h.approveSkill("tide-tables")
		escapes()
	}
}

func TestManifest_EveryMethod(t *testing.T) {
	h := newHomeWithSkills(t)
	c := h.connectSearchMode(sessionRevision, "--project", "boat", "--manifest",
		h.writeFile("manifest.yaml", "projects:\n  boat:\n    skills: [tide-tables]\n"))
	requireContains(t, c.requestSkillByEveryMethod("tide-tables", "tide tables"), "twelfths")
	requireContains(t, c.callByID("skill__tide-table", nil), "tide-tables")

	h.writeFile("manifest.yaml", "projects:\n  boat:\n    skills: [knots]\n    tools: {deny: [harbour__book_*]}\n")
	seen := c.requestSkillByEveryMethod("tide-tables", "tide tables")
	requireNotContains(t, seen, "twelfths")
	requireNotContains(t, seen, "passage")
	requireNotContains(t, c.callByID("skill__tide-table", nil), "tide-tables")
	requireNotContains(t, listResultIDs(c.runSearch("book a berth in the marina")), "book_berth")
	requireContains(t, getText(c.callByID("harbour__book_berth", nil)), `the manifest denies "harbour__book_*"`)
	requireContains(t, getText(c.callTool("describe", object{"tool": "harbour__book_berth"})), "denies")

	h.writeFile("manifest.yaml", "projects: [")
	requireContains(t, getText(c.callByID("harbour__send_email", nil)), "the manifest cannot be read")
}

func TestCall_TruncatedIndex(t *testing.T) {
	h := newHomeWithSkills(t)
	c := h.connectClient(sessionRevision)
	for range 3 { // the first index may be rewritten once the fingerprints are stable
		c.runSearch("tide tables")
		requireContains(t, c.callByID("skill__tide-tables", nil), "twelfths")
		files, _ := filepath.Glob(h.getPath("cache/index/*"))
		if len(files) == 0 {
			t.Fatal("no index was written")
		}
		for _, file := range files {
			_ = os.Truncate(file, 0)
		}
		testutil.WaitUntil(t, "the skill is served", func() bool {
			return strings.Contains(c.callByID("skill__tide-tables", nil), "twelfths")
		})
	}
}

func TestReload_Mode(t *testing.T) {
	h := newHomeWithSkills(t)
	c := h.connectClient(sessionRevision, "--servers", h.writeServers(object{"s": newFakeEntry()}))
	c.callTool("s__echo", nil)
	requireContains(t, c.listToolNames(), "s__echo")
	h.writeFile("config.yaml", "mode: Five\n")
	c.waitForNotification("notifications/tools/list_changed")
	requireEqual(t, c.listToolNames(), "draft call describe")
}
