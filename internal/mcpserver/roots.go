package mcpserver

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

const (
	rootsState = "skillroute-roots"
	// rootsRequestTimeout is how long a backend may take to request the roots again, and rootsApplyDelay is the time
	// allowed for it to apply them.
	rootsRequestTimeout = time.Second
	rootsApplyDelay     = 100 * time.Millisecond
)

// deferredRoots handles backends that request roots at startup while the client is stateless and can receive requests
// only in a result. The backend's request fails. The first call to that backend fetches the roots from the client, and
// the backend is notified to request them again.
type deferredRoots struct {
	mu    sync.Mutex
	roots json.RawMessage
	// waiting maps each backend whose roots request failed to a channel that is closed when it has received them.
	waiting map[*backend.Backend]chan struct{}
}

func (d *deferredRoots) handleRootsRequest(from *backend.Backend, serverRequest *backend.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	roots := d.roots
	served := d.waiting[from]
	if roots == nil {
		d.waiting[from] = make(chan struct{})
		go serverRequest.Respond(nil, newNoClientError())
		return
	}
	delete(d.waiting, from)
	go func() {
		serverRequest.Respond(roots, nil)
		if served != nil {
			close(served)
		}
	}()
}

// provideRoots sends the roots to x.server if it is waiting for them. If they are not known yet, it returns an
// input_required result that requests them from the client.
func (c *caller) provideRoots(ctx context.Context, x *exchange) json.RawMessage {
	d := &c.server.roots
	hasAsked := c.requestState == rootsState
	d.mu.Lock()
	if hasAsked {
		//nolint:staticcheck // older servers still use roots
		if roots, ok := c.inputResponses["roots"].(*mcp.ListRootsResult); ok {
			d.roots = rawjson.Encode(roots)
		}
		c.requestState = ""
		c.inputResponses = nil
	}
	roots := d.roots
	served := d.waiting[x.server]
	d.mu.Unlock()
	if served == nil || x.request.Method == "completion/complete" {
		return nil
	}
	if roots == nil && !hasAsked {
		return encodeInputRequired(rawjson.Object{}.Set("roots", newInputRequest("roots/list", rawjson.Object{})),
			rootsState)
	}
	if roots != nil {
		x.server.NotifyRootsChanged()
		select {
		case <-served:
			time.Sleep(rootsApplyDelay)
		case <-time.After(rootsRequestTimeout):
		case <-ctx.Done():
		}
	}
	d.mu.Lock()
	delete(d.waiting, x.server)
	d.mu.Unlock()
	return nil
}
