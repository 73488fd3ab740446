package rawjson

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	fast "github.com/segmentio/encoding/json"
)

// MaxMessageBytes limits one message, in either direction.
const MaxMessageBytes = 64 << 20

// ErrTooLong reports a line of more than MaxMessageBytes.
var ErrTooLong = fmt.Errorf("a message of more than %d MiB", MaxMessageBytes>>20)

// ReadLine returns the next line in a new slice. A bufio.Scanner would rescan a long line from its start after every
// read, and retain a buffer as large as the longest line.
func ReadLine(reader *bufio.Reader) ([]byte, error) {
	var chunks [][]byte
	for size := 0; ; {
		chunk, err := reader.ReadSlice('\n')
		size += len(chunk)
		if size > MaxMessageBytes {
			return nil, ErrTooLong
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			chunks = append(chunks, bytes.Clone(chunk))
			continue
		}
		if errors.Is(err, io.EOF) && size > 0 {
			err = nil
		}
		return bytes.Join(append(chunks, chunk), nil), err
	}
}

// DecodeMessage is jsonrpc.DecodeMessage in one pass instead of three. The message aliases line.
func DecodeMessage(line []byte) (jsonrpc.Message, error) {
	// This decoder recurses without a depth limit, unlike the SDK's. Counting brackets is much faster than measuring
	// the depth.
	const maxBracketCount = 10_000
	var wire struct {
		Version string          `json:"jsonrpc"`
		ID      any             `json:"id"`
		Method  json.RawMessage `json:"method"`
		Params  json.RawMessage `json:"params"`
		Result  json.RawMessage `json:"result"`
		Error   json.RawMessage `json:"error"`
	}
	if bytes.Count(line, []byte("{"))+bytes.Count(line, []byte("[")) <= maxBracketCount {
		_, err := fast.Parse(line, &wire, parseFlags|fast.UseNumber)
		id, idErr := jsonrpc.MakeID(wire.ID)
		switch method := Decode[string](wire.Method); {
		case err != nil || idErr != nil || wire.Version != "2.0" || wire.Error != nil:
		case method != "":
			return &jsonrpc.Request{ID: id, Method: method, Params: wire.Params}, nil
		case wire.Method == nil && id.IsValid():
			return &jsonrpc.Response{ID: id, Result: wire.Result}, nil
		}
	}
	return jsonrpc.DecodeMessage(line)
}

// EncodeLine frames a message for stdio. Unlike the SDK's encoder, it does not scan the payload again.
func EncodeLine(message jsonrpc.Message) ([]byte, error) {
	wire := struct {
		Version string          `json:"jsonrpc"`
		ID      any             `json:"id,omitempty"`
		Method  string          `json:"method,omitempty"`
		Params  json.RawMessage `json:"params,omitempty"`
		Result  json.RawMessage `json:"result,omitempty"`
	}{Version: "2.0"}
	switch message := message.(type) {
	case *jsonrpc.Request:
		wire.ID = message.ID.Raw()
		wire.Method = message.Method
		wire.Params = message.Params
	case *jsonrpc.Response:
		if message.Error != nil {
			line, err := jsonrpc.EncodeMessage(message)
			return append(line, '\n'), err
		}
		wire.ID = message.ID.Raw()
		wire.Result = message.Result
	}
	line := appendJSON(make([]byte, 0, len(wire.Params)+len(wire.Result)+128), &wire)
	// JSON that came over HTTP may be indented.
	if bytes.IndexByte(line, '\n') >= 0 || bytes.IndexByte(line, '\r') >= 0 {
		line = bytes.ReplaceAll(bytes.ReplaceAll(line, []byte("\n"), nil), []byte("\r"), nil)
	}
	return append(line, '\n'), nil
}
