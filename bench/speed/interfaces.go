//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/skillroute/skillroute"
	"github.com/skillroute/skillroute/internal/testutil"
)

// timeInterfaces times a request to a router that is already running, as each kind of caller sees it.
func (l *library) timeInterfaces(t *table, queries requests) {
	for _, client := range []struct {
		name string
		open func() (send func(string), stop func())
	}{{"Go", l.openGoClient}, {"`route --batch`", l.openBatchClient}, {"MCP `draft`", l.openMCPClient},
		{"HTTP", l.openHTTPClient}} {
		send, stop := client.open()
		t.addCell(client.name, timeWarmRequests(send, queries.short), "")
		t.addCell(client.name+", a page", timeWarmRequests(send, queries.long), "")
		stop()
	}
	url, stop := l.startServer()
	defer stop()
	for _, client := range [][2]string{{"Python", l.skills}, {"Python by URL", url}} {
		t.addCell(client[0], l.timePython(client[1], queries.short), "")
		t.addCell(client[0]+", a page", l.timePython(client[1], queries.long), "")
	}
}

// timeWarmRequests returns the median time of send over requests. It omits the first pass, in which skills are scanned.
func timeWarmRequests(send func(string), requests []string) time.Duration {
	var times []time.Duration
	for _, request := range slices.Repeat(requests, 6) {
		start := time.Now()
		send(request)
		times = append(times, time.Since(start))
	}
	return computeMedian(times[len(requests):])
}

func (l *library) openGoClient() (send func(string), stop func()) {
	panicOnError(os.Setenv("SKILLROUTE_HOME", l.own))
	router := testutil.Must(skillroute.Open(skillroute.Options{SkillDirs: []string{l.skills}, WorkDir: l.project}))
	return func(request string) {
		testutil.Must(router.Route(skillroute.Request{Query: request}))
	}, func() { panicOnError(router.Close()) }
}

// startCommand starts a long-running command, and returns its standard input and output.
func (l *library) startCommand(args ...string) (in io.Writer, out *bufio.Reader, stop func()) {
	command := l.newCommand("skillroute", args...)
	command.Stderr = nil
	in = testutil.Must(command.StdinPipe())
	out = bufio.NewReader(testutil.Must(command.StdoutPipe()))
	panicOnError(command.Start())
	return in, out, func() { panicOnError(command.Process.Signal(syscall.SIGTERM)); _ = command.Wait() }
}

// requireSubstring panics unless response contains substring, so that an error is not timed as a result.
func requireSubstring(response, substring string) {
	if !strings.Contains(response, substring) {
		log.Panicf("no %s in %s", substring, response)
	}
}

func (l *library) openBatchClient() (send func(string), stop func()) {
	in, out, stop := l.startCommand("route", "--batch")
	return func(request string) {
		testutil.Must(io.WriteString(in, encodeLine(object{"query": request})))
		requireSubstring(testutil.Must(out.ReadString('\n')), `"results"`)
	}, stop
}

func (l *library) openMCPClient() (send func(string), stop func()) {
	in, out, stop := l.startCommand("mcp", "--mode", "five")
	id := 0
	call := func(method string, params object) string {
		id++
		testutil.Must(io.WriteString(in, encodeLine(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})))
		return testutil.Must(out.ReadString('\n'))
	}
	call("initialize", object{"protocolVersion": "2025-11-25", "capabilities": object{},
		"clientInfo": object{"name": "speed", "version": "1"}})
	testutil.Must(io.WriteString(in, encodeLine(object{"jsonrpc": "2.0", "method": "notifications/initialized"})))
	return func(request string) {
		requireSubstring(call("tools/call", object{"name": "draft", "arguments": object{"need": request}}), "starters")
	}, stop
}

func (l *library) startServer() (url string, stop func()) {
	_, out, stop := l.startCommand("serve", "--port", "0")
	announced := strings.Fields(testutil.Must(out.ReadString('\n')))
	return announced[len(announced)-1], stop
}

func (l *library) openHTTPClient() (send func(string), stop func()) {
	url, stop := l.startServer()
	return func(request string) {
		response := testutil.Must(http.Post(url+"/route", "application/json",
			strings.NewReader(encodeLine(object{"query": request}))))
		defer response.Body.Close()
		requireSubstring(string(testutil.Must(io.ReadAll(response.Body))), `"results"`)
	}, stop
}

// runPython runs one of the scripts in bench on some requests, and decodes what it prints.
func (l *library) runPython(script, source string, requests []string, printed any) {
	file := filepath.Join(l.scratch, "requests.json")
	writeFile(file, encodeLine(requests))
	command := exec.Command(testutil.Must(exec.LookPath(*python)), testutil.Must(filepath.Abs(script)), source, file)
	command.Dir = l.project
	command.Stderr = os.Stderr
	command.Env = append(l.buildEnvironment(), "PATH="+os.Getenv("PATH"), "PYTHONDONTWRITEBYTECODE=1",
		"PYTHONPATH="+testutil.Must(filepath.Abs("sdk/python/src")),
		"SKILLROUTE_BINARY="+filepath.Join(l.scratch, "skillroute"))
	panicOnError(json.Unmarshal(testutil.Must(command.Output()), printed))
}

func (l *library) timePython(source string, requests []string) (elapsed time.Duration) {
	l.runPython("bench/sdk.py", source, requests, &elapsed)
	return elapsed
}

// timePeers times search engines beside the Go API.
func (l *library) timePeers(t *table, queries requests) {
	send, stop := l.openGoClient()
	defer stop()
	baseline := timeWarmRequests(send, queries.short)
	t.addCell("skillroute", baseline, "")
	var engines []struct {
		Name         string
		Build, Query time.Duration
	}
	l.runPython("bench/peers.py", l.skills, queries.short, &engines)
	for _, engine := range engines {
		t.addCell(engine.Name, engine.Query, formatRatio(engine.Query, baseline))
	}
	for _, engine := range engines {
		t.addCell("Building for "+engine.Name, engine.Build, "")
	}
}
