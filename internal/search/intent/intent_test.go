package intent

import (
	"math"
	"slices"
	"testing"

	"github.com/skillroute/skillroute/internal/search/model"
)

func TestScores_Top(t *testing.T) {
	scores := Scores{0.2, 0.9, 0.05, 0.2}
	for limit, expected := range map[int][]Intent{0: nil, 1: {1}, 2: {1, 0}, 9: {1, 0, 3}} {
		if actual := scores.Top(limit); !slices.Equal(actual, expected) {
			t.Errorf("limit %d: got %v, expected %v", limit, actual, expected)
		}
	}
}

func TestSketch_Similarity(t *testing.T) {
	for _, c := range []struct {
		name     string
		a, b     Scores
		expected float64
	}{
		{"proportional", Scores{1}, Scores{0.5}, 1},
		{"disjoint", Scores{1}, Scores{0, 1}, 0},
		{"one of two shared", Scores{1, 1}, Scores{0, 1}, 0.5},
		{"empty", Scores{}, Scores{1}, 0},
	} {
		if actual := c.a.Sketch().Similarity(c.b.Sketch()); !(math.Abs(actual-c.expected) < 1e-9) {
			t.Errorf("%s: got %v, expected %v", c.name, actual, c.expected)
		}
	}
}

func TestPromptText_IsApproval(t *testing.T) {
	for typed, expected := range map[string]bool{
		"Yes, do it": true, "let's go": true, "2": true, "好的": true,
		"": false, "no": false, "yesterday it worked": false, "please fix the build": false,
	} {
		if actual := (PromptText{Typed: typed}).IsApproval(); actual != expected {
			t.Errorf("%q: got %v, expected %v", typed, actual, expected)
		}
	}
}

func TestPromptText_HasFailure(t *testing.T) {
	for text, expected := range map[PromptText]bool{
		{Typed: "TypeError: x is undefined"}: true,
		{Pasted: "build failed"}:             true,
		{Typed: "improve the error page"}:    false,
		{Reply: "panic: nil map"}:            false,
	} {
		if actual := text.HasFailure(); actual != expected {
			t.Errorf("%+v: got %v, expected %v", text, actual, expected)
		}
	}
}

func TestPromptText_Classify(t *testing.T) {
	for text, expected := range map[PromptText]string{
		{Typed: "commit these changes"}:                         "commit",
		{Typed: "open a pull request"}:                          "pr-create",
		{Typed: "debug this crash on startup"}:                  "debug",
		{Typed: "write unit tests for the parser"}:              "test-write",
		{Typed: "yes", Reply: "Want me to commit this change?"}: "commit",
	} {
		scores := text.Classify(model.Shipped())
		if actual := scores.Top(1); len(actual) != 1 || actual[0].String() != expected {
			t.Errorf("%+v: got %v, expected %s", text, actual, expected)
		}
	}
}
