//go:build unix

package serve_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

const connectionCount = 16

// newBenchmarkEnv returns an environment with a copy of the directory $SKILLS, or else of the example skills.
func newBenchmarkEnv(b *testing.B) *testEnv {
	return newTestEnvWithLibrary(b, cmp.Or(os.Getenv("SKILLS"), "../../examples/skills"))
}

// loadRequests returns whole HTTP requests for the "query" of each JSON line in $REQUESTS, or for a few defaults.
func loadRequests() (all [][]byte) {
	queries := []string{"review this contract for risks", "why does the login test fail on CI?", "thanks, that is all",
		"turn these meeting notes into action items", "make a chart of revenue by month from this spreadsheet"}
	if path := os.Getenv("REQUESTS"); path != "" {
		queries = nil
		for line := range bytes.Lines(testutil.Must(os.ReadFile(path))) {
			var row struct{ Query string }
			panicOnError(json.Unmarshal(line, &row))
			queries = append(queries, row.Query)
		}
	}
	for _, query := range queries {
		body := testutil.Must(json.Marshal(map[string]string{"query": query}))
		all = append(all, fmt.Appendf(nil, "POST /route HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s",
			len(body), body))
	}
	return all
}

// generateLoad sends requests for period and returns their sorted latencies. If rate is positive, latency is measured
// from each request's scheduled time, so that a stall counts for every request that it delays.
func (s *server) generateLoad(all [][]byte, period time.Duration, rate float64) (latencies []time.Duration) {
	var mutex sync.Mutex
	var clients sync.WaitGroup
	start := time.Now()
	skipped := rand.IntN(len(all))
	for first := range connectionCount {
		clients.Go(func() {
			connection := testutil.Must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
			defer connection.Close()
			reader := bufio.NewReaderSize(connection, 64<<10)
			var clientLatencies []time.Duration
			for n := first; time.Since(start) < period; n += connectionCount {
				due := time.Now()
				if rate > 0 {
					due = start.Add(time.Duration(float64(n) / rate * float64(time.Second)))
					time.Sleep(time.Until(due))
				}
				testutil.Must(connection.Write(all[(skipped+n)%len(all)]))
				skipResponse(reader)
				clientLatencies = append(clientLatencies, time.Since(due))
			}
			mutex.Lock()
			defer mutex.Unlock()
			latencies = append(latencies, clientLatencies...)
		})
	}
	clients.Wait()
	slices.Sort(latencies)
	return latencies
}

// skipResponse reads one response more cheaply than net/http, whose cost on the same cores would inflate the ratio.
func skipResponse(reader *bufio.Reader) {
	line := func() []byte { return bytes.TrimSpace(testutil.Must(reader.ReadSlice('\n'))) }
	if status := line(); !bytes.HasSuffix(status, []byte("200 OK")) {
		panic(string(status))
	}
	length := -1
	for header := line(); len(header) > 0; header = line() {
		if value, found := bytes.CutPrefix(header, []byte("Content-Length: ")); found {
			length = testutil.Must(strconv.Atoi(string(value)))
		}
	}
	if length >= 0 {
		testutil.Must(reader.Discard(length))
		return
	}
	for chunk := int64(1); chunk > 0; testutil.Must(reader.Discard(int(chunk) + 2)) {
		chunk = testutil.Must(strconv.ParseInt(string(line()), 16, 32))
	}
}

func computeP99(latencies []time.Duration) float64 {
	return latencies[len(latencies)*99/100].Seconds() * 1000
}

// BenchmarkLoad alternates between the server and an empty handler in a separate process.
func BenchmarkLoad(b *testing.B) {
	const period = time.Second
	m := newBenchmarkEnv(b)
	all := loadRequests()
	actualServer := m.startServer()
	idle := m.startProcess(testutil.Must(os.Executable()), "as-idle-handler")
	// A skill is scanned on its first use.
	requireContains(b, actualServer.sendGet("/skills"), "200 ")
	health := [][]byte{[]byte("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")} // all of the server but the ranking
	var answered, unranked, baseline float64
	for b.Loop() {
		baseline += float64(len(idle.generateLoad(all, period, 0)))
		unranked += float64(len(actualServer.generateLoad(health, period, 0)))
		answered += float64(len(actualServer.generateLoad(all, period, 0)))
	}
	rate := answered / float64(b.N) / period.Seconds()
	b.ReportMetric(rate, "req/s")
	b.ReportMetric(answered/baseline, "of-idle-handler")
	b.ReportMetric(unranked/baseline, "health-of-idle-handler")
	b.ReportMetric(computeP99(actualServer.generateLoad(all, 5*period, rate/2)), "p99-ms-at-half")
	b.ReportMetric(computeP99(idle.generateLoad(all, 5*period, rate/2)), "idle-p99-ms")
}

// BenchmarkSwap reports the longest time from an in-place edit to a response that includes it.
func BenchmarkSwap(b *testing.B) {
	m := newBenchmarkEnv(b)
	s := m.startServer()
	edits := 0
	var longest time.Duration
	for b.Loop() {
		edits++
		mark := fmt.Sprintf("Edition %d.", edits)
		m.Write("skills/bonsai/SKILL.md", strings.Replace(bonsaiSkill, "care.", "care. "+mark, 1))
		longest = max(longest, waitForSubstring(b, func() string { return s.routeQuery("/bonsai") }, mark))
	}
	b.ReportMetric(float64(longest.Milliseconds()), "longest-ms")
}

// BenchmarkSoak runs full load while skills are added and removed, and reports memory after each third.
func BenchmarkSoak(b *testing.B) {
	const third = 20 * time.Second
	m := newBenchmarkEnv(b)
	all := loadRequests()
	s := m.startServer()
	metric := func(name string) float64 {
		return testutil.Must(strconv.ParseFloat(regexp.MustCompile(`(?m)^skillroute_` + name +
			` (.*)`).FindStringSubmatch(s.sendGet("/metrics"))[1], 64))
	}
	for n, phase := 0, 1; phase <= 3; phase++ {
		var loading sync.WaitGroup
		loading.Go(func() { s.generateLoad(all, third, 0) })
		for start := time.Now(); time.Since(start) < third; time.Sleep(100 * time.Millisecond) {
			n++
			m.Write(fmt.Sprintf("skills/bonsai-%d/SKILL.md", n),
				strings.Replace(bonsaiSkill, "bonsai", fmt.Sprint("bonsai-", n), 1))
			panicOnError(os.RemoveAll(m.Path(fmt.Sprintf("skills/bonsai-%d", n-20))))
			s.routeQuery(bonsaiRequest)
		}
		loading.Wait()
		resident := testutil.Must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(s.process.Pid)).Output())
		b.ReportMetric(testutil.Must(strconv.ParseFloat(string(bytes.TrimSpace(resident)), 64))/1024,
			fmt.Sprintf("resident-MiB-%d", phase))
		b.ReportMetric(metric("heap_goal_bytes")/(1<<20), fmt.Sprintf("heap-goal-MiB-%d", phase))
	}
	b.ReportMetric(metric("snapshot_swaps_total"), "swaps")
}
