package connector

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Program is the command with which a host starts skillroute.
type Program struct {
	Path  string
	Flags []string // that choose the configuration and the manifest
	Home  string   // SKILLROUTE_HOME, which a host may not inherit; "" if it is not set
}

// IsDeadProgram reports whether path is absolute and is not an executable file.
func IsDeadProgram(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	_, err := exec.LookPath(path)
	return err != nil
}

// DescribeDeadProgram returns the problem with a path for which IsDeadProgram is true.
func DescribeDeadProgram(path string) string {
	if fsutil.IsMissing(path) {
		return "it runs " + termtext.Path(path) + ", which is gone"
	}
	return "it runs " + termtext.Path(path) + ", which is not executable"
}

// ReplaceDeadProgram replaces oldPath with p.Path in shell source text, if oldPath no longer runs.
func (p Program) ReplaceDeadProgram(text, oldPath string) string {
	if !IsDeadProgram(oldPath) {
		return text
	}
	var replacements []string
	for _, spelling := range []string{FormatShellCommand([]string{oldPath}), userdirs.Abbreviate(oldPath)} {
		for _, quote := range []string{`"`, "'", ""} {
			replacements = append(replacements, quote+spelling+quote, FormatShellCommand([]string{p.Path}))
		}
	}
	return strings.NewReplacer(replacements...).Replace(text)
}

// InheritFlags returns p with the --config and --manifest of the hook installed in h, where p has none.
func (p Program) InheritFlags(h *host.Host) Program {
	return p.InheritCommandFlags(GetHookState(h, userdirs.Home()).Command)
}

// InheritCommandFlags returns p with the --config and --manifest of installedCommand, where p has none.
func (p Program) InheritCommandFlags(installedCommand []string) Program {
	var flags []string
	for _, flag := range []string{"--config", "--manifest"} {
		if index := slices.Index(p.Flags, flag); index >= 0 {
			flags = append(flags, p.Flags[index:index+2]...)
			continue
		}
		index := slices.Index(installedCommand, flag)
		if index >= 0 && index+1 < len(installedCommand) && !fsutil.IsMissing(installedCommand[index+1]) {
			flags = append(flags, flag, filepath.FromSlash(installedCommand[index+1]))
		}
	}
	p.Flags = flags
	return p
}

// BuildHookArgs returns the command line of the hook for a host.
func (p Program) BuildHookArgs(hostName string) []string {
	args := append([]string{p.Path, "hook", "--for", hostName}, p.Flags...)
	if p.Home != "" {
		args = append(args, "--home", p.Home)
	}
	return args
}

// FormatShellCommand joins arguments for a shell. It uses forward slashes on Windows, which every shell accepts and Git
// Bash requires.
func FormatShellCommand(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		// fails only on a zero byte, which no path has
		words[i], _ = syntax.Quote(filepath.ToSlash(arg), syntax.LangBash)
	}
	return strings.Join(words, " ")
}
