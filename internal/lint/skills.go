package lint

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// lintedSkill is a skill with its findings.
type lintedSkill struct {
	*catalog.Entry
	view     *router.View
	projects []*Project // that list it

	text            *skillText // nil until the skill is read
	findings        []Finding
	findingProjects map[int][]*Project // by index in findings; overrides projects
}

func (r *Report) trackSkill(view *router.View, e *catalog.Entry) *lintedSkill {
	if r.skills[e.Path] == nil {
		r.skills[e.Path] = &lintedSkill{Entry: e, view: view}
	}
	return r.skills[e.Path]
}

func (r *Report) checkSkills() {
	everySkill := !r.options.ProjectsOnly && r.source.Project == ""
	for _, e := range r.View.Snapshot.Entries() {
		if everySkill && e.Root.Scope != catalog.Bundled && (!r.options.RepoOnly || r.isInRepo(e)) {
			r.trackSkill(r.View, e)
		}
	}
	paths, names := slices.Sorted(maps.Keys(r.skills)), r.View.ListNames()
	r.SkillCount = len(paths)
	parallel.For(len(paths), 16, func() func(int) {
		return func(i int) { r.checkSkill(r.skills[paths[i]], names) }
	})
	for _, path := range paths {
		s := r.skills[path]
		for i, f := range s.findings {
			if affected, isOverridden := s.findingProjects[i]; isOverridden {
				r.addFinding(f, affected...)
			} else {
				r.addFinding(f, s.projects...)
			}
		}
	}
	for _, note := range r.View.Snapshot.Notes {
		if everySkill && !r.options.RepoOnly {
			r.addFinding(Finding{Severity: diagnostic.Warning, Code: note.Code, File: note.Path, Message: note.Message,
				Fix: note.Fix})
		}
	}
	if !r.options.ProjectsOnly {
		r.checkOverlaps()
	}
}

func (s *lintedSkill) addFinding(severity diagnostic.Severity, code, file string, line int, message, fix string) {
	path := s.Path
	if file != skill.FileName {
		path = filepath.Join(s.Dir(), file)
	}
	s.findings = append(s.findings, Finding{Severity: severity, Code: code, Skill: s.Name, File: path, Line: line,
		Message: message, Fix: fix})
}

// checkSkill runs concurrently, and so modifies only s.
func (r *Report) checkSkill(s *lintedSkill, names []string) {
	// Without a manifest every skill is routed, but a plugin's faults are not the user's to fix.
	severity := diagnostic.Warning
	if len(s.projects) > 0 || len(r.Projects) == 0 && s.Root.Plugin == "" {
		severity = diagnostic.Error
	}
	if problem := s.FindFatalProblem(); problem != nil {
		s.addFinding(severity, "cannot-load", problem.File, problem.Line, s.Name+" cannot load: "+problem.Message,
			problem.Fix)
		return
	}
	if active := s.view.Snapshot.Entry(s.ActiveID); active != s.Entry && len(s.projects) == 0 {
		if active.Digest != s.Digest {
			s.addFinding(diagnostic.Warning, "shadowed", skill.FileName, 1,
				fmt.Sprintf("%s is never used, because %s has the same name", s.Name,
					userdirs.Abbreviate(active.Dir())),
				"rename or remove one of the two")
		}
		return
	}
	loaded := s.Load()
	s.text = newSkillText(loaded)
	for _, problem := range loaded.Problems {
		s.addFinding(diagnostic.Warning, problem.Code, problem.File, problem.Line, problem.Message, problem.Fix)
	}
	s.checkHosts()
	s.checkTriggers(loaded, severity)
	s.checkSpecification(loaded)
	s.checkReferences(loaded, names)
	s.checkRules(loaded)
	if len(s.projects) > 0 {
		if block := findTrustBlock(s.view, s.Entry); block != nil {
			s.addFinding(diagnostic.Warning, "withheld", skill.FileName, 0, block.Reason, block.Fix)
		}
	} else if len(r.Projects) > 0 &&
		!slices.ContainsFunc(r.Projects, func(p *Project) bool { return !p.HasSkillList() }) {
		s.addFinding(diagnostic.Warning, "unrouted", skill.FileName, 1, "no project routes "+s.Name,
			"list it in a project, or uninstall it")
	}
}

func (s *lintedSkill) checkTriggers(loaded *skill.Skill, severity diagnostic.Severity) {
	if loaded.ManualOnly != "" || HasTriggers(loaded) {
		return
	}
	untriggered := slices.DeleteFunc(slices.Clone(s.projects), func(p *Project) bool {
		return p.IsExplicitOnly() || p.hasTriggersFor(s.Entry)
	})
	if len(untriggered) == 0 && len(s.projects) > 0 {
		return
	}
	s.findingProjects = map[int][]*Project{len(s.findings): untriggered}
	fix := `add "Use when: …" to its description, in the words that users type`
	if len(untriggered) > 0 {
		fix += "; or give it triggers in the manifest: " + FormatTriggerCommand(s.Name, untriggered[0].Name,
			!untriggered[0].File.Trusted)
	}
	s.addFinding(severity, "no-trigger", skill.FileName, s.text.descriptionLine, s.Name+" never says when to use it",
		fix)
}

// FormatTriggerCommand returns the command line that adds a trigger phrase for the skill name to project.
func FormatTriggerCommand(name, project string, committed bool) string {
	command := "skillroute project add-skill " + termtext.QuoteArgument(name) + " --project " +
		termtext.QuoteArgument(project)
	if committed {
		command += " --repo"
	}
	return command + ` --when "PHRASE"`
}

func (r *Report) checkOverlaps() {
	var candidates []*lintedSkill
	for _, e := range r.View.Snapshot.Entries() {
		if s := r.skills[e.Path]; s != nil && s.text != nil && s.ManualOnly == "" {
			candidates = append(candidates, &lintedSkill{Entry: e, projects: s.projects, text: s.text})
		}
	}
	for _, overlap := range computeOverlaps(r.View, candidates) {
		f := Finding{Severity: diagnostic.Warning, Code: "overlap", Skill: overlap.A, File: overlap.a.Path,
			Line:    overlap.a.text.descriptionLine,
			Message: overlap.formatMessage(), Fix: overlap.formatFix(), Overlap: &overlap}
		r.addFinding(f, intersectProjects(overlap.a, overlap.b)...)
	}
}
