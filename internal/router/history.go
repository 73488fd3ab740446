package router

import (
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/feedback/history"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/usage"
)

// GetHistory returns this user's log of suggestions and loads.
func GetHistory() history.Log { return history.Log(joinIfSet(userdirs.State(), "history")) }

// weighHistory returns the evidence from this user's earlier suggestions and loads, for a prompt in a conversation.
func (r *routing) weighHistory() history.Evidence {
	if !r.isTurn() || r.router.options.NoLearning {
		return nil
	}
	events := GetHistory().Read()
	if len(events) == 0 {
		return nil
	}
	r.classifyTurn()
	return history.Weigh(events, r.ProjectName(), r.search.Intents().Sketch(), time.Now())
}

// findFavoured returns the documents that the history raises most.
func (r *routing) findFavoured() (ids []index.ID) {
	favoured := r.history.ListFavoured()
	if len(favoured) == 0 {
		return nil
	}
	first := 0
	for _, segment := range r.library.Segments {
		for number, key := range segment.Keys() {
			if slices.Contains(favoured, key) {
				ids = append(ids, index.ID(first+number))
			}
		}
		first += segment.Len()
	}
	return ids
}

// RecordHookSuggestion records the response's skills as suggested to an agent, which may follow or ignore them.
func (r *Router) RecordHookSuggestion(response *Response) error {
	var events []history.Event
	for _, result := range response.Results {
		project := response.View.ProjectName()
		r.recorder.RecordSuggestion(project, result.Skill, usage.ClassHook)
		if !result.ByName {
			event := history.NewEvent(history.Suggested, result.Skill, project, response.Intents, time.Now())
			events = append(events, event)
		}
	}
	return r.appendHistory(events...)
}

// Load is a skill that entered a conversation.
type Load struct {
	Skill        string
	WasSuggested bool          // the hook named it earlier in the conversation
	WasRequested bool          // the user asked for it by name
	Intents      intent.Sketch // of the prompt that preceded the load
}

// RecordLoad counts a load in the statistics and learns from it.
func (r *Router) RecordLoad(view *View, load Load) error {
	class := usage.ClassUnprompted
	if load.WasSuggested {
		class = usage.ClassFollowed
	}
	kind := history.Unprompted
	if load.WasSuggested && !load.WasRequested {
		kind = history.Followed
	}
	project := view.ProjectName()
	r.recorder.RecordLoad(project, load.Skill, class)
	return r.appendHistory(history.NewEvent(kind, load.Skill, project, load.Intents, time.Now()))
}

func (r *Router) appendHistory(events ...history.Event) error {
	if !r.recorder.IsEnabled() {
		return nil
	}
	return GetHistory().Append(events...)
}

// SaveAsLatest makes response the one that `feedback --last` corrects, unless its request asks for nothing.
func (r *Router) SaveAsLatest(response *Response) {
	if response.subject == "" || !r.recorder.IsEnabled() {
		return
	}
	var suggested []feedback.Candidate
	for _, result := range response.Results {
		suggested = append(suggested, feedback.Candidate{
			Capability: toCapability(result.Entry), LogOdds: rank.LogOdds(result.Score),
		})
	}
	r.learner.SaveLatest(response.subject, suggested)
}
