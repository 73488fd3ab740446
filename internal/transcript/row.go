package transcript

import (
	"bytes"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strings"
)

// row is the union of the fields that the three hosts' rows use.
type row struct {
	Type string `json:"type"`

	// Claude Code.
	WorkDir     string `json:"cwd"`
	Subtype     string `json:"subtype"`
	IsSidechain bool   `json:"isSidechain"`
	IsMeta      bool   `json:"isMeta"`
	IsSummary   bool   `json:"isCompactSummary"`
	Message     struct {
		Content jsontext.Value `json:"content"`
	} `json:"message"`

	// Codex.
	Payload jsontext.Value `json:"payload"`

	// Gemini CLI.
	Content   jsontext.Value `json:"content"`
	ToolCalls jsontext.Value `json:"toolCalls"`
}

// block is one element of a message's content, or one of Gemini CLI's tool calls.
type block struct {
	Text  string         `json:"text"`
	Name  string         `json:"name"`
	Input jsontext.Value `json:"input"`
	Args  jsontext.Value `json:"args"`
}

// mayHaveEvents avoids decoding tool results and request logs, which are most of a transcript's bytes.
// The quotes in each marker would be escaped inside a JSON string, so message text cannot match one.
func mayHaveEvents(line []byte) bool {
	// Every host writes these keys before any long value.
	head := line[:min(len(line), 1024)]
	containsAny := func(markers ...string) bool {
		return slices.ContainsFunc(markers, func(marker string) bool { return bytes.Contains(head, []byte(marker)) })
	}
	return !containsAny(`"tool_result"`, `"functionResponse":`, `"api-request`, `"attachment"`) && containsAny(`"user"`,
		`"assistant"`, `"item_completed"`, `"user_message"`, `"agent_message"`, `"compact`, `"tool_use"`, `"text"`) ||
		containsAny(`"gemini"`)
}

// parseRow returns the events of one line of a transcript, oldest first.
func parseRow(line []byte) []Event {
	var r row
	if !mayHaveEvents(line) || !decodeJSON(line, &r) || r.IsSidechain || r.IsMeta || r.IsSummary {
		return nil
	}
	content := r.Message.Content
	if content == nil {
		content = r.Content
	}
	switch {
	case r.Type == "user":
		events := parseUserMessage(content)
		if len(events) > 0 {
			events[0].WorkDir = r.WorkDir
		}
		return events
	case r.Type == "assistant" || r.Type == "gemini":
		return append(parseContent(Reply, content), parseContent(Reply, r.ToolCalls)...)
	case r.Type == "compacted" || r.Subtype == "compact_boundary":
		return []Event{{Kind: Compaction}}
	case r.Type == "event_msg" || r.Type == "response_item":
		return parseCodexPayload(r.Payload)
	}
	return nil
}

// parseContent returns the tool events of a string or a list of blocks, preceded by its text as one event of kind.
func parseContent(kind Kind, content jsontext.Value) (events []Event) {
	var text string
	var blocks []block
	switch content.Kind() {
	case '"':
		decodeJSON(content, &text)
	case '[':
		decodeJSON(content, &blocks)
	}
	var joined strings.Builder
	joined.WriteString(text)
	for _, b := range blocks {
		joined.WriteString(b.Text + "\n")
		if b.Name != "" {
			events = append(events, ParseToolCall(b.Name, slices.Concat(b.Input, b.Args))...)
		}
	}
	text = strings.TrimSpace(joined.String())
	if text != "" {
		events = slices.Insert(events, 0, Event{Kind: kind, Text: text})
	}
	return events
}

// parseUserMessage reports "/name arguments" as a Prompt of the arguments, then a SkillLoad of the name.
func parseUserMessage(content jsontext.Value) []Event {
	events := parseContent(Prompt, content)
	if len(events) == 0 || events[0].Kind != Prompt {
		return nil
	}
	text := events[0].Text
	if command := extractElement(text, "command-name"); command != "" && strings.HasPrefix(text, "<command-") {
		return []Event{
			{Kind: Prompt, Text: extractElement(text, "command-args")},
			{Kind: SkillLoad, Text: strings.TrimPrefix(command, "/")},
		}
	}
	return events[:1]
}

// codexItem is the payload of a Codex row, or the completed item inside one.
type codexItem struct {
	Type     string                    `json:"type"`
	Role     string                    `json:"role"`
	Message  jsontext.Value            `json:"message"`
	Content  jsontext.Value            `json:"content"`
	Item     *codexItem                `json:"item"`
	Changes  map[string]jsontext.Value `json:"changes"`
	Commands []struct {
		Type string `json:"type"`
		Path string `json:"path"`
	} `json:"parsed_cmd"`
}

func parseCodexPayload(payload jsontext.Value) (events []Event) {
	item := new(codexItem)
	if !decodeJSON(payload, item) {
		return nil
	}
	if item.Type == "item_completed" && item.Item != nil {
		item = item.Item
	}
	switch item.Type {
	case "UserMessage", "user_message":
		return parseContent(Prompt, slices.Concat(item.Content, item.Message))
	case "AgentMessage", "agent_message":
		return parseContent(Reply, slices.Concat(item.Content, item.Message))
	case "CommandExecution":
		for _, command := range item.Commands {
			if command.Type == "read" {
				events = appendPath(events, command.Path, false)
			}
		}
	case "FileChange":
		for _, path := range slices.Sorted(maps.Keys(item.Changes)) {
			events = appendPath(events, path, true)
		}
	case "message": // Codex injects the skill for $name as a user message.
		for _, event := range parseContent(Prompt, item.Content) {
			if item.Role == "user" && strings.HasPrefix(event.Text, "<skill>") {
				events = append(events, Event{Kind: SkillLoad, Text: extractElement(event.Text, "name")})
			}
		}
	}
	return events
}
