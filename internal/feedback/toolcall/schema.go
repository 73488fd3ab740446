package toolcall

import (
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

// inputSchema is the subset of JSON Schema that arguments are validated against: names, types and enumerations.
// Servers publish schemas of several drafts, often invalid, so all other keywords are ignored.
type inputSchema struct {
	Type       any
	Enum       []any
	Required   []string
	Properties map[string]inputSchema
	Items      *inputSchema
}

func (s *inputSchema) toJSONSchema() *jsonschema.Schema {
	converted := &jsonschema.Schema{Required: s.Required, Properties: map[string]*jsonschema.Schema{}}
	if names, isList := s.Type.([]any); isList {
		converted.Types = make([]string, len(names))
		for i, name := range names {
			converted.Types[i] = fmt.Sprint(name)
		}
	} else if s.Type != nil {
		converted.Types = []string{fmt.Sprint(s.Type)}
	}
	if s.Enum != nil {
		// An enum applies only to scalars: some servers declare an array's item values on the array itself.
		converted.If = &jsonschema.Schema{Types: []string{"array", "object"}}
		converted.Else = &jsonschema.Schema{Enum: s.Enum}
	}
	for name, property := range s.Properties {
		converted.Properties[name] = property.toJSONSchema()
	}
	if s.Items != nil {
		converted.Items = s.Items.toJSONSchema()
	}
	return converted
}

// decodeArguments treats any value but a JSON object as no arguments.
func decodeArguments(args json.RawMessage) (decoded map[string]any) {
	_ = json.Unmarshal(args, &decoded)
	return decoded
}

// acceptsArguments reports whether args has the required names, and the declared types and values.
func (s *inputSchema) acceptsArguments(args json.RawMessage) bool {
	resolved, err := s.toJSONSchema().Resolve(nil)
	return err == nil && resolved.Validate(decodeArguments(args)) == nil
}

// declaresArguments reports whether the schema declares every argument in args. A tool that ignored one would
// perform a different operation.
func (s *inputSchema) declaresArguments(args json.RawMessage) bool {
	for name := range decodeArguments(args) {
		if _, isDeclared := s.Properties[name]; !isDeclared && s.Properties != nil {
			return false
		}
	}
	return true
}
