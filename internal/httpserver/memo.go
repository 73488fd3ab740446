package httpserver

import (
	"slices"
	"sync"

	"github.com/skillroute/skillroute/internal/router"
)

// memo caches a computed value per view, for a few views of the most recently requested snapshot.
type memo[T any] struct {
	mutex  sync.Mutex
	recent []memoized[T]
}

type memoized[T any] struct {
	view  *router.View
	value T
}

func (m *memo[T]) getOrCompute(view *router.View, compute func() (T, error)) (T, error) {
	const maxValue = 8
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, cached := range m.recent {
		if cached.view == view {
			return cached.value, nil
		}
	}
	m.recent = slices.DeleteFunc(m.recent, func(cached memoized[T]) bool {
		return cached.view.Snapshot.ID != view.Snapshot.ID || cached.view.Scope == view.Scope
	})
	value, err := compute()
	if err == nil {
		m.recent = append(slices.Delete(m.recent, 0, max(len(m.recent)+1-maxValue, 0)), memoized[T]{view, value})
	}
	return value, err
}
