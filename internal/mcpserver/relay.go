package mcpserver

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

const (
	// suspendedStatePrefix marks a requestState that this server generated.
	suspendedStatePrefix = "skillroute:"
	// suspensionTimeout is how long a suspended exchange waits for the user's input.
	suspensionTimeout = time.Hour
	maxInputRounds    = 32
)

// noResponseError is the failure of a request that the backend received, or may have received.
type noResponseError struct {
	server string
	cause  error
}

func (u *noResponseError) Error() string {
	return fmt.Sprintf("server %s did not answer: %v\nThe call was not repeated, and may have taken effect.", u.server,
		u.cause)
}

// exchange is one client request to a backend, including every message between them until its result.
//
// Before 2026-07-28 a backend sends its own requests to the client during a call. From that revision on, it returns
// them in an input_required result, and the client repeats the request with the responses. An exchange translates in
// both directions.
type exchange struct {
	server  *backend.Backend
	request backend.Request
	// isTask is set for a tool that runs only as a task. taskID is set once the backend has created that task.
	isTask bool
	taskID string

	call           *backend.Call
	roundCount     int
	serverRequests map[string]*backend.Event
	expiryTimer    *time.Timer
}

// relayRequest runs x and returns the backend's result, the backend's *jsonrpc.Error, or a transport error.
func (c *caller) relayRequest(ctx context.Context, x *exchange) (json.RawMessage, error) {
	if strings.HasPrefix(c.requestState, suspendedStatePrefix) {
		return c.resumeExchange(ctx, x)
	}
	if err := x.server.WaitUntilReady(ctx); err != nil {
		return nil, err
	}
	if serverRequest := c.provideRoots(ctx, x); serverRequest != nil {
		return serverRequest, nil
	}
	x.request.Client = c.session
	x.request.Meta = c.buildForwardedMeta(x.server)
	if c.isStateless() && c.getLogLevel() != "" {
		x.server.SetLogLevel(c.server.lowerLogLevel(c.getLogLevel()))
	}
	if c.inputResponses != nil {
		x.request.Params.Set("inputResponses", c.inputResponses)
	}
	if c.requestState != "" {
		x.request.Params.Set("requestState", c.requestState)
	}
	if x.isTask {
		x.request.Params.Set("task", struct{}{})
	}
	return c.runExchange(ctx, x)
}

func (c *caller) runExchange(ctx context.Context, x *exchange) (json.RawMessage, error) {
	for {
		if x.call == nil {
			var err error
			if x.call, err = x.server.StartCall(ctx, x.request); err != nil {
				return nil, err
			}
		}
		event, result, err := x.call.Next(ctx)
		switch {
		case err != nil:
			x.cancelCall()
			if rpcError, ok := errors.AsType[*jsonrpc.Error](err); ok {
				return nil, rpcError
			}
			return nil, &noResponseError{x.server.Name, err}
		case event == nil:
			if hasNext, err := c.prepareFollowUp(ctx, x, result); !hasNext {
				return result, err
			}
			x.call = nil
		case event.Respond == nil:
			c.forwardNotification(ctx, event)
		case !c.isStateless():
			go c.relayServerRequest(ctx, event)
		case c.checkCapability(event.Method) != nil || x.request.Method == "completion/complete":
			event.Respond(nil, &jsonrpc.Error{
				Code:    jsonrpc.CodeMethodNotFound,
				Message: "the client cannot answer " + event.Method,
			})
		default:
			x.roundCount++
			x.serverRequests = map[string]*backend.Event{"q" + strconv.Itoa(x.roundCount): event}
			return c.suspendExchange(x), nil
		}
	}
}

// prepareFollowUp sets x.request to the next request if raw is an intermediate result that the client cannot handle: a
// created task, or input_required for a client with a session.
func (c *caller) prepareFollowUp(ctx context.Context, x *exchange, raw json.RawMessage) (hasNext bool, err error) {
	if x.isTask && x.taskID == "" {
		x.taskID = rawjson.Parse(raw).Object("task").String("taskId")
		if x.taskID != "" {
			x.request = backend.Request{
				Method: "tasks/result",
				Params: rawjson.Object{}.Set("taskId", x.taskID),
				Client: c.session,
			}
		}
		return x.taskID != "", nil
	}
	if !isInputRequired(raw) || c.isStateless() {
		return false, nil
	}
	result := rawjson.Parse(raw)
	x.roundCount++
	if x.roundCount > maxInputRounds {
		return false, fmt.Errorf("server %s still wanted input after %d rounds", x.server.Name, maxInputRounds)
	}
	responses := rawjson.Object{}
	for key, encoded := range rawjson.Members(result["inputRequests"]) {
		serverRequest := rawjson.Parse(encoded)
		responses[key], err = c.sendServerRequest(ctx, serverRequest.String("method"), serverRequest["params"])
		if err != nil {
			return false, fmt.Errorf("server %s needs input that the client did not give: %s", x.server.Name,
				err.Error())
		}
	}
	x.request.Params.Set("inputResponses", responses)
	x.request.Params["requestState"] = result["requestState"]
	if !result.Has("requestState") {
		delete(x.request.Params, "requestState")
	}
	return true, nil
}

// suspendExchange stores x with its call open, and returns an input_required result for a stateless client.
func (c *caller) suspendExchange(x *exchange) json.RawMessage {
	state := suspendedStatePrefix + rand.Text()
	x.expiryTimer = time.AfterFunc(suspensionTimeout, func() {
		if _, abandoned := c.server.suspended.LoadAndDelete(state); abandoned {
			x.cancelCall()
		}
	})
	inputRequests := rawjson.Object{}
	for key, serverRequest := range x.serverRequests {
		inputRequests.Set(key, newInputRequest(serverRequest.Method, rawjson.Parse(serverRequest.Params)))
	}
	c.server.suspended.Store(state, x)
	return encodeInputRequired(inputRequests, state)
}

func (c *caller) resumeExchange(ctx context.Context, repeated *exchange) (json.RawMessage, error) {
	suspended, _ := c.server.suspended.Load(c.requestState)
	x, _ := suspended.(*exchange)
	if x == nil || x.server != repeated.server || !c.server.suspended.CompareAndDelete(c.requestState, x) {
		return nil, newInvalidParamsError("requestState is unknown or has expired")
	}
	x.expiryTimer.Stop()
	for key, serverRequest := range x.serverRequests {
		if response := c.inputResponses[key]; response != nil {
			serverRequest.Respond(json.Marshal(response))
		}
		if serverRequest.Context.Err() != nil {
			delete(x.serverRequests, key)
		}
	}
	if len(x.serverRequests) > 0 {
		return c.suspendExchange(x), nil
	}
	return c.runExchange(ctx, x)
}

func (x *exchange) cancelCall() {
	for _, serverRequest := range x.serverRequests {
		go serverRequest.Respond(nil, &jsonrpc.Error{
			Code: jsonrpc.CodeInternalError, Message: "the client did not answer",
		})
	}
	x.call.Cancel()
	if x.taskID != "" {
		go x.server.CancelTask(x.taskID)
	}
}

func newInputRequest(method string, params rawjson.Object) rawjson.Object {
	return rawjson.Object{}.Set("method", method).Set("params", params)
}

func encodeInputRequired(inputRequests rawjson.Object, state string) json.RawMessage {
	result := rawjson.Object{}.Set("resultType", "input_required")
	return rawjson.Encode(result.Set("inputRequests", inputRequests).Set("requestState", state))
}

func isInputRequired(result json.RawMessage) bool {
	return bytes.Contains(result, []byte(`"input_required"`)) &&
		rawjson.Parse(result).String("resultType") == "input_required"
}
