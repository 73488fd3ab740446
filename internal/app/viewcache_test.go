package app

import (
	"io"
	"log"
	"testing"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/testutil"
)

// openRouter returns a router on a scratch home whose skills directory contains the skill "fern".
func openRouter(t *testing.T) (*testutil.Home, *router.Router) {
	home := testutil.NewHome(t)
	t.Setenv("HOME", home.Root)
	t.Setenv("SKILLROUTE_HOME", home.Path("own"))
	home.WriteSkill("skills/fern", "Mist a fern.")
	r := testutil.Must(router.Open(router.Options{SkillDirs: []string{home.Path("skills")}, WorkDir: home.Root}))
	t.Cleanup(func() { testutil.Check(t, r.Close()) })
	return home, r
}

// newIdleCache returns a cache that has stopped polling.
func newIdleCache(t *testing.T) (*testutil.Home, *ViewCache) {
	home, r := openRouter(t)
	cache := testutil.Must(NewViewCache(r, log.New(io.Discard, "", 0), func(string) {}))
	t.Cleanup(cache.Close)
	testutil.AssertEqual(t, cache.isPolling.Load(), true)
	cache.lastViewTime.Store(0)
	cache.handleTimer()
	if cache.isPolling.Load() {
		t.Fatal("the cache still polls after the idle timeout")
	}
	return home, cache
}

func TestView_RefreshesAfterIdleTimeout(t *testing.T) {
	home, cache := newIdleCache(t)
	home.WriteSkill("skills/bonsai", "Prune a bonsai tree.")
	testutil.AssertEqual(t, testutil.Must(cache.View(router.Scope{})).Library().Size, 2)
	testutil.AssertEqual(t, cache.ChangeCount(), 1)
	cache.handleTimer()
	testutil.AssertEqual(t, cache.isPolling.Load(), true)
}

func TestPeekView_RefreshesWithoutResettingIdleTimeout(t *testing.T) {
	home, cache := newIdleCache(t)
	home.WriteSkill("skills/bonsai", "Prune a bonsai tree.")
	testutil.WaitUntil(t, "the new skill is loaded", func() bool {
		return testutil.Must(cache.PeekView()).Library().Size == 2
	})
	cache.handleTimer()
	testutil.AssertEqual(t, cache.isPolling.Load(), false)
}
