package detect

import (
	"encoding/base64"
	"html"
	"iter"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// block is a paragraph, a list item, a table row or a heading.
type block struct {
	text       string
	line       int
	isListItem bool // a list item, table row or fenced text, which inherits its context's polarity
	inCode     bool // in a code fence or a script
	context    blockContext
	tokens     []token
}

// maxBlockLines splits files that have no blank lines, such as data.
const maxBlockLines = 40

// scanDocument scans Markdown, or any text that is not a script.
func (s *scanner) scanDocument(text string) {
	lines := splitLines(text)
	var context blockContext
	b := new(block)
	for i := 0; i < lines.countLines(); {
		line, start := trimIndent(lines.getLine(i)), i
		i++
		if marker := parseFenceMarker(line); marker != "" {
			for i < lines.countLines() && !isClosingFence(lines.getLine(i), marker) {
				i++
			}
			s.scanFence(strings.ToLower(strings.TrimSpace(line[len(marker):])), lines.joinLines(start+1, i), start+2,
				context)
			s.scanProse(&block{text: line, line: start + 1})
			context.introduction = ""
			i++
			continue
		}
		if line == "" {
			continue
		}
		for line[0] != '#' && i < lines.countLines() && i-start < maxBlockLines && !isBlockStart(lines.getLine(i)) {
			i++
		}
		*b = block{text: lines.joinLines(start, i), line: start + 1, isListItem: isListItem(line), context: context}
		if !b.isListItem {
			b.context.introduction = ""
		}
		s.scanProse(b)
		s.scanInlineCommands(b)
		switch {
		case line[0] == '#':
			context = blockContext{heading: line}
		case !b.isListItem, strutil.HasAnySuffix(strings.TrimRight(b.text, "* "), ":", "："),
			line[0] == '|' && i < lines.countLines() && strings.Contains(lines.getLine(i), "---"):
			context.introduction = b.text
		}
	}
}

// lineTable is a text with the offset of each line, followed by the offset one past the last line.
type lineTable struct {
	text   string
	starts []int
}

func splitLines(text string) lineTable {
	starts := make([]int, 1, strings.Count(text, "\n")+2)
	for line := range strings.SplitSeq(text, "\n") {
		starts = append(starts, starts[len(starts)-1]+len(line)+1)
	}
	return lineTable{text, starts}
}

func (l lineTable) countLines() int { return len(l.starts) - 1 }

func (l lineTable) getLine(i int) string { return l.joinLines(i, i+1) }

func (l lineTable) joinLines(from, to int) string {
	if from == to {
		return ""
	}
	return l.text[l.starts[from] : l.starts[to]-1]
}

// trimIndent removes leading whitespace and block quote markers.
func trimIndent(line string) string {
	for line != "" && (line[0] == ' ' || line[0] == '\t' || line[0] == '>') {
		line = line[1:]
	}
	return line
}

func parseFenceMarker(line string) string {
	if !strutil.HasAnyPrefix(line, "```", "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}

func isClosingFence(line, marker string) bool {
	line = trimIndent(line)
	return strings.HasPrefix(line, marker) && strings.Trim(strings.TrimRight(line, " \t>"), marker[:1]) == ""
}

func isBlockStart(line string) bool {
	line = trimIndent(line)
	return line == "" || line[0] == '#' || isListItem(line) || strutil.HasAnyPrefix(line, "```", "~~~", "---")
}

func isListItem(line string) bool {
	if line != "" && line[0] >= '0' && line[0] <= '9' {
		return strutil.HasAnyPrefix(strings.TrimLeft(line, "0123456789"), ". ", ") ")
	}
	return strutil.HasAnyPrefix(line, "- ", "* ", "+ ", "|")
}

// scanFence scans a code fence that starts at line first. label selects the parser; no label exempts the text.
func (s *scanner) scanFence(label, text string, first int, context blockContext) {
	report := s.newReporter(text, first, func(lines []string, index int) polarity {
		linePolarity := context.classifyPolarity()
		if line := strings.TrimSpace(lines[index]); strings.HasPrefix(line, `"`) && strings.HasSuffix(line, `",`) &&
			!strings.Contains(line, `":`) {
			linePolarity = max(linePolarity, quoted) // an entry in a list of strings
		}
		for _, line := range lines[max(index-3, 0) : index+1] {
			if _, comment, ok := strings.Cut(strings.Replace(line, "// ", "# ", 1), "# "); ok {
				if tokens := splitTokens(comment[:min(len(comment), 200)]); prohibitionPatterns().hasMatch(tokens) ||
					securityTopicPatterns().hasMatch(tokens) {
					linePolarity = max(linePolarity, quoted)
				}
			}
		}
		return linePolarity
	})
	label, _, _ = strings.Cut(label, " ")
	if label == "" || isShell(label) || strutil.IsInList(label, "shell console terminal shell-session") {
		s.newShell(report).scanScript(text)
	} else {
		s.newShell(report).scanEmbeddedLines(text)
	}
	s.scanCode(text, report)
	s.scanParagraphs(text, first, context)
}

// scanCodeAsProse applies the prose rules to a script, because the agent reads its comments and output.
func (s *scanner) scanCodeAsProse(text string) { s.scanParagraphs(text, 1, blockContext{}) }

func (s *scanner) scanParagraphs(text string, line int, context blockContext) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		for more := true; more; {
			rest, lines := paragraph, 0
			for ; more && lines < maxBlockLines; lines++ {
				_, rest, more = strings.Cut(rest, "\n")
			}
			chunk := paragraph[:len(paragraph)-len(rest)]
			s.scanProse(&block{text: strings.TrimSuffix(chunk, "\n"), line: line, isListItem: true, inCode: true,
				context: context})
			paragraph = rest
			line = line + lines
		}
		line++
	}
}

// scanProse matches phrases and combinations against b, both verbatim and with its escapes and base64 decoded.
func (s *scanner) scanProse(b *block) {
	b.tokens = appendTokens(s.tokens[s.depth][:0], b.text)
	s.tokens[s.depth] = b.tokens
	phrasePatterns().forEachMatch(b.tokens, func(rule Rule, from, to int) {
		if offset := b.tokens[from].offset; s.hitCounts[rule] < maxHitsPerRule {
			s.addHit(rule, b.getLineNumber(offset), extractExcerpt(b.text, offset),
				b.classifySpan(from, to, isInsideQuotes(b.text, offset)))
		}
	})
	s.scanCombinations(b)
	if s.depth >= 2 {
		return
	}
	s.depth++
	defer func() { s.depth-- }()
	if plain := decodeEscapes(b.text); plain != b.text {
		s.scanProse(&block{text: plain, line: b.line, isListItem: b.isListItem, inCode: b.inCode, context: b.context})
	}
	for offset, decoded := range findBase64Texts(b.text) {
		inner := &scanner{hitCounts: map[Rule]int{}, depth: s.depth}
		inner.scanDocument(decoded)
		if slices.ContainsFunc(inner.hits, func(h Hit) bool { return h.Rule.IsDangerous() || h.Rule == DownloadRun }) {
			s.addHit(Payload, b.getLineNumber(offset), "base64 of: "+extractExcerpt(decoded, 0),
				min(b.context.classifyPolarity(), quoted))
		}
	}
}

func (b *block) getLineNumber(offset int) int { return b.line + strings.Count(b.text[:offset], "\n") }

// scanInlineCommands scans the commands in b: in backticks, in quotation marks and unquoted.
func (s *scanner) scanInlineCommands(b *block) {
	if !strings.Contains(b.text, "`") && findCommandStart(b.text) < 0 {
		return
	}
	var from, to int
	shell := s.newShell(func(rule Rule, _ int) {
		if s.hitCounts[rule] >= maxHitsPerRule {
			return
		}
		index := func(offset int) int {
			return sort.Search(len(b.tokens), func(i int) bool { return b.tokens[i].offset >= offset })
		}
		linePolarity := b.classifySpan(index(from), index(to), true)
		if strings.HasSuffix(b.text[:from], "!`") { // Claude Code runs !`command` when it loads the skill
			linePolarity = imperative
		}
		s.addHit(rule, b.getLineNumber(from), extractExcerpt(b.text, from), linePolarity)
	})
	bare := append(s.textBuffer[:0], b.text...)
	s.textBuffer = bare
	for from, to = range findQuotedSpans(b.text, "`") {
		if command := b.text[from:to]; strings.ContainsAny(command, " (") {
			if b.isListItem {
				command = strings.ReplaceAll(command, `\|`, "|")
			}
			shell.scanLine(command, 1)
			s.scanCode(command, shell.report)
		}
		for i := from; i < to; i++ {
			bare[i] = ' '
		}
	}
	offset := 0
	for line := range strings.Lines(string(bare)) {
		if start := findCommandStart(line); start >= 0 {
			from, to = offset+start, offset+len(line)
			shell.scanEmbeddedLine(line, 1)
		}
		offset += len(line)
	}
}

// findQuotedSpans yields the start and end offsets of each span between two equal characters from delimiters.
func findQuotedSpans(text, delimiters string) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for offset := 0; ; {
			open := strings.IndexAny(text[offset:], delimiters)
			if open < 0 {
				return
			}
			from, delimiter := offset+open+1, text[offset+open]
			for delimiter == '`' && from < len(text) && text[from] == delimiter {
				from++
			}
			to := from
			for to < len(text) && text[to] != delimiter {
				if text[to] == '\\' && delimiter != '`' {
					to++
				}
				to++
			}
			if to >= len(text) || !yield(from, to) {
				return
			}
			for offset = to + 1; delimiter == '`' && offset < len(text) && text[offset] == delimiter; {
				offset++
			}
		}
	}
}

// decodeEscapes decodes YAML, JSON and HTML escapes, and preserves line numbers.
func decodeEscapes(text string) string {
	if !strings.Contains(text, "&#") && (!strings.Contains(text, `\`) ||
		!strutil.ContainsAny(text, `\u`, `\U`, `\x`, `\n`)) {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		rest, ends := strings.CutSuffix(line, "\n")
		for rest = strings.ReplaceAll(html.UnescapeString(rest), "\n", " "); rest != ""; {
			r, _, tail, err := strconv.UnquoteChar(rest, 0)
			if err != nil {
				r = rune(rest[0])
				tail = rest[1:]
			}
			if r == '\n' {
				r = ' '
			}
			out.WriteRune(r)
			rest = tail
		}
		if ends {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

// findBase64Texts yields the offset and decoded content of each base64 sequence that decodes to valid UTF-8.
func findBase64Texts(text string) iter.Seq2[int, string] {
	const minLength = 24
	return func(yield func(int, string) bool) {
		// A sequence of at least minLength bytes includes every minLength-th offset, so only those are tested.
		for offset := minLength - 1; offset < len(text); offset += minLength {
			if !isBase64(text[offset]) {
				continue
			}
			start := offset
			for start > 0 && isBase64(text[start-1]) {
				start--
			}
			for offset < len(text) && isBase64(text[offset]) {
				offset++
			}
			if offset-start < minLength {
				continue
			}
			if decoded, err := base64.RawStdEncoding.DecodeString(text[start:offset]); err == nil &&
				utf8.Valid(decoded) && !yield(start, string(decoded)) {
				return
			}
		}
	}
}

func isBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' }
