package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/trust"
)

// Request selects the skill and the hosts to explain.
type Request struct {
	Skill string   // its name or directory
	Dir   string   // its directory's path, if the user gave that
	Hosts []string // default: the router's host, else those installed, else the verified ones
	Query string   // a request that should select it, or ""
	Scope router.Scope
}

// Explanation is the result of ExplainSkill.
type Explanation struct {
	Skill   string              `json:"skill"`
	Hosts   []HostExplanation   `json:"hosts"`
	Routing Routing             `json:"routing"`
	Query   *RankingExplanation `json:"query,omitempty"`
}

// HostExplanation is whether one host's model is told of the skill.
type HostExplanation struct {
	Host  string `json:"host"`
	Title string `json:"title"`
	Agent string `json:"agent,omitempty"`
	HostVisibility
	Path      string `json:"path,omitempty"`
	Installed bool   `json:"installed"`
	Version   string `json:"version,omitempty"`
	Verified  string `json:"verified"` // the version whose rules were applied; "" for unverified ones
	Steps     []Step `json:"steps"`
}

// Step is one visibility check. A list of steps ends at the first StatusStop.
type Step struct {
	Step   string `json:"step"`
	Status string `json:"status"`
	Detail string `json:"detail,omitempty"`
	Fix    string `json:"fix,omitempty"`
}

// The statuses of a step.
const (
	StatusPass    = "pass"
	StatusNote    = "note" // passed, with something worth knowing
	StatusUnknown = "unknown"
	StatusStop    = "stop"
)

// StepSession follows a host's own steps.
const StepSession = "in the session"

// ErrNoName is returned for a Request without a skill name.
var ErrNoName = errors.New("the skill's name is empty")

// ExplainSkill runs the visibility checks of each host and of the router on one skill.
func ExplainSkill(r *router.Router, q Request) (*Explanation, error) {
	q.Skill = strings.TrimLeft(strings.TrimSpace(q.Skill), "/$")
	if q.Skill == "" {
		return nil, ErrNoName
	}
	hosts, err := chooseHosts(r.Options(), q.Hosts)
	if err != nil {
		return nil, err
	}
	if len(hosts) == 0 {
		hosts = slices.DeleteFunc(registry.OpenAll(r.Options().WorkDir), func(h *host.Host) bool {
			return h.VerifiedVersion == ""
		})
	}
	s, err := inspectHosts(r, q.Scope, hosts)
	if err != nil {
		return nil, err
	}
	e := &Explanation{Skill: q.Skill, Hosts: make([]HostExplanation, len(s.hosts))}
	entry := s.view.Find(q.Skill)
	parallel.For(len(s.hosts), 1, func() func(int) {
		return func(i int) { e.Hosts[i] = s.explainHost(s.hosts[i], q, entry) }
	})
	e.Routing = s.explainRouting(q.Skill, entry)
	if q.Query != "" {
		e.Query, err = s.explainRanking(q.Query, entry, &e.Routing)
	}
	return e, err
}

func (s *inspection) explainHost(h *hostState, q Request, entry *catalog.Entry) HostExplanation {
	a := HostExplanation{Host: h.Name, Title: formatHostTitle(h.Host), Agent: h.Agent, Installed: h.IsInstalled(),
		Version: h.Version(), Verified: h.VerifiedVersion}
	copies := s.findCopies(h, q, entry)
	if len(copies) == 0 {
		missing := s.explainMissing(h, q.Skill)
		a.HostVisibility = newHiddenVisibility(missing)
		a.Steps = []Step{newFailedStep(missing)}
		a.addSessions(h, q.Skill)
		return a
	}
	best := copies[0]
	if fix := s.findSyncFix(h, best, entry); fix != "" {
		best.Blocker = new(*best.Blocker)
		best.Blocker.Fix = fix
	}
	a.HostVisibility = getSkillVisibility(best)
	a.Path = best.Path
	if a.State == host.Misplaced && a.Fix == "" {
		a.Fix = "move its directory into one that " + h.Title + " reads"
	}
	a.Steps = s.listSteps(h, best, copies[1:])
	a.addSessions(h, best.Name)
	return a
}

// findSyncFix returns the fix for a skill that sync has disabled with an override, or "". The next sync would revert
// a manual edit of that override.
func (s *inspection) findSyncFix(h *hostState, c *host.Skill, entry *catalog.Entry) string {
	if _, synced := setup.GetLastSync(h.Name, ""); !synced || entry == nil || c.Blocker == nil ||
		c.Blocker.State != host.Disabled {
		return ""
	}
	name, policy := termtext.QuoteArgument(entry.Name), s.view.ProjectPolicy()
	isRequested := func(listed string) bool { return s.view.NormalizeName(listed) == s.view.NormalizeName(entry.Name) }
	if _, synced := setup.GetLastSync(h.Name, policy.Project); synced && policy.Skills != nil &&
		!slices.ContainsFunc(policy.Skills, isRequested) {
		return fmt.Sprintf("sync hides it, since project %s does not list it; run `skillroute project add-skill "+
			"%s`, then `skillroute sync`", policy.Project, name)
	} else if s.view.CheckTrust(entry).State == trust.Danger {
		return fmt.Sprintf("sync hides it, since the scan rates it as danger; if you accept it, run `skillroute "+
			"approve %s`, then `skillroute sync`", name)
	} else if c.Blocker.Step == host.StepListed && setup.IsListingReplaced(h.Name, s.options.WorkDir) {
		return "none is needed: sync wrote that line, and the hook lists the project's skills instead"
	}
	return ""
}

// findCopies returns the host's skills that match q.Skill, ordered by how many checks they pass.
func (s *inspection) findCopies(h *hostState, q Request, entry *catalog.Entry) []*host.Skill {
	name := q.Skill
	// The router may know the skill by a name that this host does not read, or cannot parse.
	closeness := func(c *host.Skill) int {
		switch {
		case c.Name == name:
			return 4
		case strings.EqualFold(c.Name, name) || entry != nil && c.Path == entry.Path:
			return 3
		case strings.EqualFold(c.DirName(), name) || strings.HasSuffix(c.Name, ":"+name):
			return 2
		case entry != nil && c.DirName() == entry.DirName && c.RealPath() == fsutil.RealPath(entry.Path) ||
			strings.EqualFold(c.Alias(), name):
			return 1
		}
		return 0
	}
	isMatch := func(c *host.Skill) bool { return closeness(c) > 0 }
	copies := slices.DeleteFunc(slices.Clone(h.Skills), func(c *host.Skill) bool { return !isMatch(c) })
	if len(copies) == 0 {
		copies = h.FindUnreachedSkills(s.disk, s.listOtherRoots(h, q), isMatch)
	}
	for _, c := range copies {
		// For a duplicate path, add the path under which the host loads the same file.
		if c.Blocker != nil && c.Blocker.State == host.Duplicate {
			copies = append(copies, slices.DeleteFunc(slices.Clone(h.Skills), func(other *host.Skill) bool {
				return isMatch(other) || other.RealPath() != c.RealPath()
			})...)
		}
	}
	progress := func(c *host.Skill) int {
		if c.Blocker == nil {
			return len(host.Steps())
		} else if c.Blocker.State == host.Duplicate {
			return -1
		}
		return slices.Index(host.Steps(), c.Blocker.Step)
	}
	exact := func(c *host.Skill) int { return min(closeness(c)/3, progress(c)+1) }
	slices.SortStableFunc(copies, func(a, b *host.Skill) int {
		return cmp.Or(exact(b)-exact(a), progress(b)-progress(a), closeness(b)-closeness(a))
	})
	return copies
}

// listOtherRoots returns the directories where a skill that a host misses is likely to be.
func (s *inspection) listOtherRoots(h *hostState, q Request) (roots []catalog.Root) {
	name := q.Skill
	if len(s.options.SkillDirs) > 0 {
		return nil
	}
	for _, dir := range s.view.Config.ResolvePaths(s.view.Config.SkillSources) {
		roots = append(roots, catalog.Root{Path: dir})
	}
	roots = append(roots, registry.ListRoots("", s.options.WorkDir)...)
	candidates := []string{s.options.WorkDir, filepath.Join(s.options.WorkDir, "skills")}
	for _, root := range registry.ListRoots(h.Name, s.options.WorkDir) {
		candidates = append(candidates, filepath.Dir(root.Path), filepath.Join(filepath.Dir(root.Path), "skill"))
	}
	if q.Dir != "" {
		candidates = append(candidates, filepath.Dir(q.Dir))
	}
	for _, agent := range h.Agents() {
		candidates = append(candidates, filepath.Join(agent.Workspace, "skills"))
	}
	for _, dir := range candidates {
		if _, err := os.Stat(filepath.Join(dir, name, skill.FileName)); err == nil && filepath.IsLocal(name) {
			roots = append(roots, catalog.Root{Path: filepath.Join(dir, name)})
		}
	}
	return roots
}

// explainMissing returns the finding for a skill name that matches no file.
func (s *inspection) explainMissing(h *hostState, name string) *host.Finding {
	for _, obstacle := range h.WalkErrors {
		if strings.EqualFold(filepath.Base(obstacle.Path), name) ||
			slices.ContainsFunc(h.Roots, func(r *host.Root) bool {
				return r.Path == obstacle.Path
			}) {
			return &obstacle.Finding
		}
	}
	if err := h.Err(); err != nil {
		return &host.Finding{Step: host.StepFound, State: host.Unknown, Reason: "cannot tell, because " + err.Error(),
			Fix: "correct that file"}
	}
	if h.IsBuiltIn(name) {
		return &host.Finding{Step: host.StepFound, State: host.Unknown,
			Reason: "cannot tell, because it is built into " + h.Title + ", and has no file"}
	}
	f := &host.Finding{Step: host.StepFound, State: "missing",
		Reason: "no skill has this name, and none of the directories that " + h.Title + " reads exists"}
	var paths, names []string
	for _, root := range h.Roots {
		if info, err := os.Stat(filepath.Join(root.Path, name)); err == nil && info.IsDir() && filepath.IsLocal(name) {
			f.Reason = fmt.Sprintf("the directory %s contains no %s", termtext.Path(filepath.Join(root.Path, name)),
				skill.FileName)
			f.Fix = "put the skill's text in a file of that name there"
			return f
		}
		paths = append(paths, termtext.Path(root.Path))
	}
	if paths != nil {
		f.Reason = "no skill has this name in " + termtext.SummarizeList(paths)
	}
	for _, c := range h.Skills {
		names = append(names, c.Name)
	}
	if candidates := cmp.Or(suggest.Closest(name, names),
		suggest.Closest(name, s.view.ListNames())); candidates != "" && !strings.EqualFold(candidates, name) {
		f.Fix = fmt.Sprintf("did you mean %q?", candidates)
	} else if own := h.FindUserRoot(); own != nil {
		f.Fix = "install it as " + termtext.Path(own.Path+string(filepath.Separator)+filepath.Join(filepath.Base(name),
			skill.FileName))
	}
	return f
}

func newFailedStep(f *host.Finding) Step {
	step := Step{Step: f.Step, Status: StatusStop, Detail: f.Reason, Fix: f.Fix}
	if f.State == host.Unknown {
		step.Status = StatusUnknown
	}
	if f.Line > 0 {
		step.Detail += fmt.Sprintf(" (line %d)", f.Line)
	}
	return step
}

func (s *inspection) listSteps(h *hostState, c *host.Skill, others []*host.Skill) (steps []Step) {
	for _, name := range host.Steps() {
		if c.Blocker != nil && c.Blocker.Step == name {
			return append(steps, newFailedStep(c.Blocker))
		}
		before := len(steps)
		if c.Uncertainty != nil && c.Uncertainty.Step == name {
			steps = append(steps, newFailedStep(c.Uncertainty))
		}
		for _, note := range c.Notes {
			if step := newFailedStep(&note); note.Step == name {
				step.Status = StatusNote
				steps = append(steps, step)
			}
		}
		for _, other := range others {
			if name == host.StepUnique && other.Blocker != nil && other.Blocker.State != host.Duplicate {
				steps = append(steps, Step{name, StatusNote, fmt.Sprintf("the copy in %s is not used: %s",
					termtext.Path(other.Dir()), other.Blocker.Reason), other.Blocker.Fix})
			}
		}
		if len(steps) == before {
			steps = append(steps, s.newPassedStep(h, c, name))
		}
	}
	return steps
}

func (s *inspection) newPassedStep(h *hostState, c *host.Skill, name string) Step {
	step := Step{Step: name, Status: StatusPass}
	switch {
	case name == host.StepFound && c.Root.Scope == catalog.Configured:
		step.Status = StatusNote
		step.Detail = fmt.Sprintf("judged as if %s read %s, which it does not by itself", h.Title,
			termtext.Path(c.Root.Path))
	case name == host.StepFound:
		step.Detail = termtext.Path(c.Root.Path)
	case name == host.StepEligible && c.HasRequirements() && h.Gateway == nil:
		step.Detail = "by this shell's environment, as no gateway is running"
	case name == host.StepListed && c.Uncertainty == nil:
		step.Detail = fmt.Sprintf("as %s, with its description", c.Name)
	}
	return step
}

// addSessions adds a step for each session with an outdated listing. The latest session determines Visible.
func (a *HostExplanation) addSessions(h *hostState, name string) {
	const maxSessionSteps = 3
	sessionStepCount := 0
	for i, session := range h.sessions {
		change, step := session.FindChange(name), Step{Step: StepSession, Status: StatusNote, Fix: session.Fix}
		_, listed := session.Listed[name]
		isVisible := a.Visible != nil && *a.Visible
		switch {
		case session.State == host.Unknown && isVisible && i == 0:
			step.Status = StatusUnknown
			step.Detail = session.Reason
			if h.Traits.CachesSessionListing {
				a.HostVisibility = HostVisibility{State: host.Unknown,
					Reason: session.Reason + "; it passes every other step", Fix: session.Fix}
			}
		case change == nil && listed && isVisible && i == 0:
			step.Status = StatusPass
			step.Detail = session.Key + " lists it"
			step.Fix = ""
		case change == nil || i > 0 && change.State != host.Stale:
			continue
		default:
			step.Detail = describeChange(session.Key, change)
			if change.State != session.State {
				step.Fix = ""
			}
			if change.State == host.Stale && i == 0 && isVisible {
				a.Reason = step.Detail
				a.Fix = step.Fix
				if change.Kind == host.Added {
					step.Status = StatusStop
					a.Visible = new(false)
					a.State = "stale-session"
				}
			}
		}
		sessionStepCount++
		if sessionStepCount <= maxSessionSteps {
			a.Steps = append(a.Steps, step)
		}
	}
}

func describeChange(key string, change *host.Change) string {
	listState := map[string]string{host.Added: "an older list, without it", host.Removed: "an older list, with it",
		host.Edited: "an older description of it"}[change.Kind]
	switch change.State {
	case host.Stale:
		return fmt.Sprintf("the session %s is stale: it keeps %s", key, listState)
	case host.Ended:
		return fmt.Sprintf("the last session had %s; a new one will not", listState)
	}
	return fmt.Sprintf("the session %s is idle: it holds %s, until its next turn", key, listState)
}
