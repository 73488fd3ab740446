package backend

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/time/rate"

	"github.com/skillroute/skillroute/internal/mcpserver/proctree"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/termtext"
)

const (
	retainedOutputLines = 5
	maxLoggedLineBytes  = 16 << 10
	// linesPerSecond limits the rate of reading anything but responses, so that a flood delays only its sender.
	linesPerSecond = 50_000
)

// commandConn is the stdio transport. Unlike the SDK's, it skips lines that are not messages, which many servers print,
// and it terminates the server's whole process tree.
type commandConn struct {
	tree          *proctree.Tree
	launch        *launchConfig
	lines         *bufio.Reader
	log           func(line string)
	outputLimiter *rate.Limiter
	stderrDrained chan struct{}

	mu     sync.Mutex
	output []string
}

func startCommand(l *launchConfig, log func(string)) (*commandConn, error) {
	// exec reports an invalid working directory as a missing command.
	if info, err := os.Stat(l.Cwd); l.Cwd != "" && (err != nil || !info.IsDir()) {
		return nil, fmt.Errorf("its cwd, %s, is not a directory", l.Cwd)
	}
	cmd := exec.Command(l.Command, l.Args...)
	cmd.Dir = l.Cwd
	cmd.Env = l.buildEnvironment()
	tree, err := proctree.Start(cmd)
	if (errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist)) && strings.Contains(l.Command, " ") {
		err = fmt.Errorf("%w; put its arguments in args", err)
	}
	if err != nil {
		return nil, err
	}
	c := &commandConn{tree: tree, launch: l, lines: bufio.NewReaderSize(tree.Stdout, 64<<10), log: log,
		outputLimiter: rate.NewLimiter(linesPerSecond, linesPerSecond/10), stderrDrained: make(chan struct{})}
	go c.drainStderr()
	go func() {
		// A child process may keep the pipes open after the server has exited.
		_ = tree.Wait()
		tree.Terminate()
		_ = tree.Stdout.SetReadDeadline(time.Now().Add(time.Second))
		_ = tree.Stderr.SetReadDeadline(time.Now().Add(time.Second))
	}()
	return c, nil
}

func (c *commandConn) drainStderr() {
	defer close(c.stderrDrained)
	defer c.tree.Stderr.Close()
	// The buffer exceeds the logged length, so that a secret that crosses that length is still recognized.
	reader := bufio.NewReaderSize(c.tree.Stderr, 2*maxLoggedLineBytes)
	for isContinuation := false; ; {
		line, isIncomplete, err := reader.ReadLine()
		if err != nil {
			return
		}
		if isContinuation {
			line = nil // recordOutput still applies its rate limit
		}
		c.recordOutput(line)
		isContinuation = isIncomplete
	}
}

// recordOutput redacts and logs a line of the server's output, and retains the last few for newExitError.
func (c *commandConn) recordOutput(raw []byte) {
	time.Sleep(c.outputLimiter.Reserve().Delay())
	line := string(raw[:min(len(raw), 2*maxLoggedLineBytes)])
	line = strings.TrimSpace(c.launch.secrets.Values.RedactPrefix(line, maxLoggedLineBytes))
	if line == "" {
		return
	}
	c.log(line)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.output = append(c.output[max(len(c.output)+1-retainedOutputLines, 0):], line)
}

func (c *commandConn) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := rawjson.ReadLine(c.lines)
		if errors.Is(err, rawjson.ErrTooLong) {
			return nil, fmt.Errorf("it sent %w", err)
		} else if err != nil {
			return nil, c.newExitError()
		}
		// Output without a trailing newline precedes the next message on the same line.
		for _, start := range [...]int{
			bytes.IndexByte(line, '{'), bytes.Index(line[:min(len(line), 4096)], []byte(`{"jsonrpc"`)),
		} {
			if start < 0 {
				continue
			}
			if message, err := rawjson.DecodeMessage(line[start:]); err == nil {
				if _, unsolicited := message.(*jsonrpc.Request); unsolicited {
					time.Sleep(c.outputLimiter.Reserve().Delay())
				}
				return message, nil
			}
		}
		c.recordOutput(line)
	}
}

func (c *commandConn) newExitError() error {
	c.tree.Terminate()
	<-c.stderrDrained
	reason := "it exited"
	if err := c.tree.Wait(); err != nil {
		reason += " (" + err.Error() + ")"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, line := range c.output {
		if i == 0 {
			reason += "; its last output:"
		}
		reason += "\n  " + termtext.Clip(line, 300)
	}
	return errors.New(reason)
}

func (c *commandConn) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := rawjson.EncodeLine(message)
	if err != nil {
		return err
	}
	// An os.File completes one Write before it starts the next.
	if _, err := c.tree.Stdin.Write(line); err != nil {
		return c.newExitError()
	}
	return nil
}

func (c *commandConn) Close() error {
	c.tree.Terminate()
	return c.tree.Stdout.Close()
}

func (c *commandConn) SessionID() string { return "" }
