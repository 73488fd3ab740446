package httpserver

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skillroute/skillroute/internal/router"
)

// maxRetainedSnapshots limits the recently returned snapshots and, separately, the recently requested ones, so that a
// burst of edits does not evict one that a conversation is using.
const maxRetainedSnapshots = 16

const snapshotHeader = "Skillroute-Snapshot"

// snapshotHistory retains the snapshots that clients may pin.
type snapshotHistory struct {
	newest atomic.Pointer[retainedSnapshot]

	mutex               sync.Mutex
	returned, requested []*retainedSnapshot // most recent last
}

type retainedSnapshot struct {
	view   *router.View
	pinned memo[*router.Pinned]
}

// recordSnapshot retains view, whose snapshot ID is about to be sent to a client.
func (p *snapshotHistory) recordSnapshot(view *router.View) {
	if newest := p.newest.Load(); newest != nil && newest.view.Snapshot.ID == view.Snapshot.ID {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	retained := &retainedSnapshot{view: view}
	p.returned = moveToEnd(p.returned, retained)
	p.newest.Store(retained)
}

func moveToEnd(list []*retainedSnapshot, retained *retainedSnapshot) []*retainedSnapshot {
	isSame := func(other *retainedSnapshot) bool { return other.view.Snapshot.ID == retained.view.Snapshot.ID }
	list = append(slices.DeleteFunc(list, isSame), retained)
	return slices.Delete(list, 0, max(len(list)-maxRetainedSnapshots, 0))
}

// pinSnapshot returns the snapshot with id, under the visibility rules of current.
func (p *snapshotHistory) pinSnapshot(id string, current *router.View) (*router.Pinned, error) {
	p.mutex.Lock()
	all := slices.Concat(p.requested, p.returned)
	index := slices.IndexFunc(all, func(retained *retainedSnapshot) bool { return retained.view.Snapshot.ID == id })
	if index >= 0 {
		p.requested = moveToEnd(p.requested, all[index])
	}
	p.mutex.Unlock()
	if index < 0 {
		return nil, newAPIError(http.StatusGone, "snapshot_gone",
			"this server does not have that snapshot; the current one is %s", current.Snapshot.ID)
	}
	return all[index].pinned.getOrCompute(current, func() (*router.Pinned, error) {
		return current.Pin(all[index].view)
	})
}

// releaseMemory clears the entry caches of the retained snapshots, except that of the snapshot inUse.
func (p *snapshotHistory) releaseMemory(inUse string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, retained := range slices.Concat(p.requested, p.returned) {
		if retained.view.Snapshot.ID != inUse {
			retained.view.Snapshot.ClearEntryCache()
		}
	}
}

func (p *snapshotHistory) clearSnapshots() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.returned = nil
	p.requested = nil
	p.newest.Store(nil)
}

// requestView is the current view, and the pinned snapshot if the request names one.
type requestView struct {
	*router.View
	pinned *router.Pinned // nil for the current snapshot
}

func (s *Server) resolveView(scope router.Scope, snapshot string) (view requestView, err error) {
	if view.View, err = s.views.View(scope); err != nil {
		return view, err
	}
	s.history.recordSnapshot(view.View)
	if snapshot != "" {
		// Pinning the current snapshot counts as a use of it, but needs no second visibility check.
		view.pinned, err = s.history.pinSnapshot(snapshot, view.View)
		if snapshot == view.Snapshot.ID {
			view.pinned = nil
		}
	}
	return view, err
}

// getRequestView resolves the project and snapshot parameters, and sets the snapshot header.
func (s *Server) getRequestView(
	w http.ResponseWriter, r *http.Request, exposure router.ExposureLevel,
) (requestView, error) {
	query := r.URL.Query()
	view, err := s.resolveView(router.Scope{Project: query.Get("project"), Exposure: exposure}, query.Get("snapshot"))
	if err == nil {
		w.Header().Set(snapshotHeader, view.getSnapshotID())
	}
	return view, err
}

// getCurrentView is getRequestView for an endpoint without a snapshot parameter.
func (s *Server) getCurrentView(
	w http.ResponseWriter, r *http.Request, exposure router.ExposureLevel,
) (*router.View, error) {
	view, err := s.resolveView(router.Scope{Project: r.URL.Query().Get("project"), Exposure: exposure}, "")
	if err == nil {
		w.Header().Set(snapshotHeader, view.Snapshot.ID)
	}
	return view.View, err
}

func (view requestView) getSnapshotID() string {
	if view.pinned != nil {
		return view.pinned.Snapshot().ID
	}
	return view.Snapshot.ID
}

func (s *Server) handleChanges(w http.ResponseWriter, r *http.Request) error {
	since := r.URL.Query().Get("since")
	if since == "" {
		return newBadRequestError("give since, the snapshot of an earlier answer")
	}
	view, err := s.getCurrentView(w, r, router.ExposeContent)
	if err != nil {
		return err
	}
	pinned, err := s.history.pinSnapshot(since, view)
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, pinned.Changes())
}
