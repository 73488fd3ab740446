package httpserver

import (
	"context"
	"net/http"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/usage"
)

func (s *Server) handleStats(w http.ResponseWriter, r *http.Request) error {
	days, err := parseIntParameter(r, "days", 30, 1, usage.RetentionDays)
	if err != nil {
		return err
	}
	view, err := s.getCurrentView(w, r, router.ExposeName)
	if err != nil {
		return err
	}
	project := ""
	if view.Scope.Project != "" {
		project = view.ProjectName()
	}
	stats, err := store.RunWithTimeout(s.options.Router.Store(), storeTimeout,
		func(ctx context.Context) (*usage.Stats, error) {
			return s.options.Router.ComputeStats(ctx, view, days, project)
		})
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, stats)
}
