// Package gitignore asks git whether a file can be committed, and selects the rule that prevents it.
package gitignore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/termtext"
)

const (
	ignoreFileName = ".gitignore"
	maxFileBytes   = 16 << 20
)

// Status is git's view of one file, which need not exist.
type Status struct {
	Path    string // with symlinks resolved, which is the path that git matches
	Tracked bool
	Ignored bool
	// GitErr is set if git could not be asked. The file then counts as neither tracked nor ignored.
	GitErr error

	top, gitDir string // "" outside a work tree
	// ruleFile is the ignore file that has the deciding pattern, which isNegated if it starts with "!".
	ruleFile  string
	isNegated bool
}

// InWorkTree reports whether the file is in a git work tree.
func (s *Status) InWorkTree() bool { return s.top != "" }

// Inspect returns the status of the file that a write to path reaches.
func Inspect(path string) (*Status, error) {
	target, err := fsutil.ResolveWriteTarget(path)
	if err != nil {
		return nil, err
	}
	return inspectResolved(target), nil
}

// InspectSymlink returns the status of the symlink at path, not that of its target.
func InspectSymlink(path string) (*Status, error) {
	parent, err := fsutil.ResolveWriteTarget(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	return inspectResolved(filepath.Join(parent, filepath.Base(path))), nil
}

func inspectResolved(path string) *Status {
	s := &Status{Path: path}
	checkout := findCheckout(filepath.Dir(path))
	if checkout == "" {
		return s
	}
	if err := s.queryGit(checkout); err != nil {
		return &Status{Path: path, top: checkout, gitDir: filepath.Join(checkout, ".git"),
			GitErr: fmt.Errorf("git cannot tell whether %s is committed: %w", termtext.Path(path), err)}
	}
	return s
}

// findCheckout is gitrepo.FindRoot, but like git it skips a .git directory that has no object store.
func findCheckout(dir string) string {
	top := gitrepo.FindRoot(dir)
	if top == "" || top == filepath.Dir(top) {
		return top
	}
	info, err := os.Stat(filepath.Join(top, ".git"))
	_, objectsErr := os.Stat(filepath.Join(top, ".git", "objects"))
	if err == nil && info.IsDir() && errors.Is(objectsErr, fs.ErrNotExist) {
		return findCheckout(filepath.Dir(top))
	}
	return top
}

func (s *Status) queryGit(checkout string) error {
	gitDir, err := runGit(checkout, "", "rev-parse", "--git-common-dir")
	if err != nil {
		return err
	}
	s.top = checkout
	s.gitDir = userdirs.Expand(strings.TrimSuffix(gitDir, "\n"), checkout)
	tracked, err := runGit(s.top, "", "--literal-pathspecs", "ls-files", "--", s.getRelativePath())
	if err != nil {
		return err
	}
	s.Tracked = tracked != ""
	match, err := runGit(s.top, "./"+s.getRelativePath()+"\x00", "check-ignore", "--no-index", "-v", "-z", "--stdin")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil // no pattern matches
	}
	if fields := strings.Split(match, "\x00"); len(fields) > 2 { // file, line, pattern, path
		s.ruleFile = userdirs.Expand(fields[0], s.top)
		s.isNegated = strings.HasPrefix(fields[2], "!")
		s.Ignored = !s.isNegated && !s.Tracked
	}
	return err
}

func (s *Status) getRelativePath() string {
	relative, _ := filepath.Rel(s.top, s.Path) // both are absolute
	return filepath.ToSlash(relative)
}

func runGit(dir, input string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "core.fsmonitor=false"}, args...)...)
	// A git hook's variables describe the repository that runs the hook, which may not be the one in dir.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
	})
	var stderr bytes.Buffer
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if message, _, _ := strings.Cut(stderr.String(), "\n"); err != nil && message != "" {
		err = fmt.Errorf("%w: %s", err, termtext.Line(message))
	}
	return string(output), err
}

// Rule is the patterns that an ignore file must contain for git to ignore one file.
type Rule struct {
	File        string
	BoundaryDir string // the directory that File must not resolve out of
	Patterns    []string
}

// SelectRule returns the rule that makes git ignore the file without a change to any shared file. It is
// empty outside a work tree. The rule goes into info/exclude unless a negated pattern would override it.
func (s *Status) SelectRule() (Rule, error) {
	if !s.InWorkTree() {
		return Rule{}, nil
	}
	if s.Tracked {
		return Rule{}, fmt.Errorf("%s is committed", termtext.Path(s.Path))
	}
	adjacent := BuildAdjacentRule(s.Path)
	adjacent.BoundaryDir = s.top
	isPrivate := len(adjacent.Patterns) > 1
	exclude := filepath.Join(s.gitDir, "info", "exclude")
	usesAdjacent := isPrivate && (s.ruleFile == adjacent.File || s.GitErr != nil && filepath.Dir(s.Path) != s.top)
	if !s.isNegated && !usesAdjacent && isInside(s.gitDir, exclude) {
		return Rule{exclude, s.gitDir, []string{escapePattern(s.getRelativePath())}}, nil
	}
	ignoreFile, err := InspectSymlink(adjacent.File)
	if err != nil {
		return Rule{}, err
	}
	if !isPrivate || ignoreFile.Tracked {
		return Rule{}, fmt.Errorf("git would not ignore %s; list it in %s",
			termtext.Path(s.Path), termtext.Path(adjacent.File))
	}
	return adjacent, nil
}

func isInside(dir, path string) bool {
	realDir, dirErr := fsutil.ResolveWriteTarget(dir)
	target, err := fsutil.ResolveWriteTarget(path)
	return dirErr == nil && err == nil && confine.IsInWorkTree(realDir, target)
}

// BuildAdjacentRule returns a rule for the .gitignore in the directory of path, which overrides every other
// ignore file, and also applies in a repository that is created later. A new .gitignore ignores itself too.
func BuildAdjacentRule(path string) Rule {
	rule := Rule{File: filepath.Join(filepath.Dir(path), ignoreFileName)}
	rule.Patterns = []string{escapePattern(filepath.Base(path))}
	self := escapePattern(ignoreFileName)
	info, err := os.Lstat(rule.File)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && containsLine(rule.File, self) {
		rule.Patterns = append(rule.Patterns, self)
	}
	return rule
}

func containsLine(path, line string) bool {
	text, _ := textfile.Read(path, maxFileBytes)
	return slices.Contains(strings.Split(text, "\n"), line)
}

// escapePattern returns the pattern that matches only the slash-separated relative path.
func escapePattern(path string) string {
	escaper := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	return "/" + escaper.Replace(path)
}
