package mcpserver

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/termtext"
)

// targetSchemaBytes is the target size of the input schema in a search result.
const targetSchemaBytes = 1600

// schemaSummarizer shortens a schema to what a model needs to write the arguments.
type schemaSummarizer struct {
	maxDepth, maxProperties, maxValues, maxDescriptionLength int

	root json.RawMessage
	// nodeBudget is decremented for each node written, which bounds the expansion of recursive references.
	nodeBudget int
	// isTruncated is set once a property, an alternative or a nesting level has been omitted.
	isTruncated bool
}

// summarizeSchema returns the most detailed summary of schema that fits in targetSchemaBytes, or else the shortest one,
// and whether it omits any structure.
func summarizeSchema(schema json.RawMessage) (summary json.RawMessage, isTruncated bool) {
	for _, a := range []schemaSummarizer{
		{maxDepth: 6, maxProperties: 50, maxValues: 32, maxDescriptionLength: 160},
		{maxDepth: 6, maxProperties: 50, maxValues: 16, maxDescriptionLength: 60},
		{maxDepth: 6, maxProperties: 50, maxValues: 16},
		{maxDepth: 3, maxProperties: 50, maxValues: 16},
		{maxDepth: 1, maxProperties: 50, maxValues: 16},
	} {
		a.root = schema
		a.nodeBudget = 400
		summary = a.summarizeNode(schema, 0)
		isTruncated = a.isTruncated
		if len(summary) <= targetSchemaBytes {
			break
		}
	}
	return summary, isTruncated
}

func (a *schemaSummarizer) summarizeNode(raw json.RawMessage, depth int) json.RawMessage {
	a.nodeBudget--
	node := a.resolveReference(rawjson.Parse(raw))
	var out objectBuilder
	for _, key := range [...]string{
		"type", "format", "const", "default", "pattern", "minimum", "maximum", "minItems", "maxItems",
	} {
		if node.Has(key) && len(node[key]) <= 80 {
			out.addMember(key, node[key])
		}
	}
	if text := node.String("description"); text != "" && a.maxDescriptionLength > 0 && depth > 0 {
		out.addMember("description", rawjson.Encode(termtext.Clip(text, a.maxDescriptionLength)))
	}
	if values := rawjson.Decode[[]json.RawMessage](node["enum"]); values != nil {
		a.isTruncated = a.isTruncated || len(values) > a.maxValues
		out.addMember("enum", rawjson.Encode(values[:min(len(values), a.maxValues)]))
	}
	for _, key := range [...]string{
		"properties", "items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf",
	} {
		switch child := node[key]; {
		case len(child) == 0 || child[0] != '{' && child[0] != '[':
		case depth >= a.maxDepth || a.nodeBudget <= 0:
			a.isTruncated = true
		case key == "properties":
			out.addMember(key, a.summarizeProperties(child, rawjson.Decode[[]string](node["required"]), depth+1))
		case child[0] == '{':
			out.addMember(key, a.summarizeNode(child, depth+1))
		default:
			choices := rawjson.Decode[[]json.RawMessage](child)
			a.isTruncated = a.isTruncated || len(choices) > a.maxValues
			choices = choices[:min(len(choices), a.maxValues)]
			for i := range choices {
				choices[i] = a.summarizeNode(choices[i], depth+1)
			}
			out.addMember(key, rawjson.Encode(choices))
		}
	}
	if node.Has("required") && depth < a.maxDepth {
		out.addMember("required", node["required"])
	}
	return out.finishObject()
}

func (a *schemaSummarizer) summarizeProperties(
	properties json.RawMessage, required []string, depth int,
) json.RawMessage {
	var out objectBuilder
	optional := a.maxProperties - len(required)
	for name, property := range rawjson.Members(properties) {
		if !slices.Contains(required, name) {
			optional--
			if optional < 0 {
				a.isTruncated = true
				continue
			}
		}
		out.addMember(name, a.summarizeNode(property, depth))
	}
	return out.finishObject()
}

// resolveReference merges the target of a local $ref into node.
func (a *schemaSummarizer) resolveReference(node rawjson.Object) rawjson.Object {
	for hops := 0; node.Has("$ref"); hops++ {
		pointer, local := strings.CutPrefix(node.String("$ref"), "#")
		target := a.root
		for step := range strings.SplitSeq(pointer, "/") {
			if step != "" {
				target = rawjson.Parse(target)[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
			}
		}
		if !local || target == nil || hops == 8 {
			a.isTruncated = true
			break
		}
		delete(node, "$ref")
		for key, value := range rawjson.Parse(target) {
			if !node.Has(key) {
				node[key] = value
			}
		}
	}
	return node
}

// objectBuilder is a JSON object being written in order.
type objectBuilder []byte

func (o *objectBuilder) addMember(key string, value json.RawMessage) {
	*o = append(append(append(append(*o, ','), rawjson.Encode(key)...), ':'), value...)
}

func (o objectBuilder) finishObject() json.RawMessage {
	if len(o) == 0 {
		return json.RawMessage("{}")
	}
	o[0] = '{'
	return json.RawMessage(append(o, '}'))
}

// maxRankedTextBytes limits how much of a tool's description, and of its schema, the ranker reads.
const maxRankedTextBytes = 16 << 10

// writeSchemaText writes the names and descriptions of a schema's arguments, nested ones included.
func writeSchemaText(text *strings.Builder, schema json.RawMessage, depth int) {
	if depth > 6 || text.Len() > maxRankedTextBytes {
		return
	}
	node := rawjson.Parse(schema)
	if description := node.String("description"); description != "" {
		text.WriteString(description[:min(len(description), maxRankedTextBytes)] + "\n")
	}
	for _, value := range rawjson.Decode[[]string](node["enum"]) {
		if text.Len() < maxRankedTextBytes {
			text.WriteString(value + " ")
		}
	}
	for _, key := range [...]string{"properties", "$defs"} {
		for name, property := range rawjson.Members(node[key]) {
			text.WriteString(name + " ")
			writeSchemaText(text, property, depth+1)
		}
	}
	for _, child := range append(rawjson.Decode[[]json.RawMessage](node["anyOf"]), node["items"]) {
		if child != nil {
			writeSchemaText(text, child, depth+1)
		}
	}
}
