//go:build unix

// Package serve_test runs the real binary as a server.
package serve_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skillroute/skillroute/internal/testutil"
)

const (
	token         = "0123456789abcdef"
	bonsaiRequest = "how do I prune and repot a bonsai tree"
	bonsaiSkill   = "---\nname: bonsai\ndescription: Prune, wire and repot a bonsai tree. Use when the user asks " +
		"about bonsai care.\n---\nWater it.\n"
)

// Depending on its last argument, the test binary runs as an MCP backend or as an empty HTTP handler.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "as-backend":
		server := mcp.NewServer(&mcp.Implementation{Name: "bell"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "ring", Description: "Ring the doorbell"},
			func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "ding dong"}}}, nil, nil
			})
		_ = server.Run(context.Background(), &mcp.StdioTransport{})
	case "as-idle-handler":
		listener := testutil.Must(net.Listen("tcp", "127.0.0.1:0"))
		fmt.Printf("Serving on http://%s\n", listener.Addr())
		_ = http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	default:
		testutil.Main(m)
	}
}

func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}

// testEnv is a scratch home with its own copy of a library.
type testEnv struct{ *testutil.Home }

func newTestEnv(t testing.TB, env ...string) *testEnv {
	return newTestEnvWithLibrary(t, "../../examples/skills", env...)
}

func newTestEnvWithLibrary(t testing.TB, library string, env ...string) *testEnv {
	m := &testEnv{testutil.NewHome(t)}
	m.Env = append(m.Env, env...)
	m.CopyDir("skills", library)
	m.writeConfig("")
	return m
}

func (m *testEnv) writeConfig(more string) {
	m.Write("own/config.yaml", "skillSources: [../skills]\n"+more)
}

func (m *testEnv) addBackend() {
	m.writeConfig(fmt.Sprintf("mode: five\nmcpServers:\n  bell: {command: %q, args: [as-backend]}\n",
		testutil.Must(os.Executable())))
}

func (m *testEnv) getBinary() string { return testutil.Binary(m.T) }

// runCommand is Run, but accepts a nonzero exit status with output, such as that of scan with findings.
func (m *testEnv) runCommand(args ...string) string {
	m.T.Helper()
	output, err := m.Command(m.getBinary(), args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(output) == 0 {
		m.T.Fatalf("%v: %s", args, exit.Stderr)
	}
	return string(output)
}

func (m *testEnv) approveSkill(name string) {
	var scan struct{ Skills []struct{ Digest string } }
	panicOnError(json.Unmarshal([]byte(m.runCommand("scan", "--format=json", name)), &scan))
	m.runCommand("approve", name, "--digest", scan.Skills[0].Digest)
}

type server struct {
	*testEnv
	url     string
	process *os.Process
	wait    func() error
	log     bytes.Buffer // to be read after wait
}

func (m *testEnv) startServer(args ...string) *server {
	return m.startProcess(m.getBinary(), append([]string{"serve", "--port=0"}, args...)...)
}

func (m *testEnv) startProcess(name string, args ...string) *server {
	cmd := m.Command(name, args...)
	s := &server{testEnv: m}
	cmd.Stderr = &s.log
	output := testutil.Must(cmd.StdoutPipe())
	panicOnError(cmd.Start())
	s.process = cmd.Process
	s.wait = sync.OnceValue(cmd.Wait)
	m.T.Cleanup(func() { _ = s.process.Kill(); _ = s.wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		m.T.Fatalf("%v: %s", s.wait(), &s.log)
	}
	s.url = strings.TrimSpace(strings.TrimPrefix(line, "Serving on "))
	return s
}

type tokenTransport struct{}

func (tokenTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	return http.DefaultTransport.RoundTrip(r)
}

var client = &http.Client{Transport: tokenTransport{}}

// sendRequest sends a POST with body, or a GET if body is empty. It returns "STATUS BODY", or else the error text.
func (s *server) sendRequest(path, body string) string {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	response, err := client.Do(testutil.Must(http.NewRequest(method, s.url+path, strings.NewReader(body))))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, answer)
}

func (s *server) sendGet(path string) string { return s.sendRequest(path, "") }
func (s *server) routeQuery(query string) string {
	return s.sendRequest("/route", fmt.Sprintf(`{"query": %q}`, query))
}

// callTool makes one MCP call, on a connection of its own.
func (s *server) callTool(tool string, arguments map[string]any) string {
	session := testutil.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(s.T.Context(), &mcp.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: client}, nil))
	defer session.Close()
	result, err := session.CallTool(s.T.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func formatSelection(skill string) string { return `"results":[{"skill":"` + skill + `"` }

func requireContains(t testing.TB, actual, substring string) {
	t.Helper()
	if !strings.Contains(actual, substring) {
		t.Fatalf("%q is missing from %s", substring, actual)
	}
}

// waitForSubstring polls sendRequest until its result contains substring, and returns the elapsed time.
func waitForSubstring(t testing.TB, sendRequest func() string, substring string) time.Duration {
	t.Helper()
	start := time.Now()
	for !strings.Contains(sendRequest(), substring) {
		if time.Since(start) > 30*time.Second {
			requireContains(t, sendRequest(), substring)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return time.Since(start)
}
