//go:build integration && linux

package hosts_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/test/hosts/harness"
)

type object = harness.Object

const workspace = "~/.openclaw/workspace"

// checkOpenClaw predicts after the turn, since a run creates the symlinks to the skills of plugins.
func checkOpenClaw(t *testing.T, m *harness.Environment, agent string) diagnose.HostRecord {
	t.Helper()
	listed := parseOpenClawListing(t, m.OpenClaw("hello", "--agent", agent))
	predicted := predictHost(t, m, "openclaw", agent)
	requireEqual(t, predicted, listed)
	if len(predicted.Sessions) != 1 || predicted.Sessions[0].State != "current" {
		t.Errorf("expected one current session, got %+v", predicted.Sessions)
	}
	return predicted
}

func TestOpenClawLayouts(t *testing.T) {
	m := harness.New(t)
	writeEdgeCases(t, m, workspace+"/skills")
	writeRoots(m, workspace+"/skills", workspace+"/.agents/skills", "~/.agents/skills", "~/.openclaw/skills",
		"~/.openclaw/agents/main/agent/workshop-skills", "~/extra-later", "~/extra", "~/.claude/skills", ".agents/skills")
	for _, dir := range []string{"~/extra/a/extra-two-deep", "~/extra/a/b/extra-three-deep",
		"~/extra/skills/a/b/extra-under-skills", "~/extra/weather", "~/extra/canvas",
		"~/.openclaw/skills/tmux", "~/.openclaw/skills/needs-bin", "~/.openclaw/skills/unclosed",
		"~/.openclaw/skills/from-hub", "~/elsewhere/managed-link"} {
		m.WriteSkill(dir, "Lies in "+dir+".")
	}
	m.CreateSymlink("~/.openclaw/skills/managed-link", "~/elsewhere/managed-link")
	m.CreateSymlink(workspace+"/skills/own-2", "~/.agents/skills/own-2")
	m.Write("~/.openclaw/skills/from-hub/.openclaw/source-origin.json", `{"slug": "hub-slug"}`)
	m.CreateSymlink("~/.local/bin/off-the-path", "/bin/sh")
	m.Write("~/.openclaw/.env", "# keys\nFROM_DOTENV=yes\n")
	m.Write("~/.openclaw/entries.json5", `// Included.
{"switched-off": {enabled: false}, "the-key": {enabled: false}, "hub-slug": {enabled: false},
"api-key": {apiKey: 'dummy'}, "many-env": {env: {FROM_ENTRY: "yes"}},}`)
	m.ConfigureOpenClaw(object{
		"env": object{"vars": object{"FROM_VARS": "yes"}},
		"skills": object{
			"entries":      object{"$include": "./entries.json5"},
			"allowBundled": []string{"weather", "healthcheck", "diagnose-gateway"},
			"load": object{"extraDirs": []string{"~/extra", "${HOME}/extra-later"},
				"allowSymlinkTargets": []string{"~/allowed"}},
			"limits": object{"maxSkillsPromptChars": 39_000},
		},
	})
	requireRoutable(t, m, checkOpenClaw(t, m, "main"))
}

func TestOpenClawBudget(t *testing.T) {
	m := harness.New(t)
	names := writeLibrary(m, "~/.openclaw/skills", 300)
	m.ConfigureOpenClaw(nil)
	if listing := checkOpenClaw(t, m, "main").Listing; listing.Omitted == 0 {
		t.Errorf("the library does not overflow: %+v", listing)
	}

	// One agent's descriptions are cut by the budget, and the other's again for its small context.
	small := object{"id": "small", "name": "small", "contextWindow": 64_000}
	m.ConfigureOpenClaw(object{
		"skills": object{"limits": object{"maxSkillsLoadedPerSource": 300}},
		"models": object{"providers": object{"mock": object{"models": []object{{"id": "m", "name": "m",
			"contextWindow": 200_000}, small}}}},
		"agents": object{"ownership": "explicit", "defaults": object{"skills": names[:65]}, "entries": object{
			"main": object{},
			"small": object{"model": "mock/small", "skills": names[100:150],
				"skillsLimits": object{"maxSkillsPromptChars": 15_000}},
		}},
	})
	for _, agent := range []string{"main", "small"} {
		if listing := checkOpenClaw(t, m, agent).Listing; listing.Cut == 0 {
			t.Errorf("no description of %s is cut: %+v", agent, listing)
		}
	}
}

// A skill installed while a gateway runs without a file watcher is missing from the session.
func TestOpenClawStaleSession(t *testing.T) {
	m := harness.New(t)
	m.ConfigureOpenClaw(object{"skills": object{"load": object{"watch": false}}})
	m.Write(workspace+"/skills/gated/SKILL.md", "---\ndescription: Needs a variable.\nmetadata: {\"openclaw\": "+
		"{\"requires\": {\"env\": [\"GATEWAY_ONLY\"]}}}\n---\n")
	shell := slices.Clone(m.Env)
	start := func() (stop func()) {
		m.Env = append(slices.Clone(shell), "GATEWAY_ONLY=do-not-record")
		defer func() { m.Env = shell }()
		return m.StartGateway()
	}
	isListed := func(name string) bool {
		return slices.ContainsFunc(parseOpenClawListing(t, m.OpenClawGateway("hello")),
			func(o listedSkill) bool { return o.name == name })
	}
	why := func(name string, visible bool, words string) {
		t.Helper()
		text := m.Run("skillroute", "why", name, "--for", "openclaw", "--format", "json")
		if answer := decodeJSON[diagnose.Explanation](t, text).Hosts[0]; answer.Visible == nil ||
			*answer.Visible != visible || !strings.Contains(text, words) {
			t.Fatalf("expected visible %v and %q in %s", visible, words, text)
		}
	}
	stop := start()
	if !isListed("gated") {
		t.Fatal("the gateway's variable does not count")
	}
	why("gated", true, "lists it")
	m.Run("skillroute", "snapshot", "save", "before.json")
	if strings.Contains(m.Read("before.json"), "do-not-record") {
		t.Error("the snapshot contains a variable's value")
	}

	m.WriteSkill(workspace+"/skills/newcomer", "Is installed beside a running gateway.")
	time.Sleep(2 * time.Second) // a turn within a second of a change proves nothing
	why("newcomer", false, "restart the gateway")
	m.OpenClawGateway("/new")
	if isListed("newcomer") {
		t.Fatal("/new refreshed the list")
	}
	why("newcomer", false, "/new does not help")
	if diff := m.Run("skillroute", "snapshot", "diff", "before.json"); !strings.Contains(diff, "in: disk, session\n") {
		t.Errorf("the diff does not name the two layers:\n%s", diff)
	}

	stop()
	start()
	why("newcomer", true, "is idle")
	if !isListed("newcomer") {
		t.Fatal("a restart did not refresh the list")
	}
	why("newcomer", true, "lists it")
}
