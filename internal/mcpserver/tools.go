package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/feedback/toolcall"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/usage"
)

// convertToResult converts err into a tool result for the model, unless it is a JSON-RPC error.
func convertToResult(err error) (json.RawMessage, error) {
	if rpcError, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return nil, rpcError
	}
	return newErrorResult("%v", err), nil
}

// findTool returns the tool with id, or an error if it may not be used. Every access to a tool goes through it.
func (s *Server) findTool(ctx context.Context, id string) (*listedItem, error) {
	tool, err := s.findItem(ctx, backend.Tools, id)
	// A restarted backend may list different tools.
	if err == nil && tool.rejectionReason == "" && !tool.server.Status().Ready {
		if err = tool.server.WaitUntilReady(ctx); err == nil {
			tool, err = s.findItem(ctx, backend.Tools, id)
		}
	}
	if err == nil && tool.isQuarantined && s.reloadApprovals() {
		tool, err = s.findItem(ctx, backend.Tools, id)
	}
	if err == nil && tool.rejectionReason != "" {
		return nil, fmt.Errorf("%s may not be used: %s", id, tool.rejectionReason)
	}
	return tool, err
}

// callTool forwards a call to the backend, in either mode, and records its outcome.
func (c *caller) callTool(
	ctx context.Context, id string, arguments json.RawMessage, searchID string,
) (json.RawMessage, error) {
	s := c.server
	tool, err := s.findTool(ctx, id)
	if down, ok := errors.AsType[*backend.DownError](err); ok {
		return s.recordCall(toolcall.Call{Tool: id, SearchID: searchID, Args: arguments, Class: usage.Transport},
			newErrorResult("%v", down)), nil
	}
	if err != nil {
		return convertToResult(err)
	}
	if c.calledName != id && s.requiresInteraction(tool) {
		return newErrorResult("%s requires the user's confirmation, so call does not run it. "+
			"This server lists it as a separate tool named %[1]s; use that tool.", id), nil
	}
	params := rawjson.Object{"name": tool.definition["name"]}
	if arguments != nil {
		params["arguments"] = arguments
	}
	startTime := time.Now()
	result, err := c.relayRequest(ctx, &exchange{
		server:  tool.server,
		request: backend.Request{Method: "tools/call", Params: params, InputSchema: tool.definition["inputSchema"]},
		isTask:  tool.definition.Has("execution") && tool.getTaskSupport() == "required",
	})
	call := toolcall.Call{Tool: id, SearchID: searchID, Args: arguments, Latency: time.Since(startTime)}
	switch rpcError, isRPCError := errors.AsType[*jsonrpc.Error](err); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case isRPCError:
		call.Class = usage.ClassifyError(int(rpcError.Code), rpcError.Message)
		if s.getMode() != config.ModeSearch || !isModelReadable(rpcError) {
			s.recordCall(call, nil)
			return nil, rpcError
		}
		result = newErrorResult("%s failed with error %d: %s %s", id, rpcError.Code, rpcError.Message, rpcError.Data)
	case err != nil:
		call.Class = usage.Transport
		result = newErrorResult("%v", err)
	case isInputRequired(result):
		return result, nil
	default:
		call.Class = classifyResult(result)
		result = s.rewriteResourceLinks(ctx, tool.server, result)
	}
	return s.recordCall(call, result), nil
}

func classifyResult(raw json.RawMessage) usage.Class {
	if !bytes.Contains(raw, []byte(`"isError"`)) {
		return usage.Success
	}
	result := rawjson.Parse(raw)
	if !rawjson.Decode[bool](result["isError"]) {
		return usage.Success
	}
	text := ""
	for _, block := range rawjson.Decode[[]rawjson.Object](result["content"]) {
		if text == "" {
			text = block.String("text")
		}
	}
	return usage.ClassifyText(text)
}

// recordCall records call. If a fallback tool is suggested, it appends that suggestion to the result raw.
func (s *Server) recordCall(call toolcall.Call, raw json.RawMessage) json.RawMessage {
	call.Project = s.getCachedInventory().policy.project
	call.IsUsable = func(id string) bool {
		tool := s.getInventory().byID[backend.Tools][id]
		return tool != nil && tool.rejectionReason == "" && tool.server.Status().Ready
	}
	alternate := s.router.ToolCalls().RecordCall(call)
	if alternate == nil || raw == nil {
		return raw
	}
	result := rawjson.Parse(raw)
	blocks := append(rawjson.Decode[[]json.RawMessage](result["content"]),
		rawjson.Encode(textBlock{"text", alternate.FormatBlock()}))
	return rawjson.Encode(result.Set("content", blocks))
}
