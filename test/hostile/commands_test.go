package hostile_test

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"

	"github.com/skillroute/skillroute/internal/testutil"
)

const (
	contractRequest = "review this contract for risks"
	bonsaiRequest   = "how do I prune and repot a bonsai tree"
	learnedRequest  = "give the wombat its nightly once-over"
)

// reader is an interface that needs no write access, and so must work in any environment.
type reader struct {
	name        string
	sendRequest func(env *testEnv, request string, flags ...string) result
}

var readers = []reader{
	{"route", func(env *testEnv, request string, flags ...string) result {
		return env.runSkillroute(append([]string{"route", request}, flags...)...)
	}},
	{"list", func(env *testEnv, _ string, flags ...string) result {
		return env.runSkillroute(append([]string{"list"}, flags...)...)
	}},
	{"hook", (*testEnv).queryHook},
	{"mcp", (*testEnv).queryMCP},
	{"serve", (*testEnv).queryServer},
}

func (env *testEnv) queryHook(request string, flags ...string) result {
	cmd := env.newCommand(append([]string{"hook", "--for=claude", "--deadline=1m"}, flags...)...)
	cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"session_id": %q, "prompt": %q}`, rand.Text(), request))
	return env.runCommand(cmd, nil)
}

// runInteractive runs a long-running command until interact returns, and reports the result of interact as its output.
func (env *testEnv) runInteractive(args []string, interact func(in io.Writer, out *bufio.Reader) string) result {
	cmd := env.newCommand(args...)
	in, err := cmd.StdinPipe()
	testutil.Check(env.T, err)
	out, outputWriter, err := os.Pipe()
	testutil.Check(env.T, err)
	defer out.Close()
	cmd.Stdout = outputWriter
	reply, killed := "", false
	r := env.runCommand(cmd, func() {
		outputWriter.Close()
		reply = interact(in, bufio.NewReader(out))
		in.Close()
		if args[0] == "serve" && cmd.Process.Signal(syscall.SIGTERM) != nil {
			killed = cmd.Process.Kill() == nil // Windows has no such signal
		}
	})
	r.stdout = reply
	if killed {
		r.status = 0
	}
	return r
}

func (env *testEnv) queryMCP(request string, flags ...string) result {
	return env.runInteractive(append([]string{"mcp"}, flags...), func(in io.Writer, out *bufio.Reader) string {
		fmt.Fprintln(in, `{"jsonrpc":"2.0","id":1,"method":"initialize",`+
			`"params":{"protocolVersion":"2025-11-25",`+
			`"capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
		_, _ = out.ReadString('\n')
		fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		fmt.Fprintf(in, `{"jsonrpc":"2.0","id":2,"method":"tools/call",`+
			`"params":{"name":"draft","arguments":{"need":%q}}}`+"\n", request)
		for {
			if line, err := out.ReadString('\n'); err != nil || strings.Contains(line, `"id":2`) {
				return line
			}
		}
	})
}

func (env *testEnv) queryServer(request string, flags ...string) result {
	return env.runInteractive(append([]string{"serve", "--port=0"}, flags...),
		func(_ io.Writer, out *bufio.Reader) string {
			line, _ := out.ReadString('\n')
			var port int
			if _, err := fmt.Sscanf(line, "Serving on http://127.0.0.1:%d", &port); err != nil {
				return line
			}
			response, err := http.Post(fmt.Sprintf("http://127.0.0.1:%d/route", port), "application/json",
				strings.NewReader(fmt.Sprintf(`{"query": %q}`, request)))
			if err != nil {
				return err.Error()
			}
			defer response.Body.Close()
			var reply struct{ Results json.RawMessage }
			_ = json.NewDecoder(response.Body).Decode(&reply)
			return string(reply.Results)
		})
}

// writer is a command that changes state. isApplied reports whether the change is in effect.
type writer struct {
	args      []string
	isApplied func(env *testEnv) bool
}

// listWriters returns the commands in an order in which each has work to do.
func (env *testEnv) listWriters(flags ...string) []writer {
	var scan struct{ Skills []struct{ Digest string } }
	output := env.runSkillroute(append([]string{"scan", "--format=json", "bonsai"}, flags...)...).stdout
	testutil.Check(env.T, json.Unmarshal([]byte(output), &scan))
	fileContains := func(path, text string) bool { return strings.Contains(env.Read(path), text) }
	countHookFiles := func() (n int) {
		for _, text := range env.readUserFiles() {
			n += min(strings.Count(text, "hook --for"), 1)
		}
		return n
	}
	return []writer{
		{append([]string{"approve", "bonsai", "--digest", scan.Skills[0].Digest}, flags...), func(env *testEnv) bool {
			return env.runSkillroute("route", bonsaiRequest, "--format=json").isSuccessWith(`"trust":"approved"`)
		}},
		{append([]string{"feedback", learnedRequest, "--skill=qa"}, flags...), func(env *testEnv) bool {
			return env.runSkillroute("route", learnedRequest, "--format=json").isSuccessWith(`"results":[{"skill":"qa"`)
		}},
		{append([]string{"sync"}, flags...), func(*testEnv) bool {
			return fileContains("site/CLAUDE.md", "skill-routing:end") &&
				fileContains("site/.claude/settings.local.json", "skillOverrides")
		}},
		{[]string{"setup", "--yes"}, func(*testEnv) bool { return countHookFiles() == 3 }},
		{[]string{"eject", "--yes"}, func(*testEnv) bool {
			return countHookFiles() == 0 && !fileContains("site/.claude/settings.local.json", "skillOverrides")
		}},
	}
}
