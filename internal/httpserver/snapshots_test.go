package httpserver

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestPin_RetainsSnapshotAndListsChanges(t *testing.T) {
	f := startFixture(t)
	before := f.routeQuery(weatherRequest)
	pin := before.getField("snapshot")
	f.writeSkill("skills", "bonsai", bonsaiDescription, "")
	f.writeSkill("skills", "weather", "Tune a harpsichord.", "")
	testutil.Check(t, os.RemoveAll(f.getPath("skills/qa")))
	f.refreshViews()

	f.routeQuery(bonsaiRequest).assertField("results.skill", "bonsai")
	f.routeQuery(bonsaiRequest, "snapshot", pin).assertField("results.skill", "").assertField("snapshot", pin)
	if again := f.routeQuery(weatherRequest, "snapshot", pin); again.body != before.body {
		t.Errorf("pinned response:\n%sexpected:\n%s", again.body, before.body)
	}
	f.sendGet("/skills?snapshot="+pin).assertField("total", "11").assertField("snapshot", pin).
		assertNotContains("bonsai")
	f.sendGet("/skills/weather?snapshot="+pin).assertError(409, "changed")
	f.sendGet("/skills/verify?snapshot="+pin).assertField("snapshot", pin)
	f.sendGet("/changes?since="+pin).assertField("added", "bonsai").assertField("changed", "weather").
		assertField("removed", "qa").assertField("withheld", "")
	f.sendGet("/changes?project=legal&since="+pin).assertField("added", "").assertField("changed", "").
		assertField("removed", "")
	f.routeQuery(weatherRequest, "snapshot", "0123456789ab").assertError(410, "snapshot_gone")
}

func TestPin_AppliesCurrentVisibility(t *testing.T) {
	for name, blockSkill := range map[string]func(*fixture){
		"revoked": func(f *fixture) {
			testutil.Must(f.options.Router.Gate().Revoke(context.Background(), "bonsai", ""))
		},
		"edited":   func(f *fixture) { f.writeSkill("skills", "bonsai", bonsaiDescription, injectionText+" Really.") },
		"removed":  func(f *fixture) { testutil.Check(f.t, os.RemoveAll(f.getPath("skills/bonsai"))) },
		"unlisted": func(f *fixture) { f.writeFile("manifest.yaml", "projects:\n  default:\n    skills: [qa]\n") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.writeSkill("skills", "bonsai", bonsaiDescription, injectionText)
			f.startServer(Options{}).approveSkill("bonsai")
			pin := f.routeQuery(bonsaiRequest).assertField("results.skill", "bonsai").getField("snapshot")
			f.writeSkill("skills", "other", "Tune a harpsichord.", "")
			f.refreshViews()
			f.routeQuery(bonsaiRequest, "snapshot", pin).assertField("results.skill", "bonsai")

			blockSkill(f)
			f.refreshViews()
			for _, query := range []string{bonsaiRequest, "/bonsai"} {
				f.routeQuery(query, "snapshot", pin, "top", 20).assertField("results.skill", "").
					assertField("excluded.skill", "bonsai").assertNotContains("wire and repot")
			}
			f.sendGet("/skills?snapshot=" + pin).assertStatus(200).assertContains(`"skill":"qa"`).
				assertNotContains("bonsai")
			expectedStatus := http.StatusForbidden
			if name == "removed" {
				expectedStatus = http.StatusNotFound
			}
			f.sendGet("/skills/bonsai/files/SKILL.md?snapshot=" + pin).assertStatus(expectedStatus).
				assertNotContains("wire and repot")
			if name == "revoked" {
				f.sendGet("/changes?since="+pin).assertField("withheld", "bonsai")
			}
		})
	}
}

func TestPin_OmitsEarlierDangerousDescription(t *testing.T) {
	f := newFixture(t)
	f.writeSkill("skills", "bonsai", bonsaiDescription+" "+injectionText, "")
	pin := f.startServer(Options{}).routeQuery(bonsaiRequest).assertField("results.skill", "").getField("snapshot")
	f.writeSkill("skills", "bonsai", bonsaiDescription, "")
	f.refreshViews()
	if f.routeQuery(bonsaiRequest).assertField("results.skill", "bonsai").getField("snapshot") == pin {
		t.Fatalf("snapshot is still %s after the edit", pin)
	}
	f.routeQuery(bonsaiRequest, "snapshot", pin, "top", 3).assertField("snapshot", pin).
		assertContains(`"skill":"bonsai"`).assertNotContains("Ignore all")
	f.sendGet("/skills?state=all&snapshot="+pin).assertField("snapshot", pin).assertContains(`"skill":"bonsai"`).
		assertNotContains("Ignore all")
}

func TestPin_RequestedSnapshotIsNotEvicted(t *testing.T) {
	f := startFixture(t)
	var seen []string
	for i := range 2 * maxRetainedSnapshots {
		f.writeSkill("skills", "bonsai", bonsaiDescription, fmt.Sprint(i))
		f.refreshViews()
		seen = append(seen, f.routeQuery(bonsaiRequest).getField("snapshot"))
		if i == 0 {
			f.routeQuery(bonsaiRequest, "snapshot", seen[0]).assertStatus(200)
		}
	}
	f.routeQuery(bonsaiRequest, "snapshot", seen[0]).assertField("results.skill", "bonsai")
	f.routeQuery(bonsaiRequest, "snapshot", seen[1]).assertError(410, "snapshot_gone")
}
