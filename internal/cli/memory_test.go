package cli

import (
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

func TestReserveHeap_BoundsHeapGoal(t *testing.T) {
	const reserve, allocationSize = 16 << 20, 64 << 20
	readHeadroom := func() int {
		samples := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}, {Name: "/gc/heap/live:bytes"}}
		metrics.Read(samples)
		return int(samples[0].Value.Uint64()) - 2*int(samples[1].Value.Uint64())
	}
	reserveHeap(reserve)
	if getDefaultGCPercent() != 100 {
		t.Skip("GOGC is not 100")
	}
	if headroom := readHeadroom(); headroom < reserve {
		t.Errorf("headroom of a small heap = %d, expected at least %d", headroom, reserve)
	}
	allocation := make([]byte, allocationSize)
	testutil.WaitUntil(t, "the headroom of a large heap is twice the reserve", func() bool {
		runtime.GC()
		headroom := readHeadroom()
		return reserve < headroom && headroom < 3*reserve
	})
	runtime.KeepAlive(allocation)
}
