package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
)

// ErrUnknownProject reports a project's name that no manifest has.
var ErrUnknownProject = errors.New("unknown project")

// Selection is the entries that apply to one project. Either may be nil; with both nil, nothing is limited.
type Selection struct {
	User, Repo *Project
	// UserDir is the root directory of the user's project, if it contains the working directory.
	UserDir string
	// Set is the manifests that the entries come from.
	Set *Set
}

// Select returns the entries for a named project or, with name "", for the working directory.
func (s *Set) Select(name string) (sel Selection, err error) {
	sel = Selection{Set: s}
	sel.User, sel.UserDir = s.User.findEnclosingProject(s.ancestors)
	if name != "" {
		user := s.User.Project(name)
		sel.Repo = s.Repo.Project(name)
		if user == nil && sel.Repo == nil {
			return sel, s.newUnknownProjectError(name)
		}
		if user != nil && user != sel.User {
			sel.User = user
			sel.UserDir = ""
			if user.Path != "" && sel.Repo == nil {
				return s.selectInProjectDir(user)
			}
		}
	}
	sel.User = cmp.Or(sel.User, s.User.Project(Default))
	if sel.User == nil {
		sel.User = s.User.findMovedProject(s.ancestors)
	}
	if sel.Repo == nil {
		sel.Repo, err = s.findRepoProject()
	}
	return sel, err
}

// selectInProjectDir selects p as if from its own directory, where a repository's manifest may restrict it further.
func (s *Set) selectInProjectDir(p *Project) (Selection, error) {
	projectSet, err := s.ForDir(p.Dir())
	if err != nil {
		return Selection{}, err
	}
	sel := Selection{User: p, Set: projectSet}
	sel.Repo, err = projectSet.findRepoProject()
	return sel, err
}

// findRepoProject returns the repository's entry for the working directory.
func (s *Set) findRepoProject() (*Project, error) {
	if p, _ := s.Repo.findEnclosingProject(s.ancestors); p != nil {
		return p, nil
	}
	pathless := slices.DeleteFunc(slices.Clone(s.Repo.getProjects()), func(p *Project) bool {
		return p.Path != "" || p.IsDefault()
	})
	if len(pathless) == 1 {
		return pathless[0], nil
	}
	if fallback := s.Repo.Project(Default); fallback != nil || len(pathless) == 0 || s.Repo.Trusted {
		return cmp.Or(fallback, s.Repo.findMovedProject(s.ancestors)), nil
	}
	return nil, pathless[1].newError("both %s and %s could be this repository; give each a path, or pass --project",
		pathless[0].Name, pathless[1].Name)
}

func (s *Set) newUnknownProjectError(name string) error {
	names := s.ProjectNames()
	if len(s.Files()) == 0 {
		return fmt.Errorf("%w %q: there is no manifest (%s)", ErrUnknownProject, name, FileName)
	}
	hint := suggest.Hint(name, names)
	if hint == "" && len(names) > 0 {
		hint = "; the manifest has " + strings.Join(names, ", ")
	}
	return fmt.Errorf("%w %q%s", ErrUnknownProject, name, hint)
}

// ProjectNames returns the name of every project, sorted and each once.
func (s *Set) ProjectNames() []string {
	names := []string{}
	for _, p := range slices.Concat(s.User.getProjects(), s.Repo.getProjects()) {
		names = append(names, p.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Entries returns the entries that apply, the repository's first.
func (s Selection) Entries() []*Project {
	return slices.DeleteFunc([]*Project{s.Repo, s.User}, func(p *Project) bool { return p == nil })
}

// Name is the project's name, or "" if it is not listed.
func (s Selection) Name() string {
	if s.User != nil && (s.Repo == nil || !s.User.IsDefault()) {
		return s.User.Name
	}
	if s.Repo != nil {
		return s.Repo.Name
	}
	return ""
}

// Skills returns the allowed skills in priority order, or nil for no limit; and those that the
// user's list removes from the repository's. identify gives two names of one skill the same key.
func (s Selection) Skills(identify func(name string) string) (allowed []string, removed List) {
	switch {
	case !s.Repo.HasSkillList() && !s.User.HasSkillList():
		return nil, nil
	case !s.Repo.HasSkillList():
		return s.User.RoutedSkills().Names(), nil
	case !s.User.HasSkillList():
		return s.Repo.RoutedSkills().Names(), nil
	}
	// Only names from the user's list are returned, so that an alias in a repository cannot add a skill.
	personal := map[string]string{}
	for _, item := range s.User.RoutedSkills() {
		personal[identify(item.Name)] = item.Name
	}
	allowed = []string{}
	for _, item := range s.Repo.RoutedSkills() {
		if name, ok := personal[identify(item.Name)]; ok {
			allowed = append(allowed, name)
		} else {
			removed = append(removed, item)
		}
	}
	return allowed, removed
}

// Triggers returns the entries' trigger phrases, by lower-case skill name.
func (s Selection) Triggers() map[string][]string {
	triggers := map[string][]string{}
	for _, p := range s.Entries() {
		for name, phrases := range p.Triggers {
			name = strings.ToLower(strings.TrimPrefix(name, "/"))
			triggers[name] = append(triggers[name], phrases...)
		}
	}
	return triggers
}

// IsExplicitOnly reports whether either entry sets proactive_suggest to false.
func (s Selection) IsExplicitOnly() bool { return s.User.IsExplicitOnly() || s.Repo.IsExplicitOnly() }
