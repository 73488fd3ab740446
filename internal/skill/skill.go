// Package skill owns the model of one skill. It loads the skill's files, extracts trigger phrases and exclusions from
// its text, derives routing rules, and reports defects as problems.
package skill

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/skill/rules"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// FileName is the spelling that hosts require.
const FileName = "SKILL.md"

// MaxDescriptionLength is from the Agent Skills specification; the other limits are skillroute's.
const (
	MaxDescriptionLength = 1024
	MaxFileBytes         = 1 << 20
	maxNameBytes         = 200
)

// Summary is the subset of a skill that the index stores.
type Summary struct {
	Name        string                    `json:"name"`
	DirName     string                    `json:"folder,omitempty"`
	Description string                    `json:"description,omitempty"`
	ManualOnly  string                    `json:"manual_only,omitempty"` // the setting that makes it manual-only
	Requires    *frontmatter.Requirements `json:"requires,omitempty"`
	Rules       *rules.Rules              `json:"rules,omitempty"`
	Problems    []Problem                 `json:"problems,omitempty"`
}

// Skill is a parsed SKILL.md with the files beside it that affect routing.
type Skill struct {
	Summary
	Clauses
	Outline
	Frontmatter *yaml.Node // nil if the file has none
	Body        string
	Digest      [32]byte // of the text that routing depends on
}

// Problem is a defect in a skill's files. File is relative to the skill's directory.
type Problem struct {
	diagnostic.Diagnostic
	Fatal bool `json:"fatal,omitempty"` // the skill cannot be routed
}

// FindFatalProblem returns the problem that prevents routing to the skill, or nil.
func (s *Summary) FindFatalProblem() *Problem {
	if i := slices.IndexFunc(s.Problems, func(p Problem) bool { return p.Fatal }); i >= 0 {
		return &s.Problems[i]
	}
	return nil
}

func (s *Skill) addProblem(code string, line int, message, fix string) {
	s.Problems = append(s.Problems, Problem{Code: code, File: FileName, Line: line, Message: message, Fix: fix})
}

// Parse parses the decoded text of a SKILL.md in the directory dirName. It never fails; defects are listed in
// Problems.
func Parse(dirName, text string) *Skill {
	s := &Skill{Summary: Summary{Name: dirName, DirName: dirName}}
	s.addToDigest(dirName, text)
	s.readFrontmatter(text)
	s.readName()
	s.Outline = readOutline(s.Body, s.Name)
	s.readDescription()
	s.readTriggers()
	if isTrue(yamlfile.Lookup(s.Frontmatter, "disable-model-invocation")) {
		s.ManualOnly = DisableModelInvocation
	}
	metadata := frontmatter.FindMetadata(s.Frontmatter)
	s.Requires = frontmatter.ParseRequirements(metadata)
	if declared := yamlfile.Lookup(metadata, "routing"); declared != nil {
		s.setRules(FileName, declared)
	}
	return s
}

// readFrontmatter sets Frontmatter and Body.
func (s *Skill) readFrontmatter(text string) {
	result := frontmatter.ParseLenient(text)
	s.Frontmatter = result.Mapping
	s.Body = result.Body
	for _, problem := range result.Problems {
		s.addProblem(problem.Code, problem.Line, problem.Message, problem.Fix)
		s.Problems[len(s.Problems)-1].Fatal = problem.Code == frontmatter.CodeTooLarge
	}
}

func (s *Skill) readName() {
	node := yamlfile.Lookup(s.Frontmatter, "name")
	name := joinScalars(node)
	switch {
	case name == "":
	case len(name) > maxNameBytes || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }):
		s.addProblem("name", node.Line, "the name is too long or holds control characters, so the folder's name is used",
			"write name: "+s.DirName)
	default:
		s.Name = name
	}
}

func (s *Skill) readDescription() {
	node := yamlfile.Lookup(s.Frontmatter, "description")
	s.Description = joinScalars(node)
	if length := utf8.RuneCountInString(s.Description); length > MaxDescriptionLength {
		s.addProblem("long-description", node.Line,
			fmt.Sprintf("the description has %d characters, and hosts may cut or refuse one over %d",
				length, MaxDescriptionLength),
			"shorten it, and move detail into the body")
	}
	if s.Description != "" {
		return
	}
	s.Description = s.Opening
	if s.Frontmatter != nil {
		s.addProblem("no-description", 1,
			"the frontmatter has no description, so the opening text is used; most hosts skip such a skill",
			"add description: with what the skill does and when to use it")
	}
	if s.Description == "" && len(s.Headings) == 0 && strings.TrimSpace(s.Body) == "" {
		s.Problems = []Problem{{Code: "empty", File: FileName, Line: 1, Fatal: true,
			Message: "the file has no description and no instructions", Fix: "write the skill, or remove the folder"}}
	}
}

// readTriggers sets Clauses from the description and from the frontmatter keys for triggers and keywords.
func (s *Skill) readTriggers() {
	s.Clauses = ParseClauses(s.Description, s.Name)
	for _, parent := range []*yaml.Node{s.Frontmatter, yamlfile.Lookup(s.Frontmatter, "metadata")} {
		for key, value := range yamlfile.Pairs(parent) {
			switch yamlfile.FoldKey(key.Value) {
			case "whentouse", "usewhen":
				for _, text := range collectScalars(value) {
					clauses := ParseClauses(text, s.Name)
					s.AddTriggers(clauses.Statements...)
					s.AddTriggers(clauses.Phrases...)
					s.ExactTriggers = slices.Concat(s.ExactTriggers, clauses.Statements, clauses.Phrases)
					s.Exclusions = append(s.Exclusions, clauses.Exclusions...)
				}
			case "triggers", "trigger", "triggerphrases", "triggerkeywords":
				s.AddTriggers(parseList(value)...)
				s.ExactTriggers = append(s.ExactTriggers, parseList(value)...)
			case "keywords", "tags":
				s.Keywords = append(s.Keywords, parseList(value)...)
			}
		}
	}
}

// collectScalars returns the trimmed text of every scalar under node.
func collectScalars(node *yaml.Node) []string {
	if node == nil || node.Tag == "!!null" {
		return nil
	}
	if node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode {
		node = node.Alias
	}
	if node.Kind == yaml.ScalarNode {
		return []string{strings.TrimSpace(node.Value)}
	}
	var found []string
	for _, child := range node.Content {
		found = append(found, collectScalars(child)...)
	}
	return found
}

func joinScalars(node *yaml.Node) string { return strings.Join(collectScalars(node), " ") }

func parseList(node *yaml.Node) []string {
	var names yamlfile.Names
	if node != nil && node.Kind == yaml.ScalarNode && node.Decode(&names) == nil {
		return names
	}
	return collectScalars(node)
}

func isTrue(node *yaml.Node) bool  { return equalsBool(node, true, "yes", "on") }
func isFalse(node *yaml.Node) bool { return equalsBool(node, false, "no", "off") }

func equalsBool(node *yaml.Node, expected bool, spellings ...string) bool {
	text := strings.ToLower(joinScalars(node))
	value, err := strconv.ParseBool(text)
	return err == nil && value == expected || slices.Contains(spellings, text)
}

// DisableModelInvocation is the value of Skill.ManualOnly when that frontmatter key is the cause.
const DisableModelInvocation = "disable-model-invocation"
