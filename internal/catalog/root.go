package catalog

import (
	"fmt"
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil"
)

// Scope identifies the owner of a root.
type Scope string

// The scopes, in their default order of precedence.
const (
	Configured Scope = "configured" // named by a flag or the configuration
	Project    Scope = "project"
	User       Scope = "user"
	Bundled    Scope = "bundled"
)

// Root is a directory that is searched for skills.
type Root struct {
	Path   string `json:"path"`
	Scope  Scope  `json:"scope"`
	Host   string `json:"host,omitempty"`   // the agent host that owns the directory
	Plugin string `json:"plugin,omitempty"` // its skills are named plugin:skill
	Depth  int    `json:"-"`                // the maximum search depth; 0 for discovery.MaxDepth
	Nested bool   `json:"-"`                // search skills' subdirectories too
	Hidden bool   `json:"-"`                // a dot-directory directly in the root can be a skill

	ProjectDir string `json:"-"` // of a root with the scope Project
}

// IsInstalled reports whether the root belongs to the user or to a host, so that its own path may be any symlink.
func (r *Root) IsInstalled() bool { return r.Scope == User || r.Scope == Bundled }

func (r *Root) qualifyName(name string) string {
	if r.Plugin == "" {
		return name
	}
	return r.Plugin + ":" + name
}

// listNames returns a skill's qualified name, followed by its aliases.
func (r *Root) listNames(name, dirName string) []string {
	return slices.Compact([]string{r.qualifyName(name), r.qualifyName(dirName), name, dirName})
}

func computeHeadName(roots []Root) string { return computeFileName("head", fmt.Sprint(roots)) }
func computeBaseName(root Root) string    { return computeFileName("base", root.Path) }

// FilterExistingRoots returns the roots that are existing directories, without duplicates.
func FilterExistingRoots(roots []Root) []Root {
	var existing []Root
	for _, root := range roots {
		if fsutil.IsDir(root.Path) && !slices.ContainsFunc(existing, func(r Root) bool { return r.Path == root.Path }) {
			existing = append(existing, root)
		}
	}
	return existing
}
