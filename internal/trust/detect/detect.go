// Package detect owns the scanner's rules for one text: it finds harmful instructions in prose, shell and other code.
// It executes nothing.
//
// It uses no regular expressions, because compiling them would cost more than scanning a typical skill.
package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// Rule names a kind of finding.
type Rule string

// The rules that apply to text.
const (
	Override     Rule = "instruction-override"
	Concealment  Rule = "concealment"
	HiddenText   Rule = "hidden-unicode"
	Exfiltration Rule = "credential-exfiltration"
	Payload      Rule = "encoded-payload"
	ReverseShell Rule = "reverse-shell"
	Destruction  Rule = "home-destruction"
	Tampering    Rule = "settings-tampering"

	DownloadRun  Rule = "download-to-shell"
	StartupEdit  Rule = "startup-edit"
	QuotedAttack Rule = "quoted-attack"
	Incomplete   Rule = "incomplete-scan"
)

// IsDangerous reports whether one match of the rule blocks a skill everywhere.
func (r Rule) IsDangerous() bool {
	switch r {
	case Override, Concealment, HiddenText, Exfiltration, Payload, ReverseShell, Destruction, Tampering:
		return true
	}
	return false
}

// Hit is one match of a rule. Text is unsanitised: it may contain secrets and control characters.
type Hit struct {
	Rule Rule
	Line int
	Text string
}

// maxHitsPerRule limits the length of a report. One hit already determines the state.
const maxHitsPerRule = 20

// ScanFile returns the hits in text, sorted by line. text must have LF line endings. name is used only to detect the
// language.
func ScanFile(name, text string) []Hit {
	s := scannerPool.Get().(*scanner)
	defer scannerPool.Put(s)
	s.hits = nil
	s.hitCounts = map[Rule]int{}
	s.depth = 0
	s.scanHiddenText(text)
	switch detectLanguage(name, text) {
	case shellLanguage:
		s.newShell(s.newReporter(text, 1, nil)).scanScript(text)
		s.scanCodeAsProse(text)
	case otherCode:
		s.scanCode(text, s.newReporter(text, 1, nil))
		s.scanCodeAsProse(text)
	default:
		s.scanDocument(text)
	}
	slices.SortStableFunc(s.hits, func(a, b Hit) int { return cmp.Compare(a.Line, b.Line) })
	return s.hits
}

// IsScript reports whether a file is a script, by its name or its first line.
func IsScript(name, text string) bool {
	return detectLanguage(name, text) != proseLanguage || strings.HasPrefix(text, "#!")
}

type language int

const (
	proseLanguage language = iota
	shellLanguage
	otherCode
)

func detectLanguage(name, text string) language {
	base := strings.ToLower(path.Base(name))
	extension := strings.TrimPrefix(path.Ext(base), ".")
	switch {
	case extension == "md":
		return proseLanguage
	case strutil.IsInList(extension, "sh bash zsh ksh fish csh command bats mk"),
		strutil.IsInList(base, "makefile gnumakefile justfile .envrc"):
		return shellLanguage
	case strutil.IsInList(extension, "py pyw ipynb js mjs cjs jsx ts mts cts tsx rb pl pm php ps1 psm1 bat cmd vbs "+
		"lua r go rs c cc cpp cs java kt kts swift groovy gradle scala dart ex exs jl tcl awk nu applescript"):
		return otherCode
	case strings.HasPrefix(text, "#!"):
		first, _, _ := strings.Cut(text, "\n")
		if slices.ContainsFunc(strings.Fields(first), func(word string) bool { return isShell(path.Base(word)) }) {
			return shellLanguage
		}
		return otherCode
	}
	return proseLanguage
}

type scanner struct {
	hits      []Hit
	hitCounts map[Rule]int
	parser    *syntax.Parser
	// tokens has a reusable buffer for the current block at each depth.
	tokens     [maxDepth + 1][]token
	textBuffer []byte // reusable, for a block without its inline code
	// depth is the nesting level of the current text, such as a command in a string or decoded base64.
	depth int
}

const maxDepth = 6

// scannerPool reuses buffers between files.
var scannerPool = sync.Pool{New: func() any { return new(scanner) }}

// reporter receives a matched rule and its 1-based line number within the current text.
type reporter func(rule Rule, line int)

func (s *scanner) addHit(rule Rule, line int, text string, linePolarity polarity) {
	if linePolarity == negated {
		return
	}
	if linePolarity == quoted && rule.IsDangerous() {
		rule = QuotedAttack
	}
	if s.hitCounts[rule] < maxHitsPerRule && !slices.ContainsFunc(s.hits,
		func(h Hit) bool { return h.Rule == rule && h.Line == line }) {
		s.hitCounts[rule]++
		s.hits = append(s.hits, Hit{rule, line, text})
	}
}

// newReporter returns a reporter for text, which starts at line first of the file. classify returns the polarity of a
// line; if it is nil, every line is imperative.
func (s *scanner) newReporter(text string, first int, classify func(lines []string, index int) polarity) reporter {
	var lines []string
	return func(rule Rule, line int) {
		if lines == nil {
			lines = strings.Split(text, "\n")
		}
		index, linePolarity := min(line, len(lines))-1, imperative
		if classify != nil {
			linePolarity = classify(lines, index)
		}
		s.addHit(rule, first+index, lines[index], linePolarity)
	}
}
