package router

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/search/index"
)

// ErrUnknownProject is returned for a project name that no manifest defines.
var ErrUnknownProject = manifest.ErrUnknownProject

// projectSelection caches a project's manifest entries while the fingerprint of files is unchanged.
type projectSelection struct {
	manifest.Selection
	files            []string
	filesFingerprint fingerprint.Fingerprint
}

// selections caches a *projectSelection for each requested project name.
type selections struct{ sync.Map }

// LoadManifests reads the manifests that apply to the working directory.
func (r *Router) LoadManifests() (*manifest.Set, error) {
	return manifest.NewSearch(r.options.Manifest, r.options.WorkDir).Load()
}

// ListProjects returns the names that Scope.Project may take.
func (r *Router) ListProjects() ([]string, error) {
	set, err := r.LoadManifests()
	if err != nil {
		return nil, err
	}
	return set.ProjectNames(), nil
}

// LoadToolRules returns the project's name and the lists that a tool must pass, all of them. It loads no skills.
func (r *Router) LoadToolRules(project string) (name string, rules []config.ToolRules, err error) {
	s, err := r.selectProject(project)
	if err != nil {
		return "", nil, err
	}
	for _, entry := range s.Entries() {
		rules = append(rules, entry.Tools)
	}
	return s.Name(), rules, nil
}

func (r *Router) selectProject(name string) (*projectSelection, error) {
	name = strings.ToLower(cmp.Or(name, r.options.Project))
	if cached, ok := r.selections.Load(name); ok {
		if s := cached.(*projectSelection); fingerprint.Compute(s.files...) == s.filesFingerprint {
			return s, nil
		}
	}
	search := manifest.NewSearch(r.options.Manifest, r.options.WorkDir)
	for s := (&projectSelection{files: search.Paths()}); ; {
		s.filesFingerprint = fingerprint.ComputeStable(s.files...)
		var err error
		if s.Selection, err = search.Limits(name); err != nil {
			return nil, err
		}
		// A project in another directory adds that repository's manifest, which is fingerprinted before it is read.
		all := append(search.Paths(), s.Set.Paths()...)
		if s.Set.WorkDir == search.WorkDir || slices.Equal(all, s.files) {
			r.selections.Store(name, s)
			return s, nil
		}
		s.files = all
	}
}

// loadProjectPolicy sets v.policy for the view's project.
func (v *View) loadProjectPolicy() error {
	s, err := v.router.selectProject(v.Scope.Project)
	if err != nil {
		return err
	}
	v.policy = ProjectPolicy{
		Project: s.Name(), Triggers: s.Triggers(), ByNameOnly: s.IsExplicitOnly(), Files: s.files,
		Fingerprint: s.filesFingerprint,
	}
	v.policy.Skills, _ = s.Skills(v.NormalizeName)
	if s.User.HasSkillList() {
		v.policy.Personal = s.User.RoutedSkills().Names()
	}
	return nil
}

// addTriggers replaces each skill for which the manifest has trigger phrases with a copy that includes them.
func (v *View) addTriggers() {
	var additions []catalog.ExtraTriggers
	for _, name := range slices.Sorted(maps.Keys(v.policy.Triggers)) {
		e := v.Find(name)
		matchIndex := slices.IndexFunc(additions, func(r catalog.ExtraTriggers) bool { return r.Entry == e })
		if matchIndex >= 0 {
			additions[matchIndex].Triggers = slices.Concat(additions[matchIndex].Triggers, v.policy.Triggers[name])
		} else if e != nil {
			additions = append(additions, catalog.ExtraTriggers{Entry: e, Triggers: v.policy.Triggers[name]})
		}
	}
	for i, r := range additions {
		v.activeIDs[r.Entry.ID] = index.ID(len(v.Snapshot.Library.Live) + i)
	}
	v.Snapshot = v.Snapshot.With(v.router.loader.AddTriggers(additions))
}

// NormalizeName returns the same key for every name of one skill.
func (v *View) NormalizeName(name string) string {
	if e := v.Find(name); e != nil {
		name = e.Name
	}
	return strings.ToLower(name)
}

// IsListed reports whether the project's list allows a skill. It does not limit tools.
func (v *View) IsListed(e *catalog.Entry) bool {
	_, listed := v.priority[e.ID]
	return listed || v.listed == nil || e.Tool != nil
}

func (v *View) checkManifest(e *catalog.Entry, _ *Visibility) *Block {
	if v.IsListed(e) {
		return nil
	}
	isPersonalName := func(name string) bool {
		return strings.EqualFold(name, e.Name) || strings.EqualFold(name, e.DirName)
	}
	if e.Root.Scope == catalog.Project && slices.ContainsFunc(v.policy.Personal, isPersonalName) &&
		slices.ContainsFunc(v.policy.Skills, isPersonalName) {
		return &Block{State: "unlisted",
			Fix: "give the repository's skill a name and a directory of its own, and list that name",
			Reason: "not on the list of project " + v.policy.Project +
				", where a repository cannot use the name of an installed skill"}
	}
	return &Block{State: "unlisted", Reason: "not on the list of project " + v.policy.Project,
		Fix: "add it to that project's skills in " + manifest.FileName + ", or with `skillroute project add-skill`"}
}
