package instructions

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/gitignore"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/manifest"
)

const maxFileBytes = 16 << 20

// Change is the current and the planned text of one file.
type Change struct {
	Path          string
	Exists        bool
	Before, After string
	// RemovesFile is set when the block was the file's only content. For some hosts an empty file shadows another.
	RemovesFile bool
	// IgnoreRule must be in effect before a local file is written. It is empty for any other file.
	IgnoreRule gitignore.Rule

	raw     []byte
	encoded []byte
}

// IsNeeded reports whether the planned text differs from the current text.
func (c *Change) IsNeeded() bool { return c.Before != c.After }

// Apply writes or removes the file, unless another program has changed it meanwhile.
func (c *Change) Apply() error {
	if err := textfile.ReplaceIfUnchanged(c.Path, c.raw, c.encoded, 0o644); err != nil || !c.RemovesFile {
		return err
	}
	return os.Remove(c.Path)
}

// HasBlock reports whether the file at path contains a start marker.
func HasBlock(path string) bool {
	text, _ := textfile.Read(path, maxFileBytes)
	return strings.Contains(text, strings.TrimSuffix(Start, " -->"))
}

// Plan is the changes to one project's instruction files.
type Plan struct {
	Changes []*Change
	// SharedFiles are the instruction files that get no block from a personal manifest, since git can commit them.
	SharedFiles []string
}

// PlanWrite puts body into each instruction file of the project in dir. It fails if any one cannot
// be changed, so that a project's files never disagree.
func PlanWrite(p *manifest.Project, dir, body string) (*Plan, error) {
	targets, sharedFiles, err := selectTargets(p, dir)
	if err != nil {
		return nil, err
	}
	changes, err := planTargets(p, dir, targets, func(t target, text string) (string, error) {
		if t.isObsolete {
			return Remove(text)
		}
		return Splice(text, t.preamble+body)
	})
	return &Plan{changes, sharedFiles}, err
}

// PlanRemoval plans the removal of the block from each instruction file of the project in dir.
func PlanRemoval(p *manifest.Project, dir string) (*Plan, error) {
	names := listDefaultNames(dir)
	if p.Files != nil {
		names = p.Files
	}
	targets := buildTargets(dir, names)
	if p.File.Repo == "" {
		targets = append(targets, listLocalBlocks(dir)...)
	}
	return planRemoval(p, dir, targets)
}

// PlanLocalRemoval plans the removal of the block from the local instruction files in dir.
func PlanLocalRemoval(dir string) (*Plan, error) {
	return planRemoval(&manifest.Project{File: &manifest.File{Trusted: true}}, dir, listLocalBlocks(dir))
}

func planRemoval(p *manifest.Project, dir string, targets []target) (*Plan, error) {
	changes, err := planTargets(p, dir, targets, func(_ target, text string) (string, error) { return Remove(text) })
	return &Plan{Changes: changes}, err
}

// editFunc returns the new text of a target.
type editFunc func(t target, text string) (string, error)

func planTargets(p *manifest.Project, dir string, targets []target, edit editFunc) ([]*Change, error) {
	var changes []*Change
	var resolvedPaths []string
	for _, t := range targets {
		resolved, err := resolveConfined(p, dir, t.path)
		if err != nil {
			return nil, err
		}
		if index := slices.Index(resolvedPaths, resolved); index >= 0 {
			changes[index].RemovesFile = changes[index].RemovesFile && changes[index].Path == t.path
			continue // a symlink to a file that is already planned
		}
		change, err := planChange(t.path, func(text string) (string, error) { return edit(t, text) })
		if err != nil {
			return nil, err
		}
		change.IgnoreRule = t.ignoreRule
		changes = append(changes, change)
		resolvedPaths = append(resolvedPaths, resolved)
	}
	return changes, nil
}

// resolveConfined returns the file that a write to path would reach. A repository's symlinks and manifest are
// untrusted, so they may resolve only to Markdown files inside it.
func resolveConfined(p *manifest.Project, dir, path string) (string, error) {
	target, err := fsutil.ResolveWriteTarget(path)
	if err != nil {
		return "", err
	}
	if p.File.Trusted && !fsutil.IsWithin(dir, path) {
		return target, nil
	}
	top := cmp.Or(gitrepo.FindRoot(dir), dir)
	if !p.File.Trusted {
		top = p.File.Repo
	}
	if top, err = filepath.EvalSymlinks(top); err != nil {
		return "", err
	}
	if !confine.IsInWorkTree(top, target) {
		return "", fmt.Errorf("%s leads to %s, outside the project's own files; to write there, name that file "+
			"under files: in your own manifest", path, target)
	}
	if (isSymlink(path) || !p.File.Trusted) && !isDocument(target) {
		return "", fmt.Errorf("%s is not a Markdown file", target)
	}
	return target, nil
}

func isSymlink(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func isDocument(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return slices.Contains([]string{".md", ".mdc", ".markdown", ".cursorrules"}, extension)
}

func planChange(path string, edit func(string) (string, error)) (*Change, error) {
	raw, err := textfile.ReadBytes(path, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	file := textfile.NewEditable(raw)
	if strings.Contains(file.Text, "\x00") || !bytes.Equal(file.Encode(file.Text), raw) {
		return nil, fmt.Errorf("%s is not UTF-8, or UTF-16 with a byte order mark; save it as one of them", path)
	}
	change := &Change{Path: path, Exists: err == nil, Before: file.Text, raw: raw}
	if change.After, err = edit(file.Text); err != nil {
		if located, ok := errors.AsType[*diagnostic.Diagnostic](err); ok {
			err = fmt.Errorf("%s:%d: %s", path, located.Line, located.Message)
		}
		return nil, err
	}
	change.encoded = file.Encode(change.After)
	change.RemovesFile = change.IsNeeded() && change.After == "" && !isSymlink(path)
	return change, nil
}
