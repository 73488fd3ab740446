package backend

import (
	"context"
	"maps"
	"slices"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// subscription counts the clients subscribed to one resource. It persists across restarts of the server.
type subscription struct {
	clientCount int
	stop        context.CancelFunc
}

// restoreSessionState applies the previous session's log level and subscriptions to s.
func (b *Backend) restoreSessionState(s *session) {
	b.mu.Lock()
	level := b.logLevel
	uris := slices.Collect(maps.Keys(b.subscriptions))
	b.mu.Unlock()
	if level != "" {
		s.setLogLevel(level)
	}
	for _, uri := range uris {
		go b.sendSubscription(s.ctx, s, uri) //nolint:errcheck // no client is waiting for the outcome
	}
}

// SetLogLevel sets the minimum level of the log messages that the server sends.
func (b *Backend) SetLogLevel(level string) {
	b.mu.Lock()
	changed := b.logLevel != level
	b.logLevel = level
	b.mu.Unlock()
	if s := b.Status().session; s != nil && changed {
		s.setLogLevel(level)
	}
}

func (s *session) setLogLevel(level string) {
	if !s.stateless.Load() && s.hasCapability("logging", "") {
		s.callIgnoringResult("logging/setLevel", rawjson.Object{}.Set("level", level))
	}
}

// Subscribe asks the server to announce changes to a resource.
func (b *Backend) Subscribe(ctx context.Context, uri string) error {
	s, err := b.waitForSession(ctx)
	if err != nil {
		return err
	}
	b.mu.Lock()
	subscribed := b.subscriptions[uri]
	if subscribed == nil {
		subscribed = &subscription{stop: func() {}}
		b.subscriptions[uri] = subscribed
	}
	subscribed.clientCount++
	first := subscribed.clientCount == 1
	b.mu.Unlock()
	if first {
		if err = b.sendSubscription(ctx, s, uri); err != nil {
			b.releaseSubscription(uri)
		}
	}
	return err
}

func (b *Backend) sendSubscription(ctx context.Context, s *session, uri string) error {
	if !s.stateless.Load() {
		_, err := s.callMethod(ctx, Request{Method: "resources/subscribe", Params: rawjson.Object{}.Set("uri", uri)})
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if subscribed := b.subscriptions[uri]; subscribed != nil {
		subscribed.stop()
		ctx, subscribed.stop = context.WithCancel(s.ctx)
		go s.maintainSubscription(ctx, rawjson.Object{}.Set("resourceSubscriptions", []string{uri}))
	}
	return nil
}

// Unsubscribe undoes one Subscribe.
func (b *Backend) Unsubscribe(uri string) {
	if s := b.Status().session; b.releaseSubscription(uri) && s != nil && !s.stateless.Load() {
		s.callIgnoringResult("resources/unsubscribe", rawjson.Object{}.Set("uri", uri))
	}
}

func (b *Backend) releaseSubscription(uri string) (wasLast bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	subscribed := b.subscriptions[uri]
	if subscribed == nil {
		return false
	}
	subscribed.clientCount--
	if subscribed.clientCount > 0 {
		return false
	}
	subscribed.stop()
	delete(b.subscriptions, uri)
	return true
}
