package connector

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
)

// HookTimeoutSeconds is the host's timeout for the hook, which has a shorter deadline itself.
const HookTimeoutSeconds = 10

// CommandHooks describes a hooks file in the format that Claude Code, Codex and Gemini CLI share.
type CommandHooks struct {
	Host    *host.Host
	File    string
	Timeout int         // in the host's unit
	Events  []HookEvent // the first is the prompt event
}

// HookEvent is an event that runs the hook. Matcher selects the tools of a tool event.
type HookEvent struct{ Name, Matcher string }

type hookGroup struct {
	Matcher string        `json:"matcher,omitempty"`
	Hooks   []hookHandler `json:"hooks"`
}

type hookHandler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

// Install adds a handler for each event that has none, unless the user has deleted it and left the prompt hook. An
// existing handler retains its index and its other fields.
func (hooks CommandHooks) Install(plan *Plan, program Program) error {
	doc, err := journal.Read(hooks.File, configedit.JSON)
	if err != nil {
		return err
	}
	recorded, err := journal.ListChanges(plan.Owner, hooks.File, doc)
	if err != nil {
		return err
	}
	edit := journal.Edit{Path: hooks.File, Format: configedit.JSON}
	command := FormatShellCommand(program.BuildHookArgs(hooks.Host.Name))
	for i, event := range hooks.Events {
		group := hookGroup{event.Matcher, []hookHandler{{"command", command, hooks.Timeout}}}
		change := journal.Append(group, command, "hooks", event.Name)
		isManaged := func(found *Handler) bool {
			return slices.ContainsFunc(recorded, func(c journal.RecordedChange) bool {
				return c.Marker == found.Command && slices.Equal(c.Path, change.Path)
			})
		}
		handlers := hooks.listHandlers(doc, event.Name)
		unmanaged := slices.DeleteFunc(slices.Clone(handlers), isManaged)
		recordedIndex := slices.IndexFunc(recorded, func(c journal.RecordedChange) bool {
			return slices.Equal(c.Path, change.Path)
		})
		switch {
		case len(handlers) == 0 && recordedIndex >= 0 && hooks.FindPromptHandler(doc) != nil:
			edit.Changes = append(edit.Changes, recorded[recordedIndex].AsRetained())
			plan.AddNote("The %s hook stays deleted. To restore it, run eject and then setup.", event.Name)
		case len(handlers) == 0:
			edit.Changes = append(edit.Changes, change)
		case len(unmanaged) == 0:
			edit.Changes = append(edit.Changes, handlers[0].buildPatch(event.Name, command), change.AsRetained())
		case i == 0:
			plan.AddNote("%s already runs `%s`, which setup did not write in that form, so its arguments stay.",
				termtext.Path(hooks.File), termtext.Line(unmanaged[0].Command))
		}
		for _, found := range unmanaged {
			repaired := program.ReplaceDeadProgram(found.Command, found.words[0])
			edit.Changes = append(edit.Changes, found.buildPatch(event.Name, repaired).AsTransfer())
		}
	}
	plan.Edits = append(plan.Edits, edit)
	return nil
}

// Handler is a hook that runs skillroute.
type Handler struct {
	Command      string
	words        []string // of command, from the program on
	Group, Index int
	Fields       map[string]any
}

// buildPatch returns the change that sets the command of h, which is a handler for event.
func (h *Handler) buildPatch(event, command string) journal.Change {
	path := []string{"hooks", event, strconv.Itoa(h.Group), "hooks", strconv.Itoa(h.Index), "command"}
	return journal.Put(command, path...).AsPatch()
}

// FindPromptHandler returns the first handler of the prompt event that runs skillroute, or nil.
func (hooks CommandHooks) FindPromptHandler(doc configedit.Document) *Handler {
	return hooks.FindHandler(doc, hooks.Events[0].Name)
}

// FindHandler returns the first handler of event that runs skillroute, or nil.
func (hooks CommandHooks) FindHandler(doc configedit.Document, event string) *Handler {
	if handlers := hooks.listHandlers(doc, event); len(handlers) > 0 {
		return handlers[0]
	}
	return nil
}

func (hooks CommandHooks) listHandlers(doc configedit.Document, event string) (handlers []*Handler) {
	for group := 0; doc.Has("hooks", event, strconv.Itoa(group)); group++ {
		path := []string{"hooks", event, strconv.Itoa(group), "hooks"}
		for handlerIndex := 0; doc.Has(append(path, strconv.Itoa(handlerIndex))...); handlerIndex++ {
			value, _ := doc.Get(append(path, strconv.Itoa(handlerIndex))...)
			fields, _ := value.(map[string]any)
			command, _ := fields["command"].(string)
			if words := parseHookCommand(command, hooks.Host.HostNames); words != nil {
				handlers = append(handlers, &Handler{command, words, group, handlerIndex, fields})
			}
		}
	}
	return handlers
}

// parseHookCommand returns the words of the skillroute hook call in the shell line command, or nil.
func parseHookCommand(command string, hostNames []string) (hookWords []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		words, _ := shell.Fields(command[call.Args[0].Pos().Offset():call.End().Offset()], nil) // runs nothing
		index := slices.Index(words, "hook")
		hasHostFlag := index == 1 && len(words) > 3 && words[2] == "--for" && slices.Contains(hostNames, words[3])
		if hasHostFlag || index > 0 && strings.HasPrefix(filepath.Base(words[index-1]), "skillroute") {
			return words[index-1:]
		}
	}
	return nil
}

// ReadState returns the state of the prompt handler. If it is installed, checkHost adds the problems that are
// specific to the host.
func (hooks CommandHooks) ReadState(checkHost func(*HookState, configedit.Document, *Handler)) HookState {
	doc, err := journal.Read(hooks.File, configedit.JSON)
	if err != nil {
		return HookState{}
	}
	handler := hooks.FindPromptHandler(doc)
	if handler == nil {
		return HookState{}
	}
	state := HookState{Installed: true, Command: handler.words}
	if handler.Fields["async"] == true {
		state.SetProblem("it is async, so its output misses the prompt", `remove "async" in `+termtext.Path(hooks.File))
	}
	checkHost(&state, doc, handler)
	return state
}
