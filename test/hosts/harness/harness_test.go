//go:build integration && linux

package harness_test

import (
	"net"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
	"github.com/skillroute/skillroute/test/hosts/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestOnlyLoopbackIsUp(t *testing.T) {
	interfaces, err := net.Interfaces()
	testutil.Check(t, err)
	for _, each := range interfaces {
		if up := each.Flags&net.FlagUp != 0; up != (each.Name == "lo") {
			t.Errorf("%s is up: %v", each.Name, up)
		}
	}
}

func TestScriptedCallsRun(t *testing.T) {
	m := harness.New(t)
	m.Write("note.txt", "the eleventh marmot")
	m.Model.Script(harness.Call{Name: "Read", Input: harness.Object{"file_path": m.Path("note.txt")}})
	claude := m.Claude("hello")
	m.Model.Script(harness.Call{Name: "exec", Input: `text(await tools.exec_command({cmd:"cat note.txt"}))`})
	codex := m.Codex("hello", "--sandbox", "danger-full-access")
	for host, requests := range map[string][]harness.Request{"claude": claude, "codex": codex} {
		if len(requests) != 2 || !strings.Contains(requests[1].Text(), "eleventh marmot") {
			t.Errorf("%s: the file is not in the second of %d requests", host, len(requests))
		}
	}
}
