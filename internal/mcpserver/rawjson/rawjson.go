// Package rawjson edits members of a JSON object and preserves the bytes of the others, so that a relay retains unknown
// fields, large numbers and the order of a schema's properties. It also frames JSON-RPC messages.
//
// It uses segmentio/encoding, as the MCP SDK does. encoding/json/v2 validates and compacts every embedded raw value,
// which changes its bytes and is about ten times slower for a large result.
package rawjson

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"iter"

	fast "github.com/segmentio/encoding/json"
)

// Object is a JSON object whose members are not decoded.
type Object map[string]json.RawMessage

// Parse returns the members of raw, and none if it is not an object.
func Parse(raw json.RawMessage) Object {
	// If the decoder allocated the map, it would size it for 64 members.
	members := map[string]json.RawMessage{}
	if len(raw) == 0 || !decodeInto(raw, &members) || members == nil {
		return Object{}
	}
	return members
}

// Decode decodes raw, and gives the zero value if it does not fit T. The result may share raw's bytes.
func Decode[T any](raw json.RawMessage) (value T) {
	if len(raw) == 0 || !decodeInto(raw, &value) {
		return *new(T)
	}
	return value
}

const parseFlags = fast.DontCopyRawMessage | fast.DontMatchCaseInsensitiveStructFields

func decodeInto(raw json.RawMessage, into any) bool {
	_, err := fast.Parse(raw, into, parseFlags)
	return err == nil
}

// Encode returns value as JSON. Value must be of a type that can be encoded, and raw JSON in it must be valid.
func Encode(value any) json.RawMessage { return appendJSON(nil, value) }

func appendJSON(to []byte, value any) []byte {
	encoded, err := fast.Append(to, value, fast.SortMapKeys|fast.TrustRawMessage)
	if err != nil {
		panic(err)
	}
	return encoded
}

// String returns a member that is a string, or "".
func (o Object) String(key string) string { return Decode[string](o[key]) }

// Object returns the members of a member.
func (o Object) Object(key string) Object { return Parse(o[key]) }

// Has reports whether a member is present and not null.
func (o Object) Has(key string) bool { return o[key] != nil && string(o[key]) != "null" }

// Set encodes value as a member, and returns o.
func (o Object) Set(key string, value any) Object {
	o[key] = Encode(value)
	return o
}

// Members yields the members of an object in the order written.
func Members(raw json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := jsontext.NewDecoder(bytes.NewReader(raw),
			jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if open, _ := decoder.ReadToken(); open.Kind() != '{' {
			return
		}
		for decoder.PeekKind() == '"' {
			token, err := decoder.ReadToken()
			if err != nil {
				return
			}
			key := token.String()
			value, err := decoder.ReadValue()
			if err != nil || !yield(key, value.Clone()) {
				return
			}
		}
	}
}
