package router

import (
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
)

// Rate limits for the checks in a long-running process. Added and removed skills are detected on every request.
// Above maxAlwaysChecked skills, the search for edits takes at most 1/checkPauseFactor of the time.
const (
	maxAlwaysChecked = 32
	checkPauseFactor = 20
	maxCheckPause    = 250 * time.Millisecond
	recheckInterval  = 2 * time.Second
)

// maxViews bounds the cached views, of which there is one for each Scope.
const maxViews = 256

// getView updates the snapshot and returns a view of it. A verified view may be read outside WithSnapshot.
func (r *Router) getView(scope Scope, check catalog.Check, verified bool) (*View, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if verified && r.diskSnapshot == nil {
		check = catalog.CheckAll
	}
	if err := r.updateSnapshot(check); err != nil {
		return nil, err
	}
	if verified && !r.isVerified {
		if r.diskSnapshot.Verify() != nil {
			r.setSnapshot(r.searchedRoots, r.loader.Rebuild(r.diskSnapshot.Roots))
		}
		r.isVerified = true
	}
	if view := r.views[scope]; view != nil && fingerprint.Compute(view.policy.Files...) == view.policy.Fingerprint &&
		!view.hosts.hasChanged() &&
		(view.installed == nil || view.installed == view.base || !view.installed.HasDirChanges()) {
		return view, nil
	}
	if r.snapshot == nil {
		r.snapshot = r.diskSnapshot.With(r.items)
	}
	view, err := r.newView(r.snapshot, scope)
	if err != nil {
		return nil, err
	}
	if r.views == nil || len(r.views) >= maxViews {
		r.views = map[Scope]*View{}
	}
	r.views[scope] = view
	return view, nil
}

func (r *Router) updateSnapshot(check catalog.Check) error {
	start := time.Now()
	if check != catalog.CheckAll && start.Before(r.nextCheck) && !r.diskSnapshot.HasDirChanges() {
		return nil
	}
	if err := r.readConfig(); err != nil {
		return err
	}
	searched := r.listRoots()
	previous := r.diskSnapshot
	r.setSnapshot(searched, r.loader.Load(catalog.FilterExistingRoots(searched), previous, check))
	if check == catalog.CheckAll {
		r.refreshedAt = time.Now()
	}
	if r.diskSnapshot == previous && len(r.diskSnapshot.Library.Live) > maxAlwaysChecked {
		r.nextCheck = time.Now().Add(min(checkPauseFactor*time.Since(start), maxCheckPause))
	}
	if check != catalog.CheckAll && r.diskSnapshot.IsLarge() {
		r.scheduleRecheck()
	}
	return nil
}

// scheduleRecheck starts a search for edits, if one is due. Short-lived processes share one schedule. A
// long-running process has its own, because it would not see another's results.
func (r *Router) scheduleRecheck() {
	switch {
	case r.options.Recheck != nil:
		if r.loader.ClaimFullCheck(r.diskSnapshot.Roots, recheckInterval) {
			r.options.Recheck()
		}
	case r.activeRefreshCount == 0 && time.Since(r.refreshedAt) > recheckInterval:
		r.refreshedAt = time.Now()
		go func() { _ = r.Refresh() }() // a broken configuration is reported by the next request
	}
}

func (r *Router) setSnapshot(searched []catalog.Root, disk *catalog.Snapshot) {
	r.searchedRoots = searched
	if disk != r.diskSnapshot {
		r.diskSnapshot = disk
		r.snapshot = nil
		r.views = nil
		r.isVerified = false
		r.nextCheck = time.Time{}
	}
}

func (r *Router) rebuildIndex() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	searched := r.listRoots()
	r.setSnapshot(searched, r.loader.Rebuild(catalog.FilterExistingRoots(searched)))
}
