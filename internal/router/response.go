package router

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// MaxRequestBytes limits the text of a request.
const MaxRequestBytes = 1 << 20

// Validation errors of a request.
var (
	ErrEmptyRequest    = errors.New("the request is empty")
	ErrRequestTooLarge = errors.New("the request is larger than the limit of 1 MiB")
)

// Request is a query with its routing options.
type Request struct {
	Query   string
	Context Context
	Scope   Scope
	Top     int  // also list this many skills, whatever their score
	Explain bool // report each signal's contribution
	// SearchLimit, if positive, selects up to this many results for an agent to choose from, favouring recall.
	SearchLimit int
}

func (r *Request) validateQuery() error {
	if len(r.Query) > MaxRequestBytes {
		return ErrRequestTooLarge
	}
	if strings.TrimSpace(r.Query) == "" {
		return ErrEmptyRequest
	}
	return nil
}

// Response is the skills and tools selected for a request.
type Response struct {
	Query          string          `json:"query"`
	Snapshot       string          `json:"snapshot"`
	Results        []Result        `json:"results"`
	Excluded       []Exclusion     `json:"excluded"`
	Ranked         []Result        `json:"ranked,omitzero"`
	Warnings       []string        `json:"warnings,omitempty"`
	Interpretation *Interpretation `json:"interpretation,omitempty"` // with Request.Explain

	Cutoff   float64       `json:"-"` // the score that a skill had to reach
	Intents  intent.Sketch `json:"-"` // of a prompt in a conversation
	subject  string        // the text that was ranked; "" if it asks for nothing
	View     *View         `json:"-"` // that produced the response
	examined []index.ID    // the skills in Results, Ranked and Excluded
}

// Result is one skill or tool with its score.
type Result struct {
	Skill             string        `json:"skill"`
	Score             float64       `json:"score"`
	Path              string        `json:"path"`
	Description       string        `json:"description"`
	Trust             string        `json:"trust"`
	MatchedTerms      []string      `json:"matched_terms"`
	MatchedKeywords   []string      `json:"matched_keywords"`
	MatchedPatterns   []string      `json:"matched_patterns"`
	*rules.Components               // of a skill whose rules were applied
	ByName            bool          `json:"by_name,omitempty"`
	RequiredBy        string        `json:"required_by,omitempty"`
	Notes             []string      `json:"notes,omitempty"`
	Signals           []rank.Signal `json:"explain,omitempty"`
	Intents           []IntentScore `json:"intents,omitempty"` // with Request.Explain, as is General
	General           *float64      `json:"general,omitempty"`

	Entry *catalog.Entry `json:"-"`
}

// Exclusion is a skill that matched but may not be selected.
type Exclusion struct {
	Skill  string `json:"skill"`
	Reason string `json:"reason"`
	Fix    string `json:"fix,omitempty"`
	Trust  string `json:"trust,omitempty"` // of a skill that the gate blocked

	Step  string         `json:"-"` // the failed check; "" if the request itself excluded the skill
	Entry *catalog.Entry `json:"-"`
}

// The scoring modes.
const (
	ScoringAuto  = "auto"
	ScoringRules = "rules"
)

// DefaultCutoff is the minimum probability at which auto scoring selects a skill.
const DefaultCutoff = 0.2

// DefaultHookCutoff is the same for a prompt in a conversation. The turn network is calibrated to it.
const DefaultHookCutoff = 0.5

type scoring struct {
	byRules    bool
	cutoff     float64
	hookCutoff float64
	weights    rules.Weights
	strategy   *rules.Strategy // nil for auto scoring's own selection
}

// Cutoff is the score that a skill must reach, or pass under a strategy, to be selected.
func (v *View) Cutoff() float64 {
	if v.scoring.strategy != nil {
		return v.scoring.strategy.Theta
	}
	return v.scoring.cutoff
}

func newScoring(options Options, c *config.Config) (s scoring, err error) {
	s.byRules = options.Scoring == ScoringRules
	s.cutoff = *cmp.Or(c.Router.Cutoff, new(DefaultCutoff))
	if !s.byRules && options.Scoring != "" && options.Scoring != ScoringAuto {
		return s, fmt.Errorf("unknown scoring %q; want auto or rules", options.Scoring)
	}
	if !(s.cutoff > 0 && s.cutoff <= 1) {
		return s, fmt.Errorf("%s: router.cutoff must be above 0 and at most 1", c.Path)
	}
	s.hookCutoff = *cmp.Or(c.Router.HookCutoff, new(max(DefaultHookCutoff, s.cutoff)))
	if !(s.hookCutoff > 0 && s.hookCutoff <= 1) {
		return s, fmt.Errorf("%s: router.hookCutoff must be above 0 and at most 1", c.Path)
	}
	if s.weights, err = rules.DefaultWeights().With(c.Router.Weights); err != nil {
		return s, fmt.Errorf("%s: router.weights: %w", c.Path, err)
	}
	name := cmp.Or(options.Strategy, c.Router.ThresholdStrategy)
	if name == "" && !s.byRules {
		return s, nil
	}
	strategy, err := rules.NewStrategy(cmp.Or(name, rules.Gap))
	if err != nil {
		if options.Strategy == "" {
			err = fmt.Errorf("%s: router.threshold_strategy: %w", c.Path, err)
		}
		return s, err
	}
	params := c.Router.ThresholdParams
	strategy.Theta = *cmp.Or(params.Theta, &strategy.Theta)
	strategy.Delta = *cmp.Or(params.Delta, &strategy.Delta)
	strategy.K = *cmp.Or(params.K, &strategy.K)
	if strategy.K < 1 {
		return s, fmt.Errorf("%s: router.threshold_params.k must be at least 1", c.Path)
	}
	s.strategy = &strategy
	return s, nil
}
