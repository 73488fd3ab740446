package textfile

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// EncodingError reports input that is neither UTF-8 nor UTF-16 with a byte order mark.
type EncodingError struct {
	Line int
	// HasNUL is true for a NUL character, and false for an invalid byte sequence.
	HasNUL bool
}

// Error implements error.
func (e *EncodingError) Error() string {
	return fmt.Sprintf("line %d: %s; save it as UTF-8", e.Line, e.Cause())
}

// Cause describes the error without its line. It never quotes the input, which may contain secrets.
func (e *EncodingError) Cause() string {
	if e.HasNUL {
		return "the text contains a NUL byte, as UTF-16 without a byte order mark does"
	}
	return "the text is not valid UTF-8 (it may be in a legacy encoding such as Windows-1252)"
}

// Validate returns an *EncodingError unless text is valid UTF-8 without NUL characters.
func Validate(text []byte) error {
	offset := bytes.IndexByte(text, 0)
	hasNUL := offset >= 0
	if !hasNUL {
		if utf8.Valid(text) {
			return nil
		}
		offset = findInvalidByte(text)
	}
	return &EncodingError{Line: 1 + bytes.Count(normalizeNewlines(text[:offset]), []byte("\n")), HasNUL: hasNUL}
}

// findInvalidByte returns the offset of the first invalid UTF-8 sequence in text, or len(text).
func findInvalidByte(text []byte) (offset int) {
	for {
		r, size := utf8.DecodeRune(text[offset:])
		if r == utf8.RuneError && size <= 1 {
			return offset
		}
		offset += size
	}
}

// DecodeStrict is Decode, and also returns an *EncodingError if raw is in an unsupported encoding.
func DecodeStrict(raw []byte) (string, error) {
	text := ToUTF8(raw)
	err := Validate(text)
	if err != nil {
		return Decode(raw), err
	}
	return string(normalizeNewlines(text)), nil
}

// Decode converts UTF-8, or UTF-16 with a byte order mark, to UTF-8 with "\n" line endings.
// Invalid bytes become U+FFFD.
func Decode(raw []byte) string {
	text := ToUTF8(raw)
	if !utf8.Valid(text) {
		text, _ = unicode.UTF8.NewDecoder().Bytes(text) // it replaces invalid bytes and never fails
	}
	return string(normalizeNewlines(text))
}

// ToUTF8 removes a byte order mark, and transcodes raw if the mark is UTF-16's. Other bytes are not validated.
func ToUTF8(raw []byte) []byte {
	if len(raw) == 0 || raw[0] < utf8.RuneSelf {
		return raw
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // the decoder never fails
	return text
}

// NewReader is ToUTF8 for a stream.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func normalizeNewlines(text []byte) []byte {
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}
