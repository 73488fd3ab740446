// Package hook handles an agent host's events: it suggests skills for a prompt, and records skill loads.
package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/setup"
)

// maxEventBytes allows for a tool's whole result, which hosts include in the event.
const maxEventBytes = 32 << 20

var hookScope = router.Scope{Exposure: router.ExposeHint}

// event is what a host writes to standard input.
type event struct {
	Name       string          `json:"hook_event_name"`
	Session    string          `json:"session_id"`
	Agent      string          `json:"agent_id"` // set inside a subagent
	Dir        string          `json:"cwd"`
	Transcript string          `json:"transcript_path"`
	Prompt     string          `json:"prompt"`
	Source     string          `json:"source"`
	Tool       string          `json:"tool_name"`
	ToolInput  json.RawMessage `json:"tool_input"`
	Cursor     json.RawMessage `json:"cursor_version"`
}

// response has no other fields, since Codex discards a response that has an unknown field.
type response struct {
	Output      *additionalContext `json:"hookSpecificOutput,omitempty"`
	UserMessage string             `json:"systemMessage,omitempty"`
}

type additionalContext struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

// Call is the handling of one event.
type Call struct {
	event
	response     response
	options      router.Options
	traits       host.Traits
	router       *router.Router
	conversation *conversation
	recordingErr error // must not prevent the response from being written
}

// ReadCall reads an event.
func ReadCall(in io.Reader, options router.Options) (*Call, error) {
	c := &Call{options: options, traits: registry.GetTraits(options.Host)}
	if json.NewDecoder(textfile.NewReader(io.LimitReader(in, maxEventBytes))).Decode(&c.event) != nil {
		// the decoder's error could quote the event
		return nil, errors.New("standard input was not a hook event in JSON, of at most 32 MiB")
	}
	c.options.WorkDir = cmp.Or(c.Dir, options.WorkDir)
	c.Name = cmp.Or(c.Name, "UserPromptSubmit")
	return c, nil
}

// WorkDir returns the agent's working directory.
func (c *Call) WorkDir() string { return c.options.WorkDir }

// BuildResponse computes the response. No state is saved until WriteResponse.
func (c *Call) BuildResponse() error {
	if c.Cursor != nil {
		return nil // Cursor runs Claude Code's hooks, and does not load skills as Claude Code does
	}
	switch c.Name {
	case "UserPromptSubmit", "BeforeAgent":
		return c.handlePrompt()
	case "SessionStart":
		return c.handleSessionStart()
	case "PostToolUse", "AfterTool":
		return c.handleToolUse()
	}
	return nil
}

// WriteResponse writes the response, if there is one, and then saves the conversation's state.
func (c *Call) WriteResponse(out io.Writer) (err error) {
	if c.response != (response{}) {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(c.response); err != nil {
			return err
		}
	}
	err = c.recordingErr
	if c.conversation != nil {
		err = errors.Join(err, c.conversation.saveRecords())
	}
	if c.router != nil {
		err = errors.Join(err, c.router.Close())
	}
	return err
}

func (c *Call) loadConversation() *conversation {
	if c.conversation == nil {
		c.conversation = openConversation(c.options.Host, c.Session, c.Agent)
	}
	return c.conversation
}

func (c *Call) openRouter() (err error) {
	c.router, err = router.Open(c.options)
	return err
}

func (c *Call) setAdditionalContext(text string) {
	if text != "" {
		c.response.Output = &additionalContext{c.Name, text}
	}
}

func (c *Call) handleSessionStart() error {
	c.loadConversation()
	switch c.Source {
	case "resume", "fork":
	case "compact":
		c.conversation.recordCompaction()
	default:
		c.conversation.recordStart()
	}
	dir, err := filepath.Abs(c.options.WorkDir)
	if err != nil || !setup.IsListingReplaced(c.options.Host, dir) {
		return err
	}
	if err := c.openRouter(); err != nil {
		return err
	}
	view, err := c.router.View(hookScope)
	if err == nil {
		if text := buildListing(view); c.conversation.markOnce("listing " + shortDigest(text)) {
			c.setAdditionalContext(text)
		}
	}
	return err
}
