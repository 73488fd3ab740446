package connector

import (
	_ "embed"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

//go:embed assets/skill/SKILL.md
var skillTemplate string

// SkillName is the name of the self-routing skill.
const SkillName = "skillroute"

// GetSkillPath returns the path of the self-routing skill under skillsDir.
func GetSkillPath(skillsDir string) string { return filepath.Join(skillsDir, SkillName, "SKILL.md") }

// skillInstaller installs the self-routing skill in a host whose hooks cannot add context to a prompt.
type skillInstaller struct{ host *host.Host }

func (s skillInstaller) getSkillsDir() string { return filepath.Join(s.host.Dir, "skills") }

func (s skillInstaller) GetHookFile() string { return GetSkillPath(s.getSkillsDir()) }

func (s skillInstaller) PlanHook(plan *Plan, program Program) error {
	plan.Edits = append(plan.Edits, BuildSkillEdit(s.getSkillsDir(), program, "--for", s.host.Name))
	plan.NoteOnChange = "Its hooks cannot add to a prompt, so it gets a skill that tells the agent to ask skillroute."
	return nil
}

func (s skillInstaller) ReadHookState(string) HookState {
	return HookState{Installed: !fsutil.IsMissing(s.GetHookFile()), Command: ReadSkillCommand(s.getSkillsDir())}
}

// BuildSkillEdit returns the edit that installs the self-routing skill in dir. flags are added to its command.
func BuildSkillEdit(dir string, program Program, flags ...string) journal.Edit {
	command := FormatShellCommand(
		slices.Concat([]string{program.Path, "route", "-", "--format", "json"}, flags, program.Flags),
	)
	if program.Home != "" {
		command = "SKILLROUTE_HOME=" + FormatShellCommand([]string{program.Home}) + " " + command
	}
	content := strings.Replace(skillTemplate, "COMMAND", command, 1)
	return journal.Edit{Path: GetSkillPath(dir), Content: []byte(content), Repair: func(edited []byte) []byte {
		file := textfile.NewEditable(edited)
		current := parseSkillCommand(file.Text)
		if len(current) == 0 {
			return edited
		}
		return file.Encode(program.ReplaceDeadProgram(file.Text, current[0]))
	}}
}

// ReadSkillCommand returns the command of the self-routing skill in skillsDir, or nil.
func ReadSkillCommand(skillsDir string) []string {
	text, _ := textfile.Read(GetSkillPath(skillsDir), MaxGeneratedFileBytes)
	return parseSkillCommand(text)
}

// parseSkillCommand returns the words of the route command in the skill's text, from the program on, or nil.
func parseSkillCommand(text string) []string {
	for line := range strings.Lines(text) {
		command, _, hasHereDocument := strings.Cut(line, "<<")
		words, _ := shell.Fields(command, nil) // runs nothing
		if index := slices.Index(words, "route"); hasHereDocument && index > 0 {
			return words[index-1:]
		}
	}
	return nil
}
