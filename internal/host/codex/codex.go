// Package codex is the adapter for Codex: its roots, listing, hook, overrides and MCP servers.
package codex

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Describe returns the descriptor of Codex.
func Describe() host.Descriptor {
	return host.Descriptor{
		Name:            "codex",
		Title:           "Codex",
		VerifiedVersion: "0.177.4",
		Executable:      "codex",
		Dialect:         frontmatter.ParseCodex,
		NewAdapter:      newAdapter,
		Traits: host.Traits{
			NameCollisionEffect:  "both are listed, and asking for it with $NAME loads neither",
			FindListingOverride:  findListingOverride,
			NamesOnlyListing:     host.NamesOnlyByDefault,
			LoadsMentionedSkills: true,
			LoadsDuplicateNames:  true,
		},
	}
}

type adapter struct {
	*host.Host
	getUserConfig func() settings.Tree
	getOverrides  func() skillOverrides
	getLayers     func() settings.Layers // the user's settings, under those of a trusted project
}

func newAdapter(h *host.Host) host.Adapter {
	h.Dir = h.GetUserDir("CODEX_HOME", ".codex")
	h.ConfigFile = host.JoinPath(h.Dir, "config.toml")
	a := &adapter{
		Host: h,
		getUserConfig: sync.OnceValue(
			func() settings.Tree { return h.Settings.Read(h.ConfigFile, settings.DecodeTOML) },
		),
	}
	a.getOverrides = sync.OnceValue(a.readOverrides)
	a.getLayers = sync.OnceValue(func() settings.Layers {
		var paths []string
		for i, dir := range h.Ancestry {
			trusted := func(dir string) bool { return a.getUserConfig().GetString("projects", dir, "trust_level") == "trusted" }
			if dir != h.Home && slices.ContainsFunc(h.Ancestry[i:], trusted) {
				paths = append(paths, filepath.Join(dir, ".codex", "config.toml"))
			}
		}
		return h.Settings.ReadLayers(settings.DecodeTOML, append(paths, h.ConfigFile)...)
	})
	return a
}

func (a *adapter) ListRoots() []host.Root {
	search := host.Layout{MaxDepth: 6, EntersNodeModules: true, AllowsRootSkill: true}
	roots := append(a.ListProjectRoots(a.Ancestry, search, ".agents", ".codex"),
		a.NewRoot(host.JoinPath(a.Home, ".agents", "skills"), catalog.User, search),
		a.NewRoot(host.JoinPath(a.Dir, "skills"), catalog.User, search))
	roots = append(roots, a.listPluginRoots(search)...)
	if runtime.GOOS != "windows" {
		roots = append(roots, a.NewRoot("/etc/codex/skills", catalog.Bundled, search))
	}
	return host.MarkNested(append(roots, a.NewRoot(a.getSystemSkillsDir(), catalog.Bundled, search)))
}

func (a *adapter) getSystemSkillsDir() string { return host.JoinPath(a.Dir, "skills", ".system") }

// listPluginRoots returns the directories of each installed plugin's current version.
func (a *adapter) listPluginRoots(search host.Layout) (roots []host.Root) {
	cache := host.JoinPath(a.Dir, "plugins", "cache")
	if !fsutil.IsDir(cache) {
		return nil
	}
	plugins := a.getUserConfig().GetTree("plugins")
	for _, id := range slices.Sorted(maps.Keys(plugins)) {
		name, marketplace, _ := strings.Cut(id, "@")
		dir := findCurrentVersionDir(filepath.Join(cache, marketplace, name))
		if dir == "" || !fsutil.IsWithin(cache, dir) {
			continue
		}
		root := a.NewRoot("", catalog.User, search)
		manifest := host.ReadPluginManifest(dir, ".codex-plugin", ".claude-plugin")
		root.Plugin = cmp.Or(manifest.GetString("name"), name)
		if plugins.Get(id, "enabled") == false {
			root.Blocker = host.NewDisabledFinding(
				fmt.Sprintf("its plugin %s is not enabled", id),
				fmt.Sprintf("set enabled = true under [plugins.%q] in %s", id, termtext.Path(a.ConfigFile)),
			)
		}
		paths := host.ListPluginSkillDirs(dir, manifest)
		if paths == nil {
			paths = []string{filepath.Join(dir, "skills")}
		}
		for _, root.Path = range append(paths, filepath.Join(dir, ".codex-plugin", "migrated-command-skills")) {
			roots = append(roots, root)
		}
	}
	return roots
}

// findCurrentVersionDir returns a plugin's directory named local, else that of its highest version, else "".
func findCurrentVersionDir(dir string) string {
	entries, _ := os.ReadDir(dir)
	best := ""
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && best != "local" &&
			(name == "local" || best == "" || host.CompareVersions(name, best) > 0) {
			best = name
		}
	}
	if best == "" {
		return ""
	}
	return filepath.Join(dir, best)
}

func (a *adapter) IdentifySkill(s *host.Skill) *host.Finding {
	plugin := s.Root.Plugin
	// A skill that is inside a plugin's source, or symlinked from one, is qualified with that plugin's name.
	for dir, depthBelowRoot := s.RealDir, len(s.PathSegments); plugin == "" &&
		(s.HasSymlink && dir != filepath.Dir(dir) || depthBelowRoot > 1); depthBelowRoot-- {
		dir = filepath.Dir(dir)
		plugin = host.ReadPluginManifest(dir, ".codex-plugin", ".claude-plugin").GetString("name")
	}
	s.Name = host.QualifyName(plugin, cmp.Or(s.Name, frontmatter.CollapseSpace(filepath.Base(s.RealDir))))
	if s.File.IsSymlink {
		return &host.Finding{
			Step:   host.StepLinked,
			State:  host.SymlinkRejected,
			Reason: "its SKILL.md is a link, and Codex follows links only to directories",
			Fix:    "link the skill's whole directory instead, or copy the file",
		}
	}
	return nil
}

// maxDirCount is the number of directories that Codex searches in a root, including the root.
const maxDirCount = 2000

func (*adapter) ApplyRootLimits(skills []*host.Skill) {
	for _, s := range skills {
		if s.Blocker == nil && s.DirIndex >= maxDirCount {
			s.Blocker = &host.Finding{
				Step:  host.StepFound,
				State: host.OverBudget,
				Fix:   "move skills to another root",
				Reason: fmt.Sprintf(
					"Codex searches only the first %d directories of %s",
					maxDirCount,
					termtext.Path(s.Root.Path),
				),
			}
		}
	}
}

// Shadows is always false: Codex lists both.
func (*adapter) Shadows(_, _ *host.Skill) bool { return false }

// skillOverrides are the [[skills.config]] entries. Only those in the user's file take effect.
type skillOverrides struct {
	entries        []settings.Tree
	byName, byPath map[string]int // the 1-based index of the last entry for each key
}

func (a *adapter) readOverrides() skillOverrides {
	all := skillOverrides{a.getUserConfig().GetTrees("skills", "config"), map[string]int{}, map[string]int{}}
	for i, entry := range all.entries {
		if path := entry.GetString("path"); path != "" {
			all.byPath[fsutil.RealPath(userdirs.Expand(path, a.Dir))] = i + 1
		} else {
			all.byName[entry.GetString("name")] = i + 1
		}
	}
	return all
}

// isDisabled reports whether the last entry that matches a skill disables it.
func (all skillOverrides) isDisabled(s *host.Skill) bool {
	last := all.byName[s.Name]
	if len(all.byPath) > 0 {
		last = max(last, all.byPath[fsutil.RealPath(s.Path)])
	}
	return last > 0 && all.entries[last-1].Get("enabled") == false
}

func (a *adapter) CheckEnabled(s *host.Skill) *host.Finding {
	if layer := a.getLayers().
		Find("skills", "bundled", "enabled"); layer.Get("skills", "bundled", "enabled") == false &&
		s.Root.Path == a.getSystemSkillsDir() {
		return host.NewDisabledFinding(
			"bundled skills are switched off",
			"remove enabled = false under [skills.bundled] in "+termtext.Path(layer.Path),
		)
	}
	if a.getOverrides().isDisabled(s) {
		return host.NewDisabledFinding(
			"a [[skills.config]] entry has enabled = false",
			"remove that entry from "+termtext.Path(a.ConfigFile),
		)
	}
	policyFile := filepath.Join(s.Dir(), skill.CodexFile)
	if s.HasNoSubdirs ||
		s.Root.Scope == catalog.Project && confine.RepositoryOnly.CheckBelow(s.Dir(), policyFile) != nil {
		return nil
	}
	text, err := textfile.ReadLossy(policyFile, skill.MaxFileBytes)
	if err == nil && frontmatter.ForbidsImplicitInvocation(text) {
		return host.NewManualOnlyFinding(
			"allow_implicit_invocation: false",
			"ask for it by name with $NAME, or remove that line from "+skill.CodexFile,
		)
	}
	return nil
}

// GetTranscriptPattern implements host.TranscriptStore.
func (*adapter) GetTranscriptPattern() string { return "sessions/*/*/*/rollout-*.jsonl" }

// The optional interfaces that the adapter implements.
var (
	_ host.RootLimiter               = (*adapter)(nil)
	_ host.TranscriptStore           = (*adapter)(nil)
	_ connector.CommandHookInstaller = (*adapter)(nil)
	_ connector.HookRemovalAdvisor   = (*adapter)(nil)
	_ connector.OverrideWriter       = (*adapter)(nil)
	_ mcpconfig.Provider             = (*adapter)(nil)
)
