package router

import (
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/mention"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/technology"
)

// This file has the deterministic overrides of the networks' scores.

// Log-odds of the overrides.
const (
	triggerLogit = 4   // the minimum for a skill whose declared trigger is the whole request
	silenceLogit = -10 // added to every candidate of a request that asks for nothing
)

// maxTriggered bounds the candidates of a trigger that many skills declare.
const maxTriggered = 16

func (r *routing) findTriggered() []index.ID {
	if r.scoring.byRules {
		return nil
	}
	ids := r.library.FindTriggered(r.analysis.Typed)
	if r.listed != nil {
		ids = slices.DeleteFunc(ids, func(id index.ID) bool { return !slices.Contains(r.listed, id) })
	}
	slices.SortFunc(ids, r.search.Compare)
	return ids[:min(len(ids), maxTriggered)]
}

// findSilenceCause returns the name of the signal that prevents any selection for the request, or "".
func (r *routing) findSilenceCause() string {
	if mention.IsGreeting(r.analysis.Subject) || !r.search.HasTerms() {
		// "go ahead" asks for what the agent offered, and a pasted stack trace asks for a fix.
		text := r.getPromptText()
		if !text.HasFailure() && (text.Reply == "" || !text.IsApproval()) {
			return "mere greeting"
		}
	}
	return ""
}

// applyOverrides overrides the networks and the history. Only explicit feedback is applied after it.
func (r *routing) applyOverrides(c *candidate) {
	isTriggered := slices.Contains(r.triggered, c.ID)
	switch {
	case isTriggered:
		// The network still orders skills that declare the same trigger.
		c.addSignal("declared trigger", max(triggerLogit+c.Logit/100-c.sumLogOdds(), 0))
	case slices.ContainsFunc(r.triggered, func(id index.ID) bool { return !r.hidden[id] }):
		c.addSignal("another skill's trigger", min(-triggerLogit-c.sumLogOdds(), 0))
	case r.silenceCause != "":
		c.addSignal(r.silenceCause, silenceLogit)
	case r.discussesSkill && (!r.isForSkillAuthoring(c.ID) || !mention.HasEditVerb(r.analysis.Subject)):
		c.addSignal("talk about a skill", silenceLogit)
	}
}

func (r *routing) isForSkillAuthoring(id index.ID) bool {
	top := new(r.search.Traits(id).Scores()).Top(1)
	return len(top) > 0 && top[0].String() == "skill-authoring"
}

// excludeDiscussed excludes each skill that the request complains about or mentions without asking for it.
func (r *routing) excludeDiscussed() {
	if len(r.triggered) > 0 || r.scoring.byRules {
		return
	}
	for _, discussed := range mention.FindDiscussed(r.analysis.Typed, r.isSkillName) {
		e := r.Find(discussed.Name)
		if r.isNamed(e.ID) || r.hidden[e.ID] || discussed.IsAmbiguous && isNamedAfterSubject(e, discussed.Name) {
			continue
		}
		r.discussesSkill = true
		if r.getVisibility(e.ID).IsVisibleByName() {
			r.excludeSkill(e, Exclusion{Reason: "the request is about this skill, and does not ask for it"})
		}
	}
}

// isNamedAfterSubject reports whether name is a tool or a task that the skill's description is about, as "docker" is,
// and not a code name.
func isNamedAfterSubject(e *catalog.Entry, name string) bool {
	name = tokenize.Fold(name)
	if slices.Contains(technology.ListKnown(), name) {
		return true
	}
	description := strings.NewReplacer(name+" mode", "", name+" skill", "", `"`+name, "", "/"+name,
		"").Replace(tokenize.Fold(e.Description))
	stem := tokenize.Stem(name)
	return slices.ContainsFunc(tokenize.Split(description), func(word tokenize.Word) bool { return word.Stem == stem })
}

// isDeclined reports whether a refusal such as "skip tdd" names the skill: by words of its name, or by its initials.
func (r *routing) isDeclined(id index.ID) bool {
	if len(r.analysis.Refused) == 0 || slices.Contains(r.triggered, id) {
		return false
	}
	name := tokenize.Split(r.Snapshot.Entry(id).Name)
	var initials strings.Builder
	for _, word := range name {
		initials.WriteString(word.Surface[:1])
	}
	return slices.ContainsFunc(r.analysis.Refused, func(object string) bool {
		return len(object) > 2 && strings.HasSuffix(initials.String(), object) ||
			containsAllTerms(name, tokenize.Split(object))
	})
}

func containsAllTerms(text, terms []tokenize.Word) bool {
	return len(terms) > 0 && !slices.ContainsFunc(terms, func(term tokenize.Word) bool {
		return !slices.ContainsFunc(text, func(word tokenize.Word) bool { return word.Term == term.Term })
	})
}
