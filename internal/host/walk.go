package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/discovery"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// FileCache reads each skill file and each directory once, across all simulated hosts.
type FileCache struct {
	// Symlinks decides which symlinks a walk follows. It must not be nil.
	Symlinks *confine.Policy

	files, dirs sync.Map
}

// readFile takes a path with resolved directories, so that a symlinked library is read once.
func (d *FileCache) readFile(path string, policy *confine.Policy) *File {
	read, _ := d.files.LoadOrStore(path, sync.OnceValue(func() *File { return readFile(path, policy.CheckSymlink) }))
	return read.(func() *File)()
}

func (d *FileCache) readDir(dir string) ([]os.DirEntry, error) {
	list, _ := d.dirs.LoadOrStore(dir, sync.OnceValues(func() ([]os.DirEntry, error) { return os.ReadDir(dir) }))
	return list.(func() ([]os.DirEntry, error))()
}

// WalkError is a path under a root that cannot be searched.
type WalkError struct {
	Path string
	Finding
}

// dirState is what a walk records for one directory.
type dirState struct {
	template  Skill // the location fields of a skill in the directory
	skills    []*Skill
	isListed  bool // its entries were read
	obstacles []WalkError
}

type walkedDir = discovery.Dir[dirState]

// walkRoot returns the files under root that their author may consider skills, loaded as the host would load them. It
// searches further than the host, in order to report what the host misses. It searches inside skills only if the
// host does, or deep is set.
func (h *Host) walkRoot(cache *FileCache, root *Root, deep bool) (skills []*Skill, walkErrors []WalkError) {
	ordinal := 0
	discovery.Walk(root.Path, discovery.Options[dirState]{
		MaxDepth:      max(discovery.MaxDepth, root.MaxDepth),
		MaxDirs:       discovery.MaxDirs,
		Policy:        cache.Symlinks,
		IsRootTrusted: root.IsInstalled(),
		VisitAliases:  true,
		Read:          func(dir *walkedDir) []fs.DirEntry { return h.readDir(cache, root, dir, deep) },
		ShouldEnter: func(parent *walkedDir, entry fs.DirEntry) bool {
			return !isMarkdownFile(entry) && shouldEnter(&parent.Data.template, entry.Name(), deep)
		},
		Visit: func(dir *walkedDir) {
			if dir.State == discovery.Forbidden {
				if dir.Parent == nil { // any other is reported with its parent
					walkErrors = append(walkErrors, WalkError{dir.Path, *newForbiddenFinding()})
				}
				return
			}
			for _, s := range dir.Data.skills {
				s.DirIndex = ordinal
				s.HasNoSubdirs = dir.Data.isListed && !dir.HasSubdirs()
			}
			if segments := dir.Data.template.PathSegments; len(segments) == 0 || segments[0][0] != '.' {
				ordinal++
			}
			locateChildren(dir)
			skills = append(skills, dir.Data.skills...)
			walkErrors = append(walkErrors, dir.Data.obstacles...)
		},
	})
	return skills, walkErrors
}

// readDir loads the skills in dir, and returns the entries to search further.
func (h *Host) readDir(cache *FileCache, root *Root, dir *walkedDir, deep bool) []fs.DirEntry {
	state := &dir.Data
	state.template.Path = dir.Path
	state.template.RealDir = dir.RealPath
	state.template.Root = root
	isSkill := h.loadFile(cache, state, skill.FileName)
	if isSkill && dir.Depth > 0 && !root.Nested && !deep {
		return nil
	}
	entries, err := cache.readDir(dir.RealPath)
	state.isListed = err == nil
	if isSkill {
		return entries
	}
	if err != nil {
		cause := errors.New(termtext.Path(dir.Path) + " cannot be read")
		state.obstacles = append(state.obstacles,
			WalkError{dir.Path, *NewUnknownFinding(StepFound, cause, "make it a readable directory")})
	}
	acceptsAnyName := dir.Depth == 0 || root.HasCommands
	for _, entry := range entries {
		if isMarkdownFile(entry) && (acceptsAnyName || strings.EqualFold(entry.Name(), skill.FileName)) {
			h.loadFile(cache, state, entry.Name())
		}
	}
	return entries
}

func isMarkdownFile(entry fs.DirEntry) bool {
	return !entry.IsDir() && strings.EqualFold(filepath.Ext(entry.Name()), ".md")
}

// loadFile adds the file name to state.skills if it is a skill or a command. It reports whether the file exists.
func (h *Host) loadFile(cache *FileCache, state *dirState, name string) bool {
	const separator = string(filepath.Separator)
	file := cache.readFile(state.template.RealDir+separator+name, cache.Symlinks)
	if !file.IsSymlink && errors.Is(file.Err, fs.ErrNotExist) {
		return false
	}
	text := file.document.Text
	hasFrontmatter := strings.HasPrefix(text, "---") && strings.Contains(text, "\ndescription:")
	if strings.EqualFold(name, skill.FileName) || state.template.Root.HasCommands || hasFrontmatter {
		s := state.template
		s.Path += separator + name
		s.File = file
		h.loadSkill(&s)
		state.skills = append(state.skills, &s)
	}
	return true
}

// locateChildren sets the location fields of the accessible children of dir, and records the others as obstacles.
func locateChildren(dir *walkedDir) {
	state := &dir.Data
	position := 0
	for _, child := range dir.Children {
		switch child.State {
		case discovery.Dangling:
			target, _ := os.Readlink(child.Path)
			state.obstacles = append(state.obstacles, WalkError{child.Path, Finding{
				Step:   StepLinked,
				State:  SymlinkRejected,
				Reason: "it is a dead link to " + termtext.Path(target),
				Fix:    "point " + termtext.Path(child.Path) + " at a skill's directory, or remove it",
			}})
		case discovery.Forbidden:
			state.obstacles = append(state.obstacles, WalkError{child.Path, *newForbiddenFinding()})
		case discovery.Accessible:
			name := child.Name()
			child.Data.template = Skill{
				PathSegments: append(slices.Clip(state.template.PathSegments), name),
				SiblingIndex: max(state.template.SiblingIndex, position),
				HasSymlink:   state.template.HasSymlink || child.IsSymlink,
			}
			if name[0] != '.' {
				position++
			}
		}
	}
}

// shouldEnter reports whether the walk enters the subdirectory name of the directory that parent locates. Unless deep
// is set, it enters a dot-directory or node_modules that the host skips only as far as is needed to explain a skill
// there.
func shouldEnter(parent *Skill, name string, deep bool) bool {
	root := parent.Root
	switch {
	case root.EntersDotDirs && root.MaxDepth > 1:
		return true
	case name == ".git" || name == ".system": // .system is a root of its own for Codex
		return root.EntersDotDirs && fsutil.Exists(filepath.Join(parent.Path, name, skill.FileName))
	case deep || len(parent.PathSegments) == 0:
		return true
	}
	isInModules := slices.Contains(parent.PathSegments, "node_modules")
	return name[0] != '.' && parent.PathSegments[0][0] != '.' && (root.EntersNodeModules || !isInModules)
}
