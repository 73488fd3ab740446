package connector

import (
	"bytes"
	"encoding/json"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/termtext"
)

// HookState is whether a host will run the hook.
type HookState struct {
	Installed bool
	Problem   string // why it will not run
	Fix       string

	Command []string // the program and its arguments; nil if they cannot be parsed
}

// MaxGeneratedFileBytes limits a plugin or a self-routing skill that is read back.
const MaxGeneratedFileBytes = 1 << 20

// DescribeProblem returns why the hook does not run, with the fix, or "" if it runs.
func (s *HookState) DescribeProblem() string {
	switch {
	case !s.Installed:
		return "the hook is not installed; run `skillroute setup`"
	case s.Problem != "":
		return "the hook does not run, because " + s.Problem + "; " + s.Fix
	}
	return ""
}

// GetHookState returns the state of the hook when h starts in workDir.
func GetHookState(h *host.Host, workDir string) HookState {
	state := GetHookInstaller(h).ReadHookState(workDir)
	if len(state.Command) > 0 && IsDeadProgram(state.Command[0]) {
		state.SetProblem(DescribeDeadProgram(state.Command[0]), "run `skillroute setup`")
	}
	return state
}

// SetProblem replaces any earlier problem.
func (s *HookState) SetProblem(problem, fix string) {
	s.Problem = problem
	s.Fix = fix
}

// SetDisabledBy records that setting disables the hook. A nil setting records nothing.
func (s *HookState) SetDisabledBy(setting *DisablingSetting) {
	if setting != nil {
		s.SetProblem("hooks are switched off", "change "+setting.Describe())
	}
}

// SetFileIgnored records that the host ignores the hooks file at path, because it is not strict JSON.
func (s *HookState) SetFileIgnored(path string) {
	s.SetProblem("it ignores all of "+termtext.Path(path)+", which is not plain JSON", PlainJSONFix)
}

// IsInvalidJSON reports whether the file at path has content that is not strict JSON. With decodesText, a byte order
// mark and UTF-16 are accepted.
func IsInvalidJSON(path string, decodesText bool) bool {
	raw, err := textfile.ReadBytes(path, settings.MaxFileBytes)
	if decodesText {
		raw = []byte(textfile.Decode(raw))
	}
	return err == nil && len(bytes.TrimSpace(raw)) > 0 && !json.Valid(raw)
}

// DisablingSetting is a setting that stops a host from running the user's hooks.
type DisablingSetting struct {
	Key  string // dotted
	Path string // of the settings file or the policy store
}

// Describe returns the setting's key and location, for a message.
func (s *DisablingSetting) Describe() string { return s.Key + " in " + termtext.Path(s.Path) }

// MatchSetting returns the setting at keys if its effective value in layers is disablingValue, and otherwise nil.
func MatchSetting(layers settings.Layers, disablingValue bool, keys ...string) *DisablingSetting {
	layer := layers.Find(keys...)
	if layer.Get(keys...) != disablingValue {
		return nil
	}
	return &DisablingSetting{configedit.FormatPath(keys), layer.Path}
}

// PlainJSONFix is the fix for a file that a host ignores because it is not strict JSON.
const PlainJSONFix = "save that file as UTF-8 without comments, trailing commas or a byte order mark"
