package router

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
)

// hostRules is the host settings that a view depends on.
type hostRules struct {
	selected *host.Host // by Options.Host; nil for none
	openClaw *openClawRules
}

// openClawRules opens OpenClaw for the first skill that has requirements, and again when its settings change.
type openClawRules struct {
	hostName string // of the host that enforces requirements
	mutex    sync.Mutex
	host     *host.Host
}

func (o *openClawRules) getHost(workDir string) *host.Host {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.host == nil || o.host.HasChanged() {
		o.host = registry.Open(o.hostName, workDir)
	}
	return o.host
}

// hasChanged reports whether the view was built with host settings that have since changed.
func (h hostRules) hasChanged() bool { return h.selected != nil && h.selected.HasChanged() }

// Host returns the host that the view is for, or nil.
func (v *View) Host() *host.Host { return v.hosts.selected }

// Options returns the options of the view's router.
func (v *View) Options() Options { return v.router.options }

// loadHostRules sets v.hosts, and calls v.setActive where the host's precedence differs from the catalog's.
func (v *View) loadHostRules() {
	v.hosts = hostRules{
		openClaw: &openClawRules{
			hostName: registry.Find(func(d host.Descriptor) bool { return d.Traits.EnforcesRequirements }).Name,
		},
	}
	if v.router.options.Host == "" {
		return
	}
	v.hosts.selected = registry.Open(v.router.options.Host, v.router.options.WorkDir)
	for _, shadowed := range v.Snapshot.ListConflicts() {
		if _, isResolved := v.activeIDs[shadowed.ID]; !isResolved {
			v.applyHostPrecedence(slices.DeleteFunc(v.Snapshot.FindByName(shadowed.Name), func(e *catalog.Entry) bool {
				return !strings.EqualFold(e.Name, shadowed.Name) || e.Path == "" || e.FindFatalProblem() != nil
			}))
		}
	}
}

// applyHostPrecedence activates the copy that the host loads among competitors, which share a name. Copies that the
// host knows by different names all stay active.
func (v *View) applyHostPrecedence(competitors []*catalog.Entry) {
	h := v.hosts.selected
	copies := make([]*host.Skill, len(competitors))
	for i, e := range competitors {
		copies[i] = h.InspectSkill(e.Root, e.Path)
	}
	names := []string{}
	shadowedEntries := competitors
	for i, s := range copies {
		isShadowed := slices.ContainsFunc(copies, func(other *host.Skill) bool { return h.TakesPrecedence(other, s) })
		if s.Blocker == nil && !isShadowed && !slices.Contains(names, s.Name) {
			v.setActive(competitors[i], shadowedEntries)
			names = append(names, s.Name)
			shadowedEntries = nil
		}
	}
}

func (v *View) checkEligible(e *catalog.Entry, visibility *Visibility) *Block {
	var stop *host.Finding
	if v.hosts.selected != nil && e.Path != "" {
		stop = v.findHostRejection(e, visibility)
	}
	if stop == nil && (e.Requires != nil || e.Root.Host == v.hosts.openClaw.hostName) &&
		(v.router.options.Host != v.hosts.openClaw.hostName || e.Path == "") {
		// Other hosts ignore a skill's requirements.
		stop = v.hosts.openClaw.getHost(v.router.options.WorkDir).CheckRequirements(e)
		if stop != nil && e.Root.Host != v.hosts.openClaw.hostName &&
			v.router.options.Host != v.hosts.openClaw.hostName {
			visibility.Notes = append(visibility.Notes, stop.Reason)
			stop = nil
		}
	}
	if stop == nil {
		return nil
	}
	state := host.Ineligible
	if stop.State == host.Disabled || stop.State == host.Shadowed {
		state = stop.State
	}
	return &Block{State: state, Reason: stop.Reason, Fix: stop.Fix}
}

// findHostRejection returns why the view's host would not load e, or nil. A skill that the listing omits because of
// its budget can still be loaded.
func (v *View) findHostRejection(e *catalog.Entry, visibility *Visibility) *host.Finding {
	h := v.hosts.selected
	s := h.InspectSkill(e.Root, e.Path)
	if s.Blocker != nil && s.Blocker.State == host.SymlinkRejected {
		s = h.FindAllowedPath(s)
	}
	for _, competitor := range v.Snapshot.FindByName(s.Name) {
		if competitor.Path != "" && !competitor.IsForbidden(competitor.Path) && s.Blocker == nil &&
			competitor.ID != e.ID {
			if other := h.InspectSkill(competitor.Root, competitor.Path); h.TakesPrecedence(other, s) {
				return h.NewShadowedFinding(other)
			}
		}
	}
	h.CheckEligibility(s)
	matchIndex := slices.IndexFunc(s.Notes, func(f host.Finding) bool { return f.State == host.Disabled })
	if matchIndex >= 0 && s.Blocker == nil {
		return &s.Notes[matchIndex]
	}
	for _, doubt := range []*host.Finding{s.Uncertainty, s.Blocker} {
		if doubt != nil && doubt.State == host.Unknown {
			visibility.Notes = append(visibility.Notes, h.Title+": "+doubt.Reason)
		}
	}
	switch {
	case s.Blocker == nil || s.Blocker.State == host.Unknown ||
		s.Blocker.State == host.ManualOnly && e.ManualOnly != "":
		return nil
	case s.Blocker.State == host.Invalid:
		return &host.Finding{Reason: h.Title + " skips it: " + s.Blocker.Reason, Fix: s.Blocker.Fix}
	}
	return s.Blocker
}

// IsShadowedByRepository reports whether the view's host would load a repository's unlisted skill in place of e.
func (v *View) IsShadowedByRepository(e *catalog.Entry) bool {
	h := v.hosts.selected
	return h != nil && e.FindFatalProblem() == nil &&
		slices.ContainsFunc(v.Snapshot.FindByName(e.Name), func(other *catalog.Entry) bool {
			return other.Root.Scope == catalog.Project && !v.IsListed(other) && !other.IsForbidden(other.Path) &&
				h.TakesPrecedence(h.InspectSkill(other.Root, other.Path), h.InspectSkill(e.Root, e.Path))
		})
}

// ListUncataloged returns what the view's host, or else any host, may load and the snapshot does not contain: skills
// inside other skills, dot-directories and node_modules, and commands.
func (v *View) ListUncataloged() []*host.Skill {
	options := v.router.options
	hosts := []*host.Host{v.hosts.selected}
	if v.hosts.selected == nil {
		hosts = registry.OpenAll(options.WorkDir)
	}
	for _, h := range hosts {
		for _, agent := range h.Agents() {
			if agent.ID != h.Agent && len(options.SkillDirs) == 0 {
				hosts = append(hosts, h.ForAgent(agent.ID))
			}
		}
	}
	// Two skills that share a symlinked SKILL.md can differ in their other files, so only directories are resolved.
	resolve := func(path string) string {
		return filepath.Join(fsutil.RealPath(filepath.Dir(path)), filepath.Base(path))
	}
	isKnown, isKnownResolved := map[string]bool{}, map[string]bool{}
	for _, e := range v.Snapshot.Entries() {
		isKnown[e.Path] = true
	}
	loadable := host.ListLoadable(hosts, &host.FileCache{Symlinks: v.router.NewSymlinkPolicy()}, options.SkillDirs)
	loadable = slices.DeleteFunc(loadable, func(s *host.Skill) bool { return isKnown[s.Path] })
	if len(loadable) == 0 {
		return nil
	}
	for path := range isKnown {
		isKnownResolved[resolve(path)] = true
	}
	return slices.DeleteFunc(loadable, func(s *host.Skill) bool {
		resolved := resolve(s.Path)
		isRepeated := isKnownResolved[resolved]
		isKnownResolved[resolved] = true
		return isRepeated
	})
}
