package openclaw

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// AttachGateway implements host.GatewayProvider.
func (a *adapter) AttachGateway() *host.Gateway {
	a.gateway = a.findGateway()
	a.getDotEnv() // an error in that file must affect every skill, not only those checked after it is read
	return a.gateway
}

func (a *adapter) findGateway() *host.Gateway {
	if a.Dir == "" {
		return nil
	}
	g := &host.Gateway{}
	if a.config.GetString("gateway", "mode") == "remote" {
		g.UnknownReason = "the gateway runs on another machine"
		return g
	}
	locks, _ := os.ReadDir(filepath.Join(a.Dir, "tmp"))
	for _, dir := range locks {
		lock, _ := settings.ReadCached(
			filepath.Join(a.Dir, "tmp", dir.Name(), "gateway.state.lock"),
			settings.DecodeJSON,
		)
		if pid := lock.GetInt(0, "pid"); pid > 0 &&
			(lock.GetString("role") == "" || lock.GetString("role") == "gateway") &&
			host.IsProcessRunning(pid) &&
			inspectProcess(g, pid, lock) {
			return g
		}
	}
	for _, service := range []string{
		".config/systemd/user/openclaw-gateway.service",
		"Library/LaunchAgents/ai.openclaw.gateway.plist",
	} {
		if fsutil.Exists(host.JoinPath(a.Home, service)) {
			g.UnknownReason = "the gateway is a service with an environment of its own, and is not running"
			return g
		}
	}
	return nil
}

// inspectProcess fills g from the process pid, and reports whether that process wrote lock.
func inspectProcess(g *host.Gateway, pid int, lock settings.Tree) bool {
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil && lock.Get("startTime") != nil {
		const startTimeField = 19 // the field index after the process name
		fields := strings.Fields(string(status[strings.LastIndexByte(string(status), ')')+1:]))
		if len(fields) > startTimeField && fields[startTimeField] != fmt.Sprint(lock.GetInt(0, "startTime")) {
			return false
		}
	}
	g.Started, _ = time.Parse(time.RFC3339, lock.GetString("createdAt"))
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	g.Variables = map[string]bool{}
	for entry := range strings.SplitSeq(string(environment), "\x00") {
		name, value, _ := strings.Cut(entry, "=")
		g.Variables[name] = strings.TrimSpace(value) != ""
		if name == "PATH" {
			g.Path = strings.Clone(value)
		}
	}
	if g.Path == "" {
		g.UnknownReason = fmt.Sprintf(
			"the environment of the gateway (process %d) cannot be read on this %s machine",
			pid,
			runtime.GOOS,
		)
	}
	return true
}
