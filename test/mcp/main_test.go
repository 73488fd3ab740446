// Package mcp_test drives `skillroute mcp` as a separate process, as a host does.
package mcp_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skillroute/skillroute/internal/cli"
	"github.com/skillroute/skillroute/internal/testutil"
)

// waitTimeout limits the wait for a message. It is long, since only a failing test reaches it.
const waitTimeout = 60 * time.Second

const (
	sessionRevision   = "2025-11-25"
	statelessRevision = "2026-07-28"
)

// The test binary is also skillroute, so that -race reaches it, and the fake server, according to its first argument.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "fake":
		runFake(os.Args[2:])
	case len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-"):
		os.Exit(cli.Main())
	default:
		testutil.Main(m)
	}
}

func getExecutable() string {
	path, _ := os.Executable()
	return path
}

type object = map[string]any

func encodeJSON(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

// getField returns the value at a path such as "content.0.text": a string decoded, any other value as the JSON that was
// sent, and "" if it is absent.
func getField(document, path string) string {
	raw := json.RawMessage(document)
	for step := range strings.SplitSeq(path, ".") {
		var members map[string]json.RawMessage
		var items []json.RawMessage
		if index, err := strconv.Atoi(step); err == nil && json.Unmarshal(raw, &items) == nil && index < len(items) {
			raw = items[index]
		} else {
			_ = json.Unmarshal(raw, &members)
			raw = members[step]
		}
	}
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return text
	}
	return string(raw)
}

// getFields returns the value at path in every item of list.
func getFields(list, path string) (values []string) {
	var items []json.RawMessage
	_ = json.Unmarshal([]byte(list), &items)
	for _, item := range items {
		values = append(values, getField(string(item), path))
	}
	return values
}

func getText(response string) string { return getField(response, "result.content.0.text") }

func requireEqual(t testing.TB, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Fatalf("actual   %.2000s\nexpected %s", actual, expected)
	}
}

func requireContains(t testing.TB, actual string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(actual, substring) {
			t.Fatalf("%q is not in %.2000s", substring, actual)
		}
	}
}

func requireNotContains(t testing.TB, actual, substring string) {
	t.Helper()
	if strings.Contains(actual, substring) {
		t.Fatalf("%q is in %.2000s", substring, actual)
	}
}

// home is a scratch home directory, which is also the working directory.
type home struct {
	testing.TB
	dir string
	env []string
}

func newHome(t testing.TB) *home {
	dir := t.TempDir()
	return &home{t, dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "USERPROFILE=" + dir, "SKILLROUTE_HOME=" + dir,
		"GORACE=atexit_sleep_ms=0",
	}}
}

func (h *home) getPath(name string) string { return filepath.Join(h.dir, name) }

func (h *home) writeFile(name, content string) string {
	h.Helper()
	path := h.getPath(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path+".new", []byte(content), 0o644); err != nil {
		h.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		h.Fatal(err)
	}
	return path
}

func (h *home) readFile(name string) string {
	content, _ := os.ReadFile(h.getPath(name))
	return string(content)
}

func (h *home) writeServers(servers object) string {
	return h.writeFile("servers.json", encodeJSON(object{"mcpServers": servers}))
}

func (h *home) newCommand(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = h.dir
	cmd.Env = h.env
	return cmd
}

// runCommand runs a skillroute command that must succeed.
func (h *home) runCommand(args ...string) string {
	h.Helper()
	output, err := h.newCommand(getExecutable(), args...).CombinedOutput()
	if err != nil {
		h.Fatalf("skillroute %v: %v\n%s", args, err, output)
	}
	return string(output)
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// client speaks bare JSON-RPC, so that tests see exactly what is sent.
type client struct {
	testing.TB
	cmd          *exec.Cmd
	in           io.WriteCloser
	out          *os.File
	lines        *bufio.Reader
	stderr       syncBuffer
	revision     string
	capabilities object
	handshake    string
	lastID       int
	// received contains the messages that were read and not yet consumed by a wait.
	received []string
	// respond returns the result for a request from the server.
	respond func(callMethod string) any
}

// connectClient starts `skillroute mcp` with args, as a client without capabilities.
func (h *home) connectClient(revision string, args ...string) *client {
	return h.connectTo(h.newCommand(getExecutable(), append([]string{"mcp"}, args...)...), revision, object{})
}

func (h *home) connectTo(cmd *exec.Cmd, revision string, capabilities object) *client {
	c := &client{TB: h.TB, cmd: cmd, revision: revision, capabilities: capabilities}
	c.in, _ = cmd.StdinPipe()
	out, childOut, _ := os.Pipe()
	c.out = out
	c.lines = bufio.NewReader(out)
	cmd.Stdout = childOut
	cmd.Stderr = &c.stderr
	if err := cmd.Start(); err != nil {
		h.Fatal(err)
	}
	childOut.Close()
	h.Cleanup(func() {
		c.closeConnection()
		requireNotContains(h, c.stderr.String(), "DATA RACE")
		if h.Failed() {
			h.Logf("standard error:\n%.4000s", c.stderr.String())
		}
	})
	if revision == statelessRevision {
		c.handshake = c.callMethod("server/discover", object{})
		return c
	}
	c.handshake = c.callMethod("initialize", object{
		"protocolVersion": revision,
		"capabilities":    capabilities,
		"clientInfo":      object{"name": "test", "version": "1"},
	})
	c.writeMessage(object{"method": "notifications/initialized"})
	return c
}

func (c *client) closeConnection() {
	c.in.Close()
	go io.Copy(io.Discard, c.out) //nolint:errcheck // only keeps the pipe from filling
	_ = c.cmd.Wait()
	c.out.Close()
}

func (c *client) writeMessage(message object) {
	message["jsonrpc"] = "2.0"
	fmt.Fprintln(c.in, encodeJSON(message))
}

func (c *client) addEnvelope(params object) {
	if c.revision == statelessRevision {
		meta, _ := params["_meta"].(object)
		if meta == nil {
			meta = object{}
		}
		meta["io.modelcontextprotocol/protocolVersion"] = c.revision
		meta["io.modelcontextprotocol/clientCapabilities"] = c.capabilities
		params["_meta"] = meta
	}
}

func (c *client) sendRequest(method string, params object) (id int) {
	c.addEnvelope(params)
	c.lastID++
	c.writeMessage(object{"id": c.lastID, "method": method, "params": params})
	return c.lastID
}

// waitForMessage returns the first message, already received or new, for which isMatch is true.
func (c *client) waitForMessage(isMatch func(message string) bool) string {
	c.Helper()
	for i, message := range c.received {
		if isMatch(message) {
			c.received = append(c.received[:i], c.received[i+1:]...)
			return message
		}
	}
	_ = c.out.SetReadDeadline(time.Now().Add(waitTimeout))
	for {
		message, err := c.lines.ReadString('\n')
		if err != nil {
			c.Fatalf("reading from the server: %v", err)
		}
		if isMatch(message) {
			return message
		}
		c.received = append(c.received, message)
		if c.respond != nil && getField(message, "method") != "" && getField(message, "id") != "" {
			c.writeMessage(object{"id": json.RawMessage(getField(message, "id")), "result": c.respond(message)})
		}
	}
}

func (c *client) waitForResponse(id int) string {
	c.Helper()
	return c.waitForMessage(func(message string) bool {
		return getField(message, "id") == strconv.Itoa(id) && getField(message, "method") == ""
	})
}

func (c *client) waitForNotification(method string) string {
	c.Helper()
	return c.waitForMessage(func(message string) bool { return getField(message, "method") == method })
}

func (c *client) callMethod(method string, params object) string {
	c.Helper()
	return c.waitForResponse(c.sendRequest(method, params))
}

func (c *client) callTool(name string, arguments object) string {
	c.Helper()
	return c.callMethod("tools/call", object{"name": name, "arguments": arguments})
}

func (c *client) listToolNames() string {
	c.Helper()
	return strings.Join(getFields(getField(c.callMethod("tools/list", object{}), "result.tools"), "name"), " ")
}

func forEachRevision(t *testing.T, test func(t *testing.T, revision string)) {
	for _, revision := range []string{sessionRevision, statelessRevision} {
		t.Run(revision, func(t *testing.T) { test(t, revision) })
	}
}
