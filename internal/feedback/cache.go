package feedback

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/store"
)

// indexCache holds the current index, and the examples that this process has not yet compiled into it.
type indexCache struct {
	mutex           sync.Mutex
	compiled        *feedbackIndex
	recent          []decodedExample
	unsaved         []store.Example
	fileFingerprint fingerprint.Fingerprint // of the index file
	checkedAt       time.Time
	isPolling       bool
	isReachable     bool
}

// usesIndexFile reports whether the index is cached in a file. It cannot be if other machines write the examples.
func (l *Learner) usesIndexFile() bool { return !l.store.IsShared() && l.cacheDir != "" }

func (l *Learner) getIndexPath() string { return filepath.Join(l.cacheDir, "lessons") }

// getPreviousPath returns the location of the index file while the examples are being changed.
func (l *Learner) getPreviousPath() string { return l.getIndexPath() + ".former" }

func (l *Learner) newIndexLock() *flock.Flock { return flock.New(l.getIndexPath() + ".lock") }

func openIndex(path string) *feedbackIndex { return readIndex(mmapfile.Open(path, getIndexVersion())) }

// loadExamples returns the current index, which may be nil, and the examples that are not yet in it.
func (l *Learner) loadExamples() (*feedbackIndex, []decodedExample) {
	cache := &l.cache
	if l.usesIndexFile() {
		l.syncWithFile()
	} else {
		l.syncWithStore()
	}
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	return cache.compiled, cache.recent
}

func (l *Learner) syncWithFile() {
	cache := &l.cache
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if _, err := os.Stat(l.store.Path()); err != nil {
		cache.compiled, cache.fileFingerprint = nil, fingerprint.Unstable
		_ = mmapfile.Remove(l.getIndexPath()) // or it would be used with the next store
		return
	}
	current := fingerprint.ComputeStable(l.getIndexPath())
	if current != fingerprint.Unstable && current == cache.fileFingerprint {
		return
	}
	found := openIndex(l.getIndexPath())
	if found == nil {
		found, current = l.openPreviousIndex(), fingerprint.Unstable
	}
	if found == nil && time.Since(cache.checkedAt) > time.Second {
		// The cache was deleted, the model has changed, or a writer was killed. If the store is slow, the request
		// is routed without the examples.
		const compileTimeout = 200 * time.Millisecond
		start := time.Now()
		found, _ = store.RunWithTimeout(l.store, compileTimeout, func(ctx context.Context) (*feedbackIndex, error) {
			return l.recompileIndex(ctx, nil)
		})
		cache.checkedAt = time.Now()
		if found == nil && cache.checkedAt.Sub(start) >= compileTimeout {
			l.isCompileDue.Store(true) // every short-lived process may exit before it finishes
		}
	}
	if found != nil {
		cache.compiled, cache.fileFingerprint = found, current
	}
}

// openPreviousIndex returns the previous index if a writer holds the lock, and otherwise nil.
func (l *Learner) openPreviousIndex() *feedbackIndex {
	previous := openIndex(l.getPreviousPath())
	if previous == nil {
		return nil
	}
	lock := l.newIndexLock()
	defer lock.Close()
	if isFree, err := lock.TryRLock(); isFree || err != nil {
		return nil
	}
	return previous
}

// VerifyIndex compiles the index file if it is missing or does not match the store, as after a restored backup.
func (l *Learner) VerifyIndex(ctx context.Context) error {
	if _, err := os.Stat(l.store.Path()); errors.Is(err, os.ErrNotExist) || !l.usesIndexFile() {
		return nil
	}
	_, err := l.recompileIndex(ctx, nil)
	return err
}

// CompileIfMissing is VerifyIndex, unless the index file exists.
func (l *Learner) CompileIfMissing(ctx context.Context) error {
	if _, err := os.Stat(l.getIndexPath()); err != nil {
		return l.VerifyIndex(ctx)
	}
	return nil
}

// TakeCompileRequest reports whether compiling the index has timed out since the last call. If so, another process
// should call CompileIfMissing.
func (l *Learner) TakeCompileRequest() bool { return l.isCompileDue.Swap(false) }

// syncWithStore polls the store, because other machines write the examples. Only the first poll blocks for long.
func (l *Learner) syncWithStore() {
	const interval = 400 * time.Millisecond
	cache := &l.cache
	cache.mutex.Lock()
	isFirst := cache.checkedAt.IsZero()
	isStale := time.Since(cache.checkedAt) > 2*interval && cache.isReachable
	isDue := !cache.isPolling && time.Since(cache.checkedAt) > interval
	cache.isPolling = cache.isPolling || isDue
	cache.mutex.Unlock()
	switch {
	case isDue && isFirst:
		l.store.RunBestEffort(store.RequestTimeout, l.pollExamples)
	case isDue && isStale: // the cached index may be very stale
		l.store.RunBestEffort(20*time.Millisecond, l.pollExamples)
	case isDue:
		go l.store.RunBestEffort(store.BackgroundTimeout, l.pollExamples)
	}
}

func (l *Learner) pollExamples(ctx context.Context) error {
	cache := &l.cache
	cache.mutex.Lock()
	cached := cache.compiled
	cache.mutex.Unlock()
	var compiled *feedbackIndex
	version, err := l.store.GetExamplesVersion(ctx)
	if err == nil && (cached == nil || version != cached.examplesVersion) {
		compiled, err = l.recompileIndex(ctx, nil)
	}
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	cache.isPolling = false
	cache.checkedAt = time.Now()
	cache.isReachable = err == nil
	if compiled != nil {
		cache.compiled = compiled
	}
	return err
}

// recompileIndex applies change to the stored examples, unless it is nil, and returns their index. The file is
// renamed meanwhile, so a killed writer leaves no index rather than a stale one.
func (l *Learner) recompileIndex(ctx context.Context, change func() error) (*feedbackIndex, error) {
	isOnDisk := l.usesIndexFile() && os.MkdirAll(l.cacheDir, 0o700) == nil
	if isOnDisk {
		lock := l.newIndexLock()
		if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
			return nil, fmt.Errorf("another process is changing the feedback examples: %w", err)
		}
		defer lock.Close()
	}
	var changeErr error
	if change != nil {
		if isOnDisk {
			_ = mmapfile.Rename(l.getIndexPath(), l.getPreviousPath())
		}
		changeErr = change()
	}
	version, err := l.store.GetExamplesVersion(ctx)
	if err != nil {
		return nil, cmp.Or(changeErr, err)
	}
	if isOnDisk && change == nil {
		if cached := openIndex(l.getIndexPath()); cached != nil && cached.examplesVersion == version {
			return cached, nil
		}
	}
	records, err := l.store.ListExamples(ctx, maxExamples)
	if err != nil {
		return nil, cmp.Or(changeErr, err)
	}
	content := compileIndex(version, records)
	if isOnDisk {
		_ = textfile.Replace(l.getIndexPath(), content, 0o600) // on failure, the next process compiles it
		_ = mmapfile.Remove(l.getPreviousPath())
	}
	return readIndex(mmapfile.FromBytes(content, getIndexVersion())), changeErr
}

// updateExamples is recompileIndex for a change that must take effect in this process immediately.
func (l *Learner) updateExamples(ctx context.Context, change func() error) error {
	compiled, err := l.recompileIndex(ctx, change)
	if compiled != nil {
		l.cache.mutex.Lock()
		defer l.cache.mutex.Unlock()
		l.cache.compiled = compiled
	}
	return err
}

// discardIndex deletes a corrupt index file.
func (l *Learner) discardIndex() {
	l.cache.mutex.Lock()
	defer l.cache.mutex.Unlock()
	l.cache.checkedAt = time.Time{}
	l.cache.compiled, l.cache.fileFingerprint = nil, fingerprint.Unstable
	_ = mmapfile.Remove(l.getIndexPath())
}
