// Package lint implements check: it validates skills and manifests, and finds skills with overlapping descriptions.
package lint

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/router"
)

// Finding is a diagnostic with the skill and the projects that it applies to.
type Finding struct {
	diagnostic.Diagnostic
	Skill    string
	Projects []string
	Overlap  *Overlap // set if Code is "overlap"
}

// MarshalJSONTo writes the documented format of check and sync, in which the severity's key is "level".
func (f Finding) MarshalJSONTo(encoder *jsontext.Encoder) error {
	return json.MarshalEncode(encoder, struct {
		Severity diagnostic.Severity `json:"level"`
		Code     string              `json:"code"`
		Skill    string              `json:"skill,omitzero"`
		Projects []string            `json:"projects"`
		File     string              `json:"file"`
		Line     int                 `json:"line,omitzero"`
		Message  string              `json:"message"`
		Fix      string              `json:"fix,omitzero"`
		Overlap  *Overlap            `json:"overlap,omitzero"`
	}{f.Severity, f.Code, f.Skill, f.Projects, f.File, f.Line, f.Message, f.Fix, f.Overlap})
}

// Options limits what Run checks.
type Options struct {
	// RepoOnly leaves out the user's manifest and every skill outside the repository.
	RepoOnly bool
	// ProjectsOnly leaves out the skills that no project lists, and competing pairs.
	ProjectsOnly bool
}

// Report is the outcome of a check. Close it when its views are no longer needed.
type Report struct {
	Findings   []Finding // errors first
	SkillCount int       // the number of skills checked
	Manifests  []string
	Projects   []*Project
	View       *router.View // of every skill found from the working directory
	TopDir     string       // of the checkout around the working directory, or else that directory

	options         Options
	source          router.Options
	routers         []*router.Router
	unfilteredViews map[string]*router.View // without a manifest, by their roots
	entries         map[*router.View][]*catalog.Entry
	skills          map[string]*lintedSkill // by path
}

// Run checks the skills and manifests that a router with the given options would use.
func Run(source router.Options, options Options) (_ *Report, err error) {
	r := &Report{Findings: []Finding{}, Manifests: []string{}, options: options, source: source,
		unfilteredViews: map[string]*router.View{}, entries: map[*router.View][]*catalog.Entry{},
		skills: map[string]*lintedSkill{}}
	defer func() {
		if err != nil {
			r.Close()
		}
	}()
	if r.source.WorkDir, err = filepath.Abs(source.WorkDir); err != nil {
		return nil, err
	}
	r.TopDir = manifest.Search{WorkDir: r.source.WorkDir}.RootDir()
	// The skills are read without a manifest, so that a broken one is a finding like any other.
	if r.View, err = r.getView(r.source.WorkDir, ""); err != nil {
		return nil, err
	}
	r.source.SkillDirs = r.routers[0].Options().SkillDirs
	if err = r.checkManifests(); errors.Is(err, manifest.ErrUnknownProject) {
		return nil, err
	} else if err != nil {
		r.addManifestError(err)
	} else {
		r.checkSkills()
	}
	for _, p := range r.Projects {
		if p.Committed != nil && p.Committed.Dir == p.Dir {
			p.Failed = p.Failed || p.Committed.Failed
			p.Committed.Failed = p.Failed
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return r, nil
}

// getView returns the view of the skills that are discovered from dir. project matters only if dir has its own
// skills, which can shadow the user's; other directories share a view.
func (r *Report) getView(dir, project string) (view *router.View, err error) {
	var roots []catalog.Root
	if len(r.source.SkillDirs) == 0 {
		roots = catalog.FilterExistingRoots(registry.ListRoots(r.source.Host, dir))
	}
	options := r.source
	options.WorkDir = dir
	options.Project = project
	if project != "" && slices.ContainsFunc(roots, func(root catalog.Root) bool {
		return root.Scope == catalog.Project
	}) {
		return r.openView(options)
	}
	key := fmt.Sprint(roots)
	if r.unfilteredViews[key] == nil {
		options.Manifest = manifest.None
		options.Project = ""
		r.unfilteredViews[key], err = r.openView(options)
	}
	return r.unfilteredViews[key], err
}

func (r *Report) openView(options router.Options) (*router.View, error) {
	opened, err := router.Open(options)
	if err != nil {
		return nil, err
	}
	r.routers = append(r.routers, opened)
	return opened.View(router.Scope{})
}

// Close closes the routers of the report's views.
func (r *Report) Close() {
	for _, opened := range r.routers {
		_ = opened.Close() // nothing was written
	}
}

// CountFindings returns how many findings have a severity.
func (r *Report) CountFindings(severity diagnostic.Severity) (n int) {
	for _, f := range r.Findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// addFinding appends f and, if it is an error, marks projects as failed.
func (r *Report) addFinding(f Finding, projects ...*Project) {
	f.Projects = []string{}
	for _, p := range projects {
		p.Failed = p.Failed || f.Severity == diagnostic.Error
		if !slices.Contains(f.Projects, p.Name) {
			f.Projects = append(f.Projects, p.Name)
		}
	}
	r.Findings = append(r.Findings, f)
}

func (r *Report) addManifestError(err error, projects ...*Project) {
	f := Finding{Severity: diagnostic.Error, Code: "invalid-manifest", Message: err.Error()}
	if located, ok := errors.AsType[*diagnostic.Diagnostic](err); ok {
		f.File = located.File
		f.Line = located.Line
		f.Message = located.Message
	} else if failure, ok := errors.AsType[*fs.PathError](err); ok {
		f.File = failure.Path
		f.Message = "cannot be read: " + failure.Err.Error()
	}
	r.addFinding(f, projects...)
}
