package manifest

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// document is the top-level YAML mapping.
type document struct {
	Version  int                 `yaml:"version"`
	Files    yamlfile.Names      `yaml:"files"`
	Surfaces map[string]List     `yaml:"surfaces"`
	Projects map[string]*Project `yaml:"projects"`
	Default  *Project            `yaml:"default"`
}

// Parse reads the text of the manifest at path.
func Parse(path, text string) (*File, error) {
	var written document
	top, err := yamlfile.Decode(path, text, Version, &written)
	if err != nil {
		return nil, explainTypeError(err)
	}
	f := &File{Path: path, Surfaces: map[string]List{}, Trusted: true, top: top}
	for _, name := range slices.Sorted(maps.Keys(written.Surfaces)) {
		f.Surfaces[strings.ToLower(name)] = append(f.Surfaces[strings.ToLower(name)], written.Surfaces[name]...)
	}
	add := func(key, value *yaml.Node, p *Project) {
		p = cmp.Or(p, &Project{})
		p.Name = key.Value
		p.Line = key.Line
		p.key = key
		p.node = value
		if p.Files == nil {
			p.Files = written.Files
		}
		f.addProject(p)
	}
	for key, value := range yamlfile.Pairs(yamlfile.Lookup(top, "projects")) {
		if p, isProject := written.Projects[key.Value]; isProject {
			add(key, value, p)
			delete(written.Projects, key.Value)
		}
	}
	if len(written.Projects) > 0 {
		return nil, &diagnostic.Diagnostic{File: path, Line: top.Line,
			Message: "write each project's name under projects, without << or *"}
	}
	for key, value := range yamlfile.Pairs(top) {
		if key.Value == Default {
			add(key, value, written.Default)
		}
	}
	slices.SortFunc(f.Projects, func(a, b *Project) int {
		return cmp.Or(a.Line-b.Line, strings.Compare(a.Name, b.Name))
	})
	return f, f.validateProjects()
}

func (f *File) validateProjects() error {
	seen := map[string]*Project{}
	for _, p := range f.Projects {
		if earlier := seen[strings.ToLower(p.Name)]; earlier != nil {
			return p.newError("project %s is given twice; the other is on line %d", p.Name, earlier.Line)
		}
		seen[strings.ToLower(p.Name)] = p
		if node := yamlfile.Lookup(p.node, "proactive_suggest"); node != nil && p.Proactive == nil {
			return &diagnostic.Diagnostic{File: f.Path, Line: node.Line,
				Message: "proactive_suggest needs true or false"}
		}
		if !p.HasSkillList() && len(p.RoutedSkills()) > 1 {
			return p.newError("project %s lists %q beside other skills; keep one or the other", p.Name, AllSkills)
		}
	}
	return nil
}

// explainTypeError replaces the message of a YAML type mismatch with a description of the expected structure.
func explainTypeError(err error) error {
	expectedByType := map[string]string{
		"manifest.document":            "projects: with an entry for each project",
		"manifest.Project":             "the project's keys, such as skills: and path:",
		"map[string]*manifest.Project": "each project's name, with its keys indented below",
		"map[string]manifest.List":     "each surface's name, with its list of skills",
		"map[string]yamlfile.Strings":  "each skill's name, with its list of phrases",
	}
	located, isLocated := errors.AsType[*diagnostic.Diagnostic](err)
	if mismatch, ok := errors.AsType[*yamlfile.TypeMismatchError](err); ok && isLocated &&
		expectedByType[mismatch.GoType] != "" {
		located.Message = "expected " + expectedByType[mismatch.GoType]
	}
	return err
}
