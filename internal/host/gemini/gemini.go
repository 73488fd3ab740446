// Package gemini is the adapter for Gemini CLI: its roots, hook and overrides.
package gemini

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Describe returns the descriptor of Gemini CLI.
func Describe() host.Descriptor {
	return host.Descriptor{
		Name:       "gemini",
		Title:      "Gemini CLI",
		Executable: "gemini",
		Dialect:    frontmatter.ParseGemini,
		NewAdapter: newAdapter,
		Traits: host.Traits{
			SkillTool:         "activate_skill",
			CompactionMarker:  "<state_snapshot>",
			ListsDescriptions: true,
			HidesByName:       true,
		},
	}
}

type adapter struct {
	*host.Host
	host.RankPrecedence
	host.UnlimitedListing
	disabledIn func() map[string]string // the settings file, by a skill's name in lower case
}

func newAdapter(h *host.Host) host.Adapter {
	h.Dir = host.JoinPath(h.GetUserDir("GEMINI_CLI_HOME"), ".gemini")
	h.ConfigFile = host.JoinPath(h.Dir, "settings.json")
	return &adapter{Host: h, disabledIn: sync.OnceValue(func() map[string]string {
		files := map[string]string{}
		projectFile := filepath.Join(h.WorkDir, ".gemini", "settings.json")
		for _, layer := range h.Settings.ReadLayers(settings.DecodeJSONC, h.ConfigFile, projectFile) {
			for _, name := range layer.GetStrings("skills", "disabled") {
				files[strings.ToLower(name)] = layer.Path
			}
		}
		return files
	})}
}

func (a *adapter) ListRoots() []host.Root {
	search := host.Layout{MaxDepth: 1, AllowsRootSkill: true}
	roots := append(a.ListProjectRoots(a.Ancestry[:1], search, ".agents", ".gemini"),
		a.NewRoot(host.JoinPath(a.GetUserDir("GEMINI_CLI_HOME"), ".agents", "skills"), catalog.User, search),
		a.NewRoot(host.JoinPath(a.Dir, "skills"), catalog.User, search))
	for _, extension := range listSubdirs(host.JoinPath(a.Dir, "extensions")) {
		installed := a.Settings.Read(filepath.Join(extension, ".gemini-extension-install.json"), settings.DecodeJSON)
		if installed.GetString("type") == "link" && filepath.IsAbs(installed.GetString("source")) {
			extension = installed.GetString("source")
		}
		roots = append(roots, a.NewRoot(filepath.Join(extension, "skills"), catalog.Bundled, search))
	}
	return roots
}

func (a *adapter) IdentifySkill(s *host.Skill) *host.Finding {
	s.Name = cmp.Or(s.Name, s.DirName())
	return nil
}

func (a *adapter) CheckEnabled(s *host.Skill) *host.Finding {
	if file := a.disabledIn()[strings.ToLower(s.Name)]; file != "" {
		return host.NewDisabledFinding(
			"it is in skills.disabled",
			fmt.Sprintf("remove %q from that list in %s, and restart", s.Name, termtext.Path(file)),
		)
	}
	if s.Root.Scope == catalog.Project {
		s.AddNote(
			host.Finding{
				Step:   host.StepEnabled,
				State:  host.Conditional,
				Reason: "Gemini CLI reads a project's skills only in a directory that you have trusted",
			},
		)
	}
	return nil
}

// listSubdirs returns the paths of a directory's entries.
func listSubdirs(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// GetTranscriptPattern implements host.TranscriptStore.
func (*adapter) GetTranscriptPattern() string { return "tmp/*/chats/session-*.jsonl" }

// The optional interfaces that the adapter implements.
var (
	_ host.TranscriptStore           = (*adapter)(nil)
	_ connector.CommandHookInstaller = (*adapter)(nil)
	_ connector.OverrideWriter       = (*adapter)(nil)
)
