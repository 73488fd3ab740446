package backend

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// maxQueuedEvents limits the events queued for a client that has stopped reading.
const maxQueuedEvents = 4096

// Request is a JSON-RPC request to a server.
type Request struct {
	Method string
	Params rawjson.Object
	Meta   rawjson.Object
	// Client identifies the sender, so that a server request is never relayed to a different client. It is nil for
	// skillroute's own requests.
	Client any
	// InputSchema is that of the tool being called.
	InputSchema json.RawMessage
}

// Event is a notification or a request that a server sends.
type Event struct {
	Method string
	Params json.RawMessage
	// Respond sends the response to a request. It is nil for a notification.
	Respond func(result json.RawMessage, err error)
	// Context is done once the request is cancelled or has a response.
	Context context.Context
}

// Call is a request in flight.
type Call struct {
	session     *session
	id          jsonrpc.ID
	client      any
	closeStream context.CancelFunc
	wake        chan struct{}

	mu     sync.Mutex
	events []*Event
	isDone bool
	result json.RawMessage
	err    error
}

// Next returns the call's next event, and after the last one its outcome: a result, the server's *jsonrpc.Error, or
// another error if there was no response. When ctx is done, the call is cancelled.
func (c *Call) Next(ctx context.Context) (*Event, json.RawMessage, error) {
	for {
		c.mu.Lock()
		var event *Event
		if len(c.events) > 0 {
			event = c.events[0]
			c.events = c.events[1:]
		}
		done := c.isDone
		c.mu.Unlock()
		if event != nil {
			return event, nil, nil
		}
		if done {
			return nil, c.result, c.err
		}
		select {
		case <-c.wake:
		case <-ctx.Done():
			c.Cancel()
			return nil, nil, ctx.Err()
		}
	}
}

// Cancel cancels the call, unless the server has already responded.
func (c *Call) Cancel() {
	if c.session.removeCall(c.id) == nil {
		return
	}
	c.setOutcome(nil, context.Canceled)
	go func() {
		defer c.closeStream()
		// Since 2026-07-28, closing the response stream is how HTTP cancels.
		if c.session.remote == nil || !c.session.stateless.Load() {
			c.session.sendNotification("notifications/cancelled", rawjson.Object{}.Set("requestId", c.id.Raw()))
		}
	}()
}

func (c *Call) pushEvent(event *Event) {
	c.mu.Lock()
	if len(c.events) < maxQueuedEvents {
		c.events = append(c.events, event)
	}
	c.mu.Unlock()
	c.wakeReader()
}

// setOutcome is called once, by the goroutine that removed the call from its session.
func (c *Call) setOutcome(result json.RawMessage, err error) {
	c.mu.Lock()
	c.isDone = true
	c.result = result
	c.err = err
	c.mu.Unlock()
	c.wakeReader()
}

func (c *Call) wakeReader() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}
