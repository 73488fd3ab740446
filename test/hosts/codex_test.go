//go:build integration && linux

package hosts_test

import (
	"fmt"
	"testing"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/test/hosts/harness"
)

const withDescriptions = "[features]\nomit_skill_descriptions = false\n"

// newCodex runs Codex once, which unpacks its bundled skills.
func newCodex(t *testing.T) *harness.Environment {
	m := harness.New(t)
	m.Codex("hello")
	return m
}

func checkCodex(t *testing.T, m *harness.Environment) diagnose.HostRecord {
	t.Helper()
	predicted := predictHost(t, m, "codex", "")
	requireEqual(t, predicted, parseCodexListing(t, m.Codex("hello")))
	return predicted
}

func TestCodexLayouts(t *testing.T) {
	m := newCodex(t)
	writeEdgeCases(t, m, "~/.agents/skills")
	m.Write("~/.codex/skills/SKILL.md", formatFrontmatter("in-root", "Lies in the root itself."))
	writeRoots(m, "~/.agents/skills", "~/.codex/skills", "sub/.agents/skills", ".agents/skills", "sub/.codex/skills",
		".codex/skills",
		"sub/below/.agents/skills", ".claude/skills", "../.agents/skills")
	m.Run("codex", "plugin", "marketplace", "add", writeMarketplace(m))
	for _, plugin := range []string{"kit", "spare", "solo"} {
		m.Run("codex", "plugin", "add", plugin+"@market")
	}
	m.WriteSkill("~/.codex/plugins/cache/market/solo/1.9.0/skills/old", "Belongs to an older version.")
	m.CreateSymlink("~/.agents/skills/from-plugin", "~/market/spare/skills/only")
	settings := fmt.Sprintf(`[projects.%q]
trust_level = "trusted"
[marketplaces.market]
source_type = "local"
source = %q
[plugins."kit@market"]
enabled = true
[plugins."solo@market"]
enabled = true
[plugins."spare@market"]
enabled = false
[[skills.config]]
name = "switched-off"
enabled = false
[[skills.config]]
path = %q
enabled = false
[[skills.config]]
path = %q
enabled = false
`, m.Project, m.Path("~/market"), m.Path("~/.agents/skills/allowed-link/SKILL.md"), m.Path("~/.agents/skills/folded"))
	m.Write(".codex/config.toml", "[[skills.config]]\nname = \"literal\"\nenabled = false\n")
	m.Dir = m.Path("sub")
	m.ConfigureCodex(settings)
	checkCodex(t, m)
	m.ConfigureCodex(settings + withDescriptions)
	requireRoutable(t, m, checkCodex(t, m))
	m.ConfigureCodex(settings + withDescriptions + "[skills]\nmax_context_tokens = 2000\n")
	checkCodex(t, m)

	m.Write(".codex/config.toml", "[skills.bundled]\nenabled = false\n")
	checkCodex(t, m)
	m.Write(".codex/config.toml", "[skills]\ninclude_instructions = false\n")
	checkCodex(t, m)
}

func TestCodexBudget(t *testing.T) {
	m := newCodex(t)
	writeLibrary(m, "~/.agents/skills", 280)
	writeLibrary(m, ".agents/skills/team", 20)
	for _, settings := range []string{withDescriptions, "model = \"gpt-6.2-sol\"\n" + withDescriptions,
		"model_context_window = 100000\n",
		"[skills]\nmax_context_tokens = 1501\n", withDescriptions + "[skills]\nmax_context_tokens = 3000\n",
		withDescriptions + "[skills]\nmax_context_tokens = 20000\n"} {
		m.ConfigureCodex(settings)
		if listing := checkCodex(t, m).Listing; listing.Cut+listing.Omitted == 0 {
			t.Errorf("with %q the library does not overflow", settings)
		}
	}
	// Tokens are rounded from bytes, so the length of a root's path counts.
	for _, dir := range []string{"a", "ab", "abc", "abcd"} {
		m.WriteSkill(dir+"/.agents/skills/near", "Adds a root.")
		m.Dir = m.Path(dir)
		for _, settings := range []string{withDescriptions, "[skills]\nmax_context_tokens = 1523\n"} {
			m.ConfigureCodex(settings)
			checkCodex(t, m)
		}
	}
	m.ConfigureCodex("")
	checkCodex(t, m)

	// The search stops at 2,000 directories. The last ones have the first names, so they would be listed.
	for i := range 2050 {
		m.Write(fmt.Sprintf("~/.codex/skills/%04d/SKILL.md", i),
			formatFrontmatter(fmt.Sprintf("0-%04d", 2050-i), "One of very many."))
	}
	checkCodex(t, m)
}
