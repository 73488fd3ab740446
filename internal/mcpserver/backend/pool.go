package backend

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/skillroute/skillroute/internal/config"
)

// Pool runs a set of servers, each under its own supervisor goroutine.
type Pool struct {
	// OnEvent receives the events that belong to no call. It must not block on a response.
	OnEvent func(*Backend, *Event)
	// Logf reports to the user. It must not block.
	Logf func(format string, args ...any)

	running sync.WaitGroup

	mu         sync.Mutex
	client     Client
	configured map[string]config.Server
	backends   []*Backend
	isClosed   bool
	changed    chan struct{}
}

// Open starts the servers with the identity client. Later calls have no effect.
func (p *Pool) Open(client Client) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.client.Info == nil {
		p.client = client
		p.reconcileBackends()
	}
}

// IsOpen reports whether Open has been called.
func (p *Pool) IsOpen() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.client.Info != nil
}

// Configure replaces the set of servers. Those whose launch settings are unchanged keep running.
func (p *Pool) Configure(servers map[string]config.Server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.configured = servers
	if p.client.Info != nil {
		p.reconcileBackends()
	}
}

// Close stops every server and waits until its processes have exited.
func (p *Pool) Close() {
	p.mu.Lock()
	p.isClosed = true
	p.reconcileBackends()
	p.mu.Unlock()
	p.running.Wait()
}

func (p *Pool) reconcileBackends() {
	previous := p.backends
	p.backends = nil
	for _, name := range slices.Sorted(maps.Keys(p.configured)) {
		server := p.configured[name]
		if p.isClosed || server.IsDisabled() {
			continue
		}
		server.EnabledTools = nil
		server.DisabledTools = nil
		server.Prefix = nil
		var predecessor *Backend
		if index := slices.IndexFunc(previous, func(b *Backend) bool { return b.Name == name }); index >= 0 {
			predecessor = previous[index]
		}
		if predecessor != nil && reflect.DeepEqual(predecessor.server, server) {
			p.backends = append(p.backends, predecessor)
		} else {
			p.backends = append(p.backends, p.startBackend(name, server, predecessor))
		}
	}
	for _, b := range previous {
		if !slices.Contains(p.backends, b) {
			b.stop(errors.New("it was stopped, since its configuration changed or skillroute is exiting"))
		}
	}
	p.notifyChangeLocked()
}

// startBackend starts a server after predecessor, which may own a port or a lock, has exited.
func (p *Pool) startBackend(name string, server config.Server, predecessor *Backend) *Backend {
	b := &Backend{Name: name, server: server, pool: p, retry: make(chan struct{}, 1), exited: make(chan struct{}),
		logRate: rate.NewLimiter(20, 500), subscriptions: map[string]*subscription{}}
	for list := range b.stale {
		b.stale[list] = make(chan struct{}, 1)
	}
	first := &Status{isStarting: true}
	first.waitDeadlines[Tools] = time.Now().Add(firstListTimeout)
	b.status.Store(first)
	ctx, stop := context.WithCancelCause(context.Background())
	b.stop = stop
	p.running.Go(func() {
		defer close(b.exited)
		if predecessor != nil {
			<-predecessor.exited
		}
		b.superviseServer(ctx)
	})
	return b
}

// Backends returns the servers in the order of their names.
func (p *Pool) Backends() []*Backend {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.backends
}

func (p *Pool) containsBackend(b *Backend) bool { return slices.Contains(p.Backends(), b) }

// Changed returns a channel that is closed at the next change to any server.
func (p *Pool) Changed() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	return p.changed
}

func (p *Pool) notifyChange() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.notifyChangeLocked()
}

func (p *Pool) notifyChangeLocked() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// WaitForList waits, for at most firstListTimeout, for servers that are starting and for fetches of list in progress.
func (p *Pool) WaitForList(ctx context.Context, list List) {
	for deadline := time.Now().Add(firstListTimeout); ctx.Err() == nil; {
		changed := p.Changed()
		var wait time.Duration
		for _, b := range p.Backends() {
			status := b.Status()
			wait = max(wait, time.Until(status.waitDeadlines[list]))
			if status.isStarting {
				wait = max(wait, time.Until(status.waitDeadlines[Tools]))
			}
		}
		wait = min(wait, time.Until(deadline))
		if wait <= 0 {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
}
