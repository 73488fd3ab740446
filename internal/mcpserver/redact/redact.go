// Package redact removes the secrets in an MCP server's settings from text that the server produces.
package redact

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"net/url"
	"slices"
	"strings"
)

const (
	placeholder = "[redacted]"
	// minSubstringLength is the length from which a secret is also replaced inside a longer word.
	minSubstringLength = 8
)

// Redactor replaces a set of secrets. Its zero value replaces nothing.
type Redactor struct{ secrets []string }

// addSecret registers secret in each encoding in which a program is likely to print it.
func (r *Redactor) addSecret(secret string) {
	decoded, _ := url.PathUnescape(secret)
	for _, value := range []string{secret, decoded} {
		quoted, _ := jsontext.AppendQuote(nil, value) // invalid UTF-8 is replaced
		pythonRepr := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value)
		queryEscaped := url.QueryEscape(value)
		for _, form := range []string{value, string(quoted[1 : len(quoted)-1]), pythonRepr, queryEscaped,
			strings.ReplaceAll(queryEscaped, "+", "%20"), url.PathEscape(value), url.User(value).String()} {
			if form != "" && !slices.Contains(r.secrets, form) {
				r.secrets = append(r.secrets, form)
			}
		}
	}
}

// Redact returns text with each sequence of secrets replaced by a placeholder.
func (r *Redactor) Redact(text string) string { return r.RedactPrefix(text, len(text)) }

// RedactPrefix is Redact for the first length bytes of text. It also replaces a secret that extends beyond them.
func (r *Redactor) RedactPrefix(text string, length int) string {
	length = min(length, len(text))
	var isSecret []bool
	for _, secret := range r.secrets {
		for start := 0; start < length; start++ {
			offset := strings.Index(text[start:min(len(text), length+len(secret))], secret)
			if offset < 0 {
				break
			}
			start += offset
			end := start + len(secret)
			if len(secret) < minSubstringLength && (isWithinWord(text, start) || isWithinWord(text, end)) {
				continue
			}
			if isSecret == nil {
				isSecret = make([]bool, length)
			}
			for index := start; index < min(end, length); index++ {
				isSecret[index] = true
			}
		}
	}
	if isSecret == nil {
		return text[:length]
	}
	var out strings.Builder
	for index := range length {
		if !isSecret[index] {
			out.WriteByte(text[index])
		} else if index == 0 || !isSecret[index-1] {
			out.WriteString(placeholder)
		}
	}
	return out.String()
}

// isWithinWord reports whether the bytes before and at offset are both alphanumeric.
func isWithinWord(text string, offset int) bool {
	return offset > 0 && offset < len(text) &&
		isAlphanumeric(rune(text[offset-1])) && isAlphanumeric(rune(text[offset]))
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// RedactJSON applies Redact to the string values in raw, except the protocol's discriminators. All other bytes are
// retained.
func (r *Redactor) RedactJSON(raw json.RawMessage) json.RawMessage {
	if len(r.secrets) == 0 {
		return raw
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(raw),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var out []byte
	copiedLength := 0
	key := ""
	for {
		previousEnd := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if err != nil {
			return append(out, raw[copiedLength:]...)
		}
		if token.Kind() != '"' {
			continue
		}
		text := token.String()
		container, tokenCount := decoder.StackIndex(decoder.StackDepth())
		if container == '{' && tokenCount%2 == 1 {
			key = text
			continue
		}
		redacted := r.Redact(text)
		if redacted != text && (container != '{' || key != "type" && key != "level") {
			start := previousEnd + bytes.IndexByte(raw[previousEnd:], '"')
			out = append(out, raw[copiedLength:start]...)
			out, _ = jsontext.AppendQuote(out, redacted) // invalid UTF-8 is replaced
			copiedLength = int(decoder.InputOffset())
		}
	}
}
