package app

import (
	"errors"
	"log"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/termtext"
)

const (
	// The polling interval is pollIntervalFactor times the duration of the last refresh, within these bounds.
	minPollInterval    = 200 * time.Millisecond
	maxPollInterval    = 500 * time.Millisecond
	pollIntervalFactor = 100
	// idleTimeout is the time without a View call after which polling stops. The next call waits for a refresh.
	idleTimeout = 10 * time.Second
	// peekTimeout is how long PeekView waits for that refresh, which may rebuild the index.
	peekTimeout = 300 * time.Millisecond
)

// ViewCache refreshes a router's views in the background, so that requests wait for neither the disk nor a rebuild.
type ViewCache struct {
	router           *router.Router
	log              *log.Logger
	onSnapshotChange func(previousID string)

	latest       atomic.Pointer[refreshResult]
	isPolling    atomic.Bool
	lastViewTime atomic.Int64 // in Unix seconds
	changeCount  atomic.Uint64

	mutex     sync.Mutex // locked during a refresh
	timer     *time.Timer
	isClosed  bool
	watcher   Watcher // of the snapshot ID
	lastError string
}

// refreshResult contains the views of one refresh, or its error.
type refreshResult struct {
	startTime time.Time
	err       error
	views     sync.Map // router.Scope to *cachedView
}

type cachedView struct {
	*router.View
	wasRequested atomic.Bool
}

// NewViewCache loads the default view of r and starts polling. It logs each new snapshot and each new error to
// logger, and calls onSnapshotChange before it replaces the snapshot with previousID.
func NewViewCache(r *router.Router, logger *log.Logger, onSnapshotChange func(previousID string)) (*ViewCache, error) {
	c := &ViewCache{router: r, log: logger, onSnapshotChange: onSnapshotChange}
	if _, err := c.View(router.Scope{}); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// View returns the cached view of scope. If polling has stopped, it refreshes first and resumes polling.
func (c *ViewCache) View(scope router.Scope) (*router.View, error) {
	if now := time.Now().Unix(); c.lastViewTime.Load() != now {
		c.lastViewTime.Store(now)
	}
	if !c.isPolling.Load() {
		c.refreshUnlessNewer(time.Time{})
	}
	return c.getLatestView(scope)
}

// PeekView returns the default view without resetting the idle timeout. It is for health checks and metrics, which
// arrive continuously and must not make an idle server poll.
func (c *ViewCache) PeekView() (*router.View, error) {
	if !c.isPolling.Load() {
		refreshed := make(chan struct{})
		go func() {
			c.refreshUnlessNewer(time.Time{})
			close(refreshed)
		}()
		select {
		case <-refreshed:
		case <-time.After(peekTimeout):
		}
	}
	return c.getLatestView(router.Scope{})
}

// Refresh waits for a refresh that started after this call. Concurrent callers share one.
func (c *ViewCache) Refresh() { c.refreshUnlessNewer(time.Now()) }

// WithSnapshot is Router.WithSnapshot. If the index was rebuilt, it replaces the cached views.
func (c *ViewCache) WithSnapshot(read func() error) error {
	err := c.router.WithSnapshot(read)
	if errors.Is(err, router.ErrIndexRebuilt) {
		c.Refresh()
	}
	return err
}

// ChangeCount returns the number of times that the snapshot was replaced.
func (c *ViewCache) ChangeCount() uint64 { return c.changeCount.Load() }

// Close stops polling.
func (c *ViewCache) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.isClosed = true
}

func (c *ViewCache) getLatestView(scope router.Scope) (*router.View, error) {
	latest := c.latest.Load()
	if latest.err != nil {
		return nil, latest.err
	}
	value, found := latest.views.Load(scope)
	if !found {
		view, err := c.router.View(scope)
		if err != nil {
			return nil, err
		}
		value, _ = latest.views.LoadOrStore(scope, &cachedView{View: view})
	}
	cached := value.(*cachedView)
	if !cached.wasRequested.Load() {
		cached.wasRequested.Store(true)
	}
	return cached.View, nil
}

// refreshUnlessNewer refreshes, unless polling is active and the last refresh started after earliest.
func (c *ViewCache) refreshUnlessNewer(earliest time.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.isPolling.Load() || !c.latest.Load().startTime.After(earliest) {
		c.refreshLocked()
	}
}

func (c *ViewCache) handleTimer() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.isClosed || time.Since(time.Unix(c.lastViewTime.Load(), 0)) > idleTimeout {
		c.isPolling.Store(false)
	} else {
		c.refreshLocked()
	}
}

// refreshLocked polls the router, loads the views that were requested since the last refresh, and resets c.timer.
func (c *ViewCache) refreshLocked() {
	next := &refreshResult{startTime: time.Now()}
	next.err = c.router.Poll()
	loadView := func(scope router.Scope) (*router.View, error) {
		view, err := c.router.View(scope)
		if err == nil {
			next.views.Store(scope, &cachedView{View: view})
		}
		return view, err
	}
	c.reportChange(loadView(router.Scope{}))
	if previous := c.latest.Load(); previous != nil {
		for scope, cached := range previous.views.Range {
			if scope != (router.Scope{}) && cached.(*cachedView).wasRequested.Load() {
				_, _ = loadView(scope.(router.Scope)) // the next View call for scope returns the error
			}
		}
	}
	c.latest.Store(next)
	c.isPolling.Store(true)
	if c.timer != nil {
		c.timer.Stop()
	}
	interval := min(max(pollIntervalFactor*time.Since(next.startTime), minPollInterval), maxPollInterval)
	c.timer = time.AfterFunc(interval, c.handleTimer)
}

// reportChange logs a new error, a recovery or a new snapshot. It logs nothing for the first refresh, whose error
// NewViewCache returns.
func (c *ViewCache) reportChange(view *router.View, err error) {
	previousID := c.watcher.Version()
	if err != nil {
		if previousID != "" && c.lastError != err.Error() {
			c.log.Print("cannot route: ", termtext.Line(err.Error()))
		}
		c.lastError = err.Error()
		return
	}
	hasChanged := c.watcher.UpdateVersion(view.Snapshot.ID)
	if hasChanged || c.lastError != "" {
		c.log.Printf("snapshot %s, skills: %d", view.Snapshot.ID, view.Library().Size)
	}
	if hasChanged {
		c.changeCount.Add(1)
		c.onSnapshotChange(previousID)
	}
	c.lastError = ""
}
