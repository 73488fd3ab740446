package httpserver

import (
	"cmp"
	"context"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
)

// sortedEntries is a snapshot's skills by name, and then by precedence.
type sortedEntries []searchableEntry

type searchableEntry struct {
	*catalog.Entry
	name, description string // in lower case
}

func sortEntries(snapshot *catalog.Snapshot) (sorted sortedEntries) {
	for _, e := range snapshot.Entries() {
		sorted = append(sorted, searchableEntry{e, strings.ToLower(e.Name), strings.ToLower(e.Description)})
	}
	slices.SortStableFunc(sorted, func(a, b searchableEntry) int { return cmp.Compare(a.name, b.name) })
	return sorted
}

// findMatches returns the skills that contain every word of search, starting with those that match by name alone.
func (sorted sortedEntries) findMatches(search string) []*catalog.Entry {
	words := strings.Fields(strings.ToLower(search))
	var nameMatches, descriptionMatches []*catalog.Entry
	for _, e := range sorted {
		inName := func(word string) bool { return strings.Contains(e.name, word) }
		if allMatch(words, inName) {
			nameMatches = append(nameMatches, e.Entry)
		} else if allMatch(words, func(word string) bool {
			return inName(word) || strings.Contains(e.description, word)
		}) {
			descriptionMatches = append(descriptionMatches, e.Entry)
		}
	}
	return append(nameMatches, descriptionMatches...)
}

func allMatch(words []string, predicate func(string) bool) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !predicate(word) })
}

type skillList struct {
	Snapshot string               `json:"snapshot"`
	Total    int                  `json:"total"`
	Pending  int                  `json:"pending,omitempty"`
	Skills   []router.SkillStatus `json:"skills"`
	Roots    []catalog.Root       `json:"roots"`
	Problems []catalog.Note       `json:"problems"`
}

// parseStateFilter returns the predicate for the state parameter, or nil if it needs no visibility checks. The default
// is the routable skills, since an agent may use this list as its catalog.
func parseStateFilter(state string) (func(*router.SkillStatus) bool, error) {
	switch state {
	case "all", "problems":
		return nil, nil
	case "", "routable":
		return func(s *router.SkillStatus) bool { return s.Visibility.IsVisibleByName() }, nil
	case "hidden":
		return func(s *router.SkillStatus) bool { return !s.Visibility.IsVisibleByName() }, nil
	case "unreviewed":
		return func(s *router.SkillStatus) bool { return s.Trust == "review" || s.Trust == "danger" }, nil
	}
	return nil, newBadRequestError("state must be routable, hidden, unreviewed, problems or all")
}

func (s *Server) handleSkills(w http.ResponseWriter, r *http.Request) error {
	state := r.URL.Query().Get("state")
	isIncluded, err := parseStateFilter(state)
	if err != nil {
		return err
	}
	offset, err := parseIntParameter(r, "offset", 0, 0, math.MaxInt32)
	if err != nil {
		return err
	}
	limit, err := parseIntParameter(r, "limit", math.MaxInt32, 0, math.MaxInt32)
	if err != nil {
		return err
	}
	wait, err := parseIntParameter(r, "wait", math.MaxInt32, 0, math.MaxInt32)
	if err != nil {
		return err
	}
	view, err := s.getRequestView(w, r, router.ExposeName)
	if err != nil {
		return err
	}
	var sorted sortedEntries
	describe := view.Describe
	if view.pinned != nil {
		sorted = slices.CompactFunc(sortEntries(view.pinned.Snapshot()),
			func(a, b searchableEntry) bool { return a.name == b.name })
		describe = view.pinned.Describe
	} else {
		sorted, _ = s.byName.getOrCompute(view.View, func() (sortedEntries, error) {
			return sortEntries(view.Snapshot), nil
		})
	}
	entries := sorted.findMatches(r.URL.Query().Get("q"))
	if state == "problems" {
		entries = slices.DeleteFunc(entries, func(e *catalog.Entry) bool { return len(e.Problems) == 0 })
	}
	list := skillList{Snapshot: view.getSnapshotID(), Total: len(entries),
		Roots: append([]catalog.Root{}, view.Searched...), Problems: append([]catalog.Note{}, view.Snapshot.Notes...)}
	if isIncluded == nil { // check only the returned page, since a check may require a scan
		list.Skills = describeAll(r.Context(), slicePage(entries, offset, limit), describe)
	} else {
		ctx, cancel := context.WithTimeout(r.Context(), time.Duration(wait)*time.Millisecond)
		defer cancel()
		described := describeAll(ctx, entries, describe)
		list.Pending = len(entries) - len(described)
		included := slices.DeleteFunc(described, func(s router.SkillStatus) bool { return !isIncluded(&s) })
		list.Total = len(included)
		list.Skills = slicePage(included, offset, limit)
	}
	if r.Context().Err() != nil {
		return newClientTimeoutError()
	}
	return sendJSON(w, http.StatusOK, &list)
}

// describeAll describes entries until ctx is done, and returns the completed prefix. The search box cancels a request
// at each keystroke.
func describeAll(
	ctx context.Context, entries []*catalog.Entry, describe func(*catalog.Entry) router.SkillStatus,
) []router.SkillStatus {
	all := make([]router.SkillStatus, len(entries))
	parallel.For(len(entries), 16, func() func(int) {
		return func(i int) {
			if ctx.Err() == nil {
				all[i] = describe(entries[i])
			}
		}
	})
	if first := slices.IndexFunc(all, func(s router.SkillStatus) bool { return s.Entry == nil }); first >= 0 {
		return all[:first]
	}
	return all
}

func slicePage[T any](all []T, offset, limit int) []T {
	rest := all[min(offset, len(all)):]
	return rest[:min(limit, len(rest))]
}
