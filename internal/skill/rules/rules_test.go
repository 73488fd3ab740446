package rules

import (
	"slices"
	"testing"
)

func newMatcher(change func(*Rules)) *Matcher {
	r := Defaults()
	change(r)
	return Compile(r)
}

func TestMatch_PythonPatternSyntax(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		expected      bool
	}{
		{`(?P<w>go) (?P=w)`, "Go go", true},
		{`review(?! code)`, "review code", false},
		{`(?<=my )pdf`, "MY PDF", true},
		{`a.{,3}b\Z`, "a12b\n", true},
		{`[\u4e00-\u9fff]{2}`, "合同", true},
		{`\bкод\b`, "мой код тут", true},
		{`审\w同`, "审合同", true},
		{`\bcaf\b`, "café", false},
	} {
		m := newMatcher(func(r *Rules) { r.Patterns = []string{c.pattern} })
		if err := ValidatePattern(c.pattern); err != nil ||
			(m.Match(NewRequest(c.text, Context{}), DefaultWeights()).Pattern == 1) != c.expected {
			t.Errorf("%s on %q: expected %v (%v)", c.pattern, c.text, c.expected, err)
		}
	}
}

func TestMatch_KeywordModesAndPenalty(t *testing.T) {
	request := NewRequest("Merging two PDFs, no OCR, scans, fax or ink", Context{})
	for mode, expected := range map[string]float64{ModeAny: 0.275, ModeAll: 0.075, ModeThreshold: 0.375} {
		m := newMatcher(func(r *Rules) { r.Mode, r.Keywords = mode, []string{"merge", "pdf", "split"} })
		if actual := m.Match(request, DefaultWeights()).Total(); actual != expected {
			t.Errorf("%s scores %v, expected %v", mode, actual, expected)
		}
	}
	m := newMatcher(func(r *Rules) { r.AntiKeywords = []string{"ocr", "scan", "fax", "ink"} })
	if match := m.Match(request, DefaultWeights()); match.Penalty != 0.5 || match.Total() != 0 {
		t.Errorf("penalty %v, total %v", match.Penalty, match.Total())
	}
}

func TestStrategy_Select(t *testing.T) {
	near := []Scored{{0.5, true, false}, {0.35, true, true}, {0.3, true, false}, {0.2, true, false}}
	far := []Scored{{0.25, true, false}, {0.075, false, false}}
	for _, c := range []struct {
		name     string
		ranked   []Scored
		expected []int
	}{
		{"gap", near, []int{0, 1}}, {"gap-based", far, []int{0}},
		{"fixed", near, []int{0, 1}}, {"fixed", far, nil},
		{"top-k", near, []int{0, 1, 2}}, {"top-k", far, []int{0}},
		{"pattern-gate", near, []int{1}}, {"pattern-gate", near[:1], []int{0}},
	} {
		strategy, err := NewStrategy(c.name)
		if actual := strategy.Select(c.ranked); err != nil || !slices.Equal(actual, c.expected) {
			t.Errorf("%s on %v selects %v, expected %v (%v)", c.name, c.ranked, actual, c.expected, err)
		}
	}
}

func TestPrefilters_InflectedKeywords(t *testing.T) {
	prefilters := newMatcher(func(r *Rules) { r.Keywords = []string{"review the policy", "合同"} }).Prefilters()
	for text, expected := range map[string]bool{"Reviewing the policies": true, "看合同": true, "review the code": false} {
		if passesPrefilters(NewRequest(text, Context{}), prefilters) != expected {
			t.Errorf("%q: expected %v", text, expected)
		}
	}
}

func passesPrefilters(request *Request, prefilters string) bool {
	return request.MayMatch(prefilters) && slices.ContainsFunc(SamplePrefilters(prefilters),
		func(s PrefilterSample) bool { return request.MatchesSample(&s) })
}

func FuzzPatternPrefilters(f *testing.F) {
	f.Add(`(review|check).{0,8}(contract|NDA)`, "Check the nda")
	f.Add(`x?(É|b+)*c`, "éc")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		m, request := newMatcher(func(r *Rules) { r.Patterns = []string{pattern} }), NewRequest(text, Context{})
		compiled, err := m.patterns[0].linear()
		if err != nil || !compiled.MatchString(request.text) {
			return
		}
		if !passesPrefilters(request, m.Prefilters()) {
			t.Fatalf("prefilters %q reject a match", m.Prefilters())
		}
		for _, required := range m.patterns[0].literals() {
			if !slices.ContainsFunc(required, request.containsLiteral) {
				t.Fatalf("a match contains none of %q", required)
			}
		}
	})
}

func FuzzKeywordPrefilters(f *testing.F) {
	f.Add("dying battery", "My dying batteries")
	f.Add("tie", "tying")
	f.Add("договоры", "Проверь договор")
	f.Fuzz(func(t *testing.T, keyword, text string) {
		m := newMatcher(func(r *Rules) { r.Keywords = []string{keyword} })
		for _, text := range []string{text, keyword} {
			if request := NewRequest(text, Context{}); m.Match(request, DefaultWeights()).HasEvidence() &&
				!passesPrefilters(request, m.Prefilters()) {
				t.Fatalf("prefilters %q reject a match in %q", m.Prefilters(), text)
			}
		}
	})
}

func TestAntiPattern_SeparateTimeout(t *testing.T) {
	matcher := newMatcher(func(r *Rules) { r.AntiPatterns = []string{`^roses`} })
	request := NewRequest("prune the roses", Context{})
	request.patternDuration = requestTimeout
	if source := matcher.FindAntiPattern(request); source != "" {
		t.Errorf("after the patterns' timeout: got %q, expected no match", source)
	}
	request.antiPatternDuration = requestTimeout
	if source := matcher.FindAntiPattern(request); source != `^roses` {
		t.Errorf("after the anti-patterns' timeout: got %q, expected the anti-pattern", source)
	}
}
