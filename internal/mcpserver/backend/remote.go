package backend

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// codeRejected marks the SDK's errors for a request that HTTP did not deliver.
const codeRejected = -32005

// httpTransport sends the HTTP requests of one session with a server.
type httpTransport struct {
	launch            *launchConfig
	origin            *url.URL
	revision          atomic.Value // string, set after initialize
	authFailureStatus atomic.Int32 // 401 or 403 if the last POST was rejected, else 0
}

type (
	// headersKey carries one request's own headers in its context.
	headersKey struct{}
	// streamKey marks a request as the GET on which servers before 2026-07-28 send notifications.
	streamKey struct{}
)

func dialServer(ctx context.Context, l *launchConfig) (mcp.Connection, *httpTransport, error) {
	origin, _ := url.Parse(l.URL)
	r := &httpTransport{launch: l, origin: origin}
	client := &http.Client{Transport: r}
	var transport mcp.Transport = &mcp.StreamableClientTransport{
		Endpoint: l.URL, HTTPClient: client, MaxEventSize: rawjson.MaxMessageBytes,
	}
	if l.isSSE() {
		transport = &mcp.SSEClientTransport{Endpoint: l.URL, HTTPClient: client}
	}
	conn, err := transport.Connect(ctx)
	return conn, r, r.convertError(err)
}

func (r *httpTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if request.URL.Scheme == r.origin.Scheme && request.URL.Host == r.origin.Host {
		for name, value := range r.launch.Headers {
			request.Header.Set(name, value)
		}
	}
	requestHeaders, _ := request.Context().Value(headersKey{}).(map[string]string)
	for name, value := range requestHeaders {
		request.Header.Set(name, value)
	}
	if revision, ok := r.revision.Load().(string); ok {
		request.Header.Set("Mcp-Protocol-Version", revision)
	}
	if request.Context().Value(streamKey{}) != nil {
		request.Method = http.MethodGet
		request.Body = nil
		request.GetBody = nil
		request.ContentLength = 0
		request.Header.Set("Accept", "text/event-stream")
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || request.Method != http.MethodPost {
		return response, err
	}
	r.authFailureStatus.Store(0)
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		r.authFailureStatus.Store(int32(response.StatusCode))
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		response.Body = http.MaxBytesReader(nil, response.Body, rawjson.MaxMessageBytes)
	}
	return response, nil
}

// convertError returns the server's JSON-RPC error if it sent one, or else an error without the URL, which may contain
// an API key.
func (r *httpTransport) convertError(err error) error {
	if err == nil {
		return nil
	}
	if status := int(r.authFailureStatus.Load()); status != 0 {
		return fmt.Errorf("it answered %d %s; give it a token in headers, since skillroute cannot sign in", status,
			http.StatusText(status))
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	if rpcError, ok := errors.AsType[*jsonrpc.Error](err); ok && rpcError.Code != codeRejected {
		return rpcError
	}
	return errors.New(strings.ReplaceAll(err.Error(), r.launch.URL, r.origin.Host))
}

func isUnreachable(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// mirrorArguments adds a header for each argument that schema marks with x-mcp-header.
func mirrorArguments(headers map[string]string, schema, arguments json.RawMessage) {
	values := rawjson.Parse(arguments)
	for name, property := range rawjson.Parse(schema).Object("properties") {
		if !values.Has(name) {
			continue
		}
		header := rawjson.Parse(property).String("x-mcp-header")
		if header == "" {
			mirrorArguments(headers, property, values[name])
			continue
		}
		value := string(values[name])
		if value[0] == '"' {
			value = values.String(name)
		}
		unprintable := strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' })
		if unprintable || value != strings.TrimSpace(value) || strings.HasPrefix(value, "=?base64?") {
			value = "=?base64?" + base64.StdEncoding.EncodeToString([]byte(value)) + "?="
		}
		headers["Mcp-Param-"+header] = value
	}
}
