package hook

import (
	"errors"

	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/transcript"
)

// handleToolUse records a call of a host's skill tool, or a read of a SKILL.md.
func (c *Call) handleToolUse() error {
	var names []string
	for _, event := range transcript.ParseToolCall(c.Tool, c.ToolInput) {
		if event.Kind == transcript.SkillLoad {
			names = append(names, event.Text)
		}
	}
	return c.recordLoads(names, false)
}

// recordLoads records those of names that are skills. isRequested is true if the user requested them by name.
func (c *Call) recordLoads(names []string, isRequested bool) error {
	if len(names) == 0 {
		return nil
	}
	if err := c.openRouter(); err != nil {
		return err
	}
	return c.router.WithQuickView(hookScope, func(view *router.View) {
		for _, name := range names {
			if e := view.Find(name); e != nil {
				c.recordingErr = errors.Join(c.recordingErr, c.recordLoad(view, e.Name, isRequested))
			}
		}
	})
}

// recordLoad records at most one load of a skill per conversation.
func (c *Call) recordLoad(view *router.View, name string, isRequested bool) error {
	state := c.loadConversation()
	_, wasLoaded := state.loaded[name]
	state.appendRecord(kindLoad, name)
	if wasLoaded {
		return nil
	}
	suggestion := state.suggested[name]
	load := router.Load{
		Skill:        name,
		WasSuggested: suggestion.count > 0,
		WasRequested: isRequested || suggestion.isByName,
	}
	// A followed suggestion is attributed to the prompt that produced it.
	load.Intents = state.latestIntents
	if load.WasSuggested {
		load.Intents = suggestion.intents
	}
	return c.router.RecordLoad(view, load)
}
