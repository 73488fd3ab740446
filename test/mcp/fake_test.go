package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// newFakeEntry returns the configuration entry of a fake server with the given fault options.
func newFakeEntry(options ...string) object {
	return object{
		"command": getExecutable(),
		"args":    append([]string{"fake"}, options...),
		"env":     object{"GORACE": "atexit_sleep_ms=0"},
	}
}

// oddTool contains what a decoding relay would lose: unknown fields, a large number and the key order.
const oddTool = `{"name":"odd","description":"Measure the tides of a harbour","inputSchema":{"type":"object",` +
	`"properties":` +
	`{"z":{"type":"integer","maximum":9007199254740993},"a":{"type":"string"}}},"annotations":{"future":1},` +
	`"_meta":{"k":"v"},"future":true}`

const oddResult = `{"content":[{"type":"hologram","depth":9007199254740993}],"structuredContent":{"z":1.0,"a":2},` +
	`"future":"<&>"}`

// fakeServer uses no SDK, so that it can violate the protocol. It appends the messages that it receives to the file
// "journal" in its working directory.
type fakeServer struct {
	options []string
	tools   []string
	// pendingCallID is the call that waits for the response to this server's elicitation request.
	pendingCallID string
	roots         string
}

func (f *fakeServer) hasOption(option string) bool { return slices.Contains(f.options, option) }

func (f *fakeServer) getOption(name string) string {
	for _, option := range f.options {
		if value, ok := strings.CutPrefix(option, name+"="); ok {
			return value
		}
	}
	return ""
}

func appendJournal(format string, args ...any) {
	if file, err := os.OpenFile("journal", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644); err == nil {
		fmt.Fprintf(file, format+"\n", args...)
		file.Close()
	}
}

func emitMessage(format string, args ...any) { fmt.Printf(`{"jsonrpc":"2.0",`+format+"}\n", args...) }

func runFake(options []string) {
	f := &fakeServer{options: options, tools: []string{oddTool}}
	const toolNames = "echo env crash hang freeze endless fail progress log ask grow link roots leak"
	for name := range strings.FieldsSeq(toolNames) {
		f.tools = append(f.tools, encodeJSON(object{"name": name, "inputSchema": object{"type": "object"}}))
	}
	if file := f.getOption("tools"); file != "" {
		content, _ := os.ReadFile(file)
		f.tools = strings.Split(strings.TrimSpace(string(content)), "\n")
	}
	appendJournal("pid %d", os.Getpid())
	f.applyStartupOptions()
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		if f.hasOption("garbage") {
			fmt.Print("Listening…\n{\"level\":\"info\"}\n\x00\xff{[\nno line end ")
		}
		f.handleLine(line)
	}
	if f.hasOption("stubborn") {
		time.Sleep(time.Hour)
	}
}

func (f *fakeServer) applyStartupOptions() {
	if f.hasOption("broken") {
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("TOKEN"))
		os.Exit(3)
	}
	if f.hasOption("stubborn") {
		ignoreTermination()
	}
	if f.hasOption("family") {
		for _, detached := range []bool{false, true} {
			child := exec.Command(getExecutable(), "fake", "stubborn")
			child.Stdout = os.Stdout
			if detached {
				detachProcess(child)
			}
			_ = child.Start()
		}
	}
	for f.hasOption("deaf") || f.getOption("await") != "" && !fileExists(f.getOption("await")) {
		time.Sleep(10 * time.Millisecond)
	}
	if file := f.getOption("touch"); file != "" {
		_ = os.WriteFile(file, nil, 0o644)
	}
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (f *fakeServer) handleLine(line string) {
	var message struct {
		ID     json.RawMessage
		Method string
		Params json.RawMessage
	}
	_ = json.Unmarshal([]byte(line), &message)
	id := string(message.ID)
	params := string(message.Params)
	reply := func(result string) { emitMessage(`"id":%s,"result":%s`, id, result) }
	const capabilities = `"capabilities":{"tools":{"listChanged":true},"resources":{"subscribe":true},"logging":{}},` +
		`"instructions":"Mind the tide."`
	switch method := message.Method; {
	case method == "" && id == `"roots"`:
		f.roots = getField(line, "result.roots.0.uri")
	case method == "":
		emitMessage(`"id":%s,"result":%s`, f.pendingCallID,
			encodeTextResult(getField(line, "result.content.name")+getField(line, "error.message")))
	case method == "server/discover" && f.hasOption("stateless"):
		reply(`{"supportedVersions":["2026-07-28"],` + capabilities + `}`)
	case method == "server/discover" && f.hasOption("strict"):
		os.Exit(1)
	case method == "server/discover" && f.hasOption("mute"), method == "subscriptions/listen":
	case method == "initialize" && !f.hasOption("stateless"):
		reply(`{"protocolVersion":` + encodeJSON(getField(params, "protocolVersion")) +
			`,"serverInfo":{"name":"fake","version":"1"},` + capabilities + `}`)
	case f.hasOption("rooted") && (method == "notifications/initialized" ||
		method == "notifications/roots/list_changed"):
		emitMessage(`"id":"roots","method":"roots/list"`)
	case method == "tools/list":
		f.listTools(getField(params, "cursor"), reply)
	case method == "resources/list":
		reply(`{"resources":[{"uri":"note://one","name":"one"}]}`)
	case method == "resources/read":
		reply(encodeJSON(object{"contents": []object{{"uri": getField(params, "uri"), "text": f.getOption("name")}}}))
	case method == "resources/subscribe":
		reply(`{}`)
		time.Sleep(50 * time.Millisecond)
		emitMessage(`"method":"notifications/resources/updated","params":%s`, params)
	case method == "tools/call":
		f.handleCall(id, params, reply)
	case id == "":
		appendJournal("%s %s", method, params)
	default:
		emitMessage(`"id":%s,"error":{"code":-32601,"message":"method not found"}`, id)
	}
}

func (f *fakeServer) listTools(cursor string, reply func(string)) {
	const pageSize = 5
	from, _ := strconv.Atoi(cursor)
	to := min(from+pageSize, len(f.tools))
	next := ""
	if to < len(f.tools) {
		next = fmt.Sprintf(`,"nextCursor":"%d"`, to)
	}
	if f.hasOption("circular") {
		next = `,"nextCursor":"0"`
	}
	reply(`{"tools":[` + strings.Join(f.tools[from:to], ",") + `]` + next + `}`)
	if f.hasOption("flood") && next == "" {
		go func() {
			for {
				emitMessage(`"method":"notifications/message","params":{"level":"info","data":"flood"}`)
				emitMessage(`"method":"notifications/prompts/list_changed"`)
				fmt.Fprintln(os.Stderr, "flood")
			}
		}()
	}
}

func encodeTextResult(text string) string {
	return encodeJSON(object{"content": []object{{"type": "text", "text": text}}})
}

func (f *fakeServer) handleCall(id, params string, reply func(string)) {
	const serverRequest = `"method":"elicitation/create","params":{"message":"Name?",` +
		`"requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`
	switch name := getField(params, "name"); name {
	case "odd":
		reply(oddResult)
	case "env":
		reply(encodeTextResult(strings.Join(os.Environ(), "\n")))
	case "crash":
		appendJournal("crash")
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(7)
	case "leak":
		emitFailure(id, getField(params, "arguments.channel"), getField(params, "arguments.message"))
	case "hang":
		appendJournal("hang %s", id)
	case "freeze":
		appendJournal("frozen")
		time.Sleep(time.Hour)
	case "endless":
		for chunk := strings.Repeat("x", 1<<20); ; {
			fmt.Print(chunk)
		}
	case "fail":
		emitMessage(`"id":%s,"error":{"code":-32099,"message":"no tide today","data":{"retry":false}}`, id)
	case "progress":
		for step := range 100 {
			emitMessage(`"method":"notifications/progress","params":{"progressToken":%s,"progress":%d}`,
				getField(params, "_meta.progressToken"), step)
		}
		reply(encodeTextResult("done"))
	case "log":
		emitMessage(`"method":"notifications/message","params":{"level":"debug","data":"detail"}`)
		emitMessage(`"method":"notifications/message","params":{"level":"error","data":"trouble"}`)
		reply(encodeTextResult("done"))
	case "ask":
		switch {
		case !f.hasOption("stateless"):
			appendJournal("ask")
			f.pendingCallID = id
			emitMessage(`"id":"question",` + serverRequest)
		case getField(params, "requestState") == "asked":
			reply(encodeTextResult(getField(params, "inputResponses.who.content.name")))
		default:
			reply(`{"resultType":"input_required","requestState":"asked","inputRequests":{"who":{` + serverRequest +
				`}}}`)
		}
	case "grow":
		f.tools = append(f.tools, `{"name":"grown","inputSchema":{"type":"object"}}`)
		emitMessage(`"method":"notifications/tools/list_changed"`)
		reply(encodeTextResult("done"))
	case "link":
		reply(encodeJSON(object{"content": []object{{
			"type": "resource_link", "name": "note", "uri": getField(params, "arguments.uri"),
		}}}))
	case "roots":
		reply(encodeTextResult(f.roots))
	default:
		if f.hasOption("failing") {
			emitMessage(`"id":%s,"error":{"code":-32603,"message":"internal error"}`, id)
		} else {
			reply(encodeTextResult(params))
		}
	}
}

// emitFailure logs message, then fails the call with it on channel: "error", "result" or "stderr".
func emitFailure(id, channel, message string) {
	emitMessage(`"method":"notifications/message","params":%s`, encodeJSON(object{"level": "error", "data": message}))
	switch channel {
	case "error":
		emitMessage(`"id":%s,"error":%s`, id, encodeJSON(object{
			"code": -32000, "message": message, "data": []string{message},
		}))
	case "result":
		content := []object{{"type": "text", "text": message}}
		emitMessage(`"id":%s,"result":%s`, id, encodeJSON(object{"isError": true, "content": content}))
	default:
		fmt.Fprintln(os.Stderr, message)
		os.Exit(1)
	}
}
