package instructions

import (
	"fmt"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic"
)

// The markers that delimit the block.
const (
	Start = "<!-- skill-routing:start -->"
	End   = "<!-- skill-routing:end -->"
)

// marker is one of the two comments, at text[from:to].
type marker struct {
	isStart        bool
	line, from, to int
}

// Splice returns text with body between its markers, or with both appended if it has none.
func Splice(text, body string) (string, error) {
	pair, openFence, err := findPair(text)
	switch {
	case err != nil:
		return "", err
	case pair != nil:
		newline := detectNewline(text[pair[0].to:], text)
		indent := text[strings.LastIndexAny(text[:pair[1].from], "\r\n")+1 : pair[1].from]
		if strings.TrimSpace(indent) != "" {
			indent = ""
		}
		return text[:pair[0].to] + strings.ReplaceAll("\n"+body, "\n", newline) + indent + text[pair[1].from:], nil
	case openFence > 0:
		return "", &diagnostic.Diagnostic{Line: openFence,
			Message: "this code fence is never closed, so the block would land inside it; close it"}
	}
	newline, gap := detectNewline(text), ""
	if text != "" {
		gap = "\n"
		if !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, "\r") {
			gap = "\n\n"
		}
	}
	return text + strings.ReplaceAll(gap+Start+"\n"+body+End+"\n", "\n", newline), nil
}

// Remove returns text without the block, its markers and the blank line that Splice put before them.
func Remove(text string) (string, error) {
	pair, _, err := findPair(text)
	if err != nil || pair == nil {
		return text, err
	}
	newline := detectNewline(text[pair[0].to:], text)
	before, after := text[:pair[0].from], strings.TrimPrefix(text[pair[1].to:], newline)
	if after == "" && strings.HasSuffix(before, newline+newline) {
		before = strings.TrimSuffix(before, newline)
	}
	return before + after, nil
}

// detectNewline returns the first newline sequence in texts, or "\n" if there is none.
func detectNewline(texts ...string) string {
	for _, text := range texts {
		if offset := strings.IndexAny(text, "\r\n"); offset >= 0 && strings.HasPrefix(text[offset:], "\r\n") {
			return "\r\n"
		} else if offset >= 0 {
			return text[offset : offset+1]
		}
	}
	return "\n"
}

// findPair returns both markers or neither, and the line of a code fence that is never closed.
func findPair(text string) (pair []marker, openFence int, err error) {
	pair, openFence = findMarkers(text)
	for i, m := range pair {
		switch {
		case !m.isStart && i != 1:
			return nil, 0, &diagnostic.Diagnostic{Line: m.line,
				Message: "an end marker has no start marker before it; add " + Start + " or remove this one"}
		case m.isStart && i > 0:
			return nil, 0, &diagnostic.Diagnostic{Line: m.line,
				Message: fmt.Sprintf("a second start marker, after the one on line %d; keep one pair", pair[0].line)}
		}
	}
	if len(pair) == 1 {
		return nil, 0, &diagnostic.Diagnostic{Line: pair[0].line,
			Message: "a start marker has no end marker after it; add " + End + " or remove this one"}
	}
	return pair, openFence, nil
}

// findMarkers finds the markers that open a line outside code, and those on the same line after one.
func findMarkers(text string) (markers []marker, openFence int) {
	var fence string
	for offset, lineNumber := 0, 1; offset < len(text); lineNumber++ {
		line := text[offset:]
		if end := strings.IndexAny(line, "\r\n"); end >= 0 {
			line = line[:end]
		}
		switch delimiter, rest := parseFence(line); {
		case fence != "":
			if strings.HasPrefix(delimiter, fence) && strings.TrimSpace(line) == delimiter {
				fence = ""
				openFence = 0
			}
		case delimiter != "" && (delimiter[0] == '~' || !strings.Contains(rest, "`")):
			fence = delimiter
			openFence = lineNumber
		case strings.HasPrefix(strings.TrimLeft(line, " "), "<!--") && !strings.HasPrefix(line, "    "):
			markers = append(markers, parseMarkers(line, lineNumber, offset)...)
		}
		offset += len(line)
		if strings.HasPrefix(text[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	return markers, openFence
}

// parseFence returns the three or more backticks or tildes that open a line, even in a list item.
func parseFence(line string) (delimiter, rest string) {
	line = strings.TrimLeft(line, " \t-*+.)0123456789")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	rest = strings.TrimLeft(line, line[:1])
	return line[:len(line)-len(rest)], rest
}

// parseMarkers returns the markers in line, which starts at lineOffset in the text.
func parseMarkers(line string, lineNumber, lineOffset int) (markers []marker) {
	for offset := 0; ; {
		before, rest, _ := strings.Cut(line[offset:], "<!--")
		inside, after, closed := strings.Cut(rest, "-->")
		word, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(inside)), " ")
		if !closed || word != "skill-routing:start" && word != "skill-routing:end" {
			return markers
		}
		from := offset + len(before)
		offset = len(line) - len(after)
		isStart := word == "skill-routing:start"
		markers = append(markers, marker{isStart, lineNumber, lineOffset + from, lineOffset + offset})
	}
}
