//go:build integration && linux

package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Request is the JSON body of one request to the model.
type Request string

// Text returns every string in the request, unescaped, one per line.
func (r Request) Text() string {
	var body any
	_ = json.Unmarshal([]byte(r), &body) // the handler records only valid JSON
	var text strings.Builder
	var collect func(any)
	collect = func(value any) {
		switch value := value.(type) {
		case string:
			text.WriteString(value + "\n")
		case []any:
			for _, item := range value {
				collect(item)
			}
		case Object:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				collect(value[key])
			}
		}
	}
	collect(body)
	return text.String()
}

// Call is a tool call for the model to make. Input is marshalled as JSON, except that for Codex a
// string is the input of a custom tool: Call{"exec", `text(await tools.exec_command({cmd:"ls"}))`}.
type Call struct {
	Name  string
	Input any
}

// Model is a fake server for the three hosts' model APIs. It responds to each request with the next scripted call, or
// with "ok" if there is none.
type Model struct {
	URL string

	server   *httptest.Server
	mutex    sync.Mutex
	requests []Request
	script   []Call
}

func newModel(t testing.TB) *Model {
	m, routes := &Model{}, http.NewServeMux()
	routes.HandleFunc("POST /v1/messages", m.newHandler(respondToMessages))
	routes.HandleFunc("POST /v1/responses", m.newHandler(respondToResponses))
	routes.HandleFunc("POST /v1/chat/completions", m.newHandler(respondToCompletions))
	m.server = httptest.NewServer(routes)
	m.URL = m.server.URL
	t.Cleanup(m.server.Close)
	return m
}

// Script queues tool calls.
func (m *Model) Script(calls ...Call) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.script = append(m.script, calls...)
}

// Requests returns every request so far.
func (m *Model) Requests() []Request {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) recordRequest(body []byte) (id string, call *Call) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.requests = append(m.requests, Request(body))
	if len(m.script) > 0 {
		call = &m.script[0]
		m.script = m.script[1:]
	}
	return fmt.Sprint("mock", len(m.requests)), call
}

func (m *Model) newHandler(respond func(out io.Writer, id string, call *Call)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !json.Valid(body) {
			http.Error(w, "the body is not JSON", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		id, call := m.recordRequest(body)
		respond(w, id, call)
	}
}

func encodeJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func sendEvent(out io.Writer, name string, fields Object) {
	fields["type"] = name
	fmt.Fprintf(out, "event: %s\ndata: %s\n\n", name, encodeJSON(fields))
}

func respondToMessages(out io.Writer, id string, call *Call) {
	usage := Object{"input_tokens": 1, "output_tokens": 1}
	block := Object{"type": "text", "text": ""}
	delta := Object{"type": "text_delta", "text": "ok"}
	stop := "end_turn"
	if call != nil {
		block = Object{"type": "tool_use", "id": "toolu_" + id, "name": call.Name, "input": Object{}}
		delta = Object{"type": "input_json_delta", "partial_json": encodeJSON(call.Input)}
		stop = "tool_use"
	}
	sendEvent(out, "message_start", Object{"message": Object{"id": id, "type": "message", "role": "assistant",
		"model": "mock", "content": []any{}, "usage": usage}})
	sendEvent(out, "content_block_start", Object{"index": 0, "content_block": block})
	sendEvent(out, "content_block_delta", Object{"index": 0, "delta": delta})
	sendEvent(out, "content_block_stop", Object{"index": 0})
	sendEvent(out, "message_delta", Object{"delta": Object{"stop_reason": stop}, "usage": usage})
	sendEvent(out, "message_stop", Object{})
}

func respondToResponses(out io.Writer, id string, call *Call) {
	item := Object{"type": "message", "role": "assistant", "id": id,
		"content": []Object{{"type": "output_text", "text": "ok"}}}
	if call != nil {
		if input, custom := call.Input.(string); custom {
			item = Object{"type": "custom_tool_call", "call_id": id, "name": call.Name, "input": input}
		} else {
			item = Object{"type": "function_call", "call_id": id, "name": call.Name, "arguments": encodeJSON(call.Input)}
		}
	}
	sendEvent(out, "response.output_item.done", Object{"item": item})
	sendEvent(out, "response.completed", Object{"response": Object{"id": id}})
}

func respondToCompletions(out io.Writer, id string, call *Call) {
	delta, stop := Object{"role": "assistant", "content": "ok"}, "stop"
	if call != nil {
		function := Object{"name": call.Name, "arguments": encodeJSON(call.Input)}
		delta = Object{"role": "assistant",
			"tool_calls": []Object{{"index": 0, "id": id, "type": "function", "function": function}}}
		stop = "tool_calls"
	}
	fmt.Fprintf(out, "data: %s\n\ndata: [DONE]\n\n",
		encodeJSON(Object{"choices": []Object{{"index": 0, "delta": delta, "finish_reason": stop}}}))
}
