// Package opencode is the adapter for OpenCode: its roots, plugin and overrides.
package opencode

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Describe returns the descriptor of OpenCode.
func Describe() host.Descriptor {
	return host.Descriptor{
		Name:       "opencode",
		Title:      "OpenCode",
		Executable: "opencode",
		Dialect:    frontmatter.ParseOpenCode,
		NewAdapter: newAdapter,
		Traits: host.Traits{
			SkillTool:         "skill",
			ListsDescriptions: true,
			HidesByName:       true,
		},
	}
}

type adapter struct {
	*host.Host
	host.UnlimitedListing
	layers    func() settings.Layers
	wildcards func() map[string][]string // the patterns under permission.skill, by settings file
}

func newAdapter(h *host.Host) host.Adapter {
	h.Dir = host.JoinPath(h.GetUserDir("XDG_CONFIG_HOME", ".config"), "opencode")
	h.ConfigFile = host.JoinPath(h.Dir, "opencode.json")
	a := &adapter{Host: h, layers: sync.OnceValue(func() settings.Layers {
		var dirs, paths []string
		for _, dir := range h.Ancestry {
			dirs = append(dirs, filepath.Join(dir, ".opencode"))
		}
		for _, dir := range slices.Concat(dirs, h.Ancestry, []string{h.Dir}) {
			paths = append(paths, host.JoinPath(dir, "opencode.jsonc"), host.JoinPath(dir, "opencode.json"))
		}
		return h.Settings.ReadLayers(settings.DecodeJSONC, paths...)
	})}
	a.wildcards = sync.OnceValue(func() map[string][]string {
		patterns := map[string][]string{}
		for _, layer := range a.layers() {
			for key := range layer.GetTree("permission", "skill") {
				if strings.ContainsAny(key, "*?") {
					patterns[layer.Path] = append(patterns[layer.Path], key)
				}
			}
		}
		return patterns
	})
	return a
}

func (a *adapter) ListRoots() []host.Root {
	search := host.Layout{MaxDepth: host.UnlimitedDepth, EntersNodeModules: true, AllowsRootSkill: true}
	configDir := os.Getenv("OPENCODE_CONFIG_DIR")
	if configDir != "" {
		configDir = userdirs.Expand(configDir, a.WorkDir)
	}
	roots := append(a.ListProjectRoots(a.Ancestry, search, ".opencode"),
		a.NewRoot(host.JoinPath(a.Dir, "skills"), catalog.User, search),
		a.NewRoot(host.JoinPath(a.Home, ".opencode", "skills"), catalog.User, search),
		a.NewRoot(host.JoinPath(configDir, "skills"), catalog.User, search))
	for _, root := range roots {
		root.Path = strings.TrimSuffix(root.Path, "s") // it reads skill as well as skills in its own directories
		roots = append(roots, root)
	}
	external := search
	external.EntersDotDirs = true
	if !frontmatter.IsTrue(os.Getenv("OPENCODE_DISABLE_EXTERNAL_SKILLS")) {
		roots = slices.Concat(roots, a.ListProjectRoots(a.Ancestry, external, ".claude", ".agents"), []host.Root{
			a.NewRoot(host.JoinPath(a.Home, ".claude", "skills"), catalog.User, external),
			a.NewRoot(host.JoinPath(a.Home, ".agents", "skills"), catalog.User, external)})
	}
	if !fsutil.IsDir(a.Dir) {
		return host.AssignOwners(host.MarkNested(roots), "claude", "codex")
	}
	for _, layer := range a.layers() {
		for _, written := range layer.GetStrings("skills", "paths") {
			projectDir := filepath.Clean(strings.TrimSuffix(filepath.Dir(layer.Path), ".opencode"))
			// A repository's settings may not add a root outside the repository.
			if dir := userdirs.Expand(written, a.WorkDir); filepath.Dir(layer.Path) == a.Dir {
				roots = append(roots, a.NewRoot(dir, catalog.User, search))
			} else if fsutil.IsWithin(projectDir, dir) {
				roots = append(roots, a.NewProjectRoot(projectDir, dir, search))
			}
		}
	}
	return host.AssignOwners(host.MarkNested(roots), "claude", "codex")
}

func (a *adapter) IdentifySkill(s *host.Skill) *host.Finding {
	s.Name = cmp.Or(s.Name, s.DirName())
	return nil
}

// Shadows is always false: OpenCode's choice between duplicates is nondeterministic.
func (*adapter) Shadows(_, _ *host.Skill) bool { return false }

// CheckEnabled applies the rule for the exact name, else the longest matching pattern, since OpenCode's rules are
// ordered from general to specific.
func (a *adapter) CheckEnabled(s *host.Skill) *host.Finding {
	for _, layer := range a.layers() {
		best := "*"
		action := layer.GetString("permission", "skill")
		patterns := layer.GetTree("permission", "skill")
		for _, pattern := range a.wildcards()[layer.Path] {
			if matches, _ := path.Match(pattern, s.Name); matches &&
				(action == "" || len(pattern) > len(best) || len(pattern) == len(best) && pattern > best) {
				best = pattern
				action = patterns.GetString(pattern)
			}
		}
		if exact := patterns.GetString(s.Name); exact != "" {
			best = s.Name
			action = exact
		}
		if action == "deny" {
			return host.NewDisabledFinding(
				fmt.Sprintf("permission.skill denies %q", best),
				fmt.Sprintf(`add %q: "allow" at the end of permission.skill in %s`, s.Name, termtext.Path(layer.Path)),
			)
		} else if action != "" {
			break
		}
	}
	return nil
}

// The optional interfaces that the adapter implements.
var (
	_ connector.HookInstaller  = (*adapter)(nil)
	_ connector.OverrideWriter = (*adapter)(nil)
)
