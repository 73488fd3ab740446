package connector

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

//go:embed assets/call.js
var callSource string

// BuildPluginEdit returns the edit that writes the JavaScript plugin source to path, with the function that runs
// command.
func BuildPluginEdit(path, source string, command []string) journal.Edit {
	encodeJSON := func(value any) string {
		encoded, _ := json.Marshal(value) // only strings are passed
		return string(encoded)
	}
	content := strings.Replace(callSource, "COMMAND", encodeJSON(command), 1) + source
	return journal.Edit{Path: path, Content: []byte(content), Repair: func(edited []byte) []byte {
		current := parsePluginCommand(string(edited))
		if len(current) == 0 || !IsDeadProgram(current[0]) {
			return edited
		}
		return bytes.ReplaceAll(edited, []byte(encodeJSON(current[0])), []byte(encodeJSON(command[0])))
	}}
}

// parsePluginCommand returns the command that the plugin with the given source runs, or nil.
func parsePluginCommand(source string) (command []string) {
	_, rest, _ := strings.Cut(source, "const [program, ...args] = ")
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&command) // an unrecognized plugin has no command
	return command
}

// ReadPluginState returns the state of the plugin at path.
func ReadPluginState(path string) HookState {
	text, err := textfile.Read(path, MaxGeneratedFileBytes)
	return HookState{Installed: err == nil, Command: parsePluginCommand(text)}
}
