package cli

import (
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/diagnose"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/lint"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestPrintWithSharedFixes(t *testing.T) {
	for _, test := range []struct {
		fixes    []string
		expected string
	}{
		{nil, ""},
		{[]string{"a", "a", "b"}, "item\nitem\n  fix: a\nitem\n  fix: b\n"},
		{[]string{"a", "", "a"}, "item\n  fix: a\nitem\nitem\n  fix: a\n"},
	} {
		var actual strings.Builder
		printWithSharedFixes(&actual, test.fixes, "fix: ", func(fix string) (string, string) { return "item", fix })
		testutil.AssertEqual(t, actual.String(), test.expected)
	}
}

// Findings and problems embed a Diagnostic, but have their own documented keys.
func TestPrintJSON_DiagnosticFormats(t *testing.T) {
	d := diagnostic.Diagnostic{Severity: diagnostic.Error, Code: "c", File: "f", Message: "<m>"}
	for expected, value := range map[string]any{
		`{"level":"error","code":"c","projects":["p"],"file":"f","message":"<m>"}`: lint.Finding{
			Diagnostic: d, Projects: []string{"p"}},
		`{"severity":"error","state":"c","skills":["s"],"path":"f","message":"<m>","fix":""}`: diagnose.Problem{
			Diagnostic: d, Skills: []string{"s"}},
		`{"code":"c","file":"f","message":"<m>","fix":"","fatal":true}`: skill.Problem{Diagnostic: d, Fatal: true},
	} {
		var actual strings.Builder
		testutil.Check(t, printJSON(&actual, value))
		testutil.AssertEqual(t, actual.String(), expected+"\n")
	}
}
