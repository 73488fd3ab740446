package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

const trustInstructions = "start Codex, type /hooks, review the three skillroute hooks and trust them"

func (a *adapter) PlanHook(plan *connector.Plan, program connector.Program) error {
	plan.NoteOnChange = "One step is yours: Codex skips a new or changed hook until you trust it there."
	if note := a.DescribeHookRemoval(); note != "" {
		plan.NoteOnChange += " " + note
	}
	return a.GetCommandHooks().Install(plan, program)
}

// DescribeHookRemoval implements connector.HookRemovalAdvisor. Codex trusts a hook by its index, so the hooks after
// handler become untrusted.
func (a *adapter) DescribeHookRemoval() string {
	hooks := a.GetCommandHooks()
	doc, err := journal.Read(hooks.File, configedit.JSON)
	if err != nil {
		return ""
	}
	for _, event := range hooks.Events {
		if handler := hooks.FindHandler(doc, event.Name); handler != nil &&
			doc.Has("hooks", event.Name, strconv.Itoa(handler.Group+1)) {
			return "Your hooks that came after skillroute's move up, and Codex skips them until you trust them " +
				"again in /hooks."
		}
	}
	return ""
}

// isTrusted reports whether the user has trusted a handler. Only Codex writes that setting.
func (a *adapter) isTrusted(file, event string, found *connector.Handler) bool {
	config, err := journal.Read(a.ConfigFile, configedit.TOML)
	if err != nil {
		return false
	}
	keySuffix := fmt.Sprintf(":%s:%d:%d", event, found.Group, found.Index)
	key := file + keySuffix
	if !config.Has("hooks", "state", key) {
		key = filepath.Join(fsutil.RealPath(filepath.Dir(file)), filepath.Base(file)) + keySuffix
	}
	enabled, _ := config.Get("hooks", "state", key, "enabled")
	trusted, recorded := config.Get("hooks", "state", key, "trusted_hash")
	// Trust applies to one command line. The hash is unknown for a handler with fields that setup does not write.
	if len(found.Fields) != 3 || found.Fields["timeout"] == nil {
		return recorded && enabled != false
	}
	handler := maps.Clone(found.Fields)
	handler["async"] = false
	var canonical bytes.Buffer
	encoder := json.NewEncoder(&canonical)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]any{"event_name": event, "hooks": []any{handler}}) // it was decoded from JSON
	return enabled != false && trusted == "sha256:"+fsutil.ComputeDigest(bytes.TrimSpace(canonical.Bytes()))
}

// GetHookFile implements connector.HookInstaller.
func (a *adapter) GetHookFile() string { return filepath.Join(a.Dir, "hooks.json") }

// GetCommandHooks implements connector.CommandHookInstaller.
func (a *adapter) GetCommandHooks() connector.CommandHooks {
	events := []connector.HookEvent{
		{Name: "UserPromptSubmit"}, {Name: "SessionStart"}, {Name: "PostToolUse", Matcher: "Bash"},
	}
	return connector.CommandHooks{
		Host:    a.Host,
		File:    a.GetHookFile(),
		Timeout: connector.HookTimeoutSeconds,
		Events:  events,
	}
}

// ReadHookState implements connector.HookInstaller.
func (a *adapter) ReadHookState(workDir string) connector.HookState {
	hooks := a.GetCommandHooks()
	return hooks.ReadState(func(state *connector.HookState, doc configedit.Document, _ *connector.Handler) {
		for _, event := range []struct{ name, trustKey string }{
			{"UserPromptSubmit", "user_prompt_submit"}, {"SessionStart", "session_start"},
		} {
			handler := hooks.FindHandler(doc, event.name)
			if handler == nil {
				state.SetProblem("its "+event.name+" hook is missing",
					"run `skillroute eject --for codex`, then `skillroute setup`")
			} else if !a.isTrusted(hooks.File, event.trustKey, handler) {
				state.SetProblem("you have not trusted it in Codex", trustInstructions)
			}
		}
		state.SetDisabledBy(a.findDisablingSetting(workDir))
		if connector.IsInvalidJSON(hooks.File, false) {
			state.SetFileIgnored(hooks.File)
		}
	})
}

// findDisablingSetting returns the setting that disables hooks in workDir, or nil.
func (a *adapter) findDisablingSetting(workDir string) *connector.DisablingSetting {
	paths := listManagedFiles(a.Dir)
	requirements, _ := settings.ReadLayers(paths[0])
	for _, dir := range gitrepo.ListAncestors(workDir) {
		paths = append(paths, getProjectFile(dir))
	}
	layers, _ := settings.ReadLayers(append(paths, a.ConfigFile, filepath.Join(getSystemDir(), "config.toml"))...)
	return cmp.Or(connector.MatchSetting(requirements, true, "allow_managed_hooks_only"), matchHooksFeature(layers))
}

// matchHooksFeature checks the hooks feature in the table at prefix, under its name and its deprecated alias.
func matchHooksFeature(layers settings.Layers, prefix ...string) *connector.DisablingSetting {
	for _, name := range []string{"hooks", "codex_hooks"} {
		keys := slices.Concat(prefix, []string{"features", name})
		if layers.Get(keys...) != nil {
			return connector.MatchSetting(layers, false, keys...)
		}
	}
	return nil
}

// findProfileSetting returns a setting that disables hooks in any profile, since a profile is selected at launch.
func (a *adapter) findProfileSetting() (found *connector.DisablingSetting) {
	profileFiles, _ := settings.ReadLayers(settings.ListFilesWithSuffix(a.Dir, ".config.toml")...)
	for _, layer := range profileFiles {
		found = cmp.Or(found, matchHooksFeature(settings.Layers{layer}))
	}
	user, _ := settings.ReadLayers(a.ConfigFile)
	for _, name := range slices.Sorted(maps.Keys(user.Find("profiles").GetTree("profiles"))) {
		found = cmp.Or(found, matchHooksFeature(user, "profiles", name))
	}
	return found
}
