package router

import (
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/prompt"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/skill/rules"
	"github.com/skillroute/skillroute/internal/technology"
	"github.com/skillroute/skillroute/internal/transcript"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// Context describes the project and conversation of a request. All fields are optional.
type Context struct {
	rules.Context
	// Technologies are the project's languages, frameworks and dependencies, such as "python" or "stripe".
	Technologies yamlfile.Names `json:"technologies,omitempty"`
	// Conversation marks the request as a prompt to an agent. It is then scored like a hook prompt, which usually
	// selects no skill, and must reach the hook's threshold.
	Conversation *Conversation `json:"conversation,omitempty"`
}

// Conversation is the state of a conversation before a prompt.
type Conversation struct {
	Turn   int            `json:"turn"`             // the number of earlier prompts
	Reply  string         `json:"reply,omitempty"`  // the agent's last message
	Files  yamlfile.Names `json:"files,omitempty"`  // recently read or written, oldest first
	Loaded yamlfile.Names `json:"loaded,omitempty"` // skills that the agent has; they are not selected again

	// IsOutdated, if set, reports whether a loaded skill has changed since, and so can be selected again.
	IsOutdated func(*catalog.Entry) bool `json:"-"`
}

// SummarizeTranscript returns the state of a conversation after events. A host may have logged the
// current prompt already.
func SummarizeTranscript(events []transcript.Event, currentPrompt string) *Conversation {
	conversation := &Conversation{}
	for i, event := range events {
		switch event.Kind {
		case transcript.Prompt:
			if text := prompt.StripHostMarkup(event.Text); text != "" && (i+1 < len(events) || text != currentPrompt) {
				conversation.Turn++
				conversation.Reply = ""
			}
		case transcript.Reply:
			conversation.Reply = event.Text
			conversation.Turn = max(conversation.Turn, 1)
		case transcript.FileAccess:
			conversation.Files = append(conversation.Files, event.Text)
		case transcript.SkillLoad:
			conversation.Loaded = append(conversation.Loaded, event.Text)
		case transcript.Compaction:
			conversation.Loaded = nil
		}
	}
	return conversation
}

// isTurn reports whether the request is scored by the turn network alone.
func (r *routing) isTurn() bool {
	return r.request.Context.Conversation != nil && r.scoring.strategy == nil && !r.Scope.Tools
}

// getConversation returns an empty conversation for a request without one.
func (r *routing) getConversation() *Conversation {
	if conversation := r.request.Context.Conversation; conversation != nil {
		return conversation
	}
	return &Conversation{}
}

func analyzeRequest(request *Request) prompt.Analysis {
	if conversation := request.Context.Conversation; conversation != nil {
		return prompt.AnalyzeTurn(request.Query, conversation.Reply)
	}
	return prompt.Analyze(request.Query)
}

func (r *routing) getPromptText() intent.PromptText {
	if r.request.Context.Conversation == nil && strings.Contains(r.request.Query, "\n") {
		return prompt.AnalyzeTurn(r.request.Query, "").GetIntentText() // it may have pasted lines
	}
	return r.analysis.GetIntentText()
}

// classifyTurn sets the request's intents and context on r.search, unless they are already set.
func (r *routing) classifyTurn() {
	if r.search.Intents() != nil {
		return
	}
	conversation := r.getConversation()
	r.search.SetTurn(rank.Turn{
		Text:         r.getPromptText(),
		Index:        max(conversation.Turn, 0),
		Files:        conversation.Files,
		Technologies: r.listTechnologies(),
		Loaded:       r.loaded,
	})
}

func (r *routing) listTechnologies() []string {
	all := append(technology.FromFiles(r.getConversation().Files), r.request.Context.Technologies...)
	slices.Sort(all)
	return slices.Compact(all)
}

// maxLoadedSkills bounds the lookups for one request. The most recently loaded skills are used.
const maxLoadedSkills = 256

func (r *routing) findLoaded() (ids []index.ID) {
	names := r.getConversation().Loaded
	for _, name := range names[max(len(names)-maxLoadedSkills, 0):] {
		if e := r.Find(name); e != nil && !slices.Contains(ids, e.ID) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// removeLoaded excludes the selected skills that the agent already has. They are not replaced.
func (r *routing) removeLoaded(selected []*candidate) []*candidate {
	isOutdated := r.getConversation().IsOutdated
	return slices.DeleteFunc(selected, func(c *candidate) bool {
		e := r.Snapshot.Entry(c.ID)
		if !slices.Contains(r.loaded, c.ID) || isOutdated != nil && isOutdated(e) {
			return false
		}
		r.excludeSkill(e, Exclusion{Reason: "already loaded"})
		return true
	})
}

// intentFallbackLogit is the subject score below which a request outside a conversation is also ranked by intent.
const intentFallbackLogit = 0

// rescorePool applies the turn network to pool, if the request requires it.
func (r *routing) rescorePool(pool *rank.Pool, scope rank.Scope) {
	mode := rank.ByTurn
	if !r.isTurn() {
		mode = rank.BySubjectOrIntent
		isConfident := slices.ContainsFunc(pool.Candidates,
			func(c rank.Candidate) bool { return c.Logit >= intentFallbackLogit })
		if isConfident || r.scoring.byRules || r.Scope.Tools {
			return
		}
	}
	r.classifyTurn()
	pool.Rescore(scope, mode)
}
