//go:build unix

package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
)

// timeCommands times the other commands with an existing index, in the order in which a new user might run them.
func (l *library) timeCommands(t *table, queries requests) {
	run := func(rounds int, row string, args ...string) {
		elapsed, memory := l.measureRounds(rounds, func(int) *exec.Cmd { return l.newCommand("skillroute", args...) })
		t.addCell(row, elapsed, formatMemory(memory))
	}
	timePlain := func(rounds int, command string, more ...string) {
		run(rounds, "`"+command+"`", append(strings.Fields(command), more...)...)
	}
	const reviewed = "speed-sample"
	writeFile(filepath.Join(l.skills, reviewed, "SKILL.md"),
		"---\nname: speed-sample\ndescription: Count lines. Use when asked how long a file is.\n---\nRun count.sh.\n")
	writeFile(filepath.Join(l.skills, reviewed, "count.sh"), "#!/bin/sh\nwc -l \"$1\"\n")
	waitForStableFingerprints()
	panicOnError(l.newRouteRunner(queries.short)(0).Run())

	l.clearCache("verdicts")
	run(1, "`list`, scanning every skill", "list")
	timePlain(3, "list")
	timePlain(3, "show", reviewed)
	timePlain(3, "scan")
	var scanned struct{ Skills []struct{ Digest string } }
	// its status is 1, for the script
	printed, _ := l.newCommand("skillroute", "scan", reviewed, "--format", "json").Output()
	panicOnError(json.Unmarshal(printed, &scanned))
	timePlain(1, "approve", reviewed, "--digest", scanned.Skills[0].Digest)
	timePlain(1, "revoke", reviewed)
	timePlain(3, "why", reviewed)
	timePlain(3, "doctor")
	timePlain(1, "snapshot save", filepath.Join(l.scratch, "snapshot.json"))
	timePlain(3, "check")
	var cases []string
	for i := range 1000 {
		cases = append(cases, queries.short[i%len(queries.short)])
	}
	writeFile(filepath.Join(l.scratch, "phrasings.json"), encodeLine(object{"should_not_trigger": cases}))
	run(3, "`test`, 1,000 phrasings", "test", filepath.Join(l.scratch, "phrasings.json"))
	timePlain(3, "feedback", queries.short[0], "--skill", reviewed)
	timePlain(3, "stats")
	timePlain(1, "setup", "--yes")
	timePlain(1, "project add", "sample", "--path", l.project, "--skills", reviewed)
	timePlain(1, "sync")
	timePlain(1, "eject", "--yes")
	timePlain(1, "init", "--skills-dir", l.skills)
}
