package usage

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/store"
)

// Stats summarizes usage over a number of days.
type Stats struct {
	Days      int        `json:"days"`
	Project   string     `json:"project,omitempty"`
	Recording bool       `json:"recording"`
	Totals    Counts     `json:"totals"`
	Hook      HookCounts `json:"hook"`
	// Skills are those with any event, most used first.
	Skills    []SkillUse `json:"skills"`
	NeverUsed NeverUsed  `json:"never_used"`
	Tools     []ToolUse  `json:"tools"`
	Daily     []Day      `json:"daily"` // oldest first, today last
	Examples  int        `json:"lessons"`
}

// HookCounts counts the hook's suggestions by result.
type HookCounts struct {
	Followed int `json:"followed"` // suggested, then loaded
	Ignored  int `json:"ignored"`  // suggested, and not loaded
	Missed   int `json:"missed"`   // loaded without a suggestion
}

// Counts counts events.
type Counts struct {
	Suggested int `json:"suggested"`
	Loaded    int `json:"loaded"`
	Searched  int `json:"drafted"`
	Served    int `json:"delivered"`
	Calls     int `json:"calls"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"` // excludes calls with invalid arguments
}

// CountUses returns how often a skill's text reached an agent.
func (c Counts) CountUses() int { return c.Loaded + c.Served }

func (c *Counts) addOutcomes(group outcomeGroup, count int) {
	switch group.name {
	case store.EventSuggest:
		c.Suggested += count
	case store.EventLoad:
		c.Loaded += count
	case store.EventSearch:
		c.Searched += count
	case store.EventServe:
		c.Served += count
	case store.EventCall:
		c.Calls += count
		if group.class == store.Success {
			c.Succeeded += count
		} else if group.class != store.BadArguments {
			c.Failed += count
		}
	}
}

// Day is one day's counts.
type Day struct {
	Date string `json:"date"`
	Counts
}

// SkillUse is one skill's counts.
type SkillUse struct {
	Skill     string `json:"skill"`
	Suggested int    `json:"suggested"`
	Loaded    int    `json:"loaded"`
	Searched  int    `json:"drafted"`
	Served    int    `json:"delivered"`
	Daily     []int  `json:"daily"` // uses
	HookCounts
}

// ToolUse is one tool's calls.
type ToolUse struct {
	Tool      string         `json:"tool"`
	Rating    float64        `json:"rating"`
	Calls     int            `json:"calls"`
	Succeeded int            `json:"succeeded"`
	Failed    int            `json:"failed"`
	Classes   map[string]int `json:"classes"`
	P50       float64        `json:"p50_ms"`
	P95       float64        `json:"p95_ms"`
	Daily     []int          `json:"daily"` // calls
}

// NeverUsed lists the installed skills that were neither loaded nor served in the period.
type NeverUsed struct {
	Skills        []Installed `json:"skills"` // costliest first
	ListingTokens int         `json:"listing_tokens"`
}

// Installed is a skill with an estimate of what listing it costs in every session.
type Installed struct {
	Skill         string `json:"skill"`
	ListingTokens int    `json:"listing_tokens"`
}

// StatsQuery is the input of ComputeStats.
type StatsQuery struct {
	Days      int    // including today
	Project   string // "" for all projects
	Installed []Installed
	// RateTool computes ToolUse.Rating.
	RateTool func(history store.History, now time.Time) float64
}

// ComputeStats flushes and drains the recorded outcomes, and aggregates them. The caller sets Stats.Examples.
func (r *Recorder) ComputeStats(ctx context.Context, query StatsQuery) (*Stats, error) {
	r.Flush()
	drainErr := r.Drain(ctx)
	stats := &Stats{
		Days: query.Days, Project: query.Project, Recording: r.IsEnabled(),
		Skills: []SkillUse{}, Tools: []ToolUse{},
		NeverUsed: NeverUsed{Skills: []Installed{}}, Daily: make([]Day, query.Days),
	}
	usages, err := r.aggregateUsage(ctx, stats)
	if err != nil || drainErr != nil && len(usages) == 0 {
		return nil, cmp.Or(err, drainErr)
	}
	for _, skill := range query.Installed {
		if u := usages[capabilityKey{Name: skill.Skill}]; u == nil || u.CountUses() == 0 {
			stats.NeverUsed.Skills = append(stats.NeverUsed.Skills, skill)
			stats.NeverUsed.ListingTokens += skill.ListingTokens
		}
	}
	slices.SortStableFunc(stats.NeverUsed.Skills, func(a, b Installed) int {
		return b.ListingTokens - a.ListingTokens
	})
	mostUsedFirst := func(a, b capabilityKey) int {
		x, y := usages[a], usages[b]
		return cmp.Or(
			y.CountUses()+y.Calls-x.CountUses()-x.Calls,
			y.Suggested+y.Searched-x.Suggested-x.Searched,
			cmp.Compare(a.Name, b.Name),
		)
	}
	if err := r.LoadHistories(ctx); err != nil {
		return nil, err
	}
	for _, key := range slices.SortedFunc(maps.Keys(usages), mostUsedFirst) {
		if u := usages[key]; !key.IsTool {
			hook := u.countHookOutcomes()
			stats.Hook.Followed += hook.Followed
			stats.Hook.Ignored += hook.Ignored
			stats.Hook.Missed += hook.Missed
			stats.Skills = append(stats.Skills, SkillUse{
				Skill: key.Name, Suggested: u.Suggested, Loaded: u.Loaded, Searched: u.Searched, Served: u.Served,
				Daily: u.daily, HookCounts: hook,
			})
		} else if u.Calls > 0 {
			slices.Sort(u.micros)
			rating := math.Round(1000*query.RateTool(r.GetHistories([]string{key.Name})[0], time.Now())) / 1000
			stats.Tools = append(stats.Tools, ToolUse{
				Tool: key.Name, Rating: rating, Calls: u.Calls, Succeeded: u.Succeeded, Failed: u.Failed,
				Classes: u.classes, Daily: u.daily,
				P50: computePercentile(u.micros, 50), P95: computePercentile(u.micros, 95),
			})
		}
	}
	return stats, nil
}

// capabilityKey identifies a skill or a tool.
type capabilityKey struct {
	Name   string
	IsTool bool
}

// capabilityUsage aggregates the outcomes of one capability.
type capabilityUsage struct {
	Counts
	classes map[string]int
	daily   []int
	micros  []int64 // of its latest calls
}

func (u *capabilityUsage) countHookOutcomes() HookCounts {
	followed := u.classes[ClassFollowed]
	return HookCounts{
		Followed: followed,
		Ignored:  max(u.classes[ClassHook]-followed, 0),
		Missed:   u.classes[ClassUnprompted],
	}
}

const maxLatencySamples = 1000

// outcomeGroup is the key by which outcomes are counted.
type outcomeGroup struct {
	capabilityKey
	name, class string
}

// dayCounts aggregates one day's outcomes.
type dayCounts struct {
	counts map[outcomeGroup]int
	micros map[string][]int64 // by tool, newest first
	err    error
}

func (r *Recorder) countDay(ctx context.Context, from, to time.Time, project string) dayCounts {
	t := dayCounts{counts: map[outcomeGroup]int{}, micros: map[string][]int64{}}
	t.err = r.options.Store.VisitOutcomes(ctx, from, to, project, func(o *store.Outcome) {
		t.counts[outcomeGroup{capabilityKey{o.Capability, o.Kind == store.Tool}, o.Event, o.Class}]++
		if o.Event == store.EventCall && len(t.micros[o.Capability]) < maxLatencySamples {
			t.micros[o.Capability] = append(t.micros[o.Capability], o.Micros)
		}
	})
	return t
}

// aggregateUsage sets stats.Totals and stats.Daily, and returns the usage of each capability.
func (r *Recorder) aggregateUsage(ctx context.Context, stats *Stats) (map[capabilityKey]*capabilityUsage, error) {
	const readerCount = 4
	year, month, today := time.Now().Date()
	computeTime := func(day, hour int) time.Time {
		return time.Date(year, month, today-stats.Days+1+day, hour, 0, 0, 0, time.Local)
	}
	days := make([]dayCounts, stats.Days)
	usages := map[capabilityKey]*capabilityUsage{}
	parallel.For(stats.Days, (stats.Days+readerCount-1)/readerCount, func() func(int) {
		return func(day int) {
			stats.Daily[day].Date = computeTime(day, 12).Format(time.DateOnly)
			days[day] = r.countDay(ctx, computeTime(day, 0), computeTime(day+1, 0), stats.Project)
		}
	})
	for day, t := range slices.Backward(days) {
		if t.err != nil {
			return nil, t.err
		}
		for group, count := range t.counts {
			u := usages[group.capabilityKey]
			if u == nil {
				u = &capabilityUsage{classes: map[string]int{}, daily: make([]int, stats.Days)}
				usages[group.capabilityKey] = u
			}
			before := u.CountUses() + u.Calls
			u.addOutcomes(group, count)
			stats.Totals.addOutcomes(group, count)
			stats.Daily[day].addOutcomes(group, count)
			u.daily[day] += u.CountUses() + u.Calls - before
			if group.class != "" {
				u.classes[group.class] += count
			}
		}
		for tool, micros := range t.micros {
			if u := usages[capabilityKey{tool, true}]; u != nil {
				u.micros = append(u.micros, micros[:min(len(micros), maxLatencySamples-len(u.micros))]...)
			}
		}
	}
	return usages, nil
}

// computePercentile returns the nearest-rank percentile in milliseconds.
func computePercentile(sortedMicros []int64, percent int) float64 {
	if len(sortedMicros) == 0 {
		return 0
	}
	return float64(sortedMicros[(len(sortedMicros)*percent+99)/100-1]) / 1000
}
