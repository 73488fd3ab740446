package router

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/search/index"
)

// ExposureLevel is how much of a skill a response reveals, which determines what the trust gate allows.
type ExposureLevel int

// The exposure levels.
const (
	ExposeName    ExposureLevel = iota // a person or program receives a skill's name and path
	ExposeHint                         // an agent receives them from the prompt hook
	ExposeContent                      // the skill's text is served over MCP or HTTP
)

// Scope selects the view that a request is routed against.
type Scope struct {
	Project  string // default: Options.Project, else the project that contains the working directory
	Exposure ExposureLevel
	Tools    bool // rank the tools given to SetTools too
}

// ProjectPolicy is the manifest's settings for one project.
type ProjectPolicy struct {
	Project    string
	Skills     []string            // in priority order; nil for no limit
	Personal   []string            // names that resolve to the user's own skill, if it exists
	Triggers   map[string][]string // additional trigger phrases, by skill
	ByNameOnly bool

	// The policy is reloaded when the fingerprint of Files changes.
	Files       []string
	Fingerprint fingerprint.Fingerprint
}

// View is a read-only view of one snapshot for one Scope. It is safe for concurrent use. Trust is looked up at each
// use, so a cached view observes a revocation.
type View struct {
	Snapshot *catalog.Snapshot
	Scope    Scope
	Config   *config.Config
	Searched []catalog.Root // every root searched, existing or not

	router    *Router
	base      *catalog.Snapshot // before triggers and tools
	scoring   scoring
	policy    ProjectPolicy
	hosts     hostRules
	library   *index.Library
	activeIDs map[index.ID]index.ID // overrides of the snapshot's precedence
	tools     []index.ID            // they come after every skill
	listed    []index.ID            // the policy's skills in priority order, then any tools; nil for no limit
	priority  map[index.ID]int      // positions in listed

	installed   *catalog.Snapshot   // nil unless a repository's skill has a name from the user's manifest
	listedNames map[string]index.ID // by name in lower case
}

func (r *Router) newView(snapshot *catalog.Snapshot, scope Scope) (*View, error) {
	v := &View{
		Snapshot: snapshot, Scope: scope, Config: r.config, Searched: r.searchedRoots, router: r, base: snapshot,
		scoring: r.scoring, activeIDs: map[index.ID]index.ID{},
	}
	if err := v.loadProjectPolicy(); err != nil {
		return nil, err
	}
	v.loadHostRules()
	v.applyUserPrecedence()
	v.addTriggers()
	skills := len(v.Snapshot.Library.Live)
	if scope.Tools {
		v.Snapshot = v.Snapshot.With(r.tools)
	}
	v.library = v.Snapshot.Library
	if len(v.activeIDs) > 0 {
		var removed, added []index.ID
		for id, active := range v.activeIDs {
			if id == active {
				added = append(added, id)
			} else {
				removed = append(removed, id)
			}
		}
		v.library = v.library.SwapLive(removed, added)
	}
	for id := skills; id < len(v.library.Live); id++ {
		v.tools = append(v.tools, index.ID(id))
	}
	v.resolveList()
	return v, nil
}

// setActive makes active shadow competitors in this view.
func (v *View) setActive(active *catalog.Entry, competitors []*catalog.Entry) {
	for _, competitor := range competitors {
		v.activeIDs[competitor.ID] = active.ID
	}
	v.activeIDs[active.ID] = active.ID
}

func (v *View) getActiveID(e *catalog.Entry) index.ID {
	if active, isOverridden := v.activeIDs[e.ID]; isOverridden {
		return active
	}
	return e.ActiveID
}

func (v *View) resolveList() {
	if v.policy.Skills == nil {
		return
	}
	v.listed = []index.ID{}
	v.priority = map[index.ID]int{}
	v.listedNames = map[string]index.ID{}
	for _, name := range v.policy.Skills {
		if e := v.resolveListedName(name); e != nil {
			v.listedNames[strings.ToLower(name)] = e.ID
			if _, repeated := v.priority[e.ID]; !repeated {
				v.priority[e.ID] = len(v.listed)
				v.listed = append(v.listed, e.ID)
			}
		}
	}
	v.listed = append(v.listed, v.tools...)
}

// ProjectPolicy returns the manifest's settings for the view's project.
func (v *View) ProjectPolicy() ProjectPolicy { return v.policy }

// Library returns the documents that the view ranks among.
func (v *View) Library() *index.Library { return v.library }

// Find returns the skill with a name or alias, visible or not, or nil.
func (v *View) Find(name string) *catalog.Entry {
	// A listed name resolves as it does in the project's list.
	if id, isListed := v.listedNames[strings.ToLower(name)]; isListed {
		return v.Snapshot.Entry(id)
	}
	return v.selectActive(v.Snapshot.FindByName(name))
}

// selectActive returns the first of candidates that is neither shadowed nor invalid, else the first, else nil.
func (v *View) selectActive(candidates []*catalog.Entry) *catalog.Entry {
	if len(candidates) == 0 {
		return nil
	}
	isActive := func(e *catalog.Entry) bool { return v.getActiveID(e) == e.ID && e.FindFatalProblem() == nil }
	return candidates[max(slices.IndexFunc(candidates, isActive), 0)]
}

// RequireSkill is Find, with an error that suggests a similar name.
func (v *View) RequireSkill(name string) (*catalog.Entry, error) {
	if e := v.Find(name); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("no skill is named %q%s", name, suggest.Hint(name, v.ListNames()))
}

// ListNames returns the sorted, unique names of all skills, visible or not.
func (v *View) ListNames() []string {
	var names []string
	for _, e := range v.Snapshot.Entries() {
		if e.Tool == nil {
			names = append(names, e.Name)
		}
	}
	slices.SortFunc(names, strings.Compare)
	return slices.Compact(names)
}

// IsEmpty reports whether no skill was found at all.
func (v *View) IsEmpty() bool { return v.library.Size == 0 && len(v.Snapshot.Entries()) == 0 }
