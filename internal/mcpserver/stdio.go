package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// drainTimeout is how long pending requests may run after the client has closed standard input.
const drainTimeout = 6 * time.Second

// ServeStdio serves one client until in reaches EOF or ctx is done.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	conn := &stdioConn{
		lines:   bufio.NewReaderSize(in, 64<<10),
		out:     out,
		pending: map[jsonrpc.ID]*pendingRequest{},
		ended:   make(chan error, 2),
	}
	s.stdio = conn
	session, err := s.sdk.Connect(ctx, conn, nil)
	if err != nil {
		return err
	}
	defer time.AfterFunc(time.Second, s.warmUp).Stop()
	go func() { conn.ended <- session.Wait() }()
	select {
	case err = <-conn.ended:
	case <-ctx.Done():
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// stdioConn is the stdio transport to the client. Unlike the SDK's, it responds to a malformed line and continues, and
// it completes the requests that it read before EOF.
type stdioConn struct {
	lines *bufio.Reader
	queue []jsonrpc.Message
	// ended receives the error that ends the connection. Unlike the session's Wait, it is not delayed by a request that
	// is blocked writing to its backend.
	ended chan error

	writeMutex sync.Mutex
	out        io.Writer
	// results maps a request ID to its *rawResult, of which the SDK encodes only a placeholder. Validating a large
	// result again would take longer than the rest of the call.
	results sync.Map

	mu           sync.Mutex
	pending      map[jsonrpc.ID]*pendingRequest
	pendingGroup sync.WaitGroup
}

type pendingRequest struct {
	isCancelled bool
	batch       *batch
}

// batch collects the responses to an array of requests, which revision 2025-03-26 allows.
type batch struct {
	pendingCount int
	responses    []json.RawMessage
}

func (c *stdioConn) Connect(context.Context) (mcp.Connection, error) { return c, nil }
func (c *stdioConn) Close() error                                    { return nil }
func (c *stdioConn) SessionID() string                               { return "" }

func (c *stdioConn) Read(context.Context) (jsonrpc.Message, error) {
	for len(c.queue) == 0 {
		// Reading standard input blocks this thread. Yielding first starts the previous request here, which is faster
		// than waking another thread.
		runtime.Gosched()
		line, err := rawjson.ReadLine(c.lines)
		if err != nil {
			err = c.drainRequests(err)
			c.ended <- err
			return nil, err
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(line) > 0 {
			c.enqueueLine(line)
		}
	}
	message := c.queue[0]
	c.queue = c.queue[1:]
	return message, nil
}

func (c *stdioConn) enqueueLine(line []byte) {
	encoded := []json.RawMessage{line}
	group := (*batch)(nil)
	if line[0] == '[' && json.Unmarshal(line, new([]struct{})) == nil {
		encoded = rawjson.Decode[[]json.RawMessage](line)
		group = &batch{}
	}
	for _, raw := range encoded {
		message, err := rawjson.DecodeMessage(raw)
		if err != nil {
			code, name := jsonrpc.CodeParseError, "parse error"
			if json.Valid(raw) {
				code, name = jsonrpc.CodeInvalidRequest, "invalid request"
			}
			_ = c.writeLine(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`+"\n", code,
				name))
			continue
		}
		c.queue = append(c.queue, message)
		c.mu.Lock()
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() &&
			request.Method != "subscriptions/listen" && c.pending[request.ID] == nil {
			c.pending[request.ID] = &pendingRequest{batch: group}
			c.pendingGroup.Add(1)
			if group != nil {
				group.pendingCount++
			}
		}
		c.mu.Unlock()
	}
}

func (c *stdioConn) drainRequests(cause error) error {
	if errors.Is(cause, rawjson.ErrTooLong) {
		return fmt.Errorf("the client sent %w", cause)
	}
	drained := make(chan struct{})
	go func() { c.pendingGroup.Wait(); close(drained) }()
	select {
	case <-drained:
	case <-time.After(drainTimeout):
	}
	return io.EOF
}

// DropResponse is called by the SDK when the client has cancelled the request id and expects no response.
func (c *stdioConn) DropResponse(id jsonrpc.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[id] == nil {
		c.pending[id] = &pendingRequest{}
		c.pendingGroup.Add(1)
	}
	c.pending[id].isCancelled = true
}

// deferResult postpones the encoding of result until Write.
func (c *stdioConn) deferResult(id jsonrpc.ID, result *rawResult) {
	result.isDeferred = true
	c.results.Store(id, result)
}

func (c *stdioConn) Write(_ context.Context, message jsonrpc.Message) error {
	response, isResponse := message.(*jsonrpc.Response)
	if isResponse {
		if result, isFound := c.results.LoadAndDelete(response.ID); isFound {
			message = &jsonrpc.Response{ID: response.ID, Result: result.(*rawResult).encodeResult()}
		}
	}
	line, err := rawjson.EncodeLine(message)
	if err != nil {
		return err
	}
	if isResponse {
		c.mu.Lock()
		if request := c.pending[response.ID]; request != nil {
			delete(c.pending, response.ID)
			defer c.pendingGroup.Done()
			line = request.collectResponse(line)
		}
		c.mu.Unlock()
	}
	return c.writeLine(line)
}

// collectResponse returns the bytes to write for response: nil if the request was cancelled or its batch is incomplete.
func (r *pendingRequest) collectResponse(response []byte) []byte {
	if r.isCancelled {
		response = nil
	}
	if r.batch == nil {
		return response
	}
	if response != nil {
		r.batch.responses = append(r.batch.responses, bytes.TrimSpace(response))
	}
	r.batch.pendingCount--
	if r.batch.pendingCount > 0 || r.batch.responses == nil {
		return nil
	}
	return append(rawjson.Encode(r.batch.responses), '\n')
}

func (c *stdioConn) writeLine(line []byte) (err error) {
	if line != nil {
		c.writeMutex.Lock()
		defer c.writeMutex.Unlock()
		_, err = c.out.Write(line)
	}
	return err
}
