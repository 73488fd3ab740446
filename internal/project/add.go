package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/manifest"
)

// AddOptions describes a new project.
type AddOptions struct {
	manifest.Entry
	Name      *string // nil names the project after Path or the current repository
	Like      string  // the project to copy; "" selects one with the same surfaces
	HasSkills bool    // Skills was given, even if it is empty, so no list is copied
}

// Addition is an unsaved new entry.
type Addition struct {
	*Edit
	CopiedFrom string // the project whose skills were copied, or ""
	// IsMatchedByName is true if the entry has no path and its name is not the current repository's.
	IsMatchedByName bool
}

// InvalidNameError reports a project name that is empty or is a path.
type InvalidNameError struct{ Name string }

func (e *InvalidNameError) Error() string {
	return fmt.Sprintf("%q is no name for a project; give a directory as --path, or no NAME for this one", e.Name)
}

// AddProject adds an entry to the manifest that t selects, which need not exist yet.
func (t Target) AddProject(options AddOptions) (*Addition, error) {
	workDir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	rootDir := manifest.Search{WorkDir: workDir}.RootDir()
	if options.Name == nil {
		options.Name = new(filepath.Base(userdirs.Expand(cmp.Or(options.Path, rootDir), workDir)))
		if !t.IsRepo {
			options.Path = cmp.Or(options.Path, rootDir)
		}
	}
	name := strings.TrimSpace(*options.Name)
	if strings.Trim(name, ".") == "" || strings.ContainsAny(name, `/\`) && options.Path == "" {
		return nil, &InvalidNameError{Name: name}
	}
	edit, err := t.openForNewEntry(workDir)
	if err != nil {
		return nil, err
	}
	copiedFrom, err := options.copyTemplate(edit.Editor)
	if err != nil {
		return nil, err
	}
	if options.Path, err = t.makePortablePath(options.Path, workDir, edit.Editor.Path); err != nil {
		return nil, err
	}
	if err := edit.Editor.AddProject(name, options.Entry); err != nil {
		return nil, err
	}
	edit.Entry = edit.Editor.Project(name)
	isMatchedByName := edit.Entry.Path == "" && !t.IsRepo && !edit.Entry.IsDefault() &&
		!strings.EqualFold(name, filepath.Base(rootDir))
	return &Addition{Edit: edit, CopiedFrom: copiedFrom, IsMatchedByName: isMatchedByName}, nil
}

// copyTemplate fills o.Entry from the project o.Like, or from one with the same surfaces. It returns that project's
// name if its skills were copied.
func (o *AddOptions) copyTemplate(editor *manifest.Editor) (copiedFrom string, err error) {
	o.Skills = ParseNames(o.Skills)
	o.Surfaces = ParseNames(o.Surfaces)
	template := editor.FindBySurfaces(o.Surfaces)
	if o.Like != "" {
		template = editor.Project(o.Like)
		if template == nil {
			names := (&manifest.Set{User: editor.File}).ProjectNames()
			return "", fmt.Errorf("unknown project %q%s", o.Like, suggest.Hint(o.Like, names))
		}
		if o.Surfaces == nil {
			o.Surfaces = template.Surfaces.Names()
		}
	}
	if template == nil || o.HasSkills {
		return "", nil
	}
	o.Skills = template.Skills.Names()
	o.Proactive = template.Proactive
	o.Triggers = template.Triggers
	return template.Name, nil
}

// openForNewEntry opens the manifest that a new project belongs in.
func (t Target) openForNewEntry(workDir string) (*Edit, error) {
	if t.Manifest != "" {
		return openManifest(userdirs.Expand(t.Manifest, workDir), false)
	}
	set, err := t.LoadManifests()
	switch repoRoot := gitrepo.FindRoot(workDir); {
	case err != nil:
		return nil, err
	case t.IsRepo && repoRoot == "":
		return nil, errors.New("--repo needs a git repository, and this directory is in none")
	case t.IsRepo && set.Repo != nil && set.Repo.Repo == repoRoot:
		return openManifest(set.Repo.Path, true)
	case t.IsRepo:
		return openManifest(filepath.Join(repoRoot, manifest.FileName), true)
	case set.User != nil:
		return openManifest(set.User.Path, false)
	case len(manifest.UserPaths()) == 0:
		return nil, errors.New("there is no home directory to keep a manifest in; pass --manifest")
	}
	return openManifest(manifest.UserPaths()[0], false)
}

// makePortablePath returns path relative to the directory of manifestPath if it is below it, and otherwise
// relative to the home directory.
func (t Target) makePortablePath(path, workDir, manifestPath string) (string, error) {
	if path == "" {
		return "", nil
	}
	dir := userdirs.Expand(path, workDir)
	if relative, ok := fsutil.RelativeWithin(filepath.Dir(manifestPath), dir); ok {
		return filepath.ToSlash(relative), nil
	}
	if t.IsRepo {
		return "", fmt.Errorf("%s is outside the repository", path)
	}
	return filepath.ToSlash(userdirs.Abbreviate(dir)), nil
}
