package configedit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

type jsonDocument struct {
	before, after       string
	root                *node
	newline, indentUnit string // unit is one level of indentation
	bareKeys            bool
}

func parseJSON(text, newline string, json5 bool) (Document, error) {
	p := &jsonParser{text: text, json5: json5}
	d := &jsonDocument{before: p.readTrivia(), newline: newline, indentUnit: "  "}
	if p.offset == len(text) && p.err == nil {
		d.root = &node{open: '{'}
		d.after = newline
		if text != "" && !strings.HasSuffix(text, "\n") {
			d.before += newline
		}
		return d, nil
	}
	if !strings.HasPrefix(text[p.offset:], "{") {
		p.setError("expected an object")
	}
	if d.root, d.after = p.parseRoot(); p.err != nil {
		return nil, p.err
	}
	if len(d.root.items) > 0 {
		first := d.root.items[0]
		indent, _ := parseIndent(first.leading)
		d.indentUnit = cmp.Or(indent, d.indentUnit)
		d.bareKeys = first.key == first.name
	}
	return d, nil
}

func (p *jsonParser) decodeDocument() (any, error) {
	p.readTrivia()
	if p.offset == len(p.text) {
		return nil, p.err
	}
	n, _ := p.parseRoot()
	if p.err != nil {
		return nil, p.err
	}
	return n.decodeValue(), nil
}

func parseIndent(lead string) (indent string, ownLine bool) {
	start := strings.LastIndexAny(lead, "\r\n")
	line := lead[start+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))], start >= 0
}

func (n *node) addItem(it *item) {
	n.items = append(n.items, it)
	if n.open == '{' {
		if n.itemsByName == nil {
			n.itemsByName = map[string]*item{}
		}
		it.previous = n.itemsByName[it.name]
		n.itemsByName[it.name] = it
	}
}

// compactItems removes the items marked as deleted, moves their comments to the next item, and returns the remaining
// items.
// Removal is deferred to this function so that many deletions take one pass.
func (n *node) compactItems() []*item {
	if !n.hasDeleted {
		return n.items
	}
	n.hasDeleted = false
	var comments string
	var first *item
	n.items = slices.DeleteFunc(n.items, func(it *item) bool {
		if !it.deleted {
			_, ownLine := parseIndent(it.leading)
			if first != nil && first.deleted && !ownLine && strings.TrimSpace(it.leading+first.leading) == "" {
				it.leading = first.leading
			}
			it.leading = joinTrivia(comments, it.leading)
			comments = ""
			first = it
			return false
		}
		if trivia := it.leading + it.gap + strings.TrimLeft(it.trailing, " \t"); strings.TrimSpace(trivia) != "" {
			comments = joinTrivia(comments, strings.TrimRight(trivia, " \t\r\n"))
		}
		first = cmp.Or(first, it)
		return true
	})
	n.tail = joinTrivia(comments, n.tail)
	if len(n.items) == 0 && strings.TrimSpace(n.tail) == "" {
		n.tail = ""
	}
	return n.items
}

func joinTrivia(comments, next string) string { return comments + terminateComment(comments, next) }

// terminateComment returns next, preceded by a newline if a line comment at the end of comments would otherwise extend
// into
// it.
func terminateComment(comments, next string) string {
	if strings.Contains(comments, "//") && (next == "" || measureLine(next) > 0) {
		return "\n" + next
	}
	return next
}

func (n *node) findChild(step string) *item {
	if n.open != '[' {
		return n.itemsByName[step]
	} else if index := n.findIndex(step); index >= 0 {
		return n.items[index]
	}
	return nil
}

func (n *node) findIndex(step string) int {
	if index, err := strconv.Atoi(step); err == nil && n.hasDeleted && index >= 0 && index < n.intactCount {
		return index
	}
	items := n.compactItems()
	return findElementIndex(step, len(items), func(i int, key string) any {
		if member := items[i].value.itemsByName[key]; member != nil {
			return member.value.scalar
		}
		return nil
	})
}

func (n *node) decodeValue() any {
	switch n.open {
	case '{':
		object := make(map[string]any, len(n.itemsByName))
		for name, it := range n.itemsByName {
			object[name] = it.value.decodeValue()
		}
		return object
	case '[':
		list := []any{}
		for _, it := range n.compactItems() {
			list = append(list, it.value.decodeValue())
		}
		return list
	}
	return n.scalar
}

func (n *node) writeSource(out *strings.Builder) {
	if n.open == 0 {
		out.WriteString(n.text)
		return
	}
	out.WriteByte(n.open)
	items := n.compactItems()
	for i, it := range items {
		out.WriteString(it.leading + it.key + it.colon)
		it.value.writeSource(out)
		out.WriteString(it.gap)
		if i < len(items)-1 || n.trailingComma {
			out.WriteByte(',')
		}
		out.WriteString(it.trailing)
		next := &n.tail
		if i < len(items)-1 {
			next = &items[i+1].leading
		}
		*next = terminateComment(it.trailing, *next)
	}
	out.WriteString(n.tail)
	out.WriteByte(n.open + 2)
}

func (d *jsonDocument) String() string {
	var out strings.Builder
	d.root.writeSource(&out)
	return d.before + out.String() + d.after
}

func (d *jsonDocument) Empty() bool {
	return len(d.root.compactItems()) == 0 && strings.TrimSpace(d.before+d.root.tail+d.after) == ""
}

func (d *jsonDocument) findNode(path []string) *node {
	n := d.root
	for _, step := range path {
		it := n.findChild(step)
		if it == nil {
			return nil
		}
		n = it.value
	}
	return n
}

func (d *jsonDocument) Has(path ...string) bool { return d.findNode(path) != nil }

func (d *jsonDocument) Get(path ...string) (any, bool) {
	if n := d.findNode(path); n != nil {
		return n.decodeValue(), true
	}
	return nil, false
}

// indentation is the indentation of an item, which determines the formatting of values inserted into it.
type indentation struct {
	indent  string
	ownLine bool
}

func (layout indentation) enterItem(it *item) indentation {
	if indent, ownLine := parseIndent(it.leading); ownLine {
		return indentation{indent, true}
	}
	return indentation{indent: layout.indent}
}

// ensureItem returns the item at path, and creates it if it is missing, with an empty value whose opening bracket is
// kind.
func (d *jsonDocument) ensureItem(path []string, kind byte) (it *item, layout indentation, err error) {
	n := d.root
	layout = indentation{ownLine: true}
	for i, step := range path {
		it = n.findChild(step)
		if it == nil {
			if n.open != '{' {
				return nil, layout, newKindError(path[:i], "an object")
			}
			it = d.insertItem(n, layout, step)
			if i == len(path)-1 {
				it.value.open = kind
			}
		}
		n = it.value
		layout = layout.enterItem(it)
	}
	return it, layout, nil
}

// insertItem appends an item named name to n, formatted like the previous item.
func (d *jsonDocument) insertItem(n *node, layout indentation, name string) *item {
	it := &item{name: name, value: &node{open: '{'}}
	if n.open == '{' {
		it.key = name
		it.colon = ": "
		if !d.bareKeys || !isIdentifier(name) {
			it.key = quoteString(name)
		}
	}
	_, closerOnOwnLine := parseIndent(n.tail)
	if len(n.items) > 0 {
		indent, ownLine := parseIndent(n.items[len(n.items)-1].leading)
		it.leading = " "
		if ownLine {
			it.leading = d.newline + indent
		}
	} else if layout.ownLine || closerOnOwnLine {
		it.leading = d.newline + layout.indent + d.indentUnit
		if !closerOnOwnLine {
			n.tail = strings.TrimRight(n.tail, " \t") + d.newline + layout.indent
		}
	}
	n.addItem(it)
	return it
}

func quoteString(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // every string has an encoding
	return strings.TrimSpace(out.String())
}

func (d *jsonDocument) formatValue(value json.RawMessage, layout indentation) (*node, error) {
	var text bytes.Buffer
	err := json.Compact(&text, value)
	if layout.ownLine {
		text.Reset()
		err = json.Indent(&text, value, layout.indent, d.indentUnit)
	}
	if err != nil {
		return nil, err
	}
	return parseValue(strings.ReplaceAll(text.String(), "\n", d.newline))
}

func parseValue(text string) (*node, error) {
	p := &jsonParser{text: text, json5: true}
	n := p.parseNode(0)
	return n, p.err
}

func (d *jsonDocument) Set(path []string, value json.RawMessage) error {
	it, layout, err := d.ensureItem(path, '{')
	if err == nil {
		it.value, err = d.formatValue(value, layout)
	}
	return err
}

func (d *jsonDocument) Append(path []string, value json.RawMessage) error {
	list, layout, err := d.ensureItem(path, '[')
	if err != nil {
		return err
	}
	if list.value.open != '[' {
		return newKindError(path, "a list")
	}
	it := d.insertItem(list.value, layout, "")
	it.value, err = d.formatValue(value, layout.enterItem(it))
	return err
}

func (d *jsonDocument) Delete(path []string) error {
	if !d.Has(path...) {
		return nil
	}
	parent, step := d.findNode(path[:len(path)-1]), path[len(path)-1]
	it := parent.findChild(step)
	if parent.open == '[' {
		parent.intactCount = parent.findIndex(step)
	}
	parent.hasDeleted = true
	for ; it != nil; it = it.previous {
		it.deleted = true
	}
	delete(parent.itemsByName, step)
	return nil
}

func (d *jsonDocument) Copy(path []string) Fragment {
	var out strings.Builder
	if n := d.findNode(path); n != nil {
		n.writeSource(&out)
	}
	return Fragment{Source: out.String()}
}

func (d *jsonDocument) Paste(path []string, fragment Fragment) error {
	it, _, err := d.ensureItem(path, '{')
	if err == nil {
		it.value, err = parseValue(fragment.Source)
	}
	return err
}
