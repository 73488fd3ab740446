package store

import (
	"context"
	"fmt"
	"time"
)

// Timeouts for a locked or remote store.
const (
	// RequestTimeout applies where a response waits for the store.
	RequestTimeout = 500 * time.Millisecond
	// BackgroundTimeout applies to all other operations.
	BackgroundTimeout = 5 * time.Second
)

// RunWithTimeout runs operation in a goroutine and returns an error after timeout, while operation may continue. A
// context deadline is not sufficient, because the driver blocks when the database server is unresponsive.
func RunWithTimeout[T any](s *Store, timeout time.Duration, operation func(context.Context) (T, error)) (T, error) {
	type completion struct {
		result T
		err    error
	}
	done := make(chan completion, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), timeout+10*time.Second)
		defer cancel()
		result, err := operation(ctx)
		done <- completion{result, err}
	}()
	select {
	case completed := <-done:
		return completed.result, completed.err
	case <-time.After(timeout):
		var zero T
		return zero, s.wrapError(fmt.Errorf("no answer in %s", timeout))
	}
}

// RunBestEffort is RunWithTimeout for an operation whose error no caller could act on.
func (s *Store) RunBestEffort(timeout time.Duration, operation func(context.Context) error) {
	_, _ = RunWithTimeout(s, timeout, func(ctx context.Context) (any, error) { return nil, operation(ctx) })
}
