package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

// LocateProgram returns a permanent path of this executable. If it runs from a temporary directory, that is the path of
// a copy, which the plan creates.
func LocateProgram(flags []string) (Program, Plan, error) {
	program := Program{Flags: flags}
	plan := Plan{Owner: PurposeProgram, Title: "skillroute itself"}
	if os.Getenv("SKILLROUTE_HOME") != "" {
		program.Home = userdirs.Config()
	}
	self, err := os.Executable()
	if err != nil {
		return program, plan, err
	}
	// A package manager's symlink on PATH remains valid after an upgrade replaces its versioned target.
	candidates := []string{self}
	for _, name := range []string{os.Args[0], "skillroute"} {
		if found, err := exec.LookPath(name); err == nil && fsutil.IsSameFile(found, self) {
			found, _ = filepath.Abs(found)
			candidates = slices.Insert(candidates, 0, found)
		}
	}
	copyPath := filepath.Join(userdirs.State(), "bin", filepath.Base(self))
	if index := slices.IndexFunc(
		candidates,
		func(path string) bool { return !isTemporaryPath(path) || path == copyPath },
	); index >= 0 {
		program.Path = candidates[index]
		return program, plan, nil
	}
	content, err := os.ReadFile(self)
	program.Path = copyPath
	plan.Edits = []journal.Edit{{Path: copyPath, Content: content, Mode: 0o755}}
	plan.Notes = []string{
		"It is running from a temporary directory, so hosts get a copy. After installing it for good, run setup again.",
	}
	return program, plan, err
}

func isTemporaryPath(path string) bool {
	if runtime.GOOS == "darwin" && (fsutil.IsWithin("/tmp", path) || fsutil.IsWithin("/private/tmp", path)) {
		return true // TMPDIR is elsewhere there
	}
	return fsutil.IsWithin(os.TempDir(), path) || strings.Contains(filepath.ToSlash(path), "/go-build")
}

// ListHookFiles returns the files that may contain the command of the hook of h.
func ListHookFiles(h *host.Host) []string {
	return []string{connector.GetHookInstaller(h).GetHookFile(), connector.GetSkillPath(filepath.Join(h.Dir, "skills"))}
}

// MentionsPath reports whether text contains path: as it is, escaped for JSON, with forward slashes,
// or relative to the home directory.
func MentionsPath(text, path string) bool {
	normalize := strings.NewReplacer(`\\`, "/", `\/`, "/", `\`, "/").Replace
	text = normalize(text)
	relative, isInHome := strings.CutPrefix(normalize(userdirs.Abbreviate(path)), "~")
	hasHomePrefix := func(prefix string) bool { return strings.Contains(text, prefix+relative) }
	return strings.Contains(text, normalize(path)) ||
		isInHome && slices.ContainsFunc([]string{"~", "}", "$HOME"}, hasHomePrefix)
}
