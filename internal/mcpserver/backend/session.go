package backend

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

const (
	// Progress and log messages beyond this rate are dropped, so that a flood does not reach the client.
	notificationsPerSecond   = 200
	notificationBurst        = 2000
	maxPendingServerRequests = 64
)

// session is one connection to a server. It works on the SDK's transports rather than its client,
// which drops fields that it does not know and lets a result overtake the progress sent before it.
type session struct {
	conn   mcp.Connection
	remote *httpTransport // nil for a command
	launch *launchConfig
	client Client
	// onUnsolicited receives the events that belong to no call.
	onUnsolicited       func(*Event)
	notificationLimiter *rate.Limiter
	ctx                 context.Context
	cancel              context.CancelCauseFunc

	// Set by the handshake.
	stateless    atomic.Bool
	capabilities rawjson.Object
	instructions string

	mu             sync.Mutex
	lastID         int64
	calls          map[jsonrpc.ID]*Call
	serverRequests map[jsonrpc.ID]context.CancelFunc
}

func newSession(
	ctx context.Context, conn mcp.Connection, remote *httpTransport, l *launchConfig, client Client,
	onUnsolicited func(*Event),
) *session {
	s := &session{conn: conn, remote: remote, launch: l, client: client, onUnsolicited: onUnsolicited,
		notificationLimiter: rate.NewLimiter(notificationsPerSecond, notificationBurst),
		calls:               map[jsonrpc.ID]*Call{}, serverRequests: map[jsonrpc.ID]context.CancelFunc{}}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(s.ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, call := range s.calls {
			call.setOutcome(nil, s.newLostError())
		}
		clear(s.calls)
	})
	go s.readMessages()
	return s
}

// newLostError returns the outcome of a call whose session ended. It does not wrap the cause, which may be
// the JSON-RPC error of another request.
func (s *session) newLostError() error {
	return errors.New(s.launch.redactText(context.Cause(s.ctx).Error()))
}

func (s *session) readMessages() {
	for s.ctx.Err() == nil {
		message, err := s.conn.Read(s.ctx)
		switch message := message.(type) {
		case *jsonrpc.Response:
			if call := s.removeCall(message.ID); call != nil {
				if message.Error == nil && !bytes.HasPrefix(message.Result, []byte("{")) {
					message.Error = errors.New("it sent a result that is not a JSON object")
				}
				call.setOutcome(s.launch.redactResult(message.Result), s.launch.redactError(message.Error))
				if s.remote != nil {
					// The delay lets the response stream end normally, so that its connection is reused.
					time.AfterFunc(time.Second, call.closeStream)
				}
			}
		case *jsonrpc.Request:
			s.handleMessage(message)
		default:
			s.cancel(s.convertError(err))
		}
	}
}

func (s *session) convertError(err error) error {
	if s.remote != nil {
		return s.remote.convertError(err)
	}
	return err
}

func (s *session) handleMessage(request *jsonrpc.Request) {
	event := &Event{Method: request.Method, Params: request.Params}
	switch {
	case request.IsCall():
		s.handleServerRequest(request.ID, event)
	case event.Method == "notifications/cancelled":
		id, _ := jsonrpc.MakeID(rawjson.Decode[any](rawjson.Parse(event.Params)["requestId"]))
		s.closeServerRequest(id)
	case event.Method == "notifications/progress":
		// A call's progress token is its id, since the tokens of two clients could be equal.
		id, _ := jsonrpc.MakeID(rawjson.Decode[any](rawjson.Parse(event.Params)["progressToken"]))
		s.mu.Lock()
		call := s.calls[id]
		s.mu.Unlock()
		if call != nil && s.notificationLimiter.Allow() {
			event.Params = s.launch.secrets.Credentials.RedactJSON(event.Params)
			call.pushEvent(event)
		}
	case event.Method == "notifications/message":
		if s.notificationLimiter.Allow() {
			event.Params = s.launch.secrets.Values.RedactJSON(event.Params)
			s.dispatchEvent(event)
		}
	case findChangedLists(event.Method) != nil || s.notificationLimiter.Allow():
		s.onUnsolicited(event)
	}
}

func (s *session) handleServerRequest(id jsonrpc.ID, event *Event) {
	s.mu.Lock()
	if len(s.serverRequests) >= maxPendingServerRequests || s.serverRequests[id] != nil {
		s.mu.Unlock()
		return
	}
	event.Context, s.serverRequests[id] = context.WithCancel(s.ctx)
	s.mu.Unlock()
	event.Respond = func(result json.RawMessage, err error) {
		if s.closeServerRequest(id) {
			_ = s.conn.Write(s.ctx, &jsonrpc.Response{ID: id, Result: result, Error: err})
		}
	}
	if event.Method == "ping" {
		go event.Respond(json.RawMessage("{}"), nil)
		return
	}
	s.dispatchEvent(event)
}

func (s *session) closeServerRequest(id jsonrpc.ID) (wasOpen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cancel := s.serverRequests[id]
	if cancel != nil {
		cancel()
		delete(s.serverRequests, id)
	}
	return cancel != nil
}

// dispatchEvent queues event, which has no request ID, on the newest call if all calls belong to one client. Otherwise
// it calls onUnsolicited.
func (s *session) dispatchEvent(event *Event) {
	var newest *Call
	s.mu.Lock()
	for _, call := range s.calls {
		if call.client == nil {
			continue
		}
		if newest != nil && newest.client != call.client {
			newest = nil
			break
		}
		if newest == nil || call.id.Raw().(int64) > newest.id.Raw().(int64) {
			newest = call
		}
	}
	if newest != nil {
		newest.pushEvent(event)
	}
	s.mu.Unlock()
	if newest == nil {
		s.onUnsolicited(event)
	}
}

func (s *session) removeCall(id jsonrpc.ID) *Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	call := s.calls[id]
	delete(s.calls, id)
	return call
}

// startCall sends request without retrying. The values of ctx reach the HTTP transport; its cancellation is ignored.
func (s *session) startCall(ctx context.Context, request Request) *Call {
	call := &Call{session: s, client: request.Client, wake: make(chan struct{}, 1), closeStream: func() {}}
	if s.remote != nil {
		ctx, call.closeStream = s.newRequestContext(ctx, request)
	}
	s.mu.Lock()
	if s.ctx.Err() != nil {
		s.mu.Unlock()
		call.setOutcome(nil, s.newLostError())
		return call
	}
	s.lastID++
	call.id, _ = jsonrpc.MakeID(float64(s.lastID))
	s.calls[call.id] = call
	s.mu.Unlock()

	message := &jsonrpc.Request{ID: call.id, Method: request.Method, Params: s.encodeParams(request, call.id)}
	write := func() {
		err := s.convertError(s.conn.Write(ctx, message))
		if err != nil && s.removeCall(call.id) != nil {
			call.setOutcome(nil, s.launch.redactError(err))
			call.closeStream()
		}
		if isUnreachable(err) {
			s.cancel(err)
		}
	}
	if s.remote == nil {
		write()
	} else {
		go write() // it returns only when the response starts
	}
	return call
}

func (s *session) newRequestContext(ctx context.Context, request Request) (context.Context, context.CancelFunc) {
	if s.stateless.Load() && bytes.Contains(request.InputSchema, []byte("x-mcp-header")) {
		headers := map[string]string{}
		mirrorArguments(headers, request.InputSchema, request.Params["arguments"])
		ctx = context.WithValue(ctx, headersKey{}, headers)
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(s.ctx, cancel)
	return ctx, func() { stop(); cancel() }
}

func (s *session) encodeParams(request Request, id jsonrpc.ID) json.RawMessage {
	params := rawjson.Object{}
	meta := rawjson.Object{}
	maps.Copy(params, request.Params)
	if s.stateless.Load() {
		maps.Copy(meta, s.client.buildStatelessMeta())
	}
	maps.Copy(meta, request.Meta)
	if !s.stateless.Load() && request.Method != "server/discover" {
		for _, key := range [...]string{
			mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientInfo, mcp.MetaKeyClientCapabilities, LogLevelKey,
		} {
			delete(meta, key)
		}
	}
	if meta.Has("progressToken") {
		meta.Set("progressToken", id.Raw())
	}
	if len(meta) > 0 {
		params.Set("_meta", meta)
	}
	return rawjson.Encode(params)
}

// callMethod sends one of skillroute's own requests and waits for its outcome.
func (s *session) callMethod(ctx context.Context, request Request) (rawjson.Object, error) {
	_, result, err := s.startCall(ctx, request).Next(ctx)
	if err != nil && s.ctx.Err() != nil {
		err = s.newLostError()
	}
	return rawjson.Parse(result), err
}

func (s *session) sendNotification(method string, params rawjson.Object) {
	_ = s.conn.Write(s.ctx, &jsonrpc.Request{Method: method, Params: rawjson.Encode(params)})
}

// callIgnoringResult sends a request and waits up to refreshTimeout for it, only to preserve the message order.
func (s *session) callIgnoringResult(method string, params rawjson.Object) {
	ctx, cancel := context.WithTimeout(s.ctx, refreshTimeout)
	go func() { // the write itself blocks if the server has stopped reading
		defer cancel()
		_, _ = s.callMethod(ctx, Request{Method: method, Params: params})
	}()
	<-ctx.Done()
}
