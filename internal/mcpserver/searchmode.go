package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
)

// searchModeInstructions fits in the 250 characters that Codex displays.
const searchModeInstructions = "" +
	"This server holds the user's skills and tools. Before a task that could use a skill, a service, or a tool that " +
	"you lack, run draft with what you need. Then run call with the id that fits best. If none fits, go on without."

// searchModeTools is the fixed part of the tool list, since some hosts ignore changes to the list.
const searchModeTools = `{"tools":[` +
	`{"name":"draft","description":"Find the user's tools and skills for a task. Returns the best few, with their ` +
	`arguments; run one with call.",` +
	`"inputSchema":{"type":"object","properties":{` +
	`"need":{"type":"string","description":"What you want to do, in plain words. Name each step."},` +
	`"k":{"type":"integer","description":"How many to return, 1 to 10","default":5}},"required":["need"]},` +
	`"annotations":{"readOnlyHint":true,"openWorldHint":false},"_meta":{"anthropic/alwaysLoad":true}},` +
	`{"name":"call","description":"Run a tool, or get a skill's instructions, by its id from draft. A tool may ` +
	`change or delete data.",` +
	`"inputSchema":{"type":"object","properties":{"tool":{"type":"string","description":"The id"},` +
	`"args":{"type":"object","description":"The tool's arguments","additionalProperties":true},` +
	`"draft_id":{"type":"string","description":"Of the draft that gave the id"}},"required":["tool"]},` +
	`"annotations":{"readOnlyHint":false,"destructiveHint":true,"openWorldHint":true},` +
	`"_meta":{"anthropic/alwaysLoad":true}},` +
	`{"name":"describe","description":"Get a tool's full description and schema, and its server's instructions.",` +
	`"inputSchema":{"type":"object","properties":{"tool":{"type":"string","description":"The id"}},` +
	`"required":["tool"]},` +
	`"annotations":{"readOnlyHint":true,"openWorldHint":false}}]}`

const (
	defaultSearchLimit = 5
	maxSearchLimit     = 10
)

func (c *caller) callSearchModeTool(
	ctx context.Context, name string, arguments json.RawMessage,
) (json.RawMessage, error) {
	input := rawjson.Parse(arguments)
	id := strings.TrimSpace(input.String("tool"))
	unknownFields := listUnknownFields(input)
	searchID, grants, _ := strings.Cut(input.String("draft_id"), grantSeparator)
	c.grants = searchGrants{searchID, grants}
	switch {
	case name == "draft":
		limit := defaultSearchLimit
		if k, err := strconv.ParseFloat(strings.Trim(string(input["k"]), `"`), 64); err == nil {
			limit = max(int(min(max(k, 1), maxSearchLimit)), 1)
		}
		return c.runSearch(ctx, input.String("need"), limit)
	case name != "call" && name != "describe":
		return nil, newInvalidParamsError("unknown tool %.100q; this server has draft, call and describe", name)
	case name == "call" && len(unknownFields) > 0:
		return nil, newInvalidParamsError(`unknown field %.200s; call takes "tool", "args" and "draft_id". `+
			`Put the tool's arguments in "args". Nothing was run`, strings.Join(unknownFields, ", "))
	case id == "":
		return nil, newInvalidParamsError("tool must be an id from draft")
	case name == "describe":
		return c.describeItem(ctx, id)
	}
	args, err := parseCallArguments(input)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(id, toolid.SkillPrefix) {
		return c.callSkill(id, rawjson.Parse(args), searchID)
	}
	return c.callTool(ctx, id, args, searchID)
}

// listUnknownFields returns the quoted names of the fields in input that call does not take. Ignoring them would
// run the tool without those arguments.
func listUnknownFields(input rawjson.Object) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(input)) {
		if input.Has(name) && name != "tool" && name != "args" && name != "draft_id" {
			names = append(names, strconv.Quote(name))
		}
	}
	return names
}

// parseCallArguments returns the args field of input as an object. Models often send that object as a string.
func parseCallArguments(input rawjson.Object) (json.RawMessage, error) {
	if !input.Has("args") {
		return json.RawMessage("{}"), nil
	}
	args := input["args"]
	if args[0] == '"' {
		args = json.RawMessage(cmp.Or(strings.TrimSpace(input.String("args")), "{}"))
		if !json.Valid(args) {
			return nil, newInvalidParamsError("args must be an object")
		}
	}
	if args[0] != '{' {
		return nil, newInvalidParamsError("args must be an object")
	}
	return args, nil
}

// isModelReadable reports whether search mode converts a backend's error into a tool result for the model. The other
// errors require an action from the host.
func isModelReadable(err error) bool {
	rpcError, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && rpcError.Code != mcp.CodeURLElicitationRequired &&
		rpcError.Code != mcp.CodeMissingRequiredClientCapabilities
}

func (c *caller) describeItem(ctx context.Context, id string) (json.RawMessage, error) {
	if strings.HasPrefix(id, toolid.SkillPrefix) {
		served, err := c.openSkillByID(id)
		if err != nil {
			return convertToResult(err)
		}
		return newJSONResult(map[string]string{"name": id, "description": served.Description, "note": skillNote}), nil
	}
	tool, err := c.server.findTool(ctx, id)
	if err != nil {
		return convertToResult(err)
	}
	definition := rawjson.Parse(tool.encodeDefinition(backend.Tools)).Set("server", tool.server.Name)
	delete(definition, "icons")
	if instructions := tool.server.Status().Instructions; instructions != "" {
		definition.Set("serverInstructions", instructions)
	}
	return newJSONResult(definition), nil
}
