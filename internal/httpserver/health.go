package httpserver

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/store"
)

type healthResponse struct {
	Status string `json:"status"`
	*healthDetails
}

type healthDetails struct {
	SkillsLoaded int      `json:"skills_loaded"`
	Snapshot     string   `json:"snapshot"`
	Version      string   `json:"version"`
	Problems     []string `json:"problems"`
}

// handleHealth responds with 503 only if routing fails, so that a load balancer retains a replica whose store is down.
func (s *Server) handleHealth(w http.ResponseWriter, r *http.Request) error {
	status := http.StatusOK
	details := &healthDetails{Version: s.options.Version, Problems: []string{}}
	report := healthResponse{Status: "ok"}
	if view, err := s.views.PeekView(); err != nil {
		status = http.StatusServiceUnavailable
		report.Status = "unavailable"
		details.Problems = append(details.Problems, err.Error())
	} else {
		s.history.recordSnapshot(view)
		details.SkillsLoaded = view.Library().Size
		details.Snapshot = view.Snapshot.ID
	}
	if err := s.store.checkStore(s.options.Router.Store()); err != nil {
		details.Problems = append(details.Problems, err.Error())
		if status == http.StatusOK {
			report.Status = "degraded"
		}
	}
	if s.isAuthorized(r) {
		report.healthDetails = details
	}
	return sendJSON(w, status, report)
}

// storeHealth pings a shared store at most once per second, however many probes arrive.
type storeHealth struct {
	mutex         sync.Mutex
	lastCheckTime time.Time
	lastErr       error
}

func (h *storeHealth) checkStore(s *store.Store) error {
	const pingTimeout = 500 * time.Millisecond // half of the usual probe timeout
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if s.IsShared() && time.Since(h.lastCheckTime) > time.Second {
		_, h.lastErr = store.RunWithTimeout(s, pingTimeout,
			func(ctx context.Context) (any, error) { return nil, s.Ping(ctx) })
		h.lastCheckTime = time.Now()
	}
	return h.lastErr
}
