package mcp_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

// newCallTimer returns a function that times one call of tool, with minimal client overhead.
func (c *client) newCallTimer(tool string, arguments ...object) func() time.Duration {
	var requests [][]byte
	for _, input := range arguments {
		requireNotContains(c, c.callTool(tool, input), `"error":`)
		params := object{"name": tool, "arguments": input}
		c.addEnvelope(params)
		requests = append(requests, []byte(encodeJSON(object{
			"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": params,
		})+"\n"))
	}
	_ = c.out.SetReadDeadline(time.Time{})
	sent := 0
	return func() time.Duration {
		sent++
		startTime := time.Now()
		_, _ = c.in.Write(requests[sent%len(requests)])
		if _, err := c.lines.ReadBytes('\n'); err != nil {
			c.Fatal(err)
		}
		return time.Since(startTime)
	}
}

// measureMedians runs the timers in turn and returns the median of each, in milliseconds.
func measureMedians(b *testing.B, timers ...func() time.Duration) (medians []float64) {
	samples := make([][]time.Duration, len(timers))
	for b.Loop() {
		for i, timer := range timers {
			samples[i] = append(samples[i], timer())
		}
	}
	for _, durations := range samples {
		slices.Sort(durations)
		medians = append(medians, durations[len(durations)/2].Seconds()*1000)
	}
	b.ReportMetric(0, "ns/op")
	return medians
}

// BenchmarkCall reports the latency added to a call, compared with a direct connection to the same server.
func BenchmarkCall(b *testing.B) {
	binary := testutil.Binary(b)
	for _, revision := range []string{sessionRevision, statelessRevision} {
		for _, size := range []int{10, 100_000} {
			b.Run(fmt.Sprintf("%s/%dB", revision, size), func(b *testing.B) {
				h := newHome(b)
				servers := h.writeServers(object{"s": newFakeEntry()})
				input := object{"message": strings.Repeat("x", size)}
				through := func(mode string) *client {
					return h.connectTo(h.newCommand(binary, "mcp", "--mode", mode, "--servers", servers), revision,
						object{})
				}
				medians := measureMedians(b,
					h.connectTo(h.newCommand(getExecutable(), "fake"), sessionRevision, object{}).newCallTimer("echo",
						input),
					through("transparent").newCallTimer("s__echo", input),
					through("five").newCallTimer("call", object{"tool": "s__echo", "args": input}))
				b.ReportMetric(medians[0], "direct-ms")
				b.ReportMetric(medians[1]-medians[0], "transparent-added-ms")
				b.ReportMetric(medians[2]-medians[0], "five-added-ms")
			})
		}
	}
}

// BenchmarkSearch reports the latency of a search, the time to a new process's first response, and resident memory, for
// the library in $SKILLS.
func BenchmarkSearch(b *testing.B) {
	binary := testutil.Binary(b)
	h := newHome(b)
	library, _ := filepath.Abs(cmp.Or(os.Getenv("SKILLS"), "../../examples/skills"))
	var queries []object
	for _, query := range []string{
		"fill in a PDF form and merge it with two others",
		"why does my kubernetes pod keep restarting after the deploy",
		"review this contract for risks",
		"write unit tests for the payment module, then open a pull request",
		"make a bar chart of monthly sales from this spreadsheet",
	} {
		queries = append(queries, object{"need": query})
	}
	start := func() *client {
		return h.connectTo(h.newCommand(binary, "mcp", "--skills-dir", library), sessionRevision, object{})
	}
	cold := start()
	cold.callTool("draft", queries[0])
	time.Sleep(2 * time.Second)
	afterBuild := cold.readResidentMiB()
	cold.closeConnection()

	warm := start()
	searchTimer := warm.newCallTimer("draft", queries...)
	medians := measureMedians(b, h.connectTo(h.newCommand(getExecutable(), "fake"), sessionRevision,
		object{}).newCallTimer("echo", queries[0]), searchTimer)
	b.ReportMetric(medians[0], "direct-echo-ms")
	b.ReportMetric(medians[1], "draft-ms")

	b.ReportMetric(warm.readResidentMiB(), "resident-MiB")
	b.ReportMetric(afterBuild, "resident-after-build-MiB")

	var firstResponseTimes []time.Duration
	for range 11 {
		startTime := time.Now()
		c := start()
		c.callTool("draft", queries[0])
		firstResponseTimes = append(firstResponseTimes, time.Since(startTime))
		c.closeConnection()
	}
	slices.Sort(firstResponseTimes)
	b.ReportMetric(firstResponseTimes[len(firstResponseTimes)/2].Seconds()*1000, "first-answer-ms")
}

func (c *client) readResidentMiB() float64 {
	resident, _ := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(c.cmd.Process.Pid)).Output()
	kibibytes, _ := strconv.Atoi(strings.TrimSpace(string(resident)))
	return float64(kibibytes) / 1024
}
