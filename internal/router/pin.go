package router

import (
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/trust"
)

// Poll is Refresh for a process that calls it periodically. Requests between calls skip the search for edits.
func (r *Router) Poll() error {
	if err := r.Refresh(); err != nil {
		return err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.nextCheck = time.Now().Add(maxCheckPause)
	return nil
}

// Pinned is an earlier snapshot under the current manifest, settings and gate.
type Pinned struct{ earlier, current *View }

// Pin returns the snapshot of earlier, under this view's scope and settings.
func (v *View) Pin(earlier *View) (*Pinned, error) {
	v.router.mutex.Lock()
	defer v.router.mutex.Unlock()
	pinned, err := v.router.newView(earlier.base, v.Scope)
	return &Pinned{pinned, v}, err
}

// Snapshot returns the earlier snapshot.
func (p *Pinned) Snapshot() *catalog.Snapshot { return p.earlier.Snapshot }

// Find is View.Find in the earlier snapshot.
func (p *Pinned) Find(name string) *catalog.Entry { return p.earlier.Find(name) }

// Route ranks the earlier snapshot, and excludes the skills that are not currently visible.
func (p *Pinned) Route(request Request) (Response, error) {
	response, err := p.earlier.Route(request)
	filterVisible := func(results []Result, report bool) []Result {
		visible := results[:0]
		for _, result := range results {
			current := p.Describe(result.Entry)
			if current.Visibility.IsVisible() || result.ByName && current.Visibility.IsVisibleByName() {
				result.Path, result.Description, result.Trust = current.Path, current.Description, current.Trust
				visible = append(visible, result)
			} else if report {
				response.Excluded = append(response.Excluded, Exclusion{
					Skill: result.Skill, Reason: current.Reason, Fix: current.Fix, Entry: result.Entry,
				})
			}
		}
		return slices.Clip(visible)
	}
	response.Results = filterVisible(response.Results, true)
	response.Ranked = filterVisible(response.Ranked, false)
	return response, err
}

// Describe returns a skill of the earlier snapshot with its current visibility.
func (p *Pinned) Describe(e *catalog.Entry) SkillStatus {
	currentEntry := p.current.Find(e.Name)
	if currentEntry == nil {
		block := &Block{Step: StepParsed, State: "removed", Reason: "removed since snapshot " + p.earlier.Snapshot.ID}
		return SkillStatus{Skill: e.Name, Path: e.Path, Root: e.Root, State: block.State, Reason: block.Reason,
			Notes: []string{}, Problems: []skill.Problem{}, Entry: e, Visibility: Visibility{Block: block}}
	}
	current := p.current.Describe(currentEntry)
	// The gate has assessed only the current files, so the earlier description is scanned separately.
	if current.Description != "" && current.Description != e.Description &&
		len(trust.ScanText("SKILL.md", e.Description).Findings) == 0 {
		current.Description = e.Description
	}
	return current
}

// Changes names the skills that differ between two snapshots.
type Changes struct {
	Since    string   `json:"since"`
	Snapshot string   `json:"snapshot"`
	Added    []string `json:"added"`
	Changed  []string `json:"changed"`
	Removed  []string `json:"removed"`
	Blocked  []string `json:"withheld"` // in both, and currently blocked by the gate
}

// Changes compares the earlier snapshot with the current one, within the project's list.
func (p *Pinned) Changes() Changes {
	c := Changes{
		Since: p.earlier.Snapshot.ID, Snapshot: p.current.Snapshot.ID, Added: []string{}, Changed: []string{},
		Removed: []string{}, Blocked: []string{},
	}
	names := slices.Concat(p.earlier.ListNames(), p.current.ListNames())
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		before, after := p.earlier.findListed(name), p.current.findListed(name)
		switch {
		case before == nil && after == nil:
		case before == nil:
			c.Added = append(c.Added, name)
		case after == nil:
			c.Removed = append(c.Removed, name)
		default:
			if before.Digest != after.Digest {
				c.Changed = append(c.Changed, name)
			}
			if block := p.current.CheckVisibility(after).Block; block != nil && block.Step == StepTrusted {
				c.Blocked = append(c.Blocked, name)
			}
		}
	}
	return c
}

// findListed returns the skill of exactly this name, if the project's list allows it.
func (v *View) findListed(name string) *catalog.Entry {
	if e := v.Find(name); e != nil && e.Name == name && v.IsListed(e) {
		return e
	}
	return nil
}
