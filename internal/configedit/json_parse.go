package configedit

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/diagnostic"
)

const maxDepth = 200

// node is a JSON value with all the whitespace and comments inside it.
type node struct {
	text   string // of a scalar
	scalar any

	open          byte // '{' or '['; 0 for a scalar
	items         []*item
	itemsByName   map[string]*item // the last item of each name, which is the one that hosts read
	hasDeleted    bool             // some items are marked as deleted
	intactCount   int              // the number of leading items that are not marked as deleted
	trailingComma bool
	tail          string // before the closing bracket
}

// item is a list element or object member. Its source text is lead key colon value gap "," rest.
type item struct {
	leading, key, colon string
	value               *node
	gap                 string
	trailing            string // comments on the same line
	name                string
	previous            *item // the previous item with the same name
	deleted             bool
}

type jsonParser struct {
	text   string
	offset int
	json5  bool
	err    error

	numbersAsWritten bool
	isUniqueKey      func(string) bool // may be nil
}

func (p *jsonParser) setError(message string) {
	if p.err == nil {
		p.err = &diagnostic.Diagnostic{Line: 1 + strings.Count(p.text[:p.offset], "\n"), Message: message}
	}
	p.offset = len(p.text)
}

func (p *jsonParser) consumeByte(c byte) bool {
	found := p.offset < len(p.text) && p.text[p.offset] == c
	if found {
		p.offset++
	}
	return found
}

// readTrivia consumes and returns whitespace and comments.
func (p *jsonParser) readTrivia() string {
	start := p.offset
	for p.offset < len(p.text) {
		rest := p.text[p.offset:]
		switch r, size := utf8.DecodeRuneInString(rest); {
		case r == ' ' || r == '\t' || r == '\n' || r == '\r' || p.json5 && isScriptSpace(r):
			p.offset += size
		case strings.HasPrefix(rest, "//"):
			p.offset += measureLine(rest)
			if p.json5 && strings.ContainsAny(rest[:measureLine(rest)], "\u2028\u2029") {
				p.setError("a comment contains an invisible line separator, at which it would end")
			}
		case strings.HasPrefix(rest, "/*"):
			if end := strings.Index(rest[2:], "*/"); end >= 0 {
				p.offset += end + 4
			} else {
				p.setError("a comment is never closed")
			}
		default:
			return p.text[start:p.offset]
		}
	}
	return p.text[start:]
}

func isScriptSpace(r rune) bool { return unicode.IsSpace(r) && r != '\u0085' || r == '\ufeff' }

func measureLine(text string) int {
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return end
	}
	return len(text)
}

// splitLine splits trivia at its first newline outside a comment. Without one, sameLine is empty.
func splitLine(trivia string) (sameLine, after string) {
	for offset := 0; offset < len(trivia); offset++ {
		switch rest := trivia[offset:]; {
		case rest[0] == '\r' || rest[0] == '\n':
			return trivia[:offset], rest
		case strings.HasPrefix(rest, "//"):
			offset += measureLine(rest) - 1
		case strings.HasPrefix(rest, "/*"):
			offset += strings.Index(rest[2:], "*/") + 3
		}
	}
	return "", trivia
}

func (p *jsonParser) parseNode(depth int) *node {
	start, n := p.offset, &node{}
	switch {
	case depth > maxDepth:
		p.setError("nested too deeply")
	case p.consumeByte('{') || p.consumeByte('['):
		n.open = p.text[start]
		p.parseItems(n, depth)
	case p.isAtQuote():
		n.scalar = p.parseString()
		n.text = p.text[start:p.offset]
	default:
		n.text = p.readWord()
		var ok bool
		n.scalar, ok = p.parseLiteral(n.text)
		if !ok {
			p.offset = start
			p.setError("expected a value")
		} else if p.numbersAsWritten && n.text != "true" && n.text != "false" && n.text != "null" {
			n.scalar = json.Number(n.text)
		}
	}
	return n
}

// parseRoot reads a value, and the trivia between it and the end of the text.
func (p *jsonParser) parseRoot() (n *node, after string) {
	n = p.parseNode(0)
	after = p.readTrivia()
	if p.offset < len(p.text) {
		p.setError("text after the end of the value")
	}
	return n, after
}

func (p *jsonParser) parseItems(n *node, depth int) {
	closer := n.open + 2
	lead, more := p.readTrivia(), true
	for p.err == nil && !p.consumeByte(closer) {
		if !more || p.offset == len(p.text) {
			p.setError("expected a comma or " + string(closer))
			return
		}
		it := &item{leading: lead}
		if n.open == '{' {
			p.parseKey(it)
			if p.isUniqueKey != nil && n.itemsByName[it.name] != nil && p.isUniqueKey(it.name) {
				p.setError("duplicate key " + strconv.Quote(it.name))
			}
		}
		it.value = p.parseNode(depth + 1)
		after := p.readTrivia()
		more = p.consumeByte(',')
		if more {
			it.gap = after
			after = p.readTrivia()
		}
		if p.err != nil {
			return
		}
		it.trailing, lead = splitLine(after)
		n.addItem(it)
		n.trailingComma = more
	}
	n.tail = lead
}

func (p *jsonParser) parseKey(it *item) {
	start := p.offset
	if p.isAtQuote() {
		it.name = p.parseString()
	} else {
		it.name, _ = unescapeString(p.readWord())
		if !p.json5 || !isIdentifier(it.name) || strings.Contains(p.text[start:p.offset], `\x`) {
			p.offset = start
			p.setError("expected a key in quotes")
		}
	}
	it.key = p.text[start:p.offset]
	start = p.offset
	p.readTrivia()
	if !p.consumeByte(':') {
		p.setError("expected a colon")
	}
	p.readTrivia()
	it.colon = p.text[start:p.offset]
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r != '_' && r != '$' && !unicode.In(r, unicode.L, unicode.Nl) &&
			(i == 0 || r != '\u200c' && r != '\u200d' && !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)) {
			return false
		}
	}
	return name != ""
}

func (p *jsonParser) readWord() string {
	rest := p.text[p.offset:]
	if end := strings.IndexFunc(rest, func(r rune) bool {
		return isScriptSpace(r) || strings.ContainsRune(`,:[]{}/"'`, r)
	}); end >= 0 {
		rest = rest[:end]
	}
	p.offset += len(rest)
	return rest
}

func (p *jsonParser) parseLiteral(word string) (value any, ok bool) {
	if json.Valid([]byte(word)) {
		_ = json.Unmarshal([]byte(word), &value) // an out-of-range number decodes to nil
		return value, true
	}
	if !p.json5 || word == "" {
		return nil, false
	}
	sign := 1.0
	if word[0] == '-' {
		sign = -1
	}
	if word[0] == '-' || word[0] == '+' {
		word = word[1:]
	}
	if word == "Infinity" || word == "NaN" {
		return sign * math.MaxFloat64, true // so that a value always equals itself
	}
	if hex, isHex := strings.CutPrefix(strings.ToLower(word), "0x"); isHex {
		number, err := strconv.ParseUint(hex, 16, 64)
		return sign * float64(number), err == nil
	}
	number, err := strconv.ParseFloat(word, 64)
	return sign * number, err == nil && strings.Trim(word, "0123456789.eE+-") == "" && word[0] != '+' && word[0] != '-' &&
		(word[0] != '0' || len(word) == 1 || word[1] < '0' || word[1] > '9')
}

func (p *jsonParser) isAtQuote() bool {
	return p.offset < len(p.text) && (p.text[p.offset] == '"' || p.json5 && p.text[p.offset] == '\'')
}

func (p *jsonParser) parseString() (value string) {
	start := p.offset
	for offset := start + 1; offset < len(p.text) && p.text[offset] != '\n' && p.text[offset] != '\r'; offset++ {
		switch p.text[offset] {
		case '\\':
			offset++
			if strings.HasPrefix(p.text[offset:], "\r\n") {
				offset++
			}
		case p.text[start]:
			ok := false
			if p.json5 {
				value, ok = unescapeString(p.text[start+1 : offset])
			} else {
				ok = json.Unmarshal([]byte(p.text[start:offset+1]), &value) == nil
			}
			p.offset = offset + 1
			if !ok {
				p.setError(`a string has a control character or a bad escape; write a backslash as \\`)
			}
			return value
		}
	}
	p.setError("a string is never closed")
	return ""
}

// unescapeString decodes the JSON5 escape sequences in text, and reports whether they are valid.
func unescapeString(text string) (string, bool) {
	if !strings.Contains(text, `\`) {
		return text, true
	}
	var units []uint16
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		if runes[0] != '\\' {
			units = utf16.AppendRune(units, runes[0])
			continue
		}
		runes = runes[1:]
		if len(runes) == 0 {
			return "", false
		}
		switch r := runes[0]; r {
		case 'x', 'u':
			digits := 2
			if r == 'u' {
				digits = 4
			}
			code, err := strconv.ParseUint(string(runes[1:min(1+digits, len(runes))]), 16, 16)
			if err != nil || len(runes) <= digits {
				return "", false
			}
			units = append(units, uint16(code))
			runes = runes[digits:]
		case '\r', '\n', '\u2028', '\u2029':
			if r == '\r' && len(runes) > 1 && runes[1] == '\n' {
				runes = runes[1:]
			}
		default:
			isDigit := func(r rune) bool { return '0' <= r && r <= '9' }
			if isDigit(r) && (r != '0' || len(runes) > 1 && isDigit(runes[1])) {
				return "", false
			}
			if i := strings.IndexRune("bfnrtv0", r); i >= 0 {
				r = rune("\b\f\n\r\t\v\x00"[i])
			}
			units = utf16.AppendRune(units, r)
		}
	}
	return string(utf16.Decode(units)), true
}
