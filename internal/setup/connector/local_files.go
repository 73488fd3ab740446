package connector

import (
	"errors"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/gitignore"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
)

// LocalFile is a settings file in a project, with the rule that makes git ignore it.
type LocalFile struct {
	Path, projectDir string
	ignoreRule       gitignore.Rule
}

// OpenLocalFile returns an error if the project's file at path cannot take overrides. They name the user's
// own skills, so they belong neither in a file that git can commit nor in one that every project reads.
func (p *Policy) OpenLocalFile(path string) (*LocalFile, error) {
	file := &LocalFile{Path: path, projectDir: p.ProjectDir}
	target, _ := fsutil.ResolveWriteTarget(path)
	if userFile, _ := fsutil.ResolveWriteTarget(p.Host.ConfigFile); target == userFile ||
		fsutil.IsSameFile(p.ProjectDir, userdirs.Home()) {
		return nil, errors.New("the settings of this directory are also those of other projects")
	}
	if !confine.IsInWorkTree(fsutil.RealPath(p.ProjectDir), target) {
		return file, nil // the journal rejects the write, and names the symlink
	}
	status, err := gitignore.Inspect(path)
	if err != nil {
		return nil, err
	}
	if status.GitErr != nil && !fsutil.IsMissing(target) && !journal.IsOwner(p.Owner, path) {
		return nil, status.GitErr
	}
	file.ignoreRule, err = status.SelectRule()
	return file, err
}

// AddLocalChanges adds changes to file, after the rule that makes git ignore it.
func (p *Plan) AddLocalChanges(file *LocalFile, format configedit.Format, changes []journal.Change) {
	if len(changes) > 0 {
		p.AddIgnoreRule(file.ignoreRule)
		edit := journal.Edit{Path: file.Path, Format: format, Changes: changes, BoundaryDir: file.projectDir}
		p.Edits = append(p.Edits, edit)
	}
}

// AddSymlink adds a symlink at path in the project, after the rule that makes git ignore it.
func (p *Plan) AddSymlink(projectDir, path, target string) {
	var rule gitignore.Rule
	status, err := gitignore.InspectSymlink(path)
	if err == nil {
		rule, err = status.SelectRule()
	}
	if err != nil {
		p.AddNote("Cannot link %s: %v.", termtext.Line(filepath.Base(path)), err)
		return
	}
	p.AddIgnoreRule(rule)
	p.Edits = append(p.Edits, journal.Edit{Path: path, Link: target, BoundaryDir: projectDir})
}

// AddIgnoreRule adds the patterns of rule to its ignore file. An empty rule adds nothing.
func (p *Plan) AddIgnoreRule(rule gitignore.Rule) {
	if rule.File != "" {
		p.Edits = append(p.Edits, BuildIgnoreEdit(rule))
	}
}

// BuildIgnoreEdit returns the edit that adds the patterns of rule to its ignore file.
func BuildIgnoreEdit(rule gitignore.Rule) journal.Edit {
	edit := journal.Edit{Path: rule.File, Format: configedit.Lines, BoundaryDir: rule.BoundaryDir}
	for _, pattern := range rule.Patterns {
		edit.Changes = append(edit.Changes, journal.Add(true, pattern))
	}
	return edit
}
