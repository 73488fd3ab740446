package app

import (
	"context"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestWatcher_Files(t *testing.T) {
	home := testutil.NewHome(t)
	var watcher Watcher
	for _, content := range []string{"created", "then modified"} {
		testutil.WaitUntil(t, "the fingerprint is stable", func() bool {
			watcher.WatchFiles(home.Path("config.yaml"))
			return !watcher.HaveFilesChanged()
		})
		home.Write("config.yaml", content)
		testutil.AssertEqual(t, watcher.HaveFilesChanged(), true)
	}
}

func TestWatcher_Version(t *testing.T) {
	var watcher Watcher
	var actual []bool
	for _, version := range []string{"a", "a", "b", "b", "a"} {
		actual = append(actual, watcher.UpdateVersion(version))
	}
	testutil.AssertEqual(t, actual, []bool{false, false, true, false, true})
}

func TestRunOnChange(t *testing.T) {
	home, r := openRouter(t)
	ctx, cancel := context.WithTimeout(t.Context(), testutil.WaitTimeout)
	defer cancel()
	idleActions := []func(){
		func() { home.Write("cases.yaml", "created") },
		func() { home.WriteSkill("skills/bonsai", "Prune a bonsai tree.") },
		cancel,
	}
	runCount := 0
	run := func() []string {
		runCount++
		return []string{home.Path("cases.yaml")}
	}
	RunOnChange(ctx, r, run, func() { idleActions[min(runCount, len(idleActions))-1]() })
	testutil.AssertEqual(t, runCount, len(idleActions))
}
