package httpserver

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/store"
)

const storeTimeout = 15 * time.Second

type feedbackRequest struct {
	Query string `json:"query"`
	Skill string `json:"skill"`
	None  bool   `json:"none"`
	Undo  bool   `json:"undo"`
}

// handleFeedback records or undoes a feedback example, and responds after the store has committed it.
func (s *Server) handleFeedback(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	var request feedbackRequest
	if err := router.DecodeObject(body, &request); err != nil {
		return newBadRequestError("%v", err)
	}
	// Without a query, undo would revert the latest example of any client.
	if strings.TrimSpace(request.Query) == "" {
		return router.ErrEmptyRequest
	}
	if hasSkill := request.Skill != ""; hasSkill == (request.None || request.Undo) || request.None && request.Undo {
		return newBadRequestError(`give one of "skill": NAME, "none": true and "undo": true`)
	}
	view, err := s.getCurrentView(w, r, router.ExposeName)
	if err != nil {
		return err
	}
	skillName, err := store.RunWithTimeout(s.options.Router.Store(), storeTimeout,
		func(ctx context.Context) (string, error) {
			if request.Undo {
				undone, err := s.options.Router.UndoFeedback(ctx, request.Query)
				return undone.Name, err
			}
			return s.options.Router.RecordFeedback(ctx, view,
				router.Feedback{Query: request.Query, Expected: request.Skill})
		})
	switch {
	case errors.Is(err, router.ErrUnknownCapability):
		return newAPIError(http.StatusNotFound, "unknown_skill", "%v", err)
	case errors.Is(err, feedback.ErrNothingToUndo):
		return newAPIError(http.StatusNotFound, "nothing_to_undo", "%v", err)
	case errors.Is(err, feedback.ErrNothingToLearn):
		return newBadRequestError("%v", err)
	case err != nil:
		return err
	}
	return sendJSON(w, http.StatusOK, map[string]any{
		"snapshot": view.Snapshot.ID, "skill": skillName, "undone": request.Undo,
	})
}
