package httpserver

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
)

// simulationCacheFactor is the lifetime of cached host simulations, as a multiple of the time that they took.
const simulationCacheFactor = 20

// hostSimulations caches and serializes the simulations of the hosts' listings, since each reads every skill again.
type hostSimulations struct {
	mutex      sync.Mutex
	snapshotID string
	expires    time.Time // the hosts' settings are not watched
	columns    []hostColumn
}

type hostColumn struct {
	Host   string                             `json:"host"`
	Title  string                             `json:"title"`
	Skills map[string]diagnose.HostVisibility `json:"skills"`
}

func (s *Server) handleWhy(w http.ResponseWriter, r *http.Request) error {
	hosts := r.URL.Query()["for"]
	if slices.ContainsFunc(hosts, func(name string) bool { return !slices.Contains(registry.Names(), name) }) {
		return newBadRequestError("for must be one of %s", strings.Join(registry.Names(), ", "))
	}
	view, err := s.getCurrentView(w, r, router.ExposeName)
	if err != nil {
		return err
	}
	s.simulations.mutex.Lock()
	defer s.simulations.mutex.Unlock()
	if r.Context().Err() != nil {
		return newClientTimeoutError()
	}
	explanation, err := diagnose.ExplainSkill(s.options.Router,
		diagnose.Request{Skill: r.PathValue("name"), Hosts: hosts, Scope: view.Scope})
	if errors.Is(err, diagnose.ErrNoName) {
		return newBadRequestError("%v", err)
	} else if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, explanation)
}

// handleHosts responds with the visibility of each requested skill in each installed host.
func (s *Server) handleHosts(w http.ResponseWriter, r *http.Request) error {
	view, err := s.getCurrentView(w, r, router.ExposeName)
	if err != nil {
		return err
	}
	columns := []hostColumn{}
	for _, all := range s.simulations.getColumns(view, s.options.Router.Options()) {
		column := hostColumn{all.Host, all.Title, map[string]diagnose.HostVisibility{}}
		for _, name := range r.URL.Query()["skill"] {
			if e := view.Find(name); e != nil {
				column.Skills[name] = all.Skills[e.Path]
			}
		}
		columns = append(columns, column)
	}
	return sendJSON(w, http.StatusOK, map[string]any{"snapshot": view.Snapshot.ID, "hosts": columns})
}

// getColumns returns one column per host, whose Skills are keyed by path.
func (s *hostSimulations) getColumns(view *router.View, options router.Options) []hostColumn {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	start := time.Now()
	if s.snapshotID == view.Snapshot.ID && start.Before(s.expires) {
		return s.columns
	}
	s.columns = nil
	for _, simulated := range diagnose.SimulateListings(options) {
		column := hostColumn{simulated.Host, simulated.Title, map[string]diagnose.HostVisibility{}}
		for _, e := range view.Snapshot.Entries() {
			column.Skills[e.Path] = simulated.GetVisibility(e.Path)
		}
		s.columns = append(s.columns, column)
	}
	s.snapshotID = view.Snapshot.ID
	s.expires = time.Now().Add(simulationCacheFactor * time.Since(start))
	return s.columns
}
