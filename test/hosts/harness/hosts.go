//go:build integration && linux

package harness

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Claude sends one prompt through Claude Code, and returns the requests that reached the model.
func (m *Environment) Claude(prompt string, flags ...string) []Request {
	m.t.Helper()
	return m.runTurn("claude", append([]string{"-p", prompt}, flags...))
}

// Codex sends one prompt through Codex, with the project trusted. Hooks stay untrusted unless the
// flags say otherwise.
func (m *Environment) Codex(prompt string, flags ...string) []Request {
	m.t.Helper()
	return m.runTurn("codex", slices.Concat([]string{"exec", "--trust"}, flags, []string{prompt}))
}

// OpenClaw sends one prompt through the agent main, in a process of its own.
func (m *Environment) OpenClaw(prompt string, flags ...string) []Request {
	m.t.Helper()
	return m.OpenClawGateway(prompt, append(flags, "--local")...)
}

// OpenClawGateway sends one prompt through the gateway that StartGateway started.
func (m *Environment) OpenClawGateway(prompt string, flags ...string) []Request {
	m.t.Helper()
	return m.runTurn("openclaw", append([]string{"agent", "--agent", "main", "-m", prompt}, flags...))
}

func (m *Environment) runTurn(program string, args []string) []Request {
	m.t.Helper()
	before := len(m.Model.Requests())
	output := m.Run(program, args...)
	requests := m.Model.Requests()[before:]
	if len(requests) == 0 {
		m.t.Logf("%s sent nothing to the model:\n%s", program, output)
	}
	return requests
}

// ConfigureCodex rewrites ~/.codex/config.toml, with the TOML text more appended.
func (m *Environment) ConfigureCodex(more string) {
	m.Write("~/.codex/config.toml", fmt.Sprintf(`model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = {name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY"}
%s`, m.Model.URL, more))
}

// Object is a JSON object.
type Object = map[string]any

// ConfigureOpenClaw rewrites ~/.openclaw/openclaw.json, with the settings in more merged in.
func (m *Environment) ConfigureOpenClaw(more Object) {
	var config Object
	m.checkError(json.Unmarshal(fmt.Appendf(nil, `{
		"update": {"checkOnStart": false}, "telemetry": {"enabled": false}, "discovery": {"mdns": {"mode": "off"}},
		"logging": {"file": "~/openclaw.log"}, "memory": {"search": {"enabled": false}},
		"skills": {"workshop": {"autonomous": {"mode": "off"}}},
		"gateway": {"mode": "local", "bind": "loopback", "port": %d, "auth": {"mode": "token", "token": "dummy-token"}},
		"agents": {"defaults": {"model": {"primary": "mock/m"}, "skipBootstrap": true, "heartbeat": {"every": "0m"}}},
		"models": {"catalogRefresh": {"enabled": false},
			"providers": {"mock": {"api": "openai-completions", "apiKey": "dummy",
			"baseUrl": "%s/v1", "models": [{"id": "m", "name": "m", "contextWindow": 200000}]}}}}`,
		m.getGatewayPort(), m.Model.URL), &config))
	mergeObjects(config, more)
	text, err := json.MarshalIndent(config, "", "  ")
	m.checkError(err)
	m.Write("~/.openclaw/openclaw.json", string(text)+"\n")
}

// getGatewayPort derives a port below the ephemeral range from the model's port, so that each Environment has its own.
func (m *Environment) getGatewayPort() int {
	return m.Model.server.Listener.Addr().(*net.TCPAddr).Port - 30000
}

func mergeObjects(into, from Object) {
	for key, value := range from {
		old, wasObject := into[key].(Object)
		if object, isObject := value.(Object); isObject && wasObject {
			mergeObjects(old, object)
		} else {
			into[key] = value
		}
	}
}

// StartGateway starts OpenClaw's gateway and waits until it is ready. The gateway runs until stop is called or the
// test ends.
func (m *Environment) StartGateway() (stop func()) {
	m.t.Helper()
	log, err := os.Create(m.Path("~/gateway.log"))
	m.checkError(err)
	defer log.Close()
	cmd := m.Command("openclaw", "gateway", "run")
	cmd.Stdout = log
	cmd.Stderr = log
	m.checkError(cmd.Start())
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	stop = sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
		<-exited
	})
	m.t.Cleanup(stop)
	for {
		if response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/readyz", m.getGatewayPort())); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return stop
			}
		}
		select {
		case <-exited:
			m.t.Fatalf("the gateway stopped:\n%s", m.Read("~/gateway.log"))
		case <-time.After(500 * time.Millisecond):
		}
	}
}
