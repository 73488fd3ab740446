package rules

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/skillroute/skillroute/internal/search/tokenize"
)

// Limits on patterns. patternTimeout applies to one that needs backtracking. requestTimeout applies to all of a
// request's patterns together, and separately to all of its anti-patterns.
const (
	maxPatternBytes = 4 << 10
	maxLinearSteps  = 500_000_000
	patternTimeout  = 100 * time.Millisecond
	requestTimeout  = 2 * time.Second
)

// pattern is an expression in Python's dialect. Go's linear-time engine runs it where the two agree.
type pattern struct {
	literals     func() []literalAlternatives
	linear       func() (*regexp.Regexp, error)
	backtracking func() (*regexp2.Regexp, error)
	size         int  // at least the linear engine's steps for each byte of text
	asciiClasses bool // it uses \w, \b, \d or \s, which match only ASCII in Go
}

func newPattern(source string) *pattern {
	translated := translatePattern(source)
	p := &pattern{
		literals: sync.OnceValue(func() []literalAlternatives { return findRequiredLiterals(source) }),
		linear:   sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile("(?i)" + translated) }),
		backtracking: sync.OnceValues(func() (*regexp2.Regexp, error) {
			compiled, err := regexp2.Compile(strings.ReplaceAll(translated, "(?P<", "(?<"), regexp2.IgnoreCase)
			if err == nil {
				compiled.MatchTimeout = patternTimeout
			}
			return compiled, err
		}),
	}
	repeats := 1
	for _, bounds := range strings.Split(source, "{")[1:] {
		bounds, _, _ = strings.Cut(bounds, "}")
		maxRepeats, _ := strconv.Atoi(strings.Trim(bounds[strings.Index(strings.TrimRight(bounds, ","), ",")+1:], ","))
		repeats = min(repeats*min(max(maxRepeats, 1), 1000), 1000) // Go's limit on nested repeats
	}
	p.size = len(source) * repeats
	for _, class := range [...]string{`\w`, `\b`, `\d`, `\s`} {
		p.asciiClasses = p.asciiClasses || strings.Contains(strings.ToLower(source), class)
	}
	return p
}

// translatePattern rewrites Python-only syntax into the syntax of the Go engines.
func translatePattern(source string) string {
	var out strings.Builder
	for rest := source; rest != ""; {
		consumed, replacement := 1, rest[:1]
		switch {
		case strings.HasPrefix(rest, `\Z`):
			consumed, replacement = 2, `\z`
		case strings.HasPrefix(rest, `\u`) && len(rest) >= 6:
			consumed, replacement = 6, `\x{`+rest[2:6]+`}`
		case rest[0] == '\\' && len(rest) > 1:
			consumed, replacement = 2, rest[:2]
		case strings.HasPrefix(rest, "{,"):
			consumed, replacement = 2, "{0,"
		case strings.HasPrefix(rest, "(?u)"):
			consumed, replacement = 4, ""
		case strings.HasPrefix(rest, "(?P=") && strings.Contains(rest, ")"):
			consumed = strings.Index(rest, ")") + 1
			replacement = `\k<` + rest[4:consumed-1] + `>`
		}
		out.WriteString(replacement)
		rest = rest[consumed:]
	}
	return out.String()
}

// ValidatePattern returns an error if source is too long or is not a valid regular expression.
func ValidatePattern(source string) error {
	if len(source) > maxPatternBytes {
		return errTooLong
	}
	if _, err := syntax.Parse(translatePattern(source), syntax.Perl); err == nil {
		return nil
	}
	_, err := newPattern(source).backtracking()
	return err
}

var (
	errTimeout = errors.New("too slow")
	errTooLong = errors.New("longer than the limit of 4 KiB")
)

// matchRequest reports whether the pattern matches r. It adds its duration to elapsed, and returns errTimeout once
// elapsed has reached requestTimeout.
func (p *pattern) matchRequest(r *Request, elapsed *time.Duration) (bool, error) {
	for _, required := range p.literals() {
		if !slices.ContainsFunc(required, r.containsLiteral) {
			return false, nil
		}
	}
	if *elapsed >= requestTimeout {
		return false, errTimeout
	}
	defer func(start time.Time) { *elapsed += time.Since(start) }(time.Now())
	// The linear engine has no timeout, so it is used only if its step count is below maxLinearSteps.
	if p.size*len(r.text) < maxLinearSteps && (!p.asciiClasses || tokenize.IsASCII(r.text)) {
		if linear, err := p.linear(); err == nil {
			return linear.MatchString(r.text), nil
		}
	}
	compiled, err := p.backtracking()
	if err != nil {
		return false, err
	}
	if hit, err := compiled.MatchString(r.text); err == nil {
		return hit, nil
	}
	return false, errTimeout
}

// literalAlternatives is folded strings, one of which every match contains. It is {""} if there is no such constraint.
type literalAlternatives []string

// findRequiredLiterals returns at least one condition that every match of source meets.
func findRequiredLiterals(source string) []literalAlternatives {
	tree, err := syntax.Parse(translatePattern(source), syntax.Perl)
	if err != nil {
		return []literalAlternatives{{""}}
	}
	return extractLiterals(tree)
}

func extractLiterals(node *syntax.Regexp) (all []literalAlternatives) {
	switch node.Op {
	case syntax.OpLiteral:
		return []literalAlternatives{{tokenize.Fold(string(node.Rune))}}
	case syntax.OpCapture, syntax.OpPlus:
		return extractLiterals(node.Sub[0])
	case syntax.OpAlternate:
		var either literalAlternatives
		for _, branch := range node.Sub {
			either = append(either, slices.MaxFunc(extractLiterals(branch), compareShortestLiteral)...)
		}
		return []literalAlternatives{either}
	case syntax.OpConcat:
		for _, part := range node.Sub {
			all = append(all, extractLiterals(part)...)
		}
		return all
	}
	return []literalAlternatives{{""}}
}

// compareShortestLiteral orders conditions by the length of their shortest literal. A longer literal is more selective.
func compareShortestLiteral(a, b literalAlternatives) int {
	byLength := func(a, b string) int { return len(a) - len(b) }
	return byLength(slices.MinFunc(a, byLength), slices.MinFunc(b, byLength))
}
