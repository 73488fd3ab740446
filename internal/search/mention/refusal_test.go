package mention

import (
	"slices"
	"strings"
	"testing"
)

func TestCutRefusals(t *testing.T) {
	for _, c := range []struct{ request, rest, refused string }{
		{"skip tdd", "", "tdd"},
		{"Skip the brainstorming and add the button", "and add the button", "brainstorming"},
		{"add the button, no need to write tests for now", "add the button,", "write tests"},
		{"dont commit yet", "", "commit"},
		{"Don’t use TDD. Fix the parser", "Fix the parser", "tdd"},
		{"please do not push this time", "", "push"},
		{"Build it. Don't write a plan or review the code", "Build it.", "write a plan,review the code"},
		{"no tdd please", "", "tdd"},
		{"stop using grinder", "", "grinder"},
		{"no rows appear", "no rows appear", ""},
		{"the tests don't pass", "the tests don't pass", ""},
		{"don't forget the changelog", "don't forget the changelog", ""},
		{"stop the server", "stop the server", ""},
		{"skip rows whose second column is empty", "skip rows whose second column is empty", ""},
	} {
		rest, refused := CutRefusals(c.request)
		if strings.TrimSpace(rest) != c.rest || strings.Join(refused, ",") != c.refused {
			t.Errorf("%q: got %q and %q, expected %q and %q", c.request, rest, refused, c.rest, c.refused)
		}
	}
}

func TestFindDiscussed(t *testing.T) {
	for request, expected := range map[string][]Discussed{
		"I think qa is broken":                  {{"qa", true}},
		"something is wrong with qa":            {{"qa", true}},
		"qa keeps triggering":                   {{"qa", false}},
		"I'm tired of qa":                       {{"qa", false}},
		"design-review won't stop":              {{"design-review", false}},
		"what does the design review skill do?": {{"design-review", false}},
		"/qa crashed again":                     {{"qa", false}},
		"the pdf is too large":                  nil,
		"qa the checkout page":                  nil,
	} {
		if actual := FindDiscussed(request, isSkill); !slices.Equal(actual, expected) {
			t.Errorf("%q: got %v, expected %v", request, actual, expected)
		}
	}
}

func TestRemoveVariables(t *testing.T) {
	for request, expected := range map[string]string{
		"where code = $status": "where code = ",
		"$qa the checkout":     "$qa the checkout",
	} {
		if actual := RemoveVariables(request); actual != expected {
			t.Errorf("%q: got %q, expected %q", request, actual, expected)
		}
	}
}
