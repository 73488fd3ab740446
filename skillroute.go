// Package skillroute picks the Agent Skills that a request needs, or none.
//
// Open a [Router] once and share it. It answers as the skillroute command does: from the skills as
// they are on disk now, behind the manifest and the trust gate.
package skillroute

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// Options says where the skills are. The zero value uses those that the user has installed.
type Options struct {
	SkillDirs  []string // directories to search instead of the default roots
	Skills     []Skill  // skills from memory, which also replace the default roots
	ConfigFile string   // default: the user's config.yaml
	Manifest   string   // default: the user's skill-routing.yaml and the repository's
	Host       string   // see skills as this agent host does: "claude", "codex", "openclaw", …
	WorkDir    string   // where the project is; default: the working directory
	Scoring    string   // "auto", the default, or "rules"
	Strategy   string   // "gap", "fixed", "top-k" or "pattern-gate"; default: the scoring's own
}

// Skill is a skill supplied from memory.
type Skill struct {
	Name        string
	Description string // leave empty if Text is a whole SKILL.md, with its frontmatter
	Text        string // the instructions
	Routing     string // a routing.yaml, if it has one
}

// Request is a query with its routing options.
type Request struct {
	Query          string
	FileTypes      []string // of the files at hand, such as ".pdf"; declared rules may use them
	WorkspaceHints []string
	Technologies   []string      // the project's languages, frameworks and dependencies, such as "python" or "stripe"
	Conversation   *Conversation // if not nil, Query is a prompt to an agent, and is scored as the hook scores it
	Project        string        // in the manifest; default: the one around WorkDir
	Top            int           // how many skills to list in Answer.Ranked
	Explain        bool          // fill Result.Signals
}

// Conversation is the state of a conversation before a prompt. Its zero value is a new conversation.
type Conversation struct {
	Turn   int      // the number of earlier prompts
	Reply  string   // the agent's last message
	Files  []string // recently read or written, oldest first
	Loaded []string // skills that the agent has; they are not selected again
}

// Answer is the skills selected for a request.
type Answer struct {
	Results  []Result    // often one skill, or none
	Excluded []Exclusion // skills that matched but may not be selected
	Ranked   []Result    // the best Request.Top visible skills, whatever their score
	Snapshot string      // identifies the set of skills that was searched
	Warnings []string
}

// Result is one skill with its score.
type Result struct {
	Skill           string
	Score           float64 // in auto scoring, the probability that the request needs this skill
	Path            string  // of its SKILL.md; empty for a skill from memory
	Description     string
	Trust           string // "ok", "review" or "approved"
	MatchedTerms    []string
	MatchedKeywords []string
	MatchedPatterns []string
	Notes           []string // such as a required executable that is not installed
	Signals         []Signal
}

// Signal is what one kind of evidence added: to the log-odds in auto scoring, else to the score.
type Signal struct {
	Name  string
	Value float64
}

// Exclusion is a skill that matched but may not be selected.
type Exclusion struct {
	Skill, Reason, Fix string
}

// Errors that Route returns for an invalid request.
var (
	ErrEmptyRequest    = router.ErrEmptyRequest
	ErrRequestTooLarge = router.ErrRequestTooLarge
)

// Router routes requests. It is safe for concurrent use.
type Router struct{ router *router.Router }

// Open checks the options and reads the configuration. Skills on disk are indexed on first use.
//
// Like the command, it reads SKILLROUTE_HOME, SKILLROUTE_STORE, SKILLROUTE_APPROVALS and
// SKILLROUTE_ALLOW_UNAPPROVED, and reports the last on standard error.
func Open(options Options) (*Router, error) {
	items := make([]catalog.Item, len(options.Skills))
	for i, supplied := range options.Skills {
		var err error
		if items[i], err = supplied.toItem(); err != nil {
			return nil, fmt.Errorf("skill %d from memory: %w", i, err)
		}
	}
	routerOptions := router.Options{
		SkillDirs: options.SkillDirs, Items: items, ConfigFile: options.ConfigFile, Manifest: options.Manifest,
		Host: options.Host, WorkDir: options.WorkDir, Scoring: options.Scoring, Strategy: options.Strategy,
	}
	routerOptions.ApplyEnvironment(os.Stderr)
	opened, err := router.Open(routerOptions)
	if err != nil {
		return nil, err
	}
	return &Router{opened}, nil
}

func (s Skill) toItem() (catalog.Item, error) {
	if len(s.Text)+len(s.Description)+len(s.Routing) > skill.MaxFileBytes {
		return catalog.Item{}, errors.New("larger than the limit of 1 MiB")
	}
	text := textfile.Decode([]byte(s.Text))
	if s.Description != "" {
		frontmatter, _ := json.Marshal(map[string]string{"name": s.Name, "description": s.Description}) // JSON is YAML
		text = fmt.Sprintf("---\n%s\n---\n%s", frontmatter, text)
	}
	parsed := skill.Parse(s.Name, text)
	if parsed.Name == "" {
		return catalog.Item{}, errors.New("the skill has no name")
	}
	known := len(parsed.Problems)
	if s.Routing != "" {
		parsed.ReadRules(rules.FileName, textfile.Decode([]byte(s.Routing)))
	}
	if len(parsed.Problems) > known {
		return catalog.Item{}, fmt.Errorf("routing rules, line %d: %s", parsed.Problems[known].Line,
			parsed.Problems[known].Message)
	}
	return catalog.Item{Skill: parsed, Text: text}, nil
}

// Route selects the skills that request needs. An empty Results is not an error.
func (r *Router) Route(request Request) (Answer, error) {
	routerContext := router.Context{
		Context:      rules.Context{FileTypes: request.FileTypes, WorkspaceHints: request.WorkspaceHints},
		Technologies: request.Technologies,
	}
	if c := request.Conversation; c != nil {
		routerContext.Conversation = &router.Conversation{
			Turn: c.Turn, Reply: c.Reply, Files: c.Files, Loaded: c.Loaded,
		}
	}
	routed, err := r.router.Route(router.Request{Query: request.Query, Top: request.Top, Explain: request.Explain,
		Context: routerContext,
		Scope:   router.Scope{Project: request.Project}})
	answer := Answer{
		Results: convertResults(routed.Results), Ranked: convertResults(routed.Ranked), Snapshot: routed.Snapshot,
		Warnings: routed.Warnings,
	}
	for _, excluded := range routed.Excluded {
		answer.Excluded = append(answer.Excluded, Exclusion{excluded.Skill, excluded.Reason, excluded.Fix})
	}
	return answer, err
}

func convertResults(routed []router.Result) (converted []Result) {
	for _, r := range routed {
		result := Result{Skill: r.Skill, Score: r.Score, Path: r.Path, Description: r.Description, Trust: r.Trust,
			MatchedTerms: r.MatchedTerms, MatchedKeywords: r.MatchedKeywords, MatchedPatterns: r.MatchedPatterns,
			Notes: r.Notes}
		for _, signal := range r.Signals {
			result.Signals = append(result.Signals, Signal(signal))
		}
		converted = append(converted, result)
	}
	return converted
}

// Feedback records that query needed the skill expected or, if expected is "", none. Scores for similar queries
// change accordingly. The text of query is not stored.
func (r *Router) Feedback(ctx context.Context, query, expected string) error {
	view, err := r.router.View(router.Scope{})
	if err == nil {
		_, err = r.router.RecordFeedback(ctx, view, router.Feedback{Query: query, Expected: expected})
	}
	return err
}

// UndoFeedback deletes the latest feedback on query.
func (r *Router) UndoFeedback(ctx context.Context, query string) error {
	_, err := r.router.UndoFeedback(ctx, query)
	return err
}

// Close releases the store of approvals and outcomes.
func (r *Router) Close() error { return r.router.Close() }
