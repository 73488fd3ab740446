package lint

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/router"
)

// Project is a manifest entry with its resolved directory.
type Project struct {
	*manifest.Project
	// Dir is the project's directory, or "" with the reason in NoDirReason.
	Dir, NoDirReason string
	// Committed is the committed entry that decides what a user's entry has in its tracked files.
	Committed *Project
	View      *router.View
	Failed    bool // it has an error

	personal *manifest.Project // the user's entry that narrows a committed one
	dirInfo  fs.FileInfo       // of Dir
	listed   map[string]bool   // its skills, as View.Identify names them
}

// checkManifests collects the projects: the user's, and those committed in their directories and in this one.
func (r *Report) checkManifests() error {
	search := manifest.NewSearch(r.source.Manifest, r.source.WorkDir)
	if r.options.RepoOnly {
		search = search.WithoutUser()
	}
	set, err := search.Load()
	if err != nil {
		return err
	}
	if r.source.Manifest != "" && r.source.Manifest != manifest.None {
		r.source.Manifest = set.Files()[0].Path
	} else if r.options.RepoOnly && set.Repo != nil {
		r.source.Manifest = set.Repo.Path
	}
	current, err := set.Select(r.source.Project)
	if err != nil {
		return err
	}
	if r.source.Project == "" || current.Repo != nil && current.Set == set {
		r.addCommitted(set, current.Repo, r.source.Project == "")
	}
	if set.User != nil {
		r.Manifests = append(r.Manifests, set.User.Path)
		r.warnIgnoredManifests(set.User)
		for _, entry := range set.User.Projects {
			if r.source.Project == "" || entry == current.User {
				r.addPersonal(set, entry, current)
			}
		}
	}
	for _, p := range r.Projects {
		r.checkProject(p)
	}
	return nil
}

// addCommitted adds all entries of set.Repo or, unless all is true, only requested. It returns the project of
// requested.
func (r *Report) addCommitted(set *manifest.Set, requested *manifest.Project, all bool) (found *Project) {
	if set.Repo == nil {
		return nil
	}
	if !slices.Contains(r.Manifests, set.Repo.Path) {
		r.Manifests = append(r.Manifests, set.Repo.Path)
	}
	for _, entry := range set.Repo.Projects {
		index := slices.IndexFunc(r.Projects, func(p *Project) bool {
			return p.File.Path == entry.File.Path && p.Name == entry.Name
		})
		if index < 0 && (all || entry == requested) {
			index = len(r.Projects)
			r.Projects = append(r.Projects, r.locateCommitted(set, entry, entry == requested))
		}
		if entry == requested {
			found = r.Projects[index]
		}
	}
	return found
}

func (r *Report) locateCommitted(set *manifest.Set, entry *manifest.Project, requested bool) *Project {
	p := &Project{Project: entry}
	dir := cmp.Or(entry.Dir(), entry.File.Repo)
	if !entry.File.IsPathAllowed(dir) {
		p.NoDirReason = "its path leads out of the repository"
		r.addFinding(p.newFinding(diagnostic.Error, "outside-path", p.FindLine("path"),
			"a committed manifest's path must stay inside its repository",
			"write the path from the repository's top, or remove it"), p)
		return p
	}
	dirSet, err := set.ForDir(dir)
	if err != nil {
		r.addManifestError(err, p)
		return p
	}
	selection, _ := dirSet.Select("") // an error leaves the entry without a directory
	p.personal = selection.User
	if requested || entry.Path != "" || selection.Repo != nil && selection.Repo.Name == entry.Name {
		r.assignDir(p, dir)
	} else {
		r.assignDir(p, "")
	}
	return p
}

func (r *Report) addPersonal(set *manifest.Set, entry *manifest.Project, current manifest.Selection) {
	p, dir := &Project{Project: entry}, entry.Dir()
	if entry == current.User && entry.IsDefault() && strings.EqualFold(r.source.Project, manifest.Default) {
		dir = set.RootDir()
	} else if entry == current.User {
		dir = cmp.Or(current.UserDir, dir)
	}
	r.Projects = append(r.Projects, p)
	r.assignDir(p, dir)
	if p.Dir == "" {
		return
	}
	dirSet, err := set.ForDir(p.Dir)
	var selection manifest.Selection
	if err == nil {
		selection, err = dirSet.Select(entry.Name)
	}
	if err != nil {
		r.addManifestError(err, p)
		return
	}
	p.Committed = r.addCommitted(dirSet, selection.Repo, r.source.Project == "")
	if p.Committed != nil {
		p.Committed.personal = entry
	}
}

// assignDir gives a project its directory, if that exists.
func (r *Report) assignDir(p *Project, dir string) {
	if dir == "" {
		p.NoDirReason = "it has no path; run sync inside it, or give it one"
		if p.IsDefault() {
			p.NoDirReason = "it stands for no one directory; inside a project, run sync --project " + manifest.Default
		}
		return
	}
	err := p.CheckPath()
	if err != nil {
		p.NoDirReason = "its path is unusable"
		r.addManifestError(err, p)
		return
	}
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		p.NoDirReason = userdirs.Abbreviate(dir) + " is not a directory on this machine"
		r.addFinding(p.newFinding(diagnostic.Warning, "missing-path", p.FindLine("path"),
			"project "+p.Name+" has no directory: "+p.NoDirReason,
			"correct the path"), p)
		return
	}
	p.Dir = dir
	p.dirInfo = info
	for _, other := range r.Projects {
		if other != p && other.File.Path == p.File.Path && os.SameFile(other.dirInfo, info) {
			r.addFinding(p.newFinding(diagnostic.Error, "same-path", p.FindLine("path"),
				fmt.Sprintf("projects %s and %s are the same directory, and only one can apply there", other.Name,
					p.Name),
				"merge them, or correct a path"), other, p)
		}
	}
}

// warnIgnoredManifests warns about each user manifest that has lower precedence than read.
func (r *Report) warnIgnoredManifests(read *manifest.File) {
	for _, path := range manifest.UserPaths() {
		if _, err := os.Stat(path); err == nil && r.source.Manifest == "" && !fsutil.IsSameFile(path, read.Path) {
			r.addFinding(Finding{Severity: diagnostic.Warning, Code: "ignored-manifest", File: path,
				Message: "this manifest is not read, because " + userdirs.Abbreviate(read.Path) + " comes first",
				Fix:     "merge the two"})
		}
	}
}

func (p *Project) newFinding(severity diagnostic.Severity, code string, line int, message, fix string) Finding {
	return Finding{Severity: severity, Code: code, File: p.File.Path, Line: line, Message: message, Fix: fix}
}
