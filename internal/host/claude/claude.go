// Package claude is the adapter for Claude Code: its roots, listing, sessions, hook, overrides and MCP servers.
package claude

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/discovery"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Describe returns the descriptor of Claude Code.
func Describe() host.Descriptor {
	return host.Descriptor{
		Name:            "claude",
		Title:           "Claude Code",
		VerifiedVersion: "2.1.358",
		Executable:      "claude",
		Dialect:         frontmatter.ParseClaude,
		NewAdapter:      newAdapter,
		Traits: host.Traits{
			SkillTool:              "Skill",
			NamesOnlyListing:       host.NamesOnlyConfigurable,
			ListsDescriptions:      true,
			RejectsManualOnlyLoads: true,
			HidesByName:            true,
			PromptsForFlaggedTools: true,
		},
	}
}

type adapter struct {
	*host.Host
	host.RankPrecedence
	getLayers      func() settings.Layers
	getDenials     func() []denyRule
	getTranscripts func() []*session
}

func newAdapter(h *host.Host) host.Adapter {
	h.Dir = h.GetUserDir("CLAUDE_CONFIG_DIR", ".claude")
	h.ConfigFile = host.JoinPath(h.Dir, "settings.json")
	a := &adapter{Host: h, getLayers: sync.OnceValue(func() settings.Layers {
		// In a subdirectory, Claude Code reads the checkout's local settings but not its shared settings.
		return h.Settings.ReadLayers(settings.DecodeJSON, slices.Compact([]string{
			filepath.Join(getManagedDir(), "managed-settings.json"),
			filepath.Join(h.Ancestry[len(h.Ancestry)-1], ".claude", "settings.local.json"),
			filepath.Join(h.WorkDir, ".claude", "settings.local.json"),
			filepath.Join(h.WorkDir, ".claude", "settings.json"),
			h.ConfigFile,
		})...)
	})}
	a.getDenials = sync.OnceValue(a.readDenials)
	a.getTranscripts = sync.OnceValue(a.readTranscripts)
	return a
}

func (a *adapter) ListRoots() []host.Root {
	search := host.Layout{MaxDepth: 1, EntersDotDirs: true, EntersNodeModules: true}
	dirs := slices.Clone(a.Ancestry)
	inCheckout := len(dirs) > 1 || fsutil.Exists(filepath.Join(a.WorkDir, ".git"))
	for dir := a.WorkDir; !inCheckout && dir != a.Home && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	roots := []host.Root{
		a.NewRoot(filepath.Join(getManagedDir(), ".claude", "skills"), catalog.Bundled, search),
		a.NewRoot(host.JoinPath(a.Dir, "skills"), catalog.User, search),
	}
	roots = append(roots, a.ListProjectRoots(dirs, search, ".claude")...)
	for _, root := range roots[1:] {
		if root.Path != "" {
			root.Path = filepath.Join(filepath.Dir(root.Path), "commands")
			root.HasCommands = true
			roots = append(roots, root)
		}
	}
	return append(roots, a.listPluginRoots(search)...)
}

// listPluginRoots returns the directories of each installed plugin's current version.
func (a *adapter) listPluginRoots(search host.Layout) (roots []host.Root) {
	installed := a.Settings.Read(host.JoinPath(a.Dir, "plugins", "installed_plugins.json"), settings.DecodeJSON).
		GetTree("plugins")
	for _, id := range slices.Sorted(maps.Keys(installed)) {
		// The first format has one record where the second has a list, one for each scope.
		records := append(installed.GetTrees(id), installed.GetTree(id))
		recordIndex := slices.IndexFunc(
			records,
			func(r settings.Tree) bool { return fsutil.IsWithin(r.GetString("projectPath"), a.WorkDir) },
		)
		if recordIndex < 0 {
			recordIndex = slices.IndexFunc(records, func(r settings.Tree) bool {
				return r.GetString("projectPath") == "" && r.GetString("installPath") != ""
			})
		}
		dir := records[max(recordIndex, 0)].GetString("installPath")
		if !filepath.IsAbs(dir) {
			continue
		}
		root := a.NewRoot("", catalog.User, search)
		manifest := settings.Tree(nil)
		if a.getLayers().Get("enabledPlugins", id) == true {
			manifest = host.ReadPluginManifest(dir, ".claude-plugin")
		} else {
			root.Blocker = host.NewDisabledFinding(
				fmt.Sprintf("its plugin %s is not enabled", id),
				"run: claude plugin enable "+termtext.QuoteArgument(id),
			)
		}
		name, _, _ := strings.Cut(id, "@")
		root.Plugin = cmp.Or(manifest.GetString("name"), name)
		root.Path = filepath.Join(dir, "commands")
		root.HasCommands = true
		roots = append(roots, root)
		root.HasCommands = false
		root.AllowsRootSkill = true
		for _, root.Path = range append([]string{filepath.Join(dir, "skills")}, host.ListPluginSkillDirs(dir, manifest)...) {
			roots = append(roots, root)
		}
	}
	return roots
}

func (a *adapter) IdentifySkill(s *host.Skill) *host.Finding {
	// A skills directory may also contain an unpacked plugin.
	if len(s.PathSegments) == 3 && s.PathSegments[1] == "skills" && s.Root.Plugin == "" {
		s.Plugin = host.ReadPluginManifest(filepath.Join(s.Root.Path, s.PathSegments[0]), ".claude-plugin").
			GetString("name")
	}
	name := s.DirName()
	if s.Root.HasCommands {
		name = strings.Join(append(slices.Clone(s.PathSegments), name), ":")
		s.Name = ""
	}
	plugin := cmp.Or(s.Root.Plugin, s.Plugin)
	if s.Name != "" && !strings.ContainsAny(s.Name, " \t\n") {
		s.AliasName = host.QualifyName(plugin, s.Name)
	}
	s.Name = host.QualifyName(plugin, name)
	switch {
	case name == "synced" && s.Root.Scope == catalog.User && plugin == "":
		return &host.Finding{
			Step:   host.StepFound,
			State:  host.Misplaced,
			Reason: "Claude Code keeps the directory name synced for skills from an account",
			Fix:    "rename the directory",
		}
	case s.File.Size() > maxFileBytes:
		return host.NewTooLargeFinding(s, maxFileBytes, "")
	}
	return nil
}

// denyRule is a rule of permissions.deny that concerns the Skill tool.
type denyRule struct {
	wholeTool, isPrefix bool
	name, fix           string
}

func (a *adapter) readDenials() (denials []denyRule) {
	for _, layer := range a.getLayers() {
		for _, rule := range layer.GetStrings("permissions", "deny") {
			if pattern, ok := strings.CutPrefix(rule, "Skill("); ok || rule == "Skill" {
				name, isPrefix := strings.CutSuffix(strings.TrimPrefix(strings.TrimSuffix(pattern, ")"), "/"), ":*")
				denials = append(
					denials,
					denyRule{
						!ok,
						isPrefix,
						strings.TrimSuffix(name, " *"),
						fmt.Sprintf("remove %q from permissions.deny in %s", rule, termtext.Path(layer.Path)),
					},
				)
			}
		}
	}
	return denials
}

func (a *adapter) CheckEnabled(s *host.Skill) *host.Finding {
	for _, denial := range a.getDenials() {
		if denial.wholeTool {
			return host.NewDisabledFinding(
				"permissions.deny takes away the Skill tool, and every skill with it",
				denial.fix,
			)
		} else if denial.name == s.Name || denial.isPrefix && strings.HasPrefix(s.Name, denial.name) {
			s.AddNote(
				*host.NewDisabledFinding("it is listed, but permissions.deny makes the Skill tool "+
					"refuse it", denial.fix),
			)
		}
	}
	isPlugin := s.Root.Plugin != "" || s.Plugin != ""
	if isPlugin && s.IsFromBody {
		return host.NewInvalidFinding(
			1,
			"it has no description, without which a plugin's skill is not listed",
			frontmatter.MissingDescriptionFix,
		)
	}
	layer := a.getLayers().Find("skillOverrides", s.Name)
	switch mode := layer.GetString("skillOverrides", s.Name); {
	case isPlugin:
	case mode == "off" || mode == "user-invocable-only":
		return host.NewDisabledFinding(
			fmt.Sprintf("skillOverrides sets it to %q", mode),
			fmt.Sprintf("remove %q from skillOverrides in %s", s.Name, termtext.Path(layer.Path)),
		)
	case mode == "name-only":
		s.IsNameOnly = true
	}
	return nil
}

const maxFileBytes = 1_000_000

// GetTranscriptPattern implements host.TranscriptStore.
func (*adapter) GetTranscriptPattern() string { return "projects/*/*.jsonl" }

// The optional interfaces that the adapter implements.
var (
	_ host.BuiltInProvider           = (*adapter)(nil)
	_ host.SessionStore              = (*adapter)(nil)
	_ host.SubdirectoryLoader        = (*adapter)(nil)
	_ host.TranscriptStore           = (*adapter)(nil)
	_ connector.CommandHookInstaller = (*adapter)(nil)
	_ connector.OverrideWriter       = (*adapter)(nil)
	_ mcpconfig.Provider             = (*adapter)(nil)
)

// ListSubdirectoryRoots implements host.SubdirectoryLoader. Claude Code loads a subdirectory's skills once it has
// read a file there.
func (a *adapter) ListSubdirectoryRoots(searchDirs []string) (roots []*host.Root) {
	var claudeDirs []string
	for _, dir := range searchDirs {
		claudeDirs = append(claudeDirs, discovery.FindDirs(dir, ".claude")...)
	}
	for _, dir := range claudeDirs {
		skills := a.ResolveRoot(catalog.Root{Path: filepath.Join(dir, "skills"), Scope: catalog.Project})
		commands := *skills
		commands.Path = filepath.Join(dir, "commands")
		commands.HasCommands = true
		roots = append(
			roots,
			slices.DeleteFunc(
				[]*host.Root{skills, &commands},
				func(r *host.Root) bool { return !fsutil.IsDir(r.Path) },
			)...)
	}
	return roots
}
