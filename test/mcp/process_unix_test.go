//go:build unix

package mcp_test

import (
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func ignoreTermination() { signal.Ignore(syscall.SIGTERM, syscall.SIGPIPE) }

func detachProcess(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// countProcesses counts the fake servers started in h that have not ended.
func (h *home) countProcesses() (count int) {
	for line := range strings.Lines(h.readFile("journal")) {
		if pid, ok := strings.CutPrefix(strings.TrimSpace(line), "pid "); ok {
			state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
			if number, _ := strconv.Atoi(pid); syscall.Kill(number, 0) == nil && !strings.Contains(string(state), "Z") {
				count++
			}
		}
	}
	return count
}

func TestShutdown_TerminatesProcessTrees(t *testing.T) {
	for name, end := range map[string]func(*home, *client){
		"input closes": func(_ *home, c *client) { c.in.Close() },
		"SIGTERM":      func(_ *home, c *client) { _ = c.cmd.Process.Signal(syscall.SIGTERM) },
		"SIGKILL":      func(_ *home, c *client) { _ = c.cmd.Process.Signal(os.Kill) },
		"reload":       func(h *home, _ *client) { h.writeServers(object{}) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			c := h.connectClient(sessionRevision, "--servers",
				h.writeServers(object{"polite": newFakeEntry("family"), "rude": newFakeEntry("family", "stubborn")}))
			testutil.WaitUntil(t, "both servers have two children", func() bool { return h.countProcesses() == 6 })
			end(h, c)
			testutil.WaitUntil(t, "all have ended", func() bool { return h.countProcesses() == 0 })
		})
	}
}
