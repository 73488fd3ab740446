package httpserver

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestRefresh_ConcurrentRequests(t *testing.T) {
	f := startFixture(t)
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	var responseCount atomic.Int64
	for range 2 {
		clients.Go(func() {
			for ctx.Err() == nil {
				f.routeQuery(contractRequest).assertField("results.skill", "contract-review")
				responseCount.Add(1)
			}
		})
	}
	testutil.WaitUntil(t, "the background clients are running", func() bool { return responseCount.Load() > 0 })
	routed := func(expected string) func() bool {
		return func() bool { return f.routeQuery(bonsaiRequest).getField("results.skill") == expected }
	}
	f.writeSkill("skills", "bonsai", bonsaiDescription, "")
	testutil.WaitUntil(t, "the new skill is routed", routed("bonsai"))
	testutil.Check(t, os.WriteFile(f.getPath("skills/bonsai/SKILL.md"),
		[]byte("---\nname: little-trees\ndescription: "+bonsaiDescription+"\n---\n"), 0o644))
	testutil.WaitUntil(t, "the edited skill is routed", routed("little-trees"))
	testutil.Check(t, os.RemoveAll(f.getPath("skills/bonsai")))
	testutil.WaitUntil(t, "the removed skill is not routed", routed(""))
}

func TestRoute_NoStaleDescription(t *testing.T) {
	f := newFixture(t)
	f.writeSkill("skills", "bonsai", bonsaiDescription+" "+injectionText, "")
	f.startServer(Options{}).writeSkill("skills", "bonsai", bonsaiDescription, "")
	f.routeQuery(bonsaiRequest).assertField("results.description", bonsaiDescription)
	testutil.Check(t, os.RemoveAll(f.getPath("skills/bonsai")))
	f.routeQuery(bonsaiRequest).assertField("results.skill", "")
}

func TestRefresh_ReplacedRootSymlink(t *testing.T) {
	f := newFixture(t)
	testutil.Check(t, os.Rename(f.getPath("skills"), f.getPath("v1")))
	testutil.Check(t, os.Symlink("v1", f.getPath("skills")))
	f.startServer(Options{}).sendGet("/skills/weather").assertStatus(200)
	testutil.Check(t, os.CopyFS(f.getPath("v2"), os.DirFS(f.getPath("v1"))))
	f.writeSkill("v2", "weather", bonsaiDescription, "Second release.")
	testutil.Check(t, os.Symlink("v2", f.getPath("next")))
	testutil.Check(t, os.Rename(f.getPath("next"), f.getPath("skills")))
	testutil.WaitUntil(t, "the new symlink target is routed", func() bool {
		return f.routeQuery(bonsaiRequest).getField("results.skill") == "weather"
	})
	f.sendGet("/skills/weather").assertContains("Second release.")
}

func TestHealthAndMetrics_CountNewSkill(t *testing.T) {
	f := startFixture(t)
	f.writeSkill("skills", "bonsai", bonsaiDescription, "")
	testutil.WaitUntil(t, "the new skill is counted", func() bool {
		return f.sendGet("/health").getField("skills_loaded") == "13"
	})
	f.sendGet("/metrics").assertContains("skillroute_skills 13")
}

func TestRefresh_InvalidManifest(t *testing.T) {
	f := startFixture(t)
	f.writeFile("manifest.yaml", "projects: [")
	f.refreshViews()
	f.routeQuery(weatherRequest).assertError(503, "unavailable").assertContains("manifest.yaml")
	f.sendGet("/skills/weather").assertError(503, "unavailable")
	f.sendGet("/health").assertStatus(503).assertField("status", "unavailable")
	f.writeFile("manifest.yaml", "projects: {}")
	f.refreshViews()
	f.routeQuery(weatherRequest).assertField("results.skill", "weather")
}

func TestRoute_TruncatedIndex(t *testing.T) {
	f := startFixture(t)
	testutil.WaitUntil(t, "the index is stable", func() bool {
		before := testutil.Must(f.views.View(router.Scope{}))
		f.refreshViews()
		return testutil.Must(f.views.View(router.Scope{})) == before
	})
	indexFiles := testutil.Must(filepath.Glob(f.getPath("own/cache/index/head-*")))
	if len(indexFiles) == 0 {
		t.Fatal("no index file was written, so there is nothing to truncate")
	}
	for _, file := range indexFiles {
		testutil.Check(t, os.Truncate(file, 0))
	}
	testutil.WaitUntil(t, "the index is rebuilt", func() bool {
		return f.routeQuery(weatherRequest).getField("results.skill") == "weather"
	})
	f.sendGet("/skills").assertField("total", "12")
}
