package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// Editor edits a manifest's text and preserves its comments and layout. Each edit is parsed again, and rejected unless
// it had exactly the intended effect.
type Editor struct {
	*File
	raw   []byte
	saved textfile.Editable
	text  source
}

// Edit opens a manifest, which need not exist yet.
func Edit(path string) (*Editor, error) {
	raw, err := textfile.ReadBytes(path, yamlfile.MaxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	e := &Editor{raw: raw, saved: textfile.NewEditable(raw)}
	err = textfile.Validate([]byte(e.saved.Text))
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	if !bytes.Equal(e.saved.Encode(e.saved.Text), raw) {
		return nil, fmt.Errorf("%s contains bytes that are not text; edit it by hand", path)
	}
	e.text = source{e.saved.Text, e.saved.Newline}
	e.File, err = Parse(path, e.text.String())
	return e, err
}

// Texts returns the manifest's text before and after the edits.
func (e *Editor) Texts() (before, after string) { return e.saved.Text, e.text.String() }

// Save writes the changes, if there are any.
func (e *Editor) Save() error {
	if before, after := e.Texts(); before == after {
		return nil
	}
	return textfile.ReplaceIfUnchanged(e.Path, e.raw, e.saved.Encode(e.text.String()), 0o644)
}

// Entry is a project to add.
type Entry struct {
	Path      string                      `yaml:"path,omitempty"`
	Surfaces  []string                    `yaml:"surfaces,omitempty,flow"`
	Proactive *bool                       `yaml:"proactive_suggest,omitempty"`
	Skills    []string                    `yaml:"skills"`
	Triggers  map[string]yamlfile.Strings `yaml:"triggers,omitempty"`
}

// FindBySurfaces returns the first project that has exactly these surfaces, or nil.
func (f *File) FindBySurfaces(surfaces []string) *Project {
	for _, p := range f.Projects {
		if len(surfaces) > 0 && len(p.Surfaces) == len(surfaces) &&
			!slices.ContainsFunc(surfaces, func(name string) bool { return !p.Surfaces.Has(name) }) {
			return p
		}
	}
	return nil
}

// AddProject adds an entry after the others.
func (e *Editor) AddProject(name string, entry Entry) error {
	if p := e.Project(name); p != nil {
		return p.newError("project %s already exists; change it with `skillroute project add-skill NAME --project %s`",
			p.Name, termtext.QuoteArgument(p.Name))
	}
	text := e.text
	if yamlfile.Lookup(e.top, "projects") == nil {
		text = text.withFinalNewline().insertText(len(text.withFinalNewline().String()), "projects:\n")
	}
	f, err := Parse(e.Path, text.String())
	if err != nil {
		return e.newLayoutError()
	}
	text = text.addKey(findKey(f.top, "projects"), yamlfile.Lookup(f.top, "projects"), name, encodeNode(entry, 0))
	return e.applyEdit(text, func(expected, actual manifestValues) {
		expected[valueKey{name, "entry", ""}] = actual[valueKey{name, "entry", ""}]
		expected[valueKey{name, "skills", ""}] = entry.Skills
		for skill, phrases := range entry.Triggers {
			expected[valueKey{name, "triggers", skill}] = phrases
		}
	})
}

// RemoveProject removes an entry, including the comments inside it.
func (e *Editor) RemoveProject(name string) error {
	p := e.Project(name)
	return e.applyEdit(e.text.removeKey(p.key), func(expected, _ manifestValues) {
		maps.DeleteFunc(expected, func(key valueKey, _ []string) bool { return key.project == p.Name })
	})
}

// AddSkill appends the skill name to a project's own list, or prepends it if first is set. It reports whether the list
// changed.
func (e *Editor) AddSkill(project, name string, first bool) (bool, error) {
	p := e.Project(project)
	if !p.HasSkillList() || p.RoutedSkills().Has(name) && !first ||
		len(p.Skills) > 0 && strings.EqualFold(p.Skills[0].Name, name) {
		return false, nil
	}
	if p.Skills.Has(name) {
		if err := e.removeListed(p, name); err != nil {
			return false, err
		}
		p = e.Project(project)
	}
	names := append(p.Skills.Names(), name)
	if first {
		names = append([]string{name}, p.Skills.Names()...)
	}
	return true, e.setSkills(p, names, func(list *yaml.Node) source { return e.text.addItem(list, name, first) })
}

// RemoveSkill removes the skill name from a project's own list.
func (e *Editor) RemoveSkill(project, name string) error {
	p := e.Project(project)
	for _, surface := range p.Surfaces {
		if e.SurfaceSkills(surface.Name).Has(name) {
			return p.newError("project %s has %s from the surface %s, which others may share; remove it there, or "+
				"drop the surface", p.Name, name, surface.Name)
		}
	}
	if !p.Skills.Has(name) {
		return p.newError("project %s does not list %q%s", p.Name, name, suggest.Hint(name, p.Skills.Names()))
	}
	return e.removeListed(p, name)
}

func (e *Editor) removeListed(p *Project, name string) error {
	others := slices.DeleteFunc(p.Skills.Names(), func(other string) bool { return strings.EqualFold(other, name) })
	return e.setSkills(p, others, func(list *yaml.Node) source { return e.text.removeItem(list, name) })
}

func (e *Editor) setSkills(p *Project, names []string, edit func(list *yaml.Node) source) error {
	return e.applyEdit(e.text.setList(p.key, p.node, "skills", names, edit), func(expected, _ manifestValues) {
		expected[valueKey{p.Name, "skills", ""}] = names
	})
}

// AddTrigger adds a trigger phrase for skill to project, unless it is already present.
func (e *Editor) AddTrigger(project, skill, phrase string) error {
	p := e.Project(project)
	for written := range p.Triggers {
		if strings.EqualFold(strings.TrimPrefix(written, "/"), skill) {
			skill = written
		}
	}
	if slices.Contains(p.Triggers[skill], phrase) {
		return nil
	}
	phrases := append(slices.Clone(p.Triggers[skill]), phrase)
	var text source
	if key := findKey(p.node, "triggers"); key != nil {
		text = e.text.setList(key, yamlfile.Lookup(p.node, "triggers"), skill, phrases, func(list *yaml.Node) source {
			return e.text.addItem(list, phrase, false)
		})
	} else {
		text = e.text.addKey(p.key, p.node, "triggers", newPairNode(skill, encodeNode(phrases, yaml.FlowStyle)))
	}
	return e.applyEdit(text, func(expected, _ manifestValues) {
		expected[valueKey{p.Name, "triggers", skill}] = phrases
	})
}

// manifestValues is a manifest's parsed content, flattened so that two versions can be compared.
type manifestValues map[valueKey][]string

type valueKey struct{ project, kind, name string }

func collectValues(f *File) manifestValues {
	all := manifestValues{}
	for name, list := range f.Surfaces {
		all[valueKey{"", "surface", name}] = list.Names()
	}
	for _, p := range f.Projects {
		all[valueKey{p.Name, "entry", ""}] = []string{fmt.Sprintf("%#v",
			[]any{p.Path, p.Surfaces.Names(), p.IsExplicitOnly(), p.Tools, p.Files, p.TestCaseFiles})}
		all[valueKey{p.Name, "skills", ""}] = p.Skills.Names()
		for skill, phrases := range p.Triggers {
			all[valueKey{p.Name, "triggers", skill}] = phrases
		}
	}
	return all
}

// applyEdit replaces the editor's text if the new text parses to the expected values: the old values, as modified by
// applyExpected.
func (e *Editor) applyEdit(text source, applyExpected func(expected, actual manifestValues)) error {
	f, err := Parse(e.Path, text.String())
	if err != nil {
		return e.newLayoutError()
	}
	expected, actual := collectValues(e.File), collectValues(f)
	applyExpected(expected, actual)
	if !maps.EqualFunc(expected, actual, slices.Equal) {
		return e.newLayoutError()
	}
	e.File = f
	e.text = text
	return nil
}

func (e *Editor) newLayoutError() error {
	return fmt.Errorf("%s is laid out in a way that this command cannot change, such as a list shared by an anchor; "+
		"edit it by hand", e.Path)
}
