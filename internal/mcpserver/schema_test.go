package mcpserver

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const recursiveSchema = `{"type":"object","properties":{"left":{"$ref":"#"},"right":{"$ref":"#"},` +
	`"loop":{"$ref":"#/properties/loop"}}}`

func TestSummarizeSchema_NestedProperties(t *testing.T) {
	summary, isTruncated := summarizeSchema(json.RawMessage(`{"$schema":"x","type":"object","title":"T",
		"additionalProperties":false,"required":["z"],
		"properties":{"z":{"type":"array","items":{"$ref":"#/$defs/E"}},"a":{"anyOf":[{"enum":["x","y"]},{"type":"null"}]}},
		"$defs":{"E":{"type":"object","properties":{"name":{"type":"string","description":"The\n name"}},
		"required":["name"]}}}`))
	const expected = `{"type":"object","properties":{"z":{"type":"array","items":{"type":"object",` +
		`"properties":{"name":{"type":"string","description":"The name"}},` +
		`"required":["name"]}},"a":{"anyOf":[{"enum":["x","y"]},{"type":"null"}]}},"required":["z"]}`
	if string(summary) != expected || isTruncated {
		t.Errorf("got %s, cut %v", summary, isTruncated)
	}
}

func TestSummarizeSchema_ReportsTruncation(t *testing.T) {
	var properties strings.Builder
	for i := range 200 {
		fmt.Fprintf(&properties, `"p%d":{"type":"string"},`, i)
	}
	wide := `{"properties":{` + properties.String() + `"last":{"type":"number"}},"required":["last"]}`
	for schema, retained := range map[string]string{recursiveSchema: `"left"`, wide: `"last":{"type":"number"}`} {
		if summary, isTruncated := summarizeSchema(json.RawMessage(schema)); !isTruncated ||
			len(summary) > targetSchemaBytes || !strings.Contains(string(summary), retained) {
			t.Errorf("got %s, cut %v", summary, isTruncated)
		}
	}
}

func FuzzSummarizeSchema(f *testing.F) {
	f.Add(recursiveSchema)
	f.Add(`{"items":[true,{"enum":[1]}],"properties":[],"required":"x"}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if !json.Valid([]byte(schema)) {
			return
		}
		if summary, _ := summarizeSchema(json.RawMessage(schema)); !json.Valid(summary) {
			t.Errorf("not JSON: %s", summary)
		}
	})
}
