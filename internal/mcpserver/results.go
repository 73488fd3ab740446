package mcpserver

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
)

// rawParams passes a backend's params through the SDK unchanged.
type rawParams struct {
	mcp.ParamsBase
	raw json.RawMessage
}

func (p *rawParams) MarshalJSON() ([]byte, error) {
	if len(p.raw) == 0 {
		return []byte("{}"), nil
	}
	return p.raw, nil
}

// rawResult passes a result through the SDK unchanged, except for the members that 2026-07-28 requires.
type rawResult struct {
	// The SDK sets Meta, to name this server, exactly when the client speaks 2026-07-28.
	mcp.ResultBase
	raw         json.RawMessage
	isCacheable bool
	isDeferred  bool // the transport encodes the result itself
}

func (r *rawResult) MarshalJSON() ([]byte, error) {
	if r.isDeferred {
		return []byte("{}"), nil
	}
	return r.encodeResult(), nil
}

func (r *rawResult) encodeResult() json.RawMessage {
	if r.Meta == nil {
		return r.raw
	}
	result := rawjson.Parse(r.raw)
	meta := result.Object("_meta")
	for key, value := range r.Meta {
		meta.Set(key, value)
	}
	result.Set("_meta", meta)
	if !result.Has("resultType") {
		result["resultType"] = json.RawMessage(`"complete"`)
	}
	if r.isCacheable && !result.Has("ttlMs") && !result.Has("requestState") && !result.Has("inputRequests") {
		result.Set("ttlMs", 0).Set("cacheScope", "private")
	}
	return rawjson.Encode(result)
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type toolResult struct {
	Content []textBlock `json:"content"`
	IsError bool        `json:"isError,omitempty"`
}

// newJSONResult returns a tool result whose only text block is value as JSON.
func newJSONResult(value any) json.RawMessage {
	return rawjson.Encode(toolResult{Content: []textBlock{{"text", string(rawjson.Encode(value))}}})
}

// newErrorResult returns a tool result with isError set, whose message the model reads.
func newErrorResult(format string, args ...any) json.RawMessage {
	return rawjson.Encode(toolResult{Content: []textBlock{{"text", fmt.Sprintf(format, args...)}}, IsError: true})
}

func newInvalidParamsError(format string, args ...any) *jsonrpc.Error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf(format, args...)}
}

// buildPage returns, under the key member, up to size of total items starting at cursor. item returns nil to omit one.
func buildPage(member, cursor string, total, size int, item func(i int) json.RawMessage) (rawjson.Object, error) {
	next := 0
	if cursor != "" {
		var err error
		if next, err = strconv.Atoi(cursor); err != nil || next < 0 {
			return nil, newInvalidParamsError("invalid cursor")
		}
	}
	items := []json.RawMessage{}
	for ; next < total && len(items) < size; next++ {
		if encoded := item(next); encoded != nil {
			items = append(items, encoded)
		}
	}
	result := rawjson.Object{}.Set(member, items)
	if next < total {
		result.Set("nextCursor", strconv.Itoa(next))
	}
	return result, nil
}
