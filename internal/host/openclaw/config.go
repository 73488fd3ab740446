package openclaw

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/host"
)

// expandPath expands ${VARIABLE} and ~ in a path from the settings, which may be empty.
func (a *adapter) expandPath(written string) string {
	if strings.Contains(written, "${") {
		written = os.Expand(
			written,
			func(name string) string { return cmp.Or(os.Getenv(name), a.getConfiguredVariable(name)) },
		)
	}
	if rest, ok := strings.CutPrefix(written, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		return host.JoinPath(a.openClawHome, rest)
	} else if written == "" || filepath.IsAbs(written) {
		return host.JoinPath(written)
	}
	return filepath.Join(a.WorkDir, written)
}

func (a *adapter) ListAgents() (agents []host.Agent) {
	entries := a.config.GetTree("agents", "entries")
	for _, id := range slices.Sorted(maps.Keys(entries)) {
		agents = append(agents, host.Agent{
			ID:     strings.ToLower(id),
			Config: entries.GetTree(id),
			SkillsKey: []string{
				"agents",
				"entries",
				id,
				"skills",
			},
			AllowlistSetting: "agents.entries." + id + ".skills",
		})
	}
	for _, entry := range a.config.GetTrees("agents", "list") {
		agents = append(agents, host.Agent{
			ID:     strings.ToLower(entry.GetString("id")),
			Config: entry,
			SkillsKey: []string{
				"agents",
				"list",
				formatElementKey(map[string]any(entry), 0),
				"skills",
			},
			AllowlistSetting: "the skills of " + entry.GetString("id") + " in agents.list",
		})
	}
	if agents == nil {
		agents = []host.Agent{{ID: "main", SkillsKey: []string{"agents", "entries", "main", "skills"}}}
	}
	first := slices.IndexFunc(agents, func(agent host.Agent) bool { return agent.Config.Get("default") == true })
	if first < 0 {
		first = max(slices.IndexFunc(agents, func(agent host.Agent) bool { return agent.ID == "main" }), 0)
	}
	agents[0], agents[first] = agents[first], agents[0]
	shared := a.expandPath(a.config.GetString("agents", "defaults", "workspace"))
	for i := range agents {
		agent := &agents[i]
		if i == 0 {
			agent.Workspace = cmp.Or(a.expandPath(agent.Config.GetString("workspace")), shared, a.getDefaultWorkspace())
		} else {
			agent.Workspace = cmp.Or(
				a.expandPath(agent.Config.GetString("workspace")),
				host.JoinPath(shared, agent.ID),
				host.JoinPath(a.Dir, "workspace-"+agent.ID),
			)
		}
		agent.Allowlist = agent.Config.GetStrings("skills")
		if agent.Allowlist == nil {
			agent.Allowlist = a.config.GetStrings("agents", "defaults", "skills")
			agent.AllowlistSetting = "agents.defaults.skills"
		}
	}
	return agents
}

func (a *adapter) getDefaultWorkspace() string {
	if dir := a.expandPath(os.Getenv("OPENCLAW_WORKSPACE_DIR")); dir != "" {
		return dir
	}
	if profile := os.Getenv("OPENCLAW_PROFILE"); profile != "" && !strings.EqualFold(profile, "default") &&
		os.Getenv("OPENCLAW_STATE_DIR") == "" {
		return host.JoinPath(a.openClawHome, ".openclaw-"+profile, "workspace")
	}
	return host.JoinPath(a.Dir, "workspace")
}

// SelectAgent implements host.AgentProvider.
func (a *adapter) SelectAgent(agent host.Agent) {
	a.agent = agent
	a.Agent = agent.ID
}
