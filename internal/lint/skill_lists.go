package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/router"
)

// checkProject compares a project's list with the skills that are found from its directory.
func (r *Report) checkProject(p *Project) {
	p.View = r.View
	if p.Dir != "" && !p.Failed {
		view, err := r.getView(p.Dir, p.Name)
		if err != nil {
			r.addManifestError(err, p)
			return
		}
		p.View = view
	}
	r.checkSurfaces(p)
	routed := p.RoutedSkills()
	if !p.HasSkillList() {
		routed = nil
	} else if len(routed) == 0 && p.Skills == nil {
		r.addFinding(p.newFinding(diagnostic.Warning, "empty-list", p.Line,
			"project "+p.Name+" lists no skills, so none routes there",
			`list some; or write skills: [] for none, or skills: "*" for all`), p)
	}
	p.listed = map[string]bool{}
	for _, item := range routed {
		p.listed[p.View.NormalizeName(item.Name)] = true
	}
	for _, item := range routed {
		if e := r.findSkill(p, item.Name); e == nil {
			r.addMissingSkill(p, item)
		} else if s := r.trackSkill(p.View, e); !slices.Contains(s.projects, p) {
			s.projects = append(s.projects, p)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Triggers)) {
		if p.HasSkillList() && !p.isListed(strings.TrimPrefix(name, "/")) {
			r.addFinding(p.newFinding(diagnostic.Warning, "unlisted-triggers", p.FindLine("triggers", name),
				fmt.Sprintf("project %s has triggers for %q, which it does not list%s", p.Name, name,
					suggest.Hint(name, routed.Names())), "list the skill, or remove the triggers"), p)
		}
	}
	if p.personal != nil {
		_, removed := manifest.Selection{User: p.personal, Repo: p.Project}.Skills(p.View.NormalizeName)
		for _, item := range removed {
			f := p.newFinding(diagnostic.Warning, "removed-by-user", item.Line,
				fmt.Sprintf("%s does not route for you: project %s in %s does not list it",
					item.Name, p.personal.Name, userdirs.Abbreviate(p.personal.File.Path)),
				"list it there too, if you want it")
			f.Skill = item.Name
			r.addFinding(f, p)
		}
	}
}

func (p *Project) isListed(name string) bool {
	return p.listed[p.View.NormalizeName(name)]
}

// hasTriggersFor reports whether the manifest says when to use a skill in this project.
func (p *Project) hasTriggersFor(e *catalog.Entry) bool {
	for name, phrases := range (manifest.Selection{User: p.personal, Repo: p.Project}).Triggers() {
		if len(phrases) > 0 && p.View.NormalizeName(name) == strings.ToLower(e.Name) {
			return true
		}
	}
	return p.Committed != nil && p.Committed.View != nil && p.Committed.hasTriggersFor(e)
}

// checkSurfaces warns about a surface name that is similar to a shared list's, and so adds no skills.
func (r *Report) checkSurfaces(p *Project) {
	for _, surface := range p.Surfaces {
		if closest := suggest.Closest(surface.Name, slices.Sorted(maps.Keys(p.File.Surfaces))); closest != "" &&
			!p.Surfaces.Has(closest) {
			r.addFinding(p.newFinding(diagnostic.Warning, "unknown-surface", surface.Line,
				fmt.Sprintf("surface %q has no shared list (did you mean %q?)", surface.Name, closest),
				"correct the name, unless it is only a label"), p)
		}
	}
}

func (r *Report) findSkill(p *Project, name string) *catalog.Entry {
	if !r.options.RepoOnly {
		return p.View.Find(name)
	}
	for _, e := range p.View.Snapshot.FindByName(name) {
		if r.isInRepo(e) {
			return e
		}
	}
	return nil
}

func (r *Report) isInRepo(e *catalog.Entry) bool {
	return e.Root.Scope == catalog.Project || e.Root.Scope == catalog.Configured && fsutil.IsWithin(r.TopDir, e.Path)
}

// isRepoOnly reports whether a committed list's other skills cannot be seen from here, as in CI.
func (r *Report) isRepoOnly(p *Project) bool {
	return p.File.Repo != "" && (r.options.RepoOnly || len(r.source.SkillDirs) == 0 &&
		!slices.ContainsFunc(r.listEntries(p.View), func(e *catalog.Entry) bool {
			return !r.isInRepo(e) && e.Root.Scope != catalog.Bundled
		}))
}

func (r *Report) listEntries(view *router.View) []*catalog.Entry {
	if r.entries[view] == nil {
		r.entries[view] = view.Snapshot.Entries()
	}
	return r.entries[view]
}

func (r *Report) addMissingSkill(p *Project, item manifest.Item) {
	isRepoOnly := r.isRepoOnly(p)
	var unlisted []string
	for _, e := range r.listEntries(p.View) {
		if !p.listed[strings.ToLower(e.Name)] && (!isRepoOnly || r.isInRepo(e)) {
			unlisted = append(unlisted, e.Name)
		}
	}
	f := p.newFinding(diagnostic.Error, "missing-skill", item.Line,
		fmt.Sprintf("project %s routes %s, which is not installed", p.Name, item.Name),
		"install it, or remove it from the list")
	renamed := suggest.Closest(item.Name, unlisted)
	if !isRepoOnly {
		renamed = cmp.Or(renamed, findSimilarName(item.Name, unlisted))
	}
	if renamed != "" {
		f.Message = f.Message + fmt.Sprintf(" (did you mean %q?)", renamed)
		f.Fix = "if it was renamed, list " + renamed + " instead"
	} else if isRepoOnly {
		f.Severity = diagnostic.Warning
		f.Code = "external-skill"
		f.Fix = "each member installs it; commit it to have it checked here"
		f.Message = fmt.Sprintf("project %s routes %s, which is not in the repository and so is not checked", p.Name,
			item.Name)
	}
	f.Skill = item.Name
	r.addFinding(f, p)
}

// findSimilarName returns the name in known that shares the most words with name, if at least half are shared.
func findSimilarName(name string, known []string) (best string) {
	requested, bestFraction := strings.Split(slugifyName(name), "-"), 0.49
	for _, candidate := range known {
		if lower := strings.ToLower(candidate); !slices.ContainsFunc(requested, func(word string) bool {
			return strings.Contains(lower, word)
		}) {
			continue
		}
		candidateWords := strings.Split(slugifyName(candidate), "-")
		size := max(len(candidateWords), len(requested))
		common := slices.DeleteFunc(candidateWords, func(word string) bool { return !slices.Contains(requested, word) })
		if fraction := float64(len(common)) / float64(size); fraction > bestFraction {
			best = candidate
			bestFraction = fraction
		}
	}
	return best
}

// findTrustBlock returns the reason why the trust gate blocks e, or nil.
func findTrustBlock(view *router.View, e *catalog.Entry) *router.Block {
	if block := view.CheckVisibility(e).Block; block != nil && block.Step == router.StepTrusted {
		return block
	}
	return nil
}
