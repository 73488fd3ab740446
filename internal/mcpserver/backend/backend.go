// Package backend supervises the configured MCP servers and relays their messages unchanged, in any protocol revision.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/termtext"
)

const (
	// startTimeout is long because a first run through npx, uvx or docker downloads the server.
	startTimeout = 5 * time.Minute
	// firstListTimeout is how long after a server's first start a listing waits for it.
	firstListTimeout = 5 * time.Second
	// refreshTimeout is how long a listing waits for a list that is being refreshed.
	refreshTimeout = time.Second
	// refreshInterval is the minimum time between two fetches of a list.
	refreshInterval = 100 * time.Millisecond
)

// Status is an immutable snapshot of a server's state.
type Status struct {
	// Ready is true while the server accepts calls. During a restart, Lists retains the last fetched items.
	Ready bool
	// Problem is why the server last failed to start, or stopped. It is "" during the first start.
	Problem      string
	Lists        [ListCount][]rawjson.Object
	Instructions string
	// HasResources is true if the server can read resources, listed or not.
	HasResources bool
	// Stateless is true if the server speaks 2026-07-28.
	Stateless bool

	session *session
	// isStarting is true from the launch of an attempt to its success or failure.
	isStarting bool
	// waitDeadlines contains, for each list that is being fetched, the time until which a listing waits for it.
	waitDeadlines [ListCount]time.Time
}

// IsFirstStart reports whether the server has neither become ready nor failed yet.
func (s *Status) IsFirstStart() bool { return !s.Ready && s.Problem == "" }

// Backend is one configured server.
type Backend struct {
	Name string

	server  config.Server
	exited  chan struct{}
	pool    *Pool
	stop    context.CancelCauseFunc
	retry   chan struct{}
	stale   [ListCount]chan struct{}
	logRate *rate.Limiter
	status  atomic.Pointer[Status]
	// skipProbe is set once server/discover has ended a session, as it does for some older servers.
	skipProbe bool

	mu            sync.Mutex
	logLevel      string
	subscriptions map[string]*subscription
}

// Status returns the server's current state.
func (b *Backend) Status() *Status { return b.status.Load() }

func (b *Backend) updateStatus(change func(*Status)) {
	b.mu.Lock()
	next := *b.status.Load()
	change(&next)
	b.status.Store(&next)
	b.mu.Unlock()
	b.pool.notifyChange()
}

// superviseServer runs the server until ctx ends, restarting it whenever it stops.
func (b *Backend) superviseServer(ctx context.Context) {
	for delays, reported := (backoff{}), ""; ; {
		startTime := time.Now()
		probed := !b.skipProbe
		wasReady, err := b.runServer(ctx)
		if ctx.Err() != nil {
			b.updateStatus(func(s *Status) { *s = Status{Problem: context.Cause(ctx).Error()} })
			return
		}
		if probed && b.skipProbe {
			continue
		}
		if err.Error() != reported {
			reported = err.Error()
			b.pool.Logf("server %s is down: %s", b.Name, reported)
		}
		b.updateStatus(func(s *Status) {
			if !wasReady {
				*s = Status{}
			}
			s.Problem = termtext.Text(reported)
			s.isStarting = false
		})
		time.Sleep(refreshInterval)
		select {
		case <-ctx.Done():
		case <-b.retry:
		case <-time.After(delays.computeDelay(time.Since(startTime))):
		}
		b.updateStatus(func(s *Status) { s.isStarting = true })
	}
}

// runServer starts the server and returns when it has stopped.
func (b *Backend) runServer(ctx context.Context) (wasReady bool, err error) {
	l, err := newLaunchConfig(b.server)
	if err != nil || ctx.Err() != nil {
		return false, err
	}
	var conn mcp.Connection
	var remote *httpTransport
	if l.URL != "" {
		conn, remote, err = dialServer(ctx, l)
	} else {
		conn, err = startCommand(l, b.logOutput)
	}
	if err != nil {
		return false, errors.New(l.redactText(err.Error()))
	}
	client := b.pool.client
	client.Revision = cmp.Or(l.ProtocolVersion, client.Revision)
	s := newSession(ctx, conn, remote, l, client, b.handleEvent)
	closed := make(chan struct{})
	context.AfterFunc(s.ctx, func() { conn.Close(); close(closed) })
	var workers sync.WaitGroup
	defer func() { <-closed; workers.Wait() }()

	timeout := time.AfterFunc(startTimeout, func() { s.cancel(fmt.Errorf("it did not start within %v", startTimeout)) })
	defer timeout.Stop()
	probe := client.Revision >= StatelessRevision && !b.skipProbe && !l.isSSE()
	if err := s.performHandshake(s.ctx, probe); err != nil {
		b.skipProbe = b.skipProbe || probe && remote == nil
		s.cancel(err)
		return false, errors.New(l.redactText(err.Error()))
	}
	timeout.Stop()
	go s.listenForChanges()
	b.restoreSessionState(s)
	for list := Tools + 1; list < ListCount; list++ {
		b.setWaitDeadline(list)
		workers.Go(func() { b.maintainList(s, list) })
	}
	wasReady = b.maintainList(s, Tools)
	b.updateStatus(func(status *Status) {
		status.Ready = false
		status.session = nil
	})
	return wasReady, errors.New(l.redactText(context.Cause(s.ctx).Error()))
}

// maintainList fetches list after each change until the session ends, and reports whether it was ever fetched. The
// first fetch of the tools makes the server ready.
func (b *Backend) maintainList(s *session, list List) (wasRead bool) {
	for {
		items, err := s.fetchList(list)
		if err != nil && list == Tools && !wasRead {
			s.cancel(err)
		}
		if s.ctx.Err() != nil {
			return wasRead
		}
		wasRead = true
		b.updateStatus(func(status *Status) {
			if err == nil && !reflect.DeepEqual(items, status.Lists[list]) {
				status.Lists[list] = items
			}
			if len(b.stale[list]) == 0 {
				status.waitDeadlines[list] = time.Time{}
			}
			if list == Tools {
				status.Ready = true
				status.isStarting = false
				status.Problem = ""
				status.session = s
				status.Instructions = s.instructions
				status.HasResources = s.hasCapability("resources", "")
				status.Stateless = s.stateless.Load()
			}
		})
		intervalElapsed := time.After(refreshInterval)
		select {
		case <-s.ctx.Done():
			return wasRead
		case <-b.stale[list]:
			<-intervalElapsed
		}
	}
}

func (b *Backend) setWaitDeadline(list List) {
	if b.Status().waitDeadlines[list].IsZero() {
		b.updateStatus(func(s *Status) { s.waitDeadlines[list] = time.Now().Add(refreshTimeout) })
	}
}

// refreshList schedules a fetch of list.
func (b *Backend) refreshList(list List) {
	select {
	case b.stale[list] <- struct{}{}:
		b.setWaitDeadline(list)
	default:
	}
}

// RefreshIfUnannounced schedules a fetch of list, unless the server sends list_changed notifications for it.
func (b *Backend) RefreshIfUnannounced(list List) {
	capability := list.Names().Capability
	if s := b.Status().session; s != nil && s.hasCapability(capability, "") &&
		!s.hasCapability(capability, "listChanged") {
		b.refreshList(list)
	}
}

func (b *Backend) handleEvent(event *Event) {
	lists := findChangedLists(event.Method)
	for _, list := range lists {
		b.refreshList(list)
	}
	if lists == nil {
		b.pool.OnEvent(b, event)
	}
}

func (b *Backend) logOutput(line string) {
	if b.logRate.Allow() {
		b.pool.Logf("[%s] %s", b.Name, line)
	}
}

// DownError reports a server that could not be started.
type DownError struct{ server, reason string }

func (e *DownError) Error() string { return "server " + e.server + " is down: " + e.reason }

// WaitUntilReady returns once the server is ready. If it is down, one attempt to start it is made at once.
func (b *Backend) WaitUntilReady(ctx context.Context) error {
	_, err := b.waitForSession(ctx)
	return err
}

func (b *Backend) waitForSession(ctx context.Context) (*session, error) {
	var retried *Status
	for {
		changed := b.pool.Changed()
		status := b.Status()
		switch {
		case status.Ready && status.session.ctx.Err() == nil:
			return status.session, nil
		case status.Ready || status.isStarting || status.Problem == "" || status == retried:
		case retried == nil && b.pool.containsBackend(b):
			retried = status
			select {
			case b.retry <- struct{}{}:
			default:
			}
		default:
			return nil, &DownError{b.Name, status.Problem}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// StartCall sends request when the server is ready. It never retries, and an error means that request was not sent.
func (b *Backend) StartCall(ctx context.Context, request Request) (*Call, error) {
	s, err := b.waitForSession(ctx)
	if err != nil {
		return nil, err
	}
	return s.startCall(context.Background(), request), nil
}

// NotifyRootsChanged notifies the server that it should request the client's roots again.
func (b *Backend) NotifyRootsChanged() {
	if s := b.Status().session; s != nil && !s.stateless.Load() {
		go s.sendNotification("notifications/roots/list_changed", rawjson.Object{})
	}
}

// CancelTask cancels the task with id, which an earlier call created.
func (b *Backend) CancelTask(id string) {
	if s := b.Status().session; s != nil {
		s.callIgnoringResult("tasks/cancel", rawjson.Object{}.Set("taskId", id))
	}
}
