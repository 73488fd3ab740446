package eval

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// FileName is the file that test reads in a project's directory when the manifest names none.
const FileName = "skill-phrasings.yaml"

const maxFileBytes = 32 << 20

// Polarity says what the lines of a text file are.
type Polarity int

// The polarities.
const (
	AutoDetect Polarity = iota // detected from the first line
	Positive                   // each names the skill that it should trigger
	Negative                   // each should trigger nothing
)

// ReadCases loads the cases in a YAML, JSON or text file. owner is the skill that should_trigger is about, or "".
func ReadCases(path string, polarity Polarity, owner string) ([]Case, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	var cases []Case
	switch strings.ToLower(filepath.Ext(path)) {
	case ".yaml", ".yml", ".json":
		cases, err = parseStructured(path, text, owner)
	default:
		cases, err = parseLines(path, text, polarity)
	}
	if err == nil && len(cases) == 0 {
		err = fmt.Errorf("%s holds no phrasings", path)
	}
	return cases, err
}

// parseLines reads "request => skill" lines, or bare requests that should trigger nothing.
func parseLines(path, text string, polarity Polarity) (cases []Case, err error) {
	detectedLine := 0 // the line that polarity was detected from
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line == "#" || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "##") {
			continue
		}
		c := Case{Query: line, File: path, Line: i + 1}
		query, names, found := splitLine(line, polarity == Positive)
		if polarity == AutoDetect {
			polarity = Negative
			detectedLine = c.Line
			if found {
				polarity = Positive
			}
		}
		switch {
		case polarity == Positive && found:
			c.Query = query
			c.Expect = normalizeNames(strings.Split(names, ","))
		case polarity == Positive:
			return nil, &diagnostic.Diagnostic{File: path, Line: c.Line,
				Message: "no skill is named; write: request => skill"}
		case detectedLine > 0 && found && strings.HasSuffix(line, " =>"+names):
			return nil, &diagnostic.Diagnostic{File: path, Line: detectedLine,
				Message: fmt.Sprintf("no skill is named, though line %d names one; write: request => skill, or => none",
					c.Line)}
		}
		cases = append(cases, c)
	}
	return cases, nil
}

// splitLine splits a line at its last arrow, tab or bar. The side that is only names is the skills.
func splitLine(line string, allowColon bool) (query, names string, found bool) {
	isNames := func(text string) bool {
		return text != "" && !slices.ContainsFunc(strings.Split(text, ","), func(name string) bool {
			return len(strings.Fields(name)) != 1
		})
	}
	for _, separator := range []string{"=>", "->", "→", "\t", " | "} {
		if index := strings.LastIndex(line, separator); index > 0 && isNames(line[index+len(separator):]) {
			return trimQuotes(line[:index]), line[index+len(separator):], true
		}
		if before, after, ok := strings.Cut(line, separator); ok && isNames(before) && strings.TrimSpace(after) != "" {
			return trimQuotes(after), before, true
		}
	}
	before, after, ok := strings.Cut(line, ": ")
	return trimQuotes(after), before, ok && allowColon && isNames(before)
}

func trimQuotes(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > 2 && text[0] == '"' && strings.IndexByte(text[1:], '"') == len(text)-2 {
		return text[1 : len(text)-1]
	}
	return text
}

// normalizeNames trims names, and drops placeholders such as "none".
func normalizeNames(written []string) (names []string) {
	for _, name := range written {
		name = strings.TrimPrefix(strings.TrimSpace(name), "/")
		if !slices.Contains([]string{"", "-", "none", noSkill}, strings.ToLower(name)) {
			names = append(names, name)
		}
	}
	return names
}
