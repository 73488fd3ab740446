//go:build unix

package serve_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestServe_MatchesRouteCommand(t *testing.T) {
	m := newTestEnv(t)
	m.Write("skills/bonsai/SKILL.md", bonsaiSkill)
	m.Write("skills/bonsai/water.sh", "#!/bin/sh\n")
	for _, scoring := range []string{"--scoring=auto", "--scoring=rules"} {
		s := m.startServer(scoring)
		for _, query := range []string{
			"review this contract for <risks>", "draft a contract", bonsaiRequest, "/qa then check the weather",
			"thanks",
		} {
			printed := m.runCommand("route", scoring, "--format=json", query)
			if actual := s.routeQuery(query); actual != "200 "+printed {
				t.Errorf("served %sprinted %s", actual, printed)
			}
		}
	}
}

func TestServe_SIGTERMFlushesUsage(t *testing.T) {
	m := newTestEnv(t)
	s := m.startServer()
	requireContains(t, s.routeQuery("review this contract for risks"), formatSelection("contract-review"))
	rejection, _ := m.Command(m.getBinary(), "serve", "--port",
		s.url[strings.LastIndex(s.url, ":")+1:]).CombinedOutput()
	requireContains(t, string(rejection), "is in use; choose another with --port")
	panicOnError(s.process.Signal(syscall.SIGTERM))
	panicOnError(s.wait())
	requireContains(t, m.runCommand("stats", "--format=json"), `"totals":{"suggested":1,`)
}

func TestServe_ToolsRequireToken(t *testing.T) {
	m := newTestEnv(t)
	m.addBackend()
	ring := map[string]any{"tool": "bell__ring"}

	open := m.startServer()
	requireContains(t, open.callTool("draft", map[string]any{"need": "review a contract"}), "skill__contract-review")
	if answer := open.callTool("call", ring); strings.Contains(answer, "ding dong") {
		t.Errorf("a tool was called without a token: %s", answer)
	}

	m.Write("token.txt", "\ufeff"+token+"\r\n")
	guarded := m.startServer("--token-file=token.txt")
	waitForSubstring(t, func() string { return guarded.callTool("call", ring) }, "ding dong")
	response := testutil.Must(http.Post(guarded.url+"/mcp", "application/json", strings.NewReader("{}")))
	defer response.Body.Close()
	requireContains(t, response.Status, "401")
}
