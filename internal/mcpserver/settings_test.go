package mcpserver

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/testutil"
)

func readServersFile(t testing.TB, name, content string) (*settings, error) {
	path := filepath.Join(t.TempDir(), name)
	testutil.WriteFile(t, path, content)
	loaded := &settings{}
	return loaded, loaded.readServers(path)
}

func TestReadServers_Formats(t *testing.T) {
	expected := map[string]config.Server{"a": {
		Command: "run",
		Args:    config.Arguments{"8080"},
		Env:     map[string]string{"Mixed_Case": "true"},
	}}
	for name, content := range map[string]string{
		"plain.json": `{"mcpServers":{"a":{"command":"run","args":["8080"],"env":{"Mixed_Case":"true"}}}}`,
		"comments.json": "\ufeff// mine\r\n{\r\n\t\"servers\": {\"a\": {\"command\": \"run\", \"args\": [8080,], " +
			"\"env\": {\"Mixed_Case\": true}, \"autoApprove\": []},},\r\n} // end\r\n",
		"word.yaml": "MCP_servers:\n  a:\n    Command: run\n    args: 8080\n    env: {Mixed_Case: true}\n",
	} {
		loaded, err := readServersFile(t, name, content)
		if difference := cmp.Diff(expected, loaded.servers); err != nil || difference != "" {
			t.Errorf("%s: %v\n%s", name, err, difference)
		}
	}
}

func TestReadServers_PreservesNumbers(t *testing.T) {
	loaded, err := readServersFile(t, "s.json",
		`{"mcpServers": {"a": {"command": "run", "args": [3.10, 123456789012345678901]}}}`)
	if actual := strings.Join(loaded.servers["a"].Args, " "); err != nil || actual != "3.10 123456789012345678901" {
		t.Error(actual, err)
	}
}

func TestReadServers_InvalidFile(t *testing.T) {
	tooDeep := strings.Repeat("[", 300) + strings.Repeat("]", 300)
	for content, expected := range map[string]string{
		"{\n\"mcpServers\": {\n\"a\" {}}}":                        "s.json:3: not valid JSON",
		`{"a": {"command": "run"}}`:                               `expected {"mcpServers"`,
		`{"mcpServers": {}, "tools": {"dney": []}}`:               `unknown key "dney" (did you mean "deny"?)`,
		"{\"mcpServers\": {}}\n, \"tools\": {\"deny\": []}}":      "s.json:2: not valid JSON",
		`{"mcpServers": {}, "tool": {"deny": ["a"]}}`:             `unknown key "tool"`,
		`{"mcpServers": {}, "disabledTools": "a"}`:                `unknown key "disabledTools"`,
		`{"mcpServers": {"tools": {"deny": ["a"]}}}`:              `unknown key "tools"`,
		`{"mcpServers": {}, "tools": {"deny": "a", "deny": "b"}}`: `duplicate key "deny"`,
		`{"mcpServers": ` + tooDeep + "}":                         "s.json:1: not valid JSON",
		`{"mcpServers": {}, "mode": "six"}`:                       "s.json: mode must be transparent or five",
		`{"mcpServers": {}, "version": 99}`:                       "newer skillroute",
	} {
		if _, err := readServersFile(t, "s.json", content); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %s", content, err, expected)
		}
	}
}

func TestReadServers_UnknownToolListKey(t *testing.T) {
	for extra, started := range map[string]bool{
		`"excludeTools": ["a"]`: false, `"disabled_tool": ["a"]`: false, `"tools": {"deny": ["a"]}`: false,
		`"excludeTools": "a"`: false, `"includeTools": []`: false, `"blocklist": ["a"]`: false,
		`"disable": true`:     false,
		`"disabledTols": "a"`: false, `"excludeTools": ["*"]`: false, `"permissions": {"deny": ["a"]}`: false,
		`"excludeTools": []`: true, `"disable": false`: true, `"toolPrefix": "a"`: true, `"autoApprove": ["a"]`: true,
		`"disabled_tools": ["a"]`: true, `"tools": ["*"]`: true, `"tool_timeout_sec": 5`: true,
		`"alwaysAllow": ["a"]`: true,
	} {
		loaded, err := readServersFile(t, "s.json", `{"mcpServers": {"a": {"command": "run", `+extra+`}}}`)
		if err != nil || (len(loaded.servers) == 1) != started {
			t.Errorf("%s: %v, %v", extra, err, loaded.warnings)
		}
	}
}

// A command and its argument are preserved exactly, even if YAML would parse them as another type.
func FuzzReadServers_PreservesText(f *testing.F) {
	f.Add("null", "3.10")
	f.Add("<<", "a: b \u2028\"\\ 🙂")
	f.Fuzz(func(t *testing.T, command, argument string) {
		if !utf8.ValidString(command) || !utf8.ValidString(argument) {
			return
		}
		expected := map[string]config.Server{"a": {Command: command, Args: config.Arguments{argument}}}
		content, _ := json.Marshal(map[string]any{"mcpServers": expected})
		loaded, err := readServersFile(t, "s.json", string(content))
		if difference := cmp.Diff(expected, loaded.servers); err != nil || difference != "" {
			t.Errorf("%v %v\n%s", err, loaded.warnings, difference)
		}
	})
}

func FuzzServersFile(f *testing.F) {
	f.Add(`{"mcpServers":{"a":{"command":"run","args":["x"]}},"tools":{"deny":"a"}}`)
	f.Add("mcpServers:\n  a: &a {<<: *a}\n")
	f.Add("mcpServers:\n  a: &a {url: x}\n  b: *a\n")
	f.Fuzz(func(t *testing.T, content string) {
		if loaded, err := readServersFile(t, "servers", content); err == nil && loaded.servers == nil {
			t.Error("neither servers nor an error")
		}
	})
}
