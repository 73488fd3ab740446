package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

const (
	// StatelessRevision is the protocol revision that dropped initialize and servers' own requests.
	StatelessRevision   = "2026-07-28"
	lastSessionRevision = "2025-11-25"

	// LogLevelKey is where a stateless request's _meta asks for log messages.
	LogLevelKey = mcp.MetaKeyLogLevel //nolint:staticcheck // deprecated, but servers still log

	// probeTimeout is how long to wait for a server/discover response before sending initialize.
	probeTimeout = time.Second
)

// Client is the identity that skillroute sends to servers. It has the revision and capabilities of skillroute's own
// client, so that they behave as they would on a direct connection.
type Client struct {
	Info         *mcp.Implementation
	Revision     string
	Capabilities rawjson.Object
}

// buildStatelessMeta returns the _meta members that every stateless request needs.
func (c Client) buildStatelessMeta() rawjson.Object {
	return rawjson.Object{}.Set(mcp.MetaKeyProtocolVersion, StatelessRevision).
		Set(mcp.MetaKeyClientInfo, c.Info).Set(mcp.MetaKeyClientCapabilities, c.Capabilities)
}

// performHandshake tries server/discover and initialize; server/discover comes first if probe is true.
func (s *session) performHandshake(ctx context.Context, probe bool) error {
	discover := func() *Call {
		return s.startCall(ctx, Request{Method: "server/discover", Meta: s.client.buildStatelessMeta()})
	}
	var probing *Call
	if probe {
		probing = discover()
		select {
		case <-probing.wake:
			if s.applyDiscovery(ctx, probing) {
				return nil
			}
		case <-time.After(probeTimeout):
		}
	}
	err := s.initializeSession(ctx)
	if _, isRejected := errors.AsType[*jsonrpc.Error](err); isRejected {
		if probing == nil {
			probing = discover()
		}
		if s.applyDiscovery(ctx, probing) {
			return nil
		}
		return fmt.Errorf("it refused to initialize: %w", err)
	}
	return err
}

func (s *session) applyDiscovery(ctx context.Context, probe *Call) bool {
	_, raw, _ := probe.Next(ctx)
	result := rawjson.Parse(raw)
	if !slices.Contains(rawjson.Decode[[]string](result["supportedVersions"]), StatelessRevision) {
		return false
	}
	s.stateless.Store(true)
	s.capabilities = result.Object("capabilities")
	s.instructions = result.String("instructions")
	return true
}

func (s *session) initializeSession(ctx context.Context) error {
	params := rawjson.Object{}.Set("protocolVersion", min(s.client.Revision, lastSessionRevision)).
		Set("clientInfo", s.client.Info).Set("capabilities", s.client.Capabilities)
	result, err := s.callMethod(ctx, Request{Method: "initialize", Params: params})
	if err != nil {
		return err
	}
	revision := result.String("protocolVersion")
	if !slices.Contains(mcp.SupportedProtocolVersions(), revision) {
		return fmt.Errorf("it speaks protocol revision %.40q, which skillroute does not", revision)
	}
	if s.remote != nil {
		s.remote.revision.Store(revision)
	}
	s.capabilities = result.Object("capabilities")
	s.instructions = result.String("instructions")
	s.sendNotification("notifications/initialized", rawjson.Object{})
	return nil
}

// hasCapability reports whether the server declared a capability and, if one is named, that option of it.
func (s *session) hasCapability(capability, option string) bool {
	return s.capabilities.Has(capability) &&
		(option == "" || rawjson.Decode[bool](s.capabilities.Object(capability)[option]))
}

// listenForChanges opens the stream on which the server announces changes, where it needs one.
func (s *session) listenForChanges() {
	switch {
	case s.stateless.Load():
		notifications := rawjson.Object{}
		for _, capability := range []string{"tools", "prompts", "resources"} {
			if s.hasCapability(capability, "listChanged") {
				notifications.Set(capability+"ListChanged", true)
			}
		}
		if len(notifications) > 0 {
			s.maintainSubscription(s.ctx, notifications)
		}
	case s.remote != nil && !s.remote.launch.isSSE():
		s.maintainSubscription(context.WithValue(s.ctx, streamKey{}, true), nil)
	}
}

// maintainSubscription keeps a subscriptions/listen request open until ctx ends, reopening it at growing intervals.
func (s *session) maintainSubscription(ctx context.Context, notifications rawjson.Object) {
	request := Request{Method: "subscriptions/listen", Params: rawjson.Object{}.Set("notifications", notifications)}
	for delays := (backoff{}); ; {
		opened := time.Now()
		_, _ = s.callMethod(ctx, request)
		select {
		case <-ctx.Done():
			return
		case <-time.After(delays.computeDelay(time.Since(opened))):
		}
	}
}

// backoff doubles the delay between attempts, and resets it after an attempt that ran for more than 30 seconds.
type backoff struct{ delay time.Duration }

func (b *backoff) computeDelay(attemptDuration time.Duration) time.Duration {
	if attemptDuration > 30*time.Second {
		b.delay = 0
	}
	b.delay = min(max(2*b.delay, 250*time.Millisecond), 5*time.Minute)
	return b.delay
}
