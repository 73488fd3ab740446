//go:build integration

package mcp_test

import (
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/mcpserver"
	"github.com/skillroute/skillroute/internal/testutil"
)

// runConformance runs scenarios of the official suite, which fails unless all their checks pass.
func (h *home) runConformance(url string, args ...string) {
	h.Helper()
	output, err := h.newCommand(findPeerExecutable(h, "conformance"),
		append([]string{"server", "--url", url}, args...)...).CombinedOutput()
	if _, summary, found := strings.Cut(string(output), "=== SUMMARY ==="); found && err == nil {
		output = []byte(summary)
	}
	h.Logf("%s", output)
	if err != nil {
		h.Errorf("conformance %v: %v", args, err)
	}
}

// The suite calls tools by fixed names, which the Go SDK's conformance server provides as a backend.
func TestRealConformance(t *testing.T) {
	backend, err := testutil.Build(t.TempDir(), "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	testutil.Check(t, err)
	forEachRevision(t, func(t *testing.T, revision string) {
		h := newHome(t)
		// Some of that server's tools work only on an older connection.
		url := h.startEndpoint(mcpserver.Options{ServersFile: h.writeServers(object{"s": object{
			"command": backend, "prefix": false, "protocolVersion": revision,
		}})})
		h.runConformance(url, "--requirements", revision)
		if revision == statelessRevision {
			h.runConformance(url, "--scenario", "http-custom-header-server-validation")
		}
	})
}

func TestRealConformanceOfSkills(t *testing.T) {
	h := newHomeWithSkills(t)
	url := h.startEndpoint(mcpserver.Options{})
	for _, scenario := range []string{"enumeration", "manifest", "directory"} {
		h.runConformance(url, "--scenario", "sep-2640-skills-"+scenario)
	}
}
