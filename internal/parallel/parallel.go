// Package parallel owns the parallel for loop.
package parallel

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls a body for each i in [0, n), and returns when all calls have returned. Each worker calls newBody once, so
// a body may own scratch buffers. One worker is started for every perWorker iterations. A worker's panic, including a
// fault on a mapped file, is raised again in the caller, where it can be recovered.
func For(n, perWorker int, newBody func() func(i int)) {
	var next atomic.Int64
	batch := max(perWorker/8, 1)
	var failure atomic.Pointer[any]
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				failure.Store(&cause)
			}
		}()
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		body := newBody()
		for {
			end := int(next.Add(int64(batch)))
			if end-batch >= n {
				return
			}
			for i := end - batch; i < min(end, n); i++ {
				body(i)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/perWorker) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}
