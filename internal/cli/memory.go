package cli

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// Heap reserves for reserveHeap.
const (
	serverHeapReserve   = 16 << 20 // a server's heap of a few MiB would be collected every hundred requests
	diagnoseHeapReserve = 32 << 20 // for commands that read every skill
)

// gcSettings is the input of updateGCPercent.
var gcSettings struct {
	sync.Mutex
	isLargeBuild bool
	reserveBytes uint64
}

// getDefaultGCPercent returns the value of GOGC. Its caller must set the percentage afterwards.
var getDefaultGCPercent = sync.OnceValue(func() int { return debug.SetGCPercent(100) })

// updateGCPercent calls change with gcSettings locked, and then sets the GC percentage from it.
func updateGCPercent(change func()) {
	const largeBuildPercent, minHeapBytes = 20, 4 << 20
	gcSettings.Lock()
	defer gcSettings.Unlock()
	change()
	percent := getDefaultGCPercent()
	if gcSettings.isLargeBuild {
		percent = largeBuildPercent
	}
	if percent >= 0 && gcSettings.reserveBytes > 0 {
		liveHeap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(liveHeap)
		percent += int(uint64(100+percent) * gcSettings.reserveBytes / max(liveHeap[0].Value.Uint64(), minHeapBytes))
	}
	debug.SetGCPercent(percent)
}

// reserveHeap paces the garbage collector as if the live heap were reserveBytes larger. A fixed GC percentage would
// multiply a large heap, so the percentage is recomputed after each collection.
func reserveHeap(reserveBytes uint64) {
	updateGCPercent(func() { gcSettings.reserveBytes = reserveBytes })
	runtime.AddCleanup(new(*byte), reserveHeap, reserveBytes)
}

// limitBuildHeap lowers the GC percentage before a large index build. Most of a build's memory is live and has no
// pointers, so frequent collections are cheap.
func limitBuildHeap(skillCount int) {
	if skillCount > 1000 {
		updateGCPercent(func() { gcSettings.isLargeBuild = true })
	}
}

// restoreGCPercent reverts limitBuildHeap, for a command that keeps running after its build.
func restoreGCPercent() { updateGCPercent(func() { gcSettings.isLargeBuild = false }) }

// releaseBuildMemory returns the memory of a large index build to the operating system. An idle process would
// otherwise retain it for minutes.
func releaseBuildMemory(skillCount int) {
	if skillCount > 100 {
		for _, delay := range []time.Duration{time.Second, 10 * time.Second} {
			time.AfterFunc(delay, debug.FreeOSMemory)
		}
	}
}
