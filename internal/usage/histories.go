package usage

import (
	"context"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/store"
)

// callHistories caches each tool's call history: the stored calls, plus this process's later ones.
type callHistories struct {
	mutex     sync.Mutex
	byTool    map[string]store.History
	firstLoad sync.Once
	loadedAt  time.Time
}

func (h *callHistories) addCall(call *store.Outcome) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.byTool == nil {
		h.byTool = map[string]store.History{}
	}
	h.byTool[call.Capability] = h.byTool[call.Capability].AddCall(call)
}

// GetHistories returns the call history of each of tools. Only the first call waits for the store; later calls load
// other processes' outcomes in the background.
func (r *Recorder) GetHistories(tools []string) []store.History {
	cache := &r.histories
	now := time.Now()
	cache.firstLoad.Do(func() { r.options.Store.RunBestEffort(store.RequestTimeout, r.LoadHistories) })
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if now.Sub(cache.loadedAt) > time.Second {
		cache.loadedAt = now
		go r.options.Store.RunBestEffort(store.BackgroundTimeout, r.LoadHistories)
	}
	histories := make([]store.History, len(tools))
	for i, tool := range tools {
		histories[i] = cache.byTool[tool]
	}
	return histories
}

// LoadHistories replaces the cached call histories with the stored ones, merged with the unsaved calls.
func (r *Recorder) LoadHistories(ctx context.Context) error {
	// A flush must not move calls into the store between the read and the merge.
	r.flushMutex.Lock()
	defer r.flushMutex.Unlock()
	stored, err := r.options.Store.ListHistories(ctx)
	if err != nil {
		return err
	}
	byTool := map[string]store.History{}
	for _, history := range stored {
		byTool[history.Tool] = history
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, call := range r.pending {
		if call.IsRated() && call.ID > byTool[call.Capability].LastCall {
			byTool[call.Capability] = byTool[call.Capability].AddCall(&call)
		}
	}
	r.histories.mutex.Lock()
	defer r.histories.mutex.Unlock()
	for tool, cached := range r.histories.byTool {
		if r.isSpooling && cached.LastCall > byTool[tool].LastCall {
			byTool[tool] = cached
		}
	}
	r.histories.byTool = byTool
	r.histories.loadedAt = time.Now()
	return nil
}
