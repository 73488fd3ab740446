package app

import (
	"errors"
	"testing"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestOpenSkill(t *testing.T) {
	home, r := openRouter(t)
	const manualOnlySkill = "---\ndescription: Change the site.\ndisable-model-invocation: true\n---\nPush it.\n"
	home.Write("skills/automatic/SKILL.md", "---\ndescription: Check the site.\n---\nLoad it.\n")
	home.Write("skills/manual/SKILL.md", manualOnlySkill)
	home.Write("skills/unapproved/SKILL.md", manualOnlySkill)
	home.Write("skills/unapproved/push.sh", "#!/bin/sh\n")
	testutil.Check(t, r.Refresh())
	view := testutil.Must(r.View(router.Scope{Exposure: router.ExposeContent}))

	for _, testCase := range []struct {
		skillName string
		policy    ManualOnlyPolicy
		expected  string
	}{
		{"automatic", RejectManualOnly, "Load it.\n"},
		{"manual", RejectManualOnly, ErrManualOnly.Error()},
		{"manual", AllowManualOnly, "Push it.\n"},
		{"unapproved", RejectManualOnly, "withheld"},
		{"unapproved", AllowManualOnly, "withheld"},
	} {
		var actual string
		served, err := OpenSkill(view, view.Find(testCase.skillName), testCase.policy)
		if err == nil {
			_, actual, err = served.ReadInstructions()
		}
		if blocked, ok := errors.AsType[*BlockedError](err); ok {
			actual = blocked.State
		} else if err != nil {
			actual = err.Error()
		}
		if actual != testCase.expected {
			t.Errorf("%s with policy %d: got %q, expected %q",
				testCase.skillName, testCase.policy, actual, testCase.expected)
		}
	}
}
