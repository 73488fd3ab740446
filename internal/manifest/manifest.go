// Package manifest owns skill-routing.yaml, which limits the skills and tools of each project. It finds and parses the
// user's and the repository's manifests, selects the entries for a directory, and edits them.
package manifest

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

const (
	// FileName is the manifest's name, for a user and for a repository.
	FileName = "skill-routing.yaml"
	// Version is the newest format that this build reads.
	Version = 1
	// Default names the entry for every project that has none of its own.
	Default = "default"
	// AllSkills, as a project's only list item, allows every skill.
	AllSkills = "*"
)

// File is one manifest.
type File struct {
	Path     string
	Projects []*Project      // in the file's order
	Surfaces map[string]List // by name in lower case
	// Repo is the root of the checkout that contains the file, or "" for a user's manifest.
	Repo string
	// Trusted is set for the user's own manifest or an explicitly named one, whose paths are unrestricted.
	Trusted bool

	top *yaml.Node // nil for an empty file
}

// Project is one entry of a manifest.
type Project struct {
	Name string `yaml:"-"`
	Line int    `yaml:"-"`
	File *File  `yaml:"-"`

	Path          string                      `yaml:"path"`
	Surfaces      List                        `yaml:"surfaces"`
	Proactive     *bool                       `yaml:"proactive_suggest"`
	Skills        List                        `yaml:"skills"`
	Triggers      map[string]yamlfile.Strings `yaml:"triggers"`
	Tools         config.ToolRules            `yaml:"tools"`
	Files         yamlfile.Names              `yaml:"files"`     // that sync writes
	TestCaseFiles yamlfile.Strings            `yaml:"phrasings"` // that test replays

	key, node     *yaml.Node
	statDir       func() (fs.FileInfo, error) // of Dir, at the first call
	encodedPolicy []byte                      // a cachedPolicy as JSON, until decodePolicy
}

func (f *File) addProject(p *Project) {
	p.File = f
	p.statDir = sync.OnceValues(func() (fs.FileInfo, error) { return os.Stat(p.Dir()) })
	f.Projects = append(f.Projects, p)
}

func (p *Project) newError(format string, args ...any) error {
	return &diagnostic.Diagnostic{File: p.File.Path, Line: p.Line, Message: fmt.Sprintf(format, args...)}
}

// Project returns the entry with a name, in any letter case, or nil. A nil file has none.
func (f *File) Project(name string) *Project {
	for _, p := range f.getProjects() {
		if strings.EqualFold(p.Name, name) {
			return p
		}
	}
	return nil
}

func (f *File) getProjects() []*Project {
	if f == nil {
		return nil
	}
	return f.Projects
}

// RoutedSkills returns the project's skills in priority order: its own, then those of each surface.
func (p *Project) RoutedSkills() List {
	routed := slices.Clone(p.Skills)
	for _, surface := range p.Surfaces {
		routed = append(routed, p.File.SurfaceSkills(surface.Name)...)
	}
	seen := make(map[string]bool, len(routed))
	return slices.DeleteFunc(routed, func(item Item) bool {
		key := strings.ToLower(item.Name)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// SurfaceSkills returns the skills of surface, or nil if it has no list.
func (f *File) SurfaceSkills(surface string) List {
	return f.Surfaces[strings.ToLower(surface)]
}

// HasSkillList reports whether the project limits its skills to a list. It is false for a nil project.
func (p *Project) HasSkillList() bool {
	return p != nil && !p.Skills.Has(AllSkills) && !slices.ContainsFunc(p.Surfaces, func(surface Item) bool {
		return p.File.SurfaceSkills(surface.Name).Has(AllSkills)
	})
}

// IsExplicitOnly reports whether proactive_suggest is false, so that a skill is selected only when a prompt names it.
func (p *Project) IsExplicitOnly() bool { return p != nil && p.Proactive != nil && !*p.Proactive }

// FindLine returns the line of the value at the path keys in the project, or the project's line if it is absent.
func (p *Project) FindLine(keys ...string) int {
	return cmp.Or(yamlfile.Lookup(p.node, keys...), p.key).Line
}

// IsDefault reports whether this is the entry for projects that are not listed.
func (p *Project) IsDefault() bool { return strings.EqualFold(p.Name, Default) }

// Dir returns the project's resolved path, or "" if it has none.
func (p *Project) Dir() string {
	if p.Path == "" {
		return ""
	}
	return p.File.Resolve(p.Path)
}

// IsPathAllowed reports whether the manifest may refer to path. A repository's manifest is confined to that repository,
// after symlinks are resolved.
func (f *File) IsPathAllowed(path string) bool {
	if f.Trusted {
		return true
	}
	top, _ := filepath.EvalSymlinks(f.Repo)
	target, err := fsutil.ResolveWriteTarget(path)
	return err == nil && fsutil.IsWithin(top, target)
}

// Item is a name with its line number.
type Item struct {
	Name string
	Line int
}

// List is a list of names, written as a YAML sequence or as one comma-separated string.
type List []Item

// UnmarshalYAML implements yaml.Unmarshaler.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	*l = List{}
	nodes := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		nodes = node.Content
	}
	for _, node := range nodes {
		var names yamlfile.Names
		if node.Tag != "!!null" && (node.Kind == yaml.MappingNode ||
			names.UnmarshalYAML(cmp.Or(node.Alias, node)) != nil) {
			return fmt.Errorf("line %d: expected a name, or a list of names", node.Line)
		}
		for _, name := range names {
			// Accept the slash-command form, such as /design-review.
			*l = append(*l, Item{strings.TrimPrefix(name, "/"), node.Line})
		}
	}
	return nil
}

// Names returns the names alone. It is never nil.
func (l List) Names() []string {
	names := make([]string, len(l))
	for i, item := range l {
		names[i] = item.Name
	}
	return names
}

// Has reports whether the list contains name, ignoring letter case.
func (l List) Has(name string) bool {
	return slices.ContainsFunc(l, func(item Item) bool { return strings.EqualFold(item.Name, name) })
}
