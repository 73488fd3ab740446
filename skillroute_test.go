package skillroute_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skillroute/skillroute"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "skillroute")
	if err = errors.Join(err, os.Setenv("HOME", home), os.Setenv("SKILLROUTE_HOME", home)); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	m.Run()
}

func openRouter(t *testing.T, options skillroute.Options) *skillroute.Router {
	t.Helper()
	router, err := skillroute.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { router.Close() })
	return router
}

func getSelectedSkills(t *testing.T, router *skillroute.Router, query string) string {
	t.Helper()
	answer, err := router.Route(skillroute.Request{Query: query})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, result := range answer.Results {
		names = append(names, result.Skill)
	}
	return strings.Join(names, " ")
}

func TestRoute_DetectsChangesOnDisk(t *testing.T) {
	dir := t.TempDir()
	router := openRouter(t, skillroute.Options{SkillDirs: []string{dir}})
	file := filepath.Join(dir, "helper", "SKILL.md")
	for _, step := range []struct{ description, kiln, bees string }{
		{"", "", ""},
		{"Choose a kiln firing schedule for stoneware.", "helper", ""},
		{"Record a beehive inspection and its honey.", "", "helper"},
		{"", "", ""},
	} {
		err := os.RemoveAll(filepath.Dir(file))
		if step.description != "" {
			err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755),
				os.WriteFile(file, []byte("---\ndescription: "+step.description+"\n---\n"), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
		if kiln, bees := getSelectedSkills(t, router, "kiln firing schedule for stoneware"),
			getSelectedSkills(t, router, "record my beehive inspection"); kiln != step.kiln || bees != step.bees {
			t.Errorf("with %q: selected %q and %q", step.description, kiln, bees)
		}
	}
}

func TestRoute_ConcurrentRequestsAreDeterministic(t *testing.T) {
	router := openRouter(t, skillroute.Options{SkillDirs: []string{"examples/skills"}})
	answers := make([]skillroute.Answer, 16)
	var all sync.WaitGroup
	for i := range answers {
		all.Go(func() {
			answers[i], _ = router.Route(skillroute.Request{
				Query: "check this page before launch", Top: 12, Explain: true,
			})
		})
	}
	all.Wait()
	for _, answer := range answers {
		if len(answer.Ranked) != 12 || !reflect.DeepEqual(answer, answers[0]) {
			t.Fatalf("got %+v\nand %+v", answer, answers[0])
		}
	}
}

func TestFeedback_ChangesRoutingUntilUndone(t *testing.T) {
	t.Setenv("SKILLROUTE_HOME", t.TempDir())
	router, query := openRouter(t, skillroute.Options{SkillDirs: []string{"examples/skills"}}), "do the Thursday ritual"
	if err := router.Feedback(t.Context(), query, "meeting-notes"); err != nil {
		t.Fatal(err)
	}
	taught := getSelectedSkills(t, router, query)
	if err := router.UndoFeedback(t.Context(), query); err != nil {
		t.Fatal(err)
	}
	if undone := getSelectedSkills(t, router, query); taught != "meeting-notes" || undone == taught {
		t.Errorf("selected %q when taught and %q when undone", taught, undone)
	}
}

func TestValidationErrors(t *testing.T) {
	for expected, options := range map[string]skillroute.Options{
		"does not exist":   {SkillDirs: []string{"nowhere"}},
		"has no name":      {Skills: []skillroute.Skill{{Text: "Some text."}}},
		"unknown key":      {Skills: []skillroute.Skill{{Name: "a", Description: "b", Routing: "keywrds: [c]"}}},
		"unknown strategy": {Strategy: "best"},
		"unknown host":     {Host: "emacs"},
	} {
		if _, err := skillroute.Open(options); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	router := openRouter(t, skillroute.Options{})
	for query, expected := range map[string]error{
		" \n": skillroute.ErrEmptyRequest, strings.Repeat("a", 1<<20+1): skillroute.ErrRequestTooLarge,
	} {
		if _, err := router.Route(skillroute.Request{Query: query}); !errors.Is(err, expected) {
			t.Errorf("got %v, expected %v", err, expected)
		}
	}
}

func TestRoute_PatternMatchAmongManyNearMatches(t *testing.T) {
	skills := []skillroute.Skill{{Name: "kiln", Description: "Fire stoneware.", Routing: `patterns: ['ticket \d+']`}}
	for i := range 200 {
		skills = append(skills, skillroute.Skill{
			Name: fmt.Sprint("desk-", i), Description: "Look at a support ticket.",
			Routing: `patterns: ['ticket [a-z]+']`,
		})
	}
	router := openRouter(t, skillroute.Options{Skills: skills})
	answer, err := router.Route(skillroute.Request{Query: "look at ticket 4711"})
	if err != nil || !slices.ContainsFunc(answer.Results, func(r skillroute.Result) bool { return r.Skill == "kiln" }) {
		t.Errorf("selected %v (%v)", answer.Results, err)
	}
}

func TestRoute_Conversation(t *testing.T) {
	router := openRouter(t, skillroute.Options{SkillDirs: []string{"examples/skills"}})
	const offer = "Want me to review this contract for risky clauses?"
	for _, c := range []struct {
		conversation  *skillroute.Conversation
		expectedCount int
	}{
		{nil, 0},
		{&skillroute.Conversation{Turn: 1, Reply: offer}, 1},
		{&skillroute.Conversation{Turn: 1, Reply: offer, Loaded: []string{"contract-review"}}, 0},
	} {
		answer, err := router.Route(skillroute.Request{Query: "yes please", Conversation: c.conversation})
		if err != nil || len(answer.Results) != c.expectedCount {
			t.Errorf("after %+v: got %+v and error %v", c.conversation, answer.Results, err)
		}
	}
}
