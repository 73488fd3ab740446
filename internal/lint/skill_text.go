package lint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/skill/rules"
	"github.com/skillroute/skillroute/internal/termtext"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// skillText is the part of a skill's text that is retained for overlap detection.
type skillText struct {
	skill.Clauses
	references      []string // the skills that its exclusions and rules name
	descriptionLine int      // of the description
}

func newSkillText(s *skill.Skill) *skillText {
	w := &skillText{Clauses: s.Clauses, descriptionLine: findKeyLine(s, "description")}
	for _, exclusion := range slices.Concat(s.Exclusions, s.NonUses) {
		w.references = append(w.references, exclusion.Instead...)
	}
	if s.Rules != nil {
		w.references = slices.Concat(w.references, s.Rules.ExclusiveWith, s.Rules.RequiresSkills)
	}
	return w
}

func findKeyLine(s *skill.Skill, name string) int {
	for key := range yamlfile.Pairs(s.Frontmatter) {
		if strings.EqualFold(key.Value, name) {
			return key.Line
		}
	}
	return 1
}

// Phrases that indicate when to use a skill, in addition to those that the clause parser extracts.
var (
	triggerPhrases = [...]string{
		"when", "whenever", "if you", "if a user", "if asked", "any time", "anytime", "use it", "use this", "use as",
		"use at", "use with", "use in", "use while",
		"use once", "use where", "use whether", "should be used", "must be used", "invoke", "invoked", "call this",
		"activate", "activated", "activates", "triggered",
		"reach for", "ideal for", "best for", "perfect for", "great for", "good for", "suitable for", "helpful for",
		"applies to", "on request", "for requests",
		"user asks", "user wants", "user needs", "user says", "user mentions", "users ask",
		"cuando", "quando", "quand", "lorsque", "wenn", "wanneer", "gdy", "kiedy", "ketika", "khi", "когда", "коли",
	}
	triggerSubstrings = [...]string{"时使用", "时调用", "时启用", "时，", "当你", "当需要", "時使用", "時，", "适合", "適合", "场景", "场合", "場合",
		"とき", "時に", "際に", "トリガー", "때", "시 사용", "트리거"}
)

// HasTriggers reports whether s says when to use it, in its frontmatter, rules or body.
func HasTriggers(s *skill.Skill) bool {
	if len(s.Triggers)+len(s.Uses) > 0 || s.Rules != nil &&
		len(s.Rules.Declared().Items()) > len(s.Rules.Declared().AntiKeywords) {
		return true
	}
	text := strings.ToLower(strings.Join(s.Statements, ". "))
	spaced := " " + strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), " ") + " "
	if slices.ContainsFunc(triggerPhrases[:], func(words string) bool {
		return strings.Contains(spaced, " "+words+" ")
	}) ||
		slices.ContainsFunc(triggerSubstrings[:], func(substring string) bool {
			return strings.Contains(text, substring)
		}) {
		return true
	}
	for line := range strings.Lines(strings.ToLower(s.Body)) {
		line = strings.TrimLeft(line, "#*->_ \t")
		for _, opening := range [...]string{"use when", "use this when", "use this skill", "use it when", "when to use",
			"triggers:", "trigger:"} {
			if strings.HasPrefix(line, opening) {
				return true
			}
		}
	}
	return false
}

// Limits of the Agent Skills specification.
const (
	maxNameLength          = 64
	maxCompatibilityLength = 500
)

// checkSpecification reports the violations of the specification that the parser has not reported.
func (s *lintedSkill) checkSpecification(loaded *skill.Skill) {
	if loaded.Frontmatter == nil {
		return
	}
	addViolation := func(key, message, fix string) {
		s.addFinding(diagnostic.Warning, "spec-"+key, skill.FileName, findKeyLine(loaded, key),
			message+", against the Agent Skills specification", fix)
	}
	switch name := loaded.Name; {
	case yamlfile.Lookup(loaded.Frontmatter, "name") == nil || yamlfile.Lookup(loaded.Frontmatter, "name").Value == "":
		addViolation("name", "the frontmatter has no name", "add name: "+loaded.DirName)
	case utf8.RuneCountInString(name) > maxNameLength:
		addViolation("name", fmt.Sprintf("the name is longer than %d characters", maxNameLength), "shorten it")
	case name != slugifyName(name):
		addViolation("name", fmt.Sprintf("the name %q is not lower-case letters and digits joined by single hyphens",
			name), "write name: "+slugifyName(name))
	case name != loaded.DirName:
		addViolation("name", fmt.Sprintf("the name %q is not that of the directory, %q", name, loaded.DirName),
			"rename one of them")
	}
	if node := yamlfile.Lookup(loaded.Frontmatter, "compatibility"); node != nil &&
		utf8.RuneCountInString(node.Value) > maxCompatibilityLength {
		addViolation("compatibility", fmt.Sprintf("compatibility is longer than %d characters", maxCompatibilityLength),
			"shorten it")
	}
	for _, key := range []string{"description", "compatibility"} {
		if node := yamlfile.Lookup(loaded.Frontmatter, key); node != nil && len(node.Content) > 0 {
			addViolation(key, key+" is a list or a mapping and not text", "write it as text, in quotes")
		}
	}
}

func slugifyName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}), "-")
}

// checkReferences warns of an exclusion or a rule that names a skill which is not there.
func (s *lintedSkill) checkReferences(loaded *skill.Skill, names []string) {
	var seen []string
	warn := func(name, file string, line int, relation string) {
		if slices.Contains(seen, name) || s.isInstalled(name) {
			return
		}
		seen = append(seen, name)
		s.addFinding(diagnostic.Warning, "unknown-neighbour", file, line,
			fmt.Sprintf("%s %s %s, which is not installed%s", s.Name, relation, name,
				suggestSkillName(name, s.Name, names)),
			"correct the name, or install that skill")
	}
	for _, exclusion := range loaded.Exclusions {
		for _, name := range exclusion.Instead {
			if isSkillReference(loaded.Description, name) {
				warn(name, skill.FileName, s.text.descriptionLine, "sends requests to")
			}
		}
	}
	if declared := loaded.Rules; declared != nil {
		for _, name := range slices.Concat(declared.RequiresSkills, declared.ExclusiveWith) {
			file, line := s.locateRuleValue(name)
			warn(name, file, line, "has a rule about")
		}
	}
}

// isInstalled reports whether the view or a sibling directory has a skill called name.
func (s *lintedSkill) isInstalled(name string) bool {
	_, bare, _ := strings.Cut(name, ":")
	if s.view.Find(name) != nil || bare != "" && s.view.Find(bare) != nil {
		return true
	}
	_, err := os.Stat(filepath.Join(filepath.Dir(s.Dir()), name, skill.FileName))
	return err == nil
}

// isSkillReference tells a skill's name from an ordinary word after "use", as in "use curl instead".
func isSkillReference(description, name string) bool {
	lower := strings.ToLower(description)
	if slices.Contains([]string{"relevant", "appropriate", "other", "another", "dedicated", "matching"}, name) {
		return false
	}
	if strings.Contains(name, "-") && !strings.Contains(lower, "("+name+")") {
		return true
	}
	return slices.ContainsFunc([]string{"that is " + name, "that's " + name, name + " skill", "/" + name, "$" + name,
		"`" + name + "`", "(use " + name + ")", "(see " + name + ")"},
		func(form string) bool { return strings.Contains(lower, form) })
}

// suggestSkillName returns a spelling hint. To bound the cost, it compares name only with the names in known that
// have the same prefix or suffix.
func suggestSkillName(name, self string, known []string) string {
	var similar []string
	for _, other := range known {
		if other != self && (len(name) < 3 || strings.HasPrefix(other, name[:3]) ||
			strings.HasSuffix(other, name[len(name)-3:])) {
			similar = append(similar, other)
		}
	}
	return suggest.Hint(name, similar)
}

// locateRuleValue returns the file and line of a value among the skill's declared rules.
func (s *lintedSkill) locateRuleValue(value string) (file string, line int) {
	for _, file := range []string{rules.FileName, "routing.yml", skill.FileName} {
		if s.IsForbidden(filepath.Join(s.Dir(), file)) {
			continue
		}
		text, _ := textfile.Read(filepath.Join(s.Dir(), file), skill.MaxFileBytes)
		if index := strings.LastIndex(text, value); index >= 0 {
			return file, 1 + strings.Count(text[:index], "\n")
		}
	}
	return skill.FileName, 0
}

func (s *lintedSkill) checkRules(loaded *skill.Skill) {
	declared := loaded.Rules
	if declared == nil {
		return
	}
	for _, pattern := range declared.AntiPatterns {
		if err := rules.ValidatePattern(pattern); err != nil {
			file, line := s.locateRuleValue(pattern)
			s.addFinding(diagnostic.Warning, "invalid-pattern", file, line,
				fmt.Sprintf("anti-pattern %q is matched as plain text: %v", pattern, err),
				"correct the regular expression")
		}
	}
	if loaded.HasStaleRules() {
		file, line := s.locateRuleValue(declared.Generated)
		s.addFinding(diagnostic.Warning, "outgrown-rules", file, line,
			"these rules were generated from an earlier name or description",
			"run skillroute init --force "+termtext.QuoteArgument(s.Name))
	}
	for _, name := range declared.RequiresSkills {
		for _, p := range s.projects {
			if s.view.Find(name) != nil && !p.isListed(name) {
				file, line := s.locateRuleValue(name)
				s.addFinding(diagnostic.Warning, "unlisted-companion", file, line,
					fmt.Sprintf("%s requires %s, which project %s does not list", s.Name, name, p.Name),
					"list it there")
			}
		}
	}
}
