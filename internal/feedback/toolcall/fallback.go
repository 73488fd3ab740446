package toolcall

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Fallback is a tool to call in place of one that failed. Its JSON form is Roster's suggested_alternate.
type Fallback struct {
	Tool           string `json:"tool"`
	Reason         string `json:"reason"`
	ArgsCompatible bool   `json:"args_compatible"`
}

// FormatBlock returns the text of the content block to append to the failed call's result.
func (f *Fallback) FormatBlock() string {
	text, _ := json.Marshal(map[string]any{"_roster": map[string]any{"suggested_alternate": f}})
	return string(text)
}

// findFallback returns the first usable one of tools that is equivalent to the failed tool, or nil.
func (t *Tracker) findFallback(call Call, tools []string) *Fallback {
	failed := t.findProfile(call.Tool)
	if failed == nil {
		return nil
	}
	for _, id := range tools {
		other := t.findProfile(id)
		if other == nil || !call.IsUsable(id) || !failed.isReplaceableBy(other) {
			continue
		}
		_, cause, _ := strings.Cut(string(call.Class), ":")
		fallback := &Fallback{
			Tool:           id,
			ArgsCompatible: other.acceptsArguments(call.Args) && other.declaresArguments(call.Args),
		}
		fallback.Reason = fmt.Sprintf("%s failed (%s); this tool does the same job on another server, and ",
			call.Tool, cause)
		if fallback.ArgsCompatible {
			fallback.Reason += "takes the same arguments"
		} else {
			fallback.Reason += "needs different arguments"
		}
		return fallback
	}
	return nil
}
