package httpserver

import (
	"errors"
	"io/fs"
	"net/http"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/app"
	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/trust"
)

type skillResponse struct {
	Skill        string       `json:"skill"`
	Snapshot     string       `json:"snapshot"`
	Description  string       `json:"description"`
	Trust        trust.State  `json:"trust"`
	Digest       string       `json:"digest"`
	Instructions string       `json:"instructions"`
	Files        []servedFile `json:"files"`
}

type servedFile struct {
	Path   string `json:"path"`
	Size   int64  `json:"size"`
	Script bool   `json:"script"`
}

func requireSkill(view *router.View, name string) (*catalog.Entry, error) {
	e, err := view.RequireSkill(name)
	if err != nil {
		return nil, newAPIError(http.StatusNotFound, "unknown_skill", "%v", err)
	}
	return e, nil
}

// openSkill opens the skill that the request path names. Manual-only skills are served, because the client of this
// API is a program that names the skill explicitly.
func (s *Server) openSkill(w http.ResponseWriter, r *http.Request) (requestView, app.ServedSkill, error) {
	view, err := s.getRequestView(w, r, router.ExposeContent)
	if err != nil {
		return view, app.ServedSkill{}, err
	}
	entry, err := requireSkill(view.View, r.PathValue("name"))
	if err != nil {
		return view, app.ServedSkill{}, err
	}
	served, err := app.OpenSkill(view.View, entry, app.AllowManualOnly)
	if err != nil {
		return view, app.ServedSkill{}, convertSkillError(err)
	}
	if view.pinned != nil {
		// Only the current files have been scanned, so those of an earlier snapshot are never served.
		if pinned := view.pinned.Find(entry.Name); pinned == nil || pinned.Digest != entry.Digest {
			return view, app.ServedSkill{}, newAPIError(http.StatusConflict, "changed",
				"%s is new or changed since that snapshot; ask without the pin", entry.Name)
		}
	}
	return view, served, nil
}

// convertSkillError maps an error from opening or reading a skill to its HTTP status and error code.
func convertSkillError(err error) error {
	if blocked, ok := errors.AsType[*app.BlockedError](err); ok {
		return &apiError{
			status:  http.StatusForbidden,
			Code:    blocked.State,
			Message: blocked.SkillName + ": " + blocked.Reason,
			Fix:     blocked.Fix,
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return newAPIError(http.StatusNotFound, "unknown_file", "the skill has no such file that may be served")
	case errors.Is(err, trust.ErrChanged):
		return newAPIError(http.StatusConflict, "changed", "%v", err)
	case errors.Is(err, trust.ErrBlocked):
		return newAPIError(http.StatusForbidden, "withheld", "%v", err)
	case errors.Is(err, trust.ErrTooLarge):
		return newAPIError(http.StatusForbidden, "too_large", "%v", err)
	}
	return err
}

func (s *Server) handleSkill(w http.ResponseWriter, r *http.Request) error {
	view, served, err := s.openSkill(w, r)
	if err != nil {
		return err
	}
	description, instructions, err := served.ReadInstructions()
	if err != nil {
		return convertSkillError(err)
	}
	response := skillResponse{
		Skill:        served.Name,
		Snapshot:     view.getSnapshotID(),
		Description:  description,
		Trust:        served.Files.State,
		Digest:       served.Files.Digest,
		Instructions: instructions,
		Files:        []servedFile{},
	}
	for _, file := range served.Files.ServedFiles() {
		response.Files = append(response.Files, servedFile{file.Path, file.Size, file.Script})
	}
	if r.URL.Query().Get("record") != "false" {
		s.options.Router.ToolCalls().RecordServe(view.ProjectName(), served.Name, "")
	}
	return sendJSON(w, http.StatusOK, &response)
}

func (s *Server) handleSkillFile(w http.ResponseWriter, r *http.Request) error {
	_, served, err := s.openSkill(w, r)
	if err != nil {
		return err
	}
	content, err := served.Files.Read(r.PathValue("path"))
	if err != nil {
		return convertSkillError(err)
	}
	// A skill's HTML or SVG must never run as a page of this server.
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	w.Header().Set("Content-Type", "application/octet-stream")
	if utf8.Valid(content) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	_, _ = w.Write(content)
	return nil
}
