package host

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/discovery"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Root is a directory that a host searches, with the rules of that search.
type Root struct {
	catalog.Root
	Layout

	Rank        int      // among the host's roots; lower wins
	Blocker     *Finding // why the host skips the whole directory
	HasCommands bool     // it contains Claude Code's commands, a Markdown file each
}

// UnlimitedDepth exceeds the depth of any path that the system can open.
const UnlimitedDepth = 2048

// Layout is the directory structure in which a host finds skills under a root.
type Layout struct {
	MaxDepth          int  // of the deepest skill's directory
	EntersDotDirs     bool // it enters directories whose names start with a dot
	EntersNodeModules bool // it enters node_modules
	ConfinesSymlinks  bool // symlink targets must be inside the root
	AllowsRootSkill   bool // it loads a SKILL.md that is directly in the root
	HasAllowlist      bool // OpenClaw's skills.allowBundled applies
}

// NewRoot returns a root at path that belongs to h.
func (h *Host) NewRoot(path string, scope catalog.Scope, search Layout) Root {
	return Root{
		Root:   catalog.Root{Path: path, Scope: scope, Host: h.Name, Hidden: search.EntersDotDirs},
		Layout: search,
	}
}

// NewProjectRoot returns a root at path that belongs to the project in projectDir.
func (h *Host) NewProjectRoot(projectDir, path string, search Layout) Root {
	root := h.NewRoot(path, catalog.Project, search)
	root.ProjectDir = projectDir
	return root
}

// ListProjectRoots returns NAME/skills in each of dirs for each of dirNames. It skips the home directory, whose skills
// are the user's.
func (h *Host) ListProjectRoots(dirs []string, search Layout, dirNames ...string) (roots []Root) {
	for _, dir := range dirs {
		for _, dirName := range dirNames {
			if dir != h.Home {
				roots = append(roots, h.NewProjectRoot(dir, filepath.Join(dir, dirName, "skills"), search))
			}
		}
	}
	return roots
}

// rankRoots sets each root's Rank, and removes the roots with an empty or repeated path.
func rankRoots(roots []Root) (ranked []Root) {
	for _, root := range roots {
		if root.Path == "" || slices.ContainsFunc(ranked, func(r Root) bool { return r.Path == root.Path }) {
			continue
		}
		if filepath.Base(filepath.Dir(root.Path)) == ".agents" {
			root.Host = "" // hosts share this directory
		}
		root.Rank = len(ranked)
		ranked = append(ranked, root)
	}
	return ranked
}

// MarkNested marks roots in which the host searches skill directories for nested skills.
func MarkNested(roots []Root) []Root {
	for i := range roots {
		roots[i].Nested = true
	}
	return roots
}

// ResolveRoot returns the host's root at a path. Any other directory gets the layout of the user's root.
func (h *Host) ResolveRoot(given catalog.Root) *Root {
	roots := h.listAllRoots()
	if index := slices.IndexFunc(roots, func(r Root) bool { return r.Path == given.Path }); index >= 0 {
		return &roots[index]
	}
	root := Root{Root: given, Layout: Layout{MaxDepth: discovery.MaxDepth}, Rank: len(roots)}
	if own := h.FindUserRoot(); own != nil {
		root.Layout = own.Layout
		root.Nested = own.Nested
	}
	root.AllowsRootSkill = true
	return &root
}

// FindUserRoot returns the directory where the user's skills belong, or nil if there is no home directory.
func (h *Host) FindUserRoot() *Root {
	roots := h.listAllRoots()
	if index := slices.IndexFunc(
		roots,
		func(r Root) bool { return r.Scope == catalog.User && !r.ConfinesSymlinks && r.Blocker == nil },
	); index >= 0 {
		return &roots[index]
	}
	return nil
}

// checkLocation returns why the host's search of s.Root does not reach s.Path, or nil.
func (h *Host) checkLocation(s *Skill) *Finding {
	root := s.Root
	dir := filepath.Dir(s.Path)
	stop := func(fix, format string, args ...any) *Finding {
		return &Finding{Step: StepFound, State: Misplaced, Reason: fmt.Sprintf(format, args...), Fix: fix}
	}
	moveUp := func() string {
		return "move or link its directory to " + termtext.Path(filepath.Join(root.Path, filepath.Base(dir)))
	}
	if name := filepath.Base(s.Path); name != skill.FileName && !fsutil.Exists(filepath.Join(dir, skill.FileName)) {
		if strings.EqualFold(name, skill.FileName) {
			return stop(
				"rename it to "+skill.FileName,
				"the file is spelt %s, and %s reads only %s",
				name,
				h.Title,
				skill.FileName,
			)
		}
		return stop(
			"move it to "+termtext.Path(filepath.Join(strings.TrimSuffix(s.Path, filepath.Ext(name)), skill.FileName)),
			"it is a loose file, and a skill is a directory that contains a %s",
			skill.FileName,
		)
	}
	if len(s.PathSegments) == 0 && !root.AllowsRootSkill {
		return stop("move it into a directory of its own there", "its %s lies in the root itself", skill.FileName)
	}
	for i, dirName := range s.PathSegments {
		if strings.HasPrefix(dirName, ".") && !root.EntersDotDirs ||
			dirName == "node_modules" && !root.EntersNodeModules {
			hidden := stop(
				"rename "+termtext.Line(dirName)+", or move the skill out of it",
				"%s does not search a directory named %s",
				h.Title,
				termtext.Line(dirName),
			)
			hidden.IsIntentional = true
			return hidden
		}
		if i == 0 || root.Nested || s.Plugin != "" {
			continue
		}
		if outer := filepath.Join(root.Path, filepath.Join(s.PathSegments[:i]...)); fsutil.Exists(
			filepath.Join(outer, skill.FileName),
		) {
			return stop(
				moveUp(),
				"it lies inside the skill %s, where %s stops searching",
				termtext.Path(outer),
				h.Title,
			)
		}
	}
	if len(s.PathSegments) > root.MaxDepth && s.Plugin == "" {
		return stop(
			moveUp(),
			"it is nested %d directories deep in %s, and %s looks only %d deep",
			len(s.PathSegments),
			termtext.Path(root.Path),
			h.Title,
			root.MaxDepth,
		)
	}
	return nil
}

// formatLinkCommand returns the command that links a skill's directory into root.
func formatLinkCommand(dir, root string) string {
	if runtime.GOOS == "windows" {
		return fmt.Sprintf("copy its directory into %s", termtext.Path(root))
	}
	command := fmt.Sprintf("ln -s %s %s/", quoteShellPath(dir), quoteShellPath(root))
	if !fsutil.IsDir(root) {
		command = "mkdir -p " + quoteShellPath(root) + " && " + command
	}
	return "run: " + command
}

// quoteShellPath quotes path as one shell word.
func quoteShellPath(path string) string {
	path, inHome := strings.CutPrefix(userdirs.Abbreviate(path), "~/")
	quoted, _ := syntax.Quote(path, syntax.LangBash) // it fails only on a NUL, which no path contains
	if inHome {
		return "~/" + quoted
	}
	return quoted
}

// AssignOwners attributes each root in a directory .NAME to the host NAME, for each of hostNames. It is for a host
// that also searches other hosts' directories.
func AssignOwners(roots []Root, hostNames ...string) []Root {
	for i, root := range roots {
		name, isDotDir := strings.CutPrefix(filepath.Base(filepath.Dir(root.Path)), ".")
		if isDotDir && slices.Contains(hostNames, name) {
			roots[i].Host = name
		}
	}
	return roots
}
