package httpserver

import (
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/router"
)

// listCandidates returns the skills that view can select, before the trust check.
func listCandidates(view *router.View) []*catalog.Entry {
	return slices.DeleteFunc(view.Snapshot.Entries(), func(e *catalog.Entry) bool {
		return !view.IsListed(e) || e.FindFatalProblem() != nil || e.ManualOnly != "" || view.Find(e.Name).ID != e.ID
	})
}

func (s *Server) handleOverlaps(w http.ResponseWriter, r *http.Request) error {
	limit, err := parseIntParameter(r, "limit", math.MaxInt32, 0, math.MaxInt32)
	if err != nil {
		return err
	}
	view, err := s.getCurrentView(w, r, router.ExposeName)
	if err != nil {
		return err
	}
	found, _ := s.overlaps.getOrCompute(view, func() ([]lint.Overlap, error) {
		return lint.FindOverlaps(view, listCandidates(view)), nil
	})
	// Visibility is checked only for the returned pairs, and is not cached: it may require a scan, and an approval does
	// not change the view.
	visible := func(name string) bool { return view.CheckVisibility(view.Find(name)).IsVisible() }
	search := strings.ToLower(strings.TrimSpace(r.URL.Query().Get("q")))
	pairs := []lint.Overlap{}
	total := 0
	for _, pair := range found {
		switch {
		case !strings.Contains(strings.ToLower(pair.A+"\n"+pair.B), search):
		case len(pairs) == limit:
			total++
		case visible(pair.A) && visible(pair.B):
			pairs = append(pairs, pair)
			total = total + 1
		}
	}
	return sendJSON(w, http.StatusOK, map[string]any{"snapshot": view.Snapshot.ID, "total": total, "pairs": pairs})
}
