package mcpserver

import (
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
)

// listAllowedTools applies a servers file to tools written as "SERVER NAME", and returns those that remain.
func listAllowedTools(t *testing.T, content string, tools ...string) string {
	t.Helper()
	loaded, err := readServersFile(t, "servers.yaml", content)
	if err != nil {
		t.Fatalf("%s: %v", content, err)
	}
	v := &inventory{settings: loaded}
	for _, tool := range tools {
		server, name, _ := strings.Cut(tool, " ")
		v.items[backend.Tools] = append(v.items[backend.Tools],
			&listedItem{server: &backend.Backend{Name: server}, name: name, id: toolid.FormatToolID(server, name)})
	}
	v.applyToolLists()
	var allowed []string
	for index, tool := range v.items[backend.Tools] {
		if tool.rejectionReason == "" {
			allowed = append(allowed, tools[index])
		}
	}
	return strings.Join(allowed, ", ")
}

func TestApplyToolLists_DenySpellings(t *testing.T) {
	for _, list := range []string{
		`[" delete_file "]`, `["\tdelete_file\u00a0"]`, `["\u200bdelete_*\ufeff"]`, `["'delete_*'"]`,
		`["“delete_file”"]`,
		`[git__delete_file]`, `["git__delete_* "]`, `["*__delete_*"]`, `[git __ delete_file]`, `[GIT__Delete_File]`,
		`[mcp__git__delete_file]`, `["mcp__git__delete_*(*)"]`, `[mcp__skillroute__git__delete_file]`,
		`[git.delete_file]`, `["git:delete_*"]`, `[git/delete_*]`, `[git_delete_*]`, `[git-delete_file]`,
		`[mcp_git_delete_file]`, `["Mcp(git:delete_*)"]`, `["git(delete_file)"]`, `["git: delete_file"]`,
		`["git::delete_*"]`, `["@git/delete*"]`, `["mcp:git:delete_*"]`, `["git:git__delete_file"]`,
		`[mcp__plugin_tools_git__delete_file]`,
		`[delete-file]`, `[delete-*]`, `[deleteFile]`, `[".*delete.*"]`, `["^delete_file$"]`, `["drop|delete_file"]`,
		`["drop, delete_file"]`, `drop delete_file`, `drop; delete_*`, `'["delete_file"]'`, `[null, delete_file]`,
	} {
		for _, content := range []string{
			"mcpServers: {git: {command: run}}\ntools:\n  deny: " + list,
			"mcpServers:\n  git:\n    command: run\n    disabledTools: " + list,
		} {
			if allowed := listAllowedTools(t, content, "git delete_file", "git status"); allowed != "git status" {
				t.Errorf("%s\nallows %q, expected only git status", content, allowed)
			}
		}
	}
}

func TestApplyToolLists(t *testing.T) {
	const all = "git git_log, git reset, github merge"
	for settings, expected := range map[string]string{
		// Entries stay within their scope.
		"tools: {deny: [git__*]}":                               "github merge",
		"tools: {deny: [absent__*, gi__*, My (old) server__*]}": all,
		"tools: {deny: ['legit::*', 'hub::*', 'my_git::*']}":    all,
		"permissions: {deny: [mcp__github, Bash(rm *)]}":        "git git_log, git reset",
		"    disabledTools: [git_*]":                            "git reset, github merge",
		"    disabledTools: [git, merge, github__merge]":        all,
		"    enabledTools: [git*]":                              "git git_log, github merge",
		"    enabledTools: [' git__reset ']":                    "git reset, github merge",
		"tools: {allow: ['git:reset', ' merge, git_log']}":      all,
		"tools: {allow: [github_merge, git_l*]}":                "git git_log",
		// An empty allow list allows nothing.
		"    enabledTools:":     "github merge",
		"    enabledTools: ''":  "github merge",
		"    enabledTools: [~]": "github merge",
		"tools: {allow: }":      "",
		"tools: {allow: [' ']}": "",
		// Unsupported syntax rejects every tool under the list.
		"    disabledTools: ['[a-r]*']":            "github merge",
		"    disabledTools: true":                  "github merge",
		"tools: {deny: ['git_{log,push}']}":        "",
		"tools: {deny: ['git__reset(mode:hard)']}": "",
		"tools: {allow: ['*', '!reset']}":          "",
		// Keys behind an alias or a merge key are matched like any other.
		"    <<: [&base {disabled_tools: [reset]}]":  "git git_log, github merge",
		"rules: &rules {Deny: [git]}\ntools: *rules": "github merge",
	} {
		content := "mcpServers:\n  My (old) server: {command: run}\n  github: {command: run}\n" +
			"  git:\n    command: run\n" + settings
		if allowed := listAllowedTools(t, content, "git git_log", "git reset", "github merge"); allowed != expected {
			t.Errorf("%s\nallows %q, expected %q", settings, allowed, expected)
		}
	}
}

func TestApplyToolLists_ToolNamedLikeAnotherServer(t *testing.T) {
	for _, testCase := range []struct {
		rules, tool string
		isAllowed   bool
	}{
		{"allow: [github__*]", "github merge", true},
		{"allow: [github__*]", "other github__merge", false},
		{"allow: [github.*]", "other github.merge", false},
		{"allow: [mcp__github]", "other mcp__github", false},
		{"allow: [github]", "other GitHub", false},
		{"allow: [github]", "github github", true},
		{"allow: [github.*]", "github github.merge", true},
		{"allow: [merge]", "other merge", true},
		{"allow: [other__github__*]", "other github__merge", true},
		{"deny: [github__*]", "other github__merge", false},
	} {
		content := "mcpServers: {github: {command: run}, other: {command: run}}\ntools:\n  " + testCase.rules
		if isAllowed := listAllowedTools(t, content, testCase.tool) != ""; isAllowed != testCase.isAllowed {
			t.Errorf("%s on %s: allowed is %v", testCase.rules, testCase.tool, isAllowed)
		}
	}
}
