package configedit

import (
	"strconv"
	"strings"
)

// span is the byte range of one item of an inline array or table, without surrounding whitespace and comments.
type span struct{ start, end int }

// splitInlineItems returns the items of the valid list or table that text begins with.
func splitInlineItems(text string) (items []span) {
	depth, between := 0, true
	for offset := 1; ; offset++ {
		start := offset
		switch c := text[offset]; {
		case c == '#':
			offset += strings.IndexByte(text[offset:], '\n')
			continue
		case c == ' ' || c == '\t' || c == '\r' || c == '\n':
			continue
		case c == ',' && depth == 0:
			between = true
			continue
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
			if depth < 0 {
				return items
			}
		case c == '"' || c == '\'':
			offset += measureString(text[offset:]) - 1
		}
		if between {
			items = append(items, span{start: start})
			between = false
		}
		items[len(items)-1].end = offset + 1
	}
}

// measureString returns the byte length of the string at the start of text, or len(text) if it is unterminated.
func measureString(text string) int {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text, triple) {
		quote = triple
	}
	offset := len(quote)
	for ; offset < len(text) && !strings.HasPrefix(text[offset:], quote); offset++ {
		if text[offset] == '\\' && text[0] == '"' {
			offset++
		}
	}
	// quotes may directly precede the closing delimiter
	return len(text) - len(strings.TrimLeft(text[min(offset, len(text)):], text[:1]))
}

// editInline returns the inline value text with path set to value, or deleted if value is "". All other bytes are
// preserved. It returns text unchanged if it cannot apply the edit.
func editInline(text string, path []string, value string) string {
	if len(path) == 0 {
		return value
	} else if text[0] != '[' && text[0] != '{' {
		return text
	}
	items := splitInlineItems(text)
	for i, item := range items {
		key, from := []string{strconv.Itoa(i)}, item.start
		if text[0] == '{' {
			pair := parseStatements(text[item.start:item.end])[0]
			key = pair.path
			from = item.start + pair.valueStart
		}
		if !hasPrefix(path, key) {
			continue
		} else if value != "" || len(path) > len(key) {
			return text[:from] + editInline(text[from:item.end], path[len(key):], value) + text[item.end:]
		} else if i > 0 && !strings.Contains(text[items[i-1].end:item.start], "#") {
			return text[:items[i-1].end] + text[item.end:]
		} else if rest, found := strings.CutPrefix(strings.TrimLeft(text[item.end:], " \t"), ","); found {
			return text[:item.start] + strings.TrimLeft(rest, " \t")
		}
		return text[:item.start] + text[item.end:]
	}
	if text[0] == '{' {
		value = encodeDottedKey(path) + " = " + value
	}
	if len(items) == 0 {
		return text[:1] + value + text[1:]
	}
	end := items[len(items)-1].end
	return text[:end] + ", " + value + text[end:]
}
