package httpserver

import (
	"net/http"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/trust"
)

// skillStatus is the response of GET /skills/{name}/status.
type skillStatus struct {
	Snapshot string             `json:"snapshot"`
	Listed   router.SkillStatus `json:"listed"`
	Served   visibilityState    `json:"served"`
	Findings []finding          `json:"findings"`
	Projects []projectState     `json:"projects"`
}

type visibilityState struct {
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
	Fix    string `json:"fix,omitempty"`
}

type projectState struct {
	Project string `json:"project"`
	visibilityState
}

// finding omits the matched line, because that is text of a skill that may be blocked.
type finding struct {
	Rule    string      `json:"rule"`
	Level   trust.State `json:"level"`
	File    string      `json:"file"`
	Line    int         `json:"line"`
	Message string      `json:"message"`
}

func (s *Server) getVisibilityState(name string, scope router.Scope) visibilityState {
	view, err := s.views.View(scope)
	if err != nil {
		return visibilityState{State: "unknown", Reason: err.Error()}
	}
	e := view.Find(name)
	if e == nil {
		return visibilityState{State: "removed"}
	}
	listed := view.Describe(e)
	return visibilityState{listed.State, listed.Reason, listed.Fix}
}

func (s *Server) handleSkillStatus(w http.ResponseWriter, r *http.Request) error {
	view, err := s.getCurrentView(w, r, router.ExposeName)
	if err != nil {
		return err
	}
	e, err := requireSkill(view, r.PathValue("name"))
	if err != nil {
		return err
	}
	projects, err := s.options.Router.ListProjects()
	if err != nil {
		return err
	}
	status := skillStatus{
		Listed:   view.Describe(e),
		Snapshot: view.Snapshot.ID,
		Findings: []finding{},
		Projects: []projectState{},
		Served: s.getVisibilityState(e.Name, router.Scope{
			Project: view.Scope.Project, Exposure: router.ExposeContent,
		}),
	}
	for _, f := range view.CheckTrust(e).Findings {
		status.Findings = append(status.Findings, finding{f.Rule, f.Level, f.File, f.Line, f.Message})
	}
	for _, project := range projects {
		status.Projects = append(status.Projects,
			projectState{project, s.getVisibilityState(e.Name, router.Scope{Project: project})})
	}
	return sendJSON(w, http.StatusOK, &status)
}

func (s *Server) handleProjects(w http.ResponseWriter, r *http.Request) error {
	view, err := s.getCurrentView(w, r, router.ExposeName)
	if err != nil {
		return err
	}
	names, err := s.options.Router.ListProjects()
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, map[string]any{
		"snapshot": view.Snapshot.ID,
		"projects": append([]string{}, names...),
		"current":  view.ProjectPolicy().Project,
		"cutoff":   view.Cutoff(),
	})
}
