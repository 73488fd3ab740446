package httpserver

import (
	"bufio"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

var latencyBounds = [...]float64{0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5}

// metrics has no label that a client chooses, so its size is fixed.
type metrics struct {
	endpoints          []*endpointCounts
	matched, unmatched atomic.Uint64
}

type endpointCounts struct {
	pattern       string
	statuses      [600]atomic.Uint64
	buckets       [len(latencyBounds) + 1]atomic.Uint64
	totalDuration atomic.Int64
}

func (m *metrics) registerEndpoint(pattern string) *endpointCounts {
	counts := &endpointCounts{pattern: pattern}
	m.endpoints = append(m.endpoints, counts)
	return counts
}

func (m *metrics) recordRoute(matched bool) {
	if matched {
		m.matched.Add(1)
	} else {
		m.unmatched.Add(1)
	}
}

func (c *endpointCounts) recordRequest(status int, duration time.Duration) {
	bucket, _ := slices.BinarySearch(latencyBounds[:], duration.Seconds())
	c.statuses[min(status, len(c.statuses)-1)].Add(1)
	c.buckets[bucket].Add(1)
	c.totalDuration.Add(int64(duration))
}

// handleMetrics writes the Prometheus text format directly, because the client library would add a millisecond to every
// start of the binary.
func (s *Server) handleMetrics(w http.ResponseWriter, _ *http.Request) error {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	out := bufio.NewWriter(w)
	var name string
	family := func(suffix, kind, help string) {
		name = "skillroute_" + suffix
		fmt.Fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
	}
	sample := func(value any, labels string, args ...any) {
		fmt.Fprintf(out, "%s%s %v\n", name, fmt.Sprintf(labels, args...), value)
	}

	family("http_requests_total", "counter", "Requests answered.")
	for _, e := range s.metrics.endpoints {
		for status := range e.statuses {
			if n := e.statuses[status].Load(); n > 0 {
				sample(n, `{endpoint=%q,status="%d"}`, e.pattern, status)
			}
		}
	}
	family("http_request_duration_seconds", "histogram", "Time spent on a request.")
	for _, e := range s.metrics.endpoints {
		if e.totalDuration.Load() == 0 {
			continue
		}
		total := uint64(0)
		for i, bound := range latencyBounds {
			total += e.buckets[i].Load()
			sample(total, `_bucket{endpoint=%q,le="%g"}`, e.pattern, bound)
		}
		total += e.buckets[len(latencyBounds)].Load()
		sample(total, `_bucket{endpoint=%q,le="+Inf"}`, e.pattern)
		sample(time.Duration(e.totalDuration.Load()).Seconds(), "_sum{endpoint=%q}", e.pattern)
		sample(total, "_count{endpoint=%q}", e.pattern)
	}
	family("routes_total", "counter", "Requests routed, by whether any skill was selected.")
	sample(s.metrics.matched.Load(), `{result="skill"}`)
	sample(s.metrics.unmatched.Load(), `{result="none"}`)
	family("snapshot_swaps_total", "counter", "Changes to the skills that were taken up.")
	sample(s.views.ChangeCount(), "")
	if view, err := s.views.PeekView(); err == nil {
		family("skills", "gauge", "Skills loaded.")
		sample(view.Library().Size, "")
		family("info", "gauge", "The version, and the current snapshot.")
		sample(1, "{version=%q,snapshot=%q}", s.options.Version, view.Snapshot.ID)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	family("heap_bytes", "gauge", "Heap in use, garbage included.")
	sample(memory.HeapAlloc, "")
	family("heap_goal_bytes", "gauge", "Heap size at which garbage is next collected.")
	sample(memory.NextGC, "")
	family("goroutines", "gauge", "Goroutines.")
	sample(runtime.NumGoroutine(), "")
	_ = out.Flush() // fails only if the client has disconnected
	return nil
}
