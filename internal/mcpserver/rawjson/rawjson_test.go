package rawjson

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// Parsing, encoding and framing an object must yield one line that encoding/json decodes to the original value.
func FuzzObjectRoundTrip(f *testing.F) {
	f.Add([]byte("{\r\n \"a\\n\": [1.0, 9007199254740993, \"<\\u2028>\"], \"b\": null, \"\": {}}"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		var before map[string]any
		if !utf8.Valid(raw) || json.Unmarshal(raw, &before) != nil || before == nil {
			return
		}
		line, _ := EncodeLine(&jsonrpc.Request{Method: "m", Params: Encode(Parse(raw))})
		var after struct{ Params map[string]any }
		if err := json.Unmarshal(line, &after); err != nil || !reflect.DeepEqual(before, after.Params) ||
			bytes.IndexAny(line, "\r\n") != len(line)-1 {
			t.Errorf("%v: %s", err, line)
		}
	})
}

func FuzzDecodeMessage_MatchesSDK(f *testing.F) {
	for _, rest := range []string{
		`"id":9007199254740993,"method":"m","params":{"a":[1.0]}`, `"id":"","result":{}`, `"id":0,"result":null`,
		`"method":""`, `"id":1,"method":null`,
		`"id":1,"error":{"code":1,"message":"m"}`, `"id":1,"error":null`, `"id":[]`, `"Method":"m"`,
		`"id":1,"result":{"a":NaN}`, `"method":"m"} x`,
	} {
		f.Add([]byte(`{"jsonrpc":"2.0",` + rest + "}\r\n"))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		expected, expectedErr := jsonrpc.DecodeMessage(line)
		if expectedErr != nil && strings.Contains(expectedErr.Error(), "nesting depth") {
			return
		}
		if actual, err := DecodeMessage(line); (err == nil) != (expectedErr == nil) ||
			!reflect.DeepEqual(actual, expected) {
			t.Errorf("got %+v, %v; expected %+v, %v", actual, err, expected, expectedErr)
		}
	})
}

func TestDecodeMessage_ExcessiveNesting(t *testing.T) {
	if _, err := DecodeMessage([]byte(`{"jsonrpc":"2.0","id":1,"result":` + strings.Repeat("[", 32<<20))); err == nil {
		t.Error("it was accepted")
	}
}

func TestReadLine(t *testing.T) {
	lines := []string{"\n", strings.Repeat("long", 100) + "\n", "short\r\n", strings.Repeat("x", 32)}
	reader := bufio.NewReaderSize(strings.NewReader(strings.Join(lines, "")), 16)
	var actual [][]byte
	for line, err := ReadLine(reader); err == nil; line, err = ReadLine(reader) {
		actual = append(actual, line)
	}
	if actual := fmt.Sprintf("%q", actual); actual != fmt.Sprintf("%q", lines) {
		t.Error(actual)
	}
	oversized := bufio.NewReader(bytes.NewReader(make([]byte, MaxMessageBytes+1)))
	if _, err := ReadLine(oversized); !errors.Is(err, ErrTooLong) {
		t.Error(err)
	}
}
