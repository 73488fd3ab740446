// Package app contains what long-running commands share on top of the router: change detection, a cache of current
// views, and access to a skill's instructions and files.
package app

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/router"
)

// rerunPollInterval is the polling interval of RunOnChange. Each poll costs one stat per file.
const rerunPollInterval = 300 * time.Millisecond

// Watcher detects changes to a list of files and to a version string, such as a snapshot ID. Its owner polls it,
// because network volumes send no events, and a replaced symlink sends them for the wrong directory.
//
// The zero value is ready to use. A Watcher is safe for concurrent use.
type Watcher struct {
	mutex       sync.Mutex
	paths       []string
	fingerprint fingerprint.Fingerprint
	version     string
}

// WatchFiles records the current state of paths. Call it before reading them. If a file was modified so recently
// that a second write could leave the same timestamps, HaveFilesChanged reports true until the next call.
func (w *Watcher) WatchFiles(paths ...string) {
	w.setFiles(paths, fingerprint.ComputeStable(paths...))
}

func (w *Watcher) setFiles(paths []string, current fingerprint.Fingerprint) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.paths = paths
	w.fingerprint = current
}

// HaveFilesChanged reports whether a file was created, modified or removed since the last WatchFiles call.
func (w *Watcher) HaveFilesChanged() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return fingerprint.Compute(w.paths...) != w.fingerprint
}

// Version returns the argument of the last UpdateVersion call, or "" before the first.
func (w *Watcher) Version() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.version
}

// UpdateVersion records version and reports whether it differs from the previous one. The first call reports false.
func (w *Watcher) UpdateVersion(version string) (hasChanged bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	hasChanged = w.version != "" && w.version != version
	w.version = version
	return hasChanged
}

// RunOnChange calls run, and calls it again after each change to r's skills, manifests or configuration, or to one of
// the paths that run returned. It calls onIdle before each wait, and returns when ctx is done.
func RunOnChange(ctx context.Context, r *router.Router, run func() (paths []string), onIdle func()) {
	var watcher Watcher
	var paths []string
	ticks := time.Tick(rerunPollInterval)
	for {
		// The state is recorded first, so that an edit during run triggers another run. WatchFiles would repeat
		// the run for a file that was modified just before it.
		watcher.UpdateVersion(computeRoutingVersion(r))
		watcher.setFiles(paths, fingerprint.Compute(paths...))
		readPaths := run()
		if !slices.Equal(readPaths, paths) {
			paths = readPaths
			watcher.setFiles(paths, fingerprint.Compute(paths...))
		}
		onIdle()
		for !watcher.UpdateVersion(computeRoutingVersion(r)) && !watcher.HaveFilesChanged() {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
		}
	}
}

// computeRoutingVersion returns a string that changes with r's skills, manifests and configuration file.
func computeRoutingVersion(r *router.Router) string {
	view, err := r.View(router.Scope{})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(view.Snapshot.ID, fingerprint.Compute(view.ProjectPolicy().Files...),
		fingerprint.Compute(view.Config.Path))
}
