package hook

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/search/prompt"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// A skill that was suggested and not loaded is suggested again at minRepeatScore, up to maxSuggestions times.
const (
	minRepeatScore = 0.8
	maxSuggestions = 3
)

func (c *Call) handlePrompt() error {
	state := c.loadConversation()
	request := prompt.StripHostMarkup(c.Prompt)
	if request == "" {
		return nil
	}
	if len(request) > router.MaxRequestBytes {
		request = request[:router.MaxRequestBytes/2] + request[len(request)-router.MaxRequestBytes/2:]
	}
	if command, isCommand := prompt.ParseCommand(request); isCommand {
		// The host runs the command. If it is a skill, its arguments are the request that it is loaded for.
		state.recordPrompt(classifyPrompt(request[len("/"+command):], ""))
		return c.recordLoads([]string{command}, true)
	}
	if c.traits.CompactionMarker != "" {
		state.detectCompaction(c.Transcript, c.traits.CompactionMarker)
	}
	if err := c.openRouter(); err != nil {
		return err
	}
	answer, err := c.router.Route(router.Request{Query: request, Context: c.buildContext(request), Scope: hookScope})
	if err != nil {
		return err
	}
	state.recordPrompt(answer.Intents)

	var toAgent, toUser []string
	var errs []error
	answer.Results = slices.DeleteFunc(answer.Results, func(result router.Result) bool {
		switch {
		case c.isLoadedByHost(request, result):
			errs = append(errs, c.recordLoad(answer.View, result.Skill, true))
		case result.Entry.ManualOnly == skill.DisableModelInvocation && c.traits.RejectsManualOnlyLoads:
			name := termtext.Line(answer.View.Host().GetSkillKey(result.Entry))
			toUser = append(
				toUser,
				fmt.Sprintf("skillroute: only you can start the skill %s. Begin a prompt with /%[1]s.", name),
			)
			toAgent = append(
				toAgent,
				fmt.Sprintf("skillroute: the skill %s is installed, but only the user can start it, "+
					"with a prompt that begins with /%[1]s. Do not use another skill in its place.", name),
			)
		default:
			return result.Skill == connector.SkillName || c.isRepetition(result)
		}
		return true
	})
	c.setAdditionalContext(joinLines(append(toAgent, c.buildSuggestion(&answer))))
	c.response.UserMessage = joinLines(append(toUser, c.describeStaleSettings(&answer)))
	c.router.SaveAsLatest(&answer)
	c.recordingErr = errors.Join(append(errs, c.router.RecordHookSuggestion(&answer))...)
	return nil
}

func joinLines(lines []string) string { return strings.TrimSpace(strings.Join(lines, "\n")) }

// buildContext combines the transcript's tail with the conversation's recorded state.
func (c *Call) buildContext(request string) router.Context {
	state := c.conversation
	context := BuildContext(request, c.router.Options().WorkDir, c.Transcript)
	conversation := context.Conversation
	conversation.Turn = max(conversation.Turn, state.promptCount)
	if state.isCompacted {
		conversation.Loaded = nil // the tail may have loads from before the compaction
	}
	conversation.Loaded = append(conversation.Loaded, slices.Sorted(maps.Keys(state.loaded))...)
	conversation.IsOutdated = func(e *catalog.Entry) bool {
		loadedAt, isKnown := state.loaded[e.Name]
		return isKnown && hasChangedSince(e, loadedAt) && hasChangedSince(e, state.suggested[e.Name].time)
	}
	return context
}

// isLoadedByHost reports whether the request names the skill as $name, which Codex and OpenClaw load themselves.
func (c *Call) isLoadedByHost(request string, result router.Result) bool {
	return result.ByName && c.traits.LoadsMentionedSkills && strings.Contains(request, "$"+result.Skill)
}

// isRepetition reports whether the skill was suggested before, and nothing is gained by suggesting it again.
func (c *Call) isRepetition(result router.Result) bool {
	previous := c.conversation.suggested[result.Skill]
	if previous.count == 0 || result.ByName || hasChangedSince(result.Entry, previous.time) {
		return false
	}
	return result.Score < minRepeatScore || previous.count >= maxSuggestions
}
