// Package project implements the edits of the project command: it chooses the manifest and the entry to change, and
// fills in new entries. Package manifest edits the YAML.
package project

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/router"
)

// Target selects the manifest to edit.
type Target struct {
	Manifest string // a path, or "" to search from the working directory
	IsRepo   bool   // edit the repository's manifest instead of the user's
}

// Edit is an unsaved change to one project's entry.
type Edit struct {
	Editor *manifest.Editor
	Entry  *manifest.Project // as it was when the edit began
	// Other is the same project's entry in the manifest that is not edited, or nil.
	Other       *manifest.Project
	IsCommitted bool // Editor has a repository's manifest
}

// LoadManifests loads the manifests that apply in the working directory.
func (t Target) LoadManifests() (*manifest.Set, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return manifest.NewSearch(t.Manifest, workDir).Load()
}

// openManifest rejects a committed manifest that is a symlink, so that a clone cannot cause a write outside itself.
func openManifest(path string, isCommitted bool) (*Edit, error) {
	if info, err := os.Lstat(path); isCommitted && err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is a link; to change the file that it leads to, pass that as --manifest", path)
	}
	editor, err := manifest.Edit(path)
	if err != nil {
		return nil, err
	}
	return &Edit{Editor: editor, IsCommitted: isCommitted}, nil
}

// OpenEntry opens the entry called name, or the current project's if name is "". It prefers the user's manifest to
// the repository's.
func (t Target) OpenEntry(name string) (*Edit, error) {
	set, err := t.LoadManifests()
	if err != nil {
		return nil, err
	}
	current, err := set.Select(name)
	if err != nil {
		return nil, err
	}
	entry, other := current.User, current.Repo
	// The repository's entry takes precedence over a user's entry that is the default or has another name.
	isRequested := entry != nil && (strings.EqualFold(entry.Name, name) || name == "" && !entry.IsDefault())
	if t.IsRepo || !isRequested {
		entry, other = other, entry
	}
	if entry == nil {
		return nil, fmt.Errorf("no project in %s applies here; pass --project, or run `skillroute project add`",
			cmp.Or(t.Manifest, manifest.FileName))
	}
	edit, err := openManifest(entry.File.Path, !entry.File.Trusted)
	if err != nil {
		return nil, err
	}
	if edit.Editor.Project(entry.Name) == nil {
		return nil, fmt.Errorf("%s changed meanwhile; run the command again", entry.File.Path)
	}
	edit.Entry = entry
	edit.Other = other
	return edit, nil
}

// AddSkill lists the skill called name, at the start if isFirst, and adds phrases to its triggers. isAdded is false
// if it was already listed.
func (e *Edit) AddSkill(name string, isFirst bool, phrases []string) (isAdded bool, err error) {
	isAdded, err = e.Editor.AddSkill(e.Entry.Name, name, isFirst)
	for _, phrase := range phrases {
		if err == nil {
			err = e.Editor.AddTrigger(e.Entry.Name, name, phrase)
		}
	}
	return isAdded, err
}

// IsExcludedByOther reports whether e.Other has a skill list without name, which prevents that skill from routing.
func (e *Edit) IsExcludedByOther(name string) bool {
	return e.Other.HasSkillList() && !e.Other.RoutedSkills().Has(name)
}

// IsMissingTriggers reports whether sync would fail because neither the skill called name nor the edited entry says
// when to use that skill.
func (e *Edit) IsMissingTriggers(view *router.View, name string) bool {
	entry := e.Editor.Project(e.Entry.Name)
	found := view.Find(name)
	if found == nil || found.FindFatalProblem() != nil || found.ManualOnly != "" || entry.IsExplicitOnly() {
		return false
	}
	return len(manifest.Selection{User: entry}.Triggers()[strings.ToLower(name)]) == 0 &&
		!lint.HasTriggers(found.Load())
}

// FindBlockOwners returns the projects of report whose generated block comes from e.Entry.
func (e *Edit) FindBlockOwners(report *lint.Report) []*lint.Project {
	return slices.DeleteFunc(slices.Clone(report.Projects), func(p *lint.Project) bool {
		return p.File.Path != e.Entry.File.Path || p.Name != e.Entry.Name || p.Committed != nil
	})
}

// ParseNames splits values at commas and removes leading slashes, as a manifest does.
func ParseNames(values []string) (names []string) {
	for name := range strings.SplitSeq(strings.Join(values, ","), ",") {
		name = strings.TrimPrefix(strings.TrimSpace(name), "/")
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}
