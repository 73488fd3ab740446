//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/testutil"
)

// timeRouting times the processes that run on every prompt.
func (l *library) timeRouting(t *table, queries requests) {
	build, memory := l.timeFirstBuild()
	transcript := l.writeTranscript(queries)
	each := timeInterleaved(func(int) *exec.Cmd { return l.newCommand("empty") }, l.newRouteRunner(queries.short),
		l.newRouteRunner(queries.long),
		l.newHookRunner(queries.short, transcript), l.newHookRunner(queries.long, transcript))
	t.addCell("An empty Go program", each[0], "")
	for i, row := range []string{"`route`", "`route`, a page", "`hook`", "`hook`, a page"} {
		t.addCell(row, each[i+1], formatRatio(each[i+1], each[0]))
	}
	t.addCell("`route` after one edit", l.timeRouteAfterEdit(queries.short), "")
	t.addCell("`route` with no index", build, formatMemory(memory))
}

// measureRounds runs next for rounds, and returns the median time and the peak memory.
func (l *library) measureRounds(rounds int, next runner) (elapsed time.Duration, memory int64) {
	times := make([]time.Duration, rounds)
	for round := range times {
		var used int64
		testutil.Must(fmt.Sscan(string(testutil.Must(l.newCommand("measure", next(round).Args...).Output())),
			&times[round], &used))
		memory = max(memory, used)
	}
	return computeMedian(times), memory
}

// runner makes the command for one round.
type runner func(round int) *exec.Cmd

func (l *library) timeFirstBuild() (elapsed time.Duration, memory int64) {
	return l.measureRounds(3, func(int) *exec.Cmd {
		l.clearCache("index")
		return l.newCommand("skillroute", "route", "hello")
	})
}

func (l *library) newRouteRunner(requests []string) runner {
	return func(round int) *exec.Cmd {
		return l.newCommand("skillroute", "route", "--format", "json", "--", requests[round%len(requests)])
	}
}

// writeTranscript writes 50 MB of Claude Code turns, each with four reads of a 20 kB file, and returns the path.
func (l *library) writeTranscript(queries requests) string {
	var transcript strings.Builder
	appendMessage := func(role string, content any) {
		transcript.WriteString(encodeLine(object{"type": role, "cwd": l.project,
			"message": object{"role": role, "content": content}}))
	}
	result := json.RawMessage(`[{"type": "tool_result", "content": "` + strings.Repeat("const a = 1;  ", 1500) + `"}]`)
	for turn := 0; transcript.Len() < 50e6; turn++ {
		appendMessage("user", queries.short[turn%len(queries.short)])
		for _, file := range []string{"page.tsx", "api.ts", "schema.sql", "README.md"} {
			input := object{"file_path": filepath.Join(l.project, "src", file)}
			appendMessage("assistant", []object{{"type": "tool_use", "name": "Read", "input": input}})
			appendMessage("user", result)
		}
		appendMessage("assistant", []object{{"type": "text", "text": queries.long[turn%len(queries.long)]}})
	}
	path := filepath.Join(l.home, "transcript.jsonl")
	writeFile(path, transcript.String())
	return path
}

func (l *library) newHookRunner(requests []string, transcript string) runner {
	return func(round int) *exec.Cmd {
		input := filepath.Join(l.scratch, "hook.json")
		writeFile(input, encodeLine(object{"session_id": fmt.Sprint(round / 10), "cwd": l.project,
			"hook_event_name": "UserPromptSubmit",
			"transcript_path": transcript, "prompt": requests[round%len(requests)]}))
		command := l.newCommand("skillroute", "hook", "--for", "claude")
		command.Stdin = testutil.Must(os.Open(input))
		return command
	}
}

// timeInterleaved interleaves runners and returns the median time of each. It omits the first pass, which fills the
// scan
// cache as a user's earlier prompts would.
func timeInterleaved(runners ...runner) (each []time.Duration) {
	const rounds = 200
	times := make([][]time.Duration, len(runners))
	for round := range 2 * rounds {
		for i, next := range runners {
			command := next(round)
			start := time.Now()
			panicOnError(command.Run())
			times[i] = append(times[i], time.Since(start))
		}
	}
	for _, all := range times {
		each = append(each, computeMedian(all[rounds:]))
	}
	return each
}

func (l *library) timeRouteAfterEdit(requests []string) time.Duration {
	elapsed, _ := l.measureRounds(9, func(round int) *exec.Cmd {
		path := filepath.Join(l.skills, l.names[round%len(l.names)], "SKILL.md")
		writeFile(path, string(testutil.Must(os.ReadFile(path)))+"\nOne more line.\n")
		waitForStableFingerprints()
		return l.newRouteRunner(requests)(0)
	})
	return elapsed
}
