package skill

import "strings"

// NewFromTool presents an MCP tool as a skill, so that one ranker serves both. schema is the text of
// its arguments' names and descriptions.
func NewFromTool(server, name, description, schema string) *Skill {
	s := &Skill{Summary: Summary{Name: name, DirName: server, Description: description}}
	// A skill's body restates its description at length, and the ranker was trained on such skills.
	s.Body = strings.Join([]string{name, description, schema}, "\n")
	s.Clauses = ParseClauses(description, name)
	s.Keywords = []string{server}
	s.addToDigest(server, s.Body)
	return s
}
