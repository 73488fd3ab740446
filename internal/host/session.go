package host

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// MaxSessions bounds how many of a host's latest sessions are read.
const MaxSessions = 20

// The states of a session.
const (
	Current = "current" // its listing matches the disk
	Idle    = "idle"    // its listing is outdated until its next turn
	Stale   = "stale"   // its listing is outdated and will not be refreshed
	Ended   = "ended"
)

// The kinds of difference between a skill on disk and a session's listing.
const (
	Added   = "added"
	Removed = "removed"
	Edited  = "edited"
)

// Session is a conversation, with the listing that the host stored for it.
type Session struct {
	Key      string
	LastTurn time.Time
	Listed   map[string]ListedSkill // by name
	Changes  []Change               // since the listing was stored, sorted by name
	State    string                 // the most severe state of Changes; Unknown if the session is unreadable
	Reason   string                 // for Unknown
	Fix      string

	Omitted       []string // skills that its listing intentionally omits
	Allowlist     []string // if not nil, the session's own allowlist
	SharesListing bool     // all such sessions of the host use one cached listing
	// PredictState returns whether the next turn will see a change that was made at changeTime.
	PredictState func(changeTime time.Time) (state, fix string)
}

// ListedSkill is one entry of a session's listing.
type ListedSkill struct{ Description, Location string }

// Change is a skill that differs between the disk and a session's listing.
type Change struct {
	Skill string `json:"skill"`
	Kind  string `json:"change"`
	State string `json:"state"`
}

// NewUnreadableSession returns a session in the state Unknown, for a file at path that cannot be read.
func NewUnreadableSession(path string, cause error) *Session {
	return &Session{
		Key:    filepath.Base(path),
		State:  Unknown,
		Reason: fmt.Sprintf("cannot tell, because %s cannot be read: %v", termtext.Path(path), cause),
		Fix:    "check that the file is readable and whole, and that skillroute is up to date",
	}
}

// CompareSessions compares the host's latest sessions, newest first, with the simulated listing.
func (v *Simulation) CompareSessions() []*Session {
	store, ok := v.Adapter.(SessionStore)
	if !ok || v.Dir == "" {
		return nil
	}
	sessions := store.ListSessions()
	for i, s := range sessions {
		if s.State == Unknown {
			continue
		}
		s.State = Current
		s.Changes = nil
		v.forEachChange(s, func(name, kind string, when time.Time) {
			state, fix := s.PredictState(when)
			// The newest session shows whether a shared listing has been refreshed.
			if state == Stale && s.SharesListing && i > 0 && sessions[0].State != Unknown &&
				sessions[0].FindChange(name) == nil {
				state = Idle
				fix = ""
			}
			s.Changes = append(s.Changes, Change{name, kind, state})
			if s.State != Stale {
				s.State = state
				s.Fix = fix
			}
		})
		slices.SortFunc(s.Changes, func(a, b Change) int { return strings.Compare(a.Skill, b.Skill) })
	}
	return sessions
}

// FindChange returns how a skill differs from the session's listing, or nil.
func (s *Session) FindChange(name string) *Change {
	if index, found := slices.BinarySearchFunc(
		s.Changes,
		name,
		func(c Change, name string) int { return strings.Compare(c.Skill, name) },
	); found {
		return &s.Changes[index]
	}
	return nil
}

func (v *Simulation) forEachChange(session *Session, report func(name, kind string, when time.Time)) {
	settingsChanged := v.Settings.ReadLastChange()
	changed := func(path string) time.Time {
		for fingerprint.ReadLstatChangeTime(path).IsZero() && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
		if !fsutil.IsDir(path) {
			return slices.MaxFunc(
				[]time.Time{
					settingsChanged,
					fingerprint.ReadLstatChangeTime(path),
					fingerprint.ReadLstatChangeTime(filepath.Dir(path)),
					fingerprint.ReadLstatChangeTime(fsutil.RealPath(path)),
				},
				time.Time.Compare,
			)
		}
		return slices.MaxFunc([]time.Time{settingsChanged, fingerprint.ReadLstatChangeTime(path)}, time.Time.Compare)
	}
	unmatched := maps.Clone(session.Listed)
	known := map[string]bool{}
	for _, name := range session.Omitted {
		known[name] = true
	}
	for _, s := range v.Skills {
		listedSkill, isListed := session.Listed[s.Name]
		filtered := session.Allowlist != nil && !slices.Contains(session.Allowlist, s.Name) &&
			settingsChanged.Before(session.LastTurn)
		switch {
		case s.Blocker != nil && s.Blocker.State != OverBudget && s.Blocker.State != Conditional &&
			s.Blocker.State != Unknown:
			if _, isUnmatched := unmatched[s.Name]; isUnmatched && listedSkill.Location == "" {
				unmatched[s.Name] = ListedSkill{Location: s.Path}
			}
			continue
		case !isListed && s.Blocker == nil && s.Uncertainty == nil && !known[s.Name] && !filtered:
			report(s.Name, Added, changed(s.Path))
		case isListed && s.Blocker == nil && !isAbridged(listedSkill.Description, s.Description):
			report(s.Name, Edited, changed(s.Path))
		}
		delete(unmatched, s.Name)
	}
	for name, listedSkill := range unmatched {
		searched := slices.ContainsFunc(
			v.Roots,
			func(root *Root) bool { return fsutil.IsWithin(root.Path, listedSkill.Location) },
		)
		if listedSkill.Location == "" && v.FindUserRoot() != nil {
			listedSkill.Location = v.FindUserRoot().Path
		} else if !searched &&
			(fsutil.Exists(listedSkill.Location) || strings.Contains(listedSkill.Location, "://") ||
				strings.Contains(listedSkill.Location, "node_modules")) {
			continue // its location is outside the simulated roots
		}
		report(name, Removed, changed(listedSkill.Location))
	}
}

// isAbridged reports whether listed equals description, or a truncation of it.
func isAbridged(listed, description string) bool {
	if listed == description {
		return true
	}
	listed = frontmatter.CollapseSpace(ReplaceControls(listed))
	description = frontmatter.CollapseSpace(ReplaceControls(description))
	for _, mark := range []string{"...", "…"} {
		if start, cut := strings.CutSuffix(listed, mark); cut &&
			strings.HasPrefix(description, strings.TrimSuffix(start, "\ufffd")) {
			return true
		}
	}
	return listed == "" || listed == description
}
