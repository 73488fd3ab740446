//go:build integration

package mcp_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// findPeerExecutable returns an executable from package.json. The mcp step of .ci/run installs them.
func findPeerExecutable(t testing.TB, name string) string {
	if os.Getenv("MCP_PEERS") == "" {
		t.Fatal("MCP_PEERS is not set; run .ci/run mcp")
	}
	return filepath.Join(os.Getenv("MCP_PEERS"), "node_modules", ".bin", name)
}

func (h *home) newReferenceEntry(name string) object {
	return object{
		"command": findPeerExecutable(h, "mcp-server-"+name),
		"env":     object{"MEMORY_FILE_PATH": h.getPath("memory.jsonl")},
	}
}

type tourResult struct {
	Stateless bool
	Seen      object
}

func (h *home) runTour(args ...string) (result tourResult) {
	h.Helper()
	script, _ := filepath.Abs("testdata/tour.cjs")
	ctx, cancel := context.WithTimeout(h.Context(), 2*time.Minute)
	defer cancel()
	var stderr syncBuffer
	cmd := exec.CommandContext(ctx, "node", append([]string{script}, args...)...)
	cmd.Dir = h.dir
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	cmd.Env = append(h.env, "NODE_PATH="+filepath.Join(os.Getenv("MCP_PEERS"), "node_modules"),
		"MEMORY_FILE_PATH="+h.getPath("memory.jsonl"))
	output, err := cmd.Output()
	if json.Unmarshal(output, &result) != nil {
		h.Fatalf("tour %v: %v\n%.3000s", args, err, stderr.String())
	}
	// The everything server includes the current time in the resources that it generates.
	if linked, ok := result.Seen["linked"]; ok {
		result.Seen["linked"] = getField(encodeJSON(linked), "contents.0.uri")
	}
	return result
}

// The TypeScript client must get the same results through skillroute as it does directly, in either revision.
func TestRealServers_MatchDirectConnection(t *testing.T) {
	for server, evidence := range map[string][]string{
		"everything": {"sampled", "Tern", `"progress":[[1,4],[2,4]]`, "Engineering", "rooted"},
		"filesystem": {"rooted", "+two", "Access denied"},
		"memory":     {"flies far"},
	} {
		t.Run(server, func(t *testing.T) {
			h := newHome(t)
			h.writeFile("rooted/kept.txt", "")
			direct := h.runTour(server, "legacy", "", findPeerExecutable(t, "mcp-server-"+server))
			requireContains(t, encodeJSON(direct.Seen), evidence...)
			for _, negotiation := range []string{"legacy", "auto"} {
				through := h.runTour(server, negotiation, "s__", getExecutable(), "mcp", "--servers",
					h.writeServers(object{"s": h.newReferenceEntry(server)}))
				if through.Stateless != (negotiation == "auto") {
					t.Errorf("negotiation %s: stateless is %v", negotiation, through.Stateless)
				}
				if difference := cmp.Diff(direct.Seen, through.Seen); difference != "" {
					t.Errorf("negotiation %s (-direct +through):\n%s", negotiation, difference)
				}
			}
		})
	}
}

func TestRealTaskOnlyToolIsCallable(t *testing.T) {
	h := newHome(t)
	c := h.connectClient(statelessRevision, "--servers", h.writeServers(object{"s": h.newReferenceEntry("everything")}))
	c.callTool("s__echo", object{"message": "up"})
	requireContains(t, getText(c.callTool("s__simulate-research-query", object{"topic": "tides"})),
		"Research Report: tides")
}
