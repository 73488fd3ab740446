// Package discovery traverses the directories under a skill root. It owns the traversal order, the limits, symlink
// resolution and cycle detection. Options describe how a host, or the catalog, searches.
package discovery

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/parallel"
)

// The default limits for one root.
const (
	MaxDepth = 10
	MaxDirs  = 250_000
)

const (
	separator     = string(filepath.Separator)
	dirsPerWorker = 32
)

// State says whether a directory can be read.
type State int

// The states of a Dir.
const (
	Accessible State = iota
	Forbidden        // Options.Policy does not allow its target
	Dangling         // a symlink whose target does not exist
)

// Dir is a directory, or a symlink that may lead to one. Data is for the callbacks of Options.
type Dir[T any] struct {
	Path      string // with symlinks unresolved
	RealPath  string
	Depth     int // 0 for the root
	State     State
	IsSymlink bool      // always false for the root
	Parent    *Dir[T]   // nil for the root
	Children  []*Dir[T] // in every State; set before Options.Visit is called
	Data      T
}

// Name returns the last element of Path.
func (d *Dir[T]) Name() string { return filepath.Base(d.Path) }

// HasSubdirs reports whether one of Children is Accessible.
func (d *Dir[T]) HasSubdirs() bool {
	return slices.ContainsFunc(d.Children, func(child *Dir[T]) bool { return child.State == Accessible })
}

// Options configures Walk.
type Options[T any] struct {
	MaxDepth int // of the deepest directory to visit
	MaxDirs  int // the walk ends after the level at which it exceeds this count

	Policy        *confine.Policy // decides which symlinks are followed
	IsRootTrusted bool            // Policy does not apply to the root's own path

	// VisitAliases visits a directory once for each path that leads to it, although its children are still visited
	// only once. Without it, only the first path is visited, and a directory precedes the symlinks beside it.
	VisitAliases bool

	// Read returns the entries of an Accessible directory, or nil to skip its children. It is called concurrently for
	// the directories of one level, after Visit has returned for the previous level.
	Read func(dir *Dir[T]) []fs.DirEntry
	// ShouldEnter filters the entries that Read returned, except regular files. It runs in the goroutine of Read.
	ShouldEnter func(parent *Dir[T], entry fs.DirEntry) bool
	// Visit is called for each Accessible or Forbidden directory, sequentially and in breadth-first order.
	Visit func(dir *Dir[T])
}

// Walk traverses root. If it reaches a limit, it returns the path of the first directory that it did not visit.
func Walk[T any](root string, options Options[T]) (firstSkipped string) {
	level := []*Dir[T]{{Path: root, RealPath: fsutil.RealPath(root)}}
	if !options.IsRootTrusted && options.Policy.CheckPath(root) != nil {
		level[0].State = Forbidden
	}
	seen := map[string]bool{} // by RealPath
	if !options.VisitAliases {
		seen[level[0].RealPath] = true
	}
	for len(level) > 0 {
		if level[0].Depth > options.MaxDepth || len(seen) > options.MaxDirs {
			return level[0].Path
		}
		parallel.For(len(level), dirsPerWorker, func() func(int) {
			return func(i int) { options.readChildren(level[i]) }
		})
		var next []*Dir[T]
		for _, dir := range level {
			options.Visit(dir)
			next = options.enqueueChildren(next, dir, seen)
		}
		level = next
	}
	return ""
}

// readChildren sets dir.Children.
func (o *Options[T]) readChildren(dir *Dir[T]) {
	if dir.State != Accessible {
		return
	}
	var symlinks []*Dir[T]
	for _, entry := range o.Read(dir) {
		if entry.Type().IsRegular() || !o.ShouldEnter(dir, entry) {
			continue
		}
		child := &Dir[T]{
			Path:      joinPath(dir.Path, entry.Name()),
			RealPath:  joinPath(dir.RealPath, entry.Name()),
			Depth:     dir.Depth + 1,
			IsSymlink: !entry.IsDir(),
			Parent:    dir,
		}
		switch {
		case child.IsSymlink && !child.resolveSymlink(o.Policy):
		case child.IsSymlink && !o.VisitAliases:
			symlinks = append(symlinks, child)
		default:
			dir.Children = append(dir.Children, child)
		}
	}
	dir.Children = append(dir.Children, symlinks...)
}

// joinPath is filepath.Join without the cost of cleaning the result.
func joinPath(dir, name string) string { return strings.TrimSuffix(dir, separator) + separator + name }

// resolveSymlink sets State and RealPath. It returns false if the target is not a directory, or is an ancestor of
// the symlink, which would form a cycle or lead out of the root.
func (d *Dir[T]) resolveSymlink(policy *confine.Policy) bool {
	info, err := os.Stat(d.Path)
	switch {
	case err != nil:
		d.State = Dangling
	case !info.IsDir():
		return false
	case policy.CheckSymlink(d.Path) != nil:
		d.State = Forbidden
	default:
		d.RealPath, err = filepath.EvalSymlinks(d.Path)
		return err == nil && !fsutil.IsWithin(d.RealPath, d.Parent.RealPath)
	}
	return true
}

// enqueueChildren appends the children of parent that are to be visited to queue, and updates seen.
func (o *Options[T]) enqueueChildren(queue []*Dir[T], parent *Dir[T], seen map[string]bool) []*Dir[T] {
	if o.VisitAliases && parent.HasSubdirs() {
		if seen[parent.RealPath] {
			return queue
		}
		seen[parent.RealPath] = true
	}
	for _, child := range parent.Children {
		switch {
		case child.State == Dangling:
		case child.State == Forbidden || o.VisitAliases:
			queue = append(queue, child)
		case !seen[child.RealPath]:
			seen[child.RealPath] = true
			queue = append(queue, child)
		}
	}
	return queue
}
