package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/feedback"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/mcpserver/rawjson"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

const (
	maxResultDescriptionLength = 240
	maxListedBlockedTools      = 5

	skillNote = "A skill: call returns its instructions."
)

// searchResult is one tool or skill in the response of the draft tool.
type searchResult struct {
	ID          string  `json:"id"`
	Kind        string  `json:"kind"`
	Name        string  `json:"name"`
	Server      string  `json:"server,omitempty"`
	Score       float64 `json:"score"`
	Description string  `json:"description"`

	Input       json.RawMessage `json:"input,omitempty"`
	Annotations rawjson.Object  `json:"annotations,omitempty"`
	Note        string          `json:"note,omitempty"`
}

func (o *listedItem) newSearchResult() searchResult {
	result := searchResult{ID: o.id, Kind: "tool", Name: o.name, Server: o.server.Name, Annotations: rawjson.Object{},
		Description: termtext.Clip(o.definition.String("description"), maxResultDescriptionLength)}
	var isTruncated bool
	result.Input, isTruncated = summarizeSchema(o.definition["inputSchema"])
	if isTruncated {
		result.Note = "input is abridged; describe gives all of it."
	}
	for hint, value := range o.definition.Object("annotations") {
		if hint == "readOnlyHint" || hint == "destructiveHint" {
			result.Annotations[hint] = value
		}
	}
	return result
}

type blockedItem struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

type searchResponse struct {
	Query       string              `json:"need"`
	SearchID    string              `json:"draft_id"`
	Results     []searchResult      `json:"starters"`
	Blocked     []blockedItem       `json:"withheld,omitempty"`
	Unavailable []unavailableServer `json:"unavailable,omitempty"`
	Warnings    []string            `json:"warnings,omitempty"`
	Usage       string              `json:"usage"`
}

// rankedTools is the tool list that was last passed to the router.
type rankedTools struct {
	mu    sync.Mutex
	tools []*listedItem
}

func (s *Server) updateRouterTools() {
	s.ranked.mu.Lock()
	defer s.ranked.mu.Unlock()
	tools := s.getCachedInventory().items[backend.Tools]
	if isSameSlice(s.ranked.tools, tools) {
		return
	}
	items := make([]catalog.Item, len(tools))
	for i, tool := range tools {
		items[i] = tool.toCatalogItem()
	}
	s.ranked.tools = tools
	s.router.SetTools(items)
}

func (s *Server) getSearchScope() router.Scope {
	return router.Scope{Exposure: router.ExposeContent, Tools: !s.options.SkillsOnly}
}

// warmUp builds or refreshes the index before the first search.
func (s *Server) warmUp() {
	if s.getMode() == config.ModeSearch {
		_ = s.router.Preload(s.getSearchScope()) // the first search reports any error
	}
}

func (c *caller) runSearch(ctx context.Context, query string, limit int) (json.RawMessage, error) {
	s := c.server
	v := s.waitForInventory(ctx, backend.Tools)
	s.updateRouterTools()
	response, err := s.router.Route(router.Request{Query: query, Scope: s.getSearchScope(), SearchLimit: limit})
	switch {
	case errors.Is(err, router.ErrEmptyRequest):
		return nil, newInvalidParamsError("need must say what you want to do")
	case errors.Is(err, router.ErrRequestTooLarge):
		return nil, newInvalidParamsError("%v", err)
	case err != nil:
		return newErrorResult("%v", err), nil
	}

	result := searchResponse{
		Query:       query,
		Results:     []searchResult{},
		Unavailable: v.listUnavailableServers(),
		Warnings:    response.Warnings,
	}
	var returned []feedback.Capability
	var requestedSkills []string
	for _, found := range response.Results {
		var item searchResult
		if tool, ok := found.Entry.Tool.(*listedItem); ok {
			item = tool.getSearchResult()
			returned = append(returned, feedback.Capability{Name: tool.id, IsTool: true})
		} else if v.findSkillDenial(found.Skill) != "" {
			continue
		} else {
			item = searchResult{
				ID:          toolid.FormatSkillID(found.Skill),
				Kind:        "skill",
				Name:        found.Skill,
				Description: termtext.Clip(found.Description, maxResultDescriptionLength),
				Note:        skillNote,
			}
			returned = append(returned, feedback.Capability{Name: found.Skill})
			if found.ByName && found.Entry.ManualOnly != "" {
				requestedSkills = append(requestedSkills, found.Skill)
			}
		}
		item.Score = found.Score
		result.Results = append(result.Results, item)
	}
	for _, excluded := range response.Excluded {
		if excluded.Step == router.StepTrusted {
			result.Blocked = append(result.Blocked, blockedItem{toolid.FormatSkillID(excluded.Skill), excluded.Reason})
		}
	}
	result.Blocked = append(result.Blocked, v.quarantined[:min(len(v.quarantined), maxListedBlockedTools)]...)
	if more := len(v.quarantined) - maxListedBlockedTools; more > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%d more tools are withheld", more))
	}
	if problem := v.settings.reloadError; problem != "" {
		result.Warnings = append(result.Warnings, problem)
	}
	result.Warnings = append(result.Warnings, v.diagnostics.invalid...)
	result.SearchID = c.grantSkills(s.router.ToolCalls().RecordSearch(v.policy.project, query, returned),
		requestedSkills)
	result.Usage = result.formatUsage(response.View.Cutoff())
	return newJSONResult(result), nil
}

func (r *searchResponse) formatUsage(cutoff float64) string {
	usage := `Run one that fits with call: {"tool": id, "args": {…}, "draft_id": "` + r.SearchID + `"}.`
	if len(r.Results) == 0 {
		usage = "Nothing fits. Draft again in other words, or go on without."
	} else if !slices.ContainsFunc(r.Results, func(c searchResult) bool { return c.Score >= cutoff }) {
		usage = "None is a clear match, and you may go on without. " + usage
	}
	if r.Blocked != nil {
		usage += " If you need what is withheld, tell the user; approving it is their decision."
	}
	return usage
}

// toCatalogItem returns the tool in the form that the router indexes.
func (o *listedItem) toCatalogItem() catalog.Item {
	var arguments strings.Builder
	if title := cmp.Or(o.definition.String("title"), o.definition.Object("annotations").String("title")); title != "" {
		arguments.WriteString(title + "\n")
	}
	writeSchemaText(&arguments, o.definition["inputSchema"], 0)
	description := o.definition.String("description")
	description = description[:min(len(description), maxRankedTextBytes)]
	return catalog.Item{Tool: o, Skill: skill.NewFromTool(o.server.Name, o.name, description, arguments.String())}
}

// ToolID implements router.Identified.
func (o *listedItem) ToolID() string { return o.id }
