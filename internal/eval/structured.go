package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// parser accumulates the cases of one YAML or JSON file, and retains the first error.
type parser struct {
	path, owner string
	cases       []Case
	err         error
}

func (p *parser) recordError(node *yaml.Node, format string, args ...any) {
	if p.err == nil {
		p.err = &diagnostic.Diagnostic{File: p.path, Line: node.Line, Message: fmt.Sprintf(format, args...)}
	}
}

func parseStructured(path, text, owner string) ([]Case, error) {
	root, err := parseTree(path, text)
	if err != nil || root == nil {
		return nil, err
	}
	p := &parser{path: path, owner: owner}
	switch root.Kind {
	case yaml.SequenceNode:
		p.parseCaseList(root)
	case yaml.MappingNode:
		p.parseSections(root)
	default:
		p.recordError(root, "expected should_trigger: and should_not_trigger:")
	}
	return p.cases, p.err
}

func parseTree(path, text string) (*yaml.Node, error) {
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return parseJSON(path, text)
	}
	return yamlfile.Parse(path, text)
}

func (p *parser) parseSections(root *yaml.Node) {
	project := ""
	for key, value := range yamlfile.Pairs(root) {
		switch folded := yamlfile.FoldKey(key.Value); {
		case folded == "project":
			project = value.Value
		case folded == "shouldtrigger":
			p.parseRequests(value, true)
		case folded == "shouldnottrigger":
			p.parseRequests(value, false)
		case folded == "cases" || value.Kind == yaml.SequenceNode && len(value.Content) > 0 &&
			yamlfile.Lookup(value.Content[0], "should_trigger") != nil:
			p.parseCaseList(value)
		case p.owner == "": // an author's own file may contain anything else
			p.recordError(key, "unknown key %q%s", key.Value,
				suggest.Hint(key.Value, []string{"project", "should_trigger", "should_not_trigger", "cases"}))
		}
	}
	for i := range p.cases {
		p.cases[i].Project = cmp.Or(p.cases[i].Project, project)
	}
}

// parseRequests reads a list of requests, or a mapping from skills to such lists.
func (p *parser) parseRequests(node *yaml.Node, trigger bool) {
	if node.Kind != yaml.MappingNode {
		if trigger && p.owner == "" && node.Tag != "!!null" {
			p.recordError(node, "expected each skill's name, with its list of requests")
		}
		p.parseSkillRequests(p.owner, node, trigger)
	}
	for key, value := range yamlfile.Pairs(node) {
		p.parseSkillRequests(key.Value, value, trigger)
	}
}

func (p *parser) parseSkillRequests(skill string, node *yaml.Node, trigger bool) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	for _, item := range items {
		if item.Tag == "!!null" {
			continue
		}
		c := p.newCase(cmp.Or(findQueryNode(item), item))
		c.allowsAnyRank = p.owner != ""
		if trigger {
			c.Expect = normalizeNames([]string{skill})
		} else {
			c.Reject = normalizeNames([]string{skill})
		}
		p.cases = append(p.cases, c)
	}
}

func findQueryNode(item *yaml.Node) *yaml.Node {
	return cmp.Or(yamlfile.Lookup(item, "query"), yamlfile.Lookup(item, "request"), yamlfile.Lookup(item, "prompt"))
}

func (p *parser) newCase(query *yaml.Node) Case {
	if query.Kind != yaml.ScalarNode || strings.TrimSpace(query.Value) == "" {
		p.recordError(query, "expected a request (in quotes, if it contains a colon)")
	}
	return Case{Query: query.Value, File: p.path, Line: query.Line}
}

// parseCaseList reads cases written one by one: a query with expect and reject, or with should_trigger.
func (p *parser) parseCaseList(node *yaml.Node) {
	if node.Kind != yaml.SequenceNode && node.Tag != "!!null" {
		p.recordError(node, "expected a list of cases")
	}
	for _, item := range node.Content {
		query := findQueryNode(item)
		if query == nil {
			p.recordError(item, "a case needs query:")
			return
		}
		c := p.newCase(query)
		if project := yamlfile.Lookup(item, "project"); project != nil && p.owner == "" {
			c.Project = project.Value
		}
		if shouldTrigger := yamlfile.Lookup(item, "should_trigger"); shouldTrigger != nil {
			p.readShouldTrigger(&c, item, shouldTrigger)
		} else {
			p.readExpectation(&c, item)
		}
		p.cases = append(p.cases, c)
	}
}

func (p *parser) readShouldTrigger(c *Case, item, shouldTrigger *yaml.Node) {
	skill := p.owner
	if named := yamlfile.Lookup(item, "skill"); skill == "" && named != nil {
		skill = named.Value
	}
	if skill == "" {
		p.recordError(shouldTrigger,
			"should_trigger does not say which skill; keep the file in that skill's evals directory, or pass --skill")
	}
	switch strings.ToLower(shouldTrigger.Value) {
	case "true", "yes":
		c.Expect = []string{skill}
		c.allowsAnyRank = true
	case "false", "no":
		c.Reject = []string{skill}
	default:
		p.recordError(shouldTrigger, "should_trigger must be true or false")
	}
}

func (p *parser) readExpectation(c *Case, item *yaml.Node) {
	hasExpectation := false
	for key, value := range yamlfile.Pairs(item) {
		var target *[]string
		switch yamlfile.FoldKey(key.Value) {
		case "expect", "expected", "skill":
			target = &c.Expect
		case "reject":
			target = &c.Reject
		default:
			if closest := suggest.Closest(key.Value, []string{"expect", "reject", "should_trigger"}); closest != "" &&
				yamlfile.FoldKey(key.Value) != "project" {
				p.recordError(key, "unknown key %q (did you mean %q?)", key.Value, closest)
			}
			continue
		}
		var names yamlfile.Names
		hasExpectation = true
		if value.Decode(&names) != nil {
			p.recordError(value, "expected a skill's name, or a list of them")
		}
		*target = normalizeNames(names)
	}
	if !hasExpectation {
		p.recordError(item, "a case needs expect: with a skill, or with none")
	}
}

// parseJSON parses text into YAML nodes. The YAML parser rejects some valid JSON.
func parseJSON(path, text string) (*yaml.Node, error) {
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return nil, &diagnostic.Diagnostic{File: path, Line: 1 + strings.Count(text[:syntax.Offset], "\n"),
			Message: "not valid JSON: " + syntax.Error()}
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	line := 1
	counted := 0
	decoder.UseNumber()
	var next func() *yaml.Node
	next = func() *yaml.Node {
		token, _ := decoder.Token() // the text is valid
		line = line + strings.Count(text[counted:decoder.InputOffset()], "\n")
		counted = int(decoder.InputOffset())
		node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: fmt.Sprint(token), Line: line}
		switch token {
		case nil:
			node.Tag = "!!null"
			node.Value = ""
		case json.Delim('['), json.Delim('{'):
			node.Kind = yaml.SequenceNode
			node.Tag = ""
			node.Value = ""
			if token == json.Delim('{') {
				node.Kind = yaml.MappingNode
			}
			for decoder.More() {
				node.Content = append(node.Content, next())
			}
			_, _ = decoder.Token()
		}
		return node
	}
	return next(), nil
}
