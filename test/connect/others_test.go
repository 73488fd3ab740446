//go:build integration && linux

package connect_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillroute/skillroute/test/hosts/harness"
)

// addToPath makes the hosts of install.sh available.
func addToPath(t *testing.T, m *harness.Environment) {
	cache, _ := os.UserCacheDir()
	dir := filepath.Join(cmp.Or(os.Getenv("TOOLS"), filepath.Join(cache, "skillroute-ci")), "more-hosts", "bin")
	if _, err := os.Stat(dir); err != nil {
		t.Fatal("run test/connect/install.sh first")
	}
	m.Env[slices.IndexFunc(m.Env, func(variable string) bool { return strings.HasPrefix(variable, "PATH=") })] += ":" + dir
}

// geminiModel is a fake Gemini API server.
type geminiModel struct {
	sync.Mutex
	requests []harness.Request
	script   []string // parts, in JSON
}

func (g *geminiModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.Lock()
	defer g.Unlock()
	const answer = `{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],` +
		`"usageMetadata":{"promptTokenCount":9000}}`
	if !strings.Contains(r.URL.Path, "stream") {
		fmt.Fprintf(w, answer, `{"text":"<state_snapshot>A contract was discussed.</state_snapshot>"}`)
		return
	}
	body, _ := io.ReadAll(r.Body)
	part := `{"text":"ok"}`
	g.requests = append(g.requests, harness.Request(body))
	if len(g.script) > 0 {
		part = g.script[0]
		g.script = g.script[1:]
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: "+answer+"\n\n", part)
}

func TestGemini(t *testing.T) {
	m, model := harness.New(t), &geminiModel{}
	server := httptest.NewServer(model)
	defer server.Close()
	addToPath(t, m)
	m.Env = append(m.Env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+server.URL,
		"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
	sendPrompt := func(prompt string, flags ...string) []harness.Request {
		model.requests = nil
		m.Run("gemini", append([]string{"--model", "gemini-2.5-flash", "--yolo", "--prompt", prompt}, flags...)...)
		return model.requests
	}
	installSkills(m, "~/.gemini/skills")
	m.Write("~/.gemini/settings.json", `{
  // Mine.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "model": {"compressionThreshold": 0.5}
}`)
	writeManifest(m, ".")
	m.Run("skillroute", "setup", "--for", "gemini", "--yes")
	m.Run("skillroute", "sync", "--for", "gemini")
	model.script = []string{`{"functionCall":{"name":"activate_skill","args":{"name":"contract-review"}}}`}
	assertRequest(t, "after setup", sendPrompt(contractRequest), hint, "The instructions of contract-review",
		"!tide-tables", "!key-helper")
	assertLoadRecorded(t, m)

	// So low a threshold has the history compacted on the next turn.
	m.Write("~/.gemini/settings.json", strings.Replace(m.Read("~/.gemini/settings.json"), "0.5", "0.000001", 1))
	assertRequest(t, "compaction", sendPrompt(contractRequest, "--resume", "latest"), "A contract was discussed", "!"+hint)
	assertRequest(t, "after compaction", sendPrompt(contractRequest, "--resume", "latest"), hint)

	m.Run("skillroute", "eject", "--yes")
	assertRequest(t, "after eject", sendPrompt(contractRequest), "!"+hint, "tide-tables", "key-helper")
}

func TestOpenCode(t *testing.T) {
	m := harness.New(t)
	addToPath(t, m)
	m.Env = append(m.Env, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "npm_config_offline=true")
	sendPrompt := func(prompt string) []harness.Request {
		before := len(m.Model.Requests())
		m.Run("opencode", "run", "--title", "test", prompt)
		return m.Model.Requests()[before:]
	}
	installSkills(m, "~/.config/opencode/skills")
	settings, _ := json.MarshalIndent(harness.Object{"$schema": "https://opencode.ai/config.json", "model": "mock/m",
		"provider": harness.Object{"mock": harness.Object{
			"npm": "@ai-sdk/openai-compatible", "options": harness.Object{"baseURL": m.Model.URL + "/v1",
				"apiKey": "dummy"}, "models": harness.Object{"m": harness.Object{}}}}}, "", "  ")
	m.Write("~/.config/opencode/opencode.json", string(settings))
	writeManifest(m, ".")
	m.Run("skillroute", "setup", "--for", "opencode", "--yes")
	m.Run("skillroute", "sync", "--for", "opencode")
	m.Model.Script(harness.Call{Name: "skill", Input: harness.Object{"name": "contract-review"}})
	assertRequest(t, "after setup", sendPrompt(contractRequest), hint, "The instructions of contract-review",
		"!tide-tables", "!key-helper")
	assertLoadRecorded(t, m)

	m.Run("skillroute", "eject", "--yes")
	assertRequest(t, "after eject", sendPrompt(contractRequest), "!"+hint, "tide-tables", "key-helper")
}
