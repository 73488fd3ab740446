// Package transcript reads the conversation logs of Claude Code, Codex and Gemini CLI as one stream of events.
//
// A transcript has one JSON row per line. Rows that do not parse, or that have an unknown shape, are skipped.
package transcript

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
)

// Kind is the type of an Event.
type Kind uint8

// The kinds of event.
const (
	Prompt     Kind = iota // Text is a user message, with any markup that the host added
	Reply                  // Text is an agent message
	FileAccess             // Text is the path of a file that the agent read or wrote
	SkillLoad              // Text is the name, or the directory name, of a skill that entered the conversation
	Suggestion             // Text is a skill that the hook named
	Compaction             // the host replaced the history with a summary
)

// Event is one step of a conversation.
type Event struct {
	Kind    Kind
	Text    string
	WorkDir string // of a Prompt, where the host logs it
}

// decodeJSON accepts what hosts write for truncated text: invalid UTF-8 and unpaired surrogates.
func decodeJSON(data []byte, into any) bool {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) == nil
}

// ParseToolCall returns the skill loads and file accesses of one tool call. input is its JSON arguments.
func ParseToolCall(tool string, input []byte) (events []Event) {
	var arguments map[string]jsontext.Value
	if !decodeJSON(input, &arguments) {
		return nil
	}
	getString := func(key string) (text string) {
		if arguments[key].Kind() == '"' {
			decodeJSON(arguments[key], &text)
		}
		return text
	}
	if tool == "Skill" || tool == "skill" || tool == "activate_skill" {
		for _, key := range [...]string{"skill", "name"} {
			if name := strings.TrimPrefix(getString(key), "/"); name != "" {
				return []Event{{Kind: SkillLoad, Text: name}}
			}
		}
	}
	isEdit := isEditTool(tool)
	for _, key := range [...]string{"file_path", "filePath", "path"} {
		if path := getString(key); path != "" {
			events = appendPath(events, path, isEdit)
		}
	}
	return appendSkillReads(events, getString("command"))
}

func isEditTool(tool string) bool {
	tool = strings.ToLower(tool)
	return strings.Contains(tool, "edit") || strings.Contains(tool, "write") || tool == "replace"
}

// appendPath appends a SkillLoad if path is a SKILL.md that was read, and a FileAccess otherwise.
func appendPath(events []Event, path string, isEdit bool) []Event {
	if !isEdit && strings.HasSuffix(path, "SKILL.md") {
		return appendSkillReads(events, path)
	}
	return append(events, Event{Kind: FileAccess, Text: path})
}

// appendSkillReads appends a SkillLoad for the directory of each SKILL.md in a path or a shell command.
func appendSkillReads(events []Event, text string) []Event {
	segments := strings.Split(strings.ReplaceAll(text, `\`, "/"), "/SKILL.md")
	for _, prefix := range segments[:len(segments)-1] {
		events = append(events, Event{Kind: SkillLoad, Text: prefix[strings.LastIndexAny(prefix, `/"' `)+1:]})
	}
	return events
}

// extractElement returns the text between <name> and </name>, or "".
func extractElement(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	content, _, isClosed := strings.Cut(rest, "</"+name+">")
	if !isClosed {
		return ""
	}
	return content
}
