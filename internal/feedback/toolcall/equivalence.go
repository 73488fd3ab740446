package toolcall

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
	"github.com/skillroute/skillroute/internal/trust/toolgate"
)

// effect is the most severe side effect that a tool can have.
type effect int

const (
	effectRead effect = iota
	effectUnstated
	effectWrite
	effectDestroy
)

// toolProfile is the features of a tool's definition that equivalence depends on.
type toolProfile struct {
	tool        *toolgate.VerifiedTool
	action      string // the first verb of its group, or ""
	effect      effect
	subject     []string        // stems of its name, except the action and the server
	text        map[string]bool // stems of its name and description
	service     []string        // words of its server's name that its description repeats
	description string
	embedding   vector.Sum
	inputSchema
}

// actions groups the verbs that denote the same operation.
var actions = [...]struct {
	effect effect
	verbs  string
}{
	{effectRead, "get read fetch retrieve lookup look show view describe scrape extract check return current"},
	{effectRead, "search find query"},
	{effectRead, "list"},
	{effectRead, "convert"}, {effectRead, "translate"}, {effectRead, "calculate compute"},
	{effectRead, "summarize summarise"},
	{effectWrite, "create add insert make new"},
	{effectWrite, "write save store put upload"},
	{effectWrite, "update edit modify set patch change"},
	{effectWrite, "send post publish"},
	{effectWrite, "move rename"}, {effectWrite, "append"}, {effectWrite, "merge"}, {
		effectWrite, "run execute exec evaluate",
	},
	{effectDestroy, "delete remove drop destroy erase purge clear wipe truncate reset " +
		"kill terminate cancel revoke overwrite"},
}

func findAction(word string) (string, effect, bool) {
	for _, group := range actions {
		for verb := range strings.FieldsSeq(group.verbs) {
			if word == verb || word == verb+"s" || word == verb+"es" {
				first, _, _ := strings.Cut(group.verbs, " ")
				return first, group.effect, true
			}
		}
	}
	return "", effectUnstated, false
}

// findProfile returns the profile of the current definition of the tool with id, or nil for an unknown id.
func (t *Tracker) findProfile(id string) *toolProfile {
	tool := t.options.Gate.FindTool(id)
	if tool == nil {
		return nil
	}
	if cached, ok := t.profiles.Load(id); ok && cached.(*toolProfile).tool == tool {
		return cached.(*toolProfile)
	}
	profile := buildProfile(tool)
	t.profiles.Store(id, profile)
	return profile
}

func buildProfile(tool *toolgate.VerifiedTool) *toolProfile {
	var definition struct {
		Name, Description string
		InputSchema       inputSchema
		Annotations       struct{ ReadOnlyHint, DestructiveHint *bool }
	}
	_ = json.Unmarshal(tool.Definition, &definition) // a field of the wrong type is skipped
	p := &toolProfile{
		tool: tool, effect: effectUnstated, text: map[string]bool{},
		description: definition.Description, inputSchema: definition.InputSchema,
	}
	server := extractContentWords(strings.TrimRightFunc(tool.Server, unicode.IsDigit))
	isServerWord := func(word tokenize.Word) bool {
		return slices.ContainsFunc(server, func(w tokenize.Word) bool { return w.Term == word.Term })
	}
	described := tokenize.Split(definition.Description[:min(len(definition.Description), 400)])
	for _, word := range tokenize.Split(definition.Name) {
		action, effect, ok := findAction(word.Surface)
		if ok && (p.action == "" || effect > p.effect) {
			p.action, p.effect = action, effect
			continue
		}
		p.text[word.Stem] = true
		if !ok && word.Kind != tokenize.Stop && !isServerWord(word) {
			p.subject = append(p.subject, word.Stem)
		}
	}
	for i, word := range described {
		p.text[word.Stem] = true
		if action, effect, ok := findAction(word.Surface); ok && i == 0 && p.action == "" {
			p.action, p.effect = action, effect
		} else if ok && effect == effectDestroy {
			p.effect = effectDestroy
		}
		if isServerWord(word) {
			p.service = append(p.service, word.Stem)
		}
	}
	// An annotation can resolve an unstated effect or raise an effect, but cannot lower one.
	switch hints := definition.Annotations; {
	case hints.ReadOnlyHint != nil && *hints.ReadOnlyHint && (hints.DestructiveHint == nil || !*hints.DestructiveHint):
		if p.effect == effectUnstated {
			p.effect = effectRead
		}
	case hints.DestructiveHint != nil && *hints.DestructiveHint:
		p.effect = effectDestroy
	case hints.ReadOnlyHint != nil:
		p.effect = max(p.effect, effectWrite)
	}
	p.embedding = feedback.ExtractTerms(definition.Name + " " + definition.Description).ComputeEmbedding()
	return p
}

func extractContentWords(text string) []tokenize.Word {
	return slices.DeleteFunc(tokenize.Split(text), func(word tokenize.Word) bool {
		return word.Kind == tokenize.Stop
	})
}

// minDescriptionCosine is the minimum embedding similarity of equivalent tools.
const minDescriptionCosine = 0.5

// isReplaceableBy reports whether other performs the same operation on another server, with no more severe effect.
// It returns false when uncertain.
func (p *toolProfile) isReplaceableBy(other *toolProfile) bool {
	if other.tool.Server == p.tool.Server || other.effect > p.effect || !p.hasSameAction(other) {
		return false
	}
	// Writes and account data are specific to a service, whereas public data such as weather is not.
	isSameService := other.containsStems(p.service) && p.containsStems(other.service)
	if !isSameService && (p.effect >= effectWrite || p.usesAccountData() || other.usesAccountData()) {
		return false
	}
	// Read-only tools with the same non-trivial description are equivalent whatever their names.
	if p.effect == effectRead && len(p.description) > 20 && strings.EqualFold(p.description, other.description) {
		return true
	}
	queryVector := p.embedding.ToQuery()
	otherVector := other.embedding.Pack()
	return other.containsStems(p.subject) && p.containsStems(other.subject) &&
		queryVector.Cosine(&otherVector) >= minDescriptionCosine
}

// hasSameAction allows two reads of one public subject to differ in their verb, as get_weather and search_weather
// do.
func (p *toolProfile) hasSameAction(other *toolProfile) bool {
	return p.action == other.action || p.effect == effectRead && p.action != "list" && other.action != "list" &&
		len(p.subject) > 0 && slices.Equal(p.subject, other.subject) && !p.usesAccountData()
}

func (p *toolProfile) containsStems(stems []string) bool {
	return !slices.ContainsFunc(stems, func(stem string) bool { return !p.text[stem] })
}

// usesAccountData reports whether the tool operates on data that belongs to one account or database.
func (p *toolProfile) usesAccountData() bool {
	const nouns = "issue ticket file message note email table database project task event document " +
		"repository workspace user channel record comment"
	return slices.ContainsFunc(tokenize.Split(nouns), func(word tokenize.Word) bool { return p.text[word.Stem] })
}
