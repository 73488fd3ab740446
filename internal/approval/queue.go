package approval

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/trust"
	"github.com/skillroute/skillroute/internal/trust/toolgate"
)

// MinDigestLength is the number of hexadecimal digits of a digest that are printed, and the minimum that a Request
// accepts. With fewer digits, an author could prepare two versions with the same prefix.
const MinDigestLength = 32

// Request selects the skills and tools to approve.
type Request struct {
	Names []string
	// IsExplicit is true if the user gave names or paths. With paths, Names is empty and the view has only those
	// skills.
	IsExplicit bool
	All        bool
	Server     string   // selects the tools of one MCP server
	Digests    []string // prefixes, as NormalizeDigest returns them
}

// NormalizeDigest returns digest in lower case without "sha256:", or an error if it is shorter than MinDigestLength.
func NormalizeDigest(digest string) (string, error) {
	normalized := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(digest)), "sha256:")
	if len(normalized) < MinDigestLength {
		return "", fmt.Errorf("digest %q is too short: give at least the %d digits that scan prints", digest,
			MinDigestLength)
	}
	return normalized, nil
}

func (r *Request) hasDigest(digest string) bool {
	return slices.ContainsFunc(r.Digests, func(prefix string) bool { return strings.HasPrefix(digest, prefix) })
}

// Item is a skill or a tool. Skill is nil for a tool, and Tool is set for a pending tool.
type Item struct {
	Name        string
	Digest      string
	IsDangerous bool
	Skill       *Skill
	Tool        *toolgate.QuarantinedTool
}

// Queue is the items that a Request selects.
type Queue struct {
	Request
	Pending      []Item // need an approval
	Trusted      []Item // were requested but need no approval, so that a command can be repeated
	Unapprovable []Item // have no digest
}

// Collect fills q with the items of view that q.Request selects.
func (q *Queue) Collect(ctx context.Context, r *router.Router, view *router.View) error {
	skillNames, err := q.collectTools(ctx, r, view)
	if err != nil || q.Server != "" || len(q.Names) > 0 && len(skillNames) == 0 {
		return err
	}
	skills, err := AssessSkills(view, skillNames)
	for _, s := range skills {
		item := Item{Name: s.Name, Digest: s.Digest, IsDangerous: s.State == trust.Danger, Skill: &s}
		switch {
		case s.IsBlocked() && s.Digest == "" && q.IsExplicit:
			return r.Gate().Approve(ctx, s.NamedAssessment) // fails with the reason why there is no digest
		case s.IsBlocked() && s.Digest == "":
			q.Unapprovable = append(q.Unapprovable, item)
		case s.IsBlocked():
			q.Pending = append(q.Pending, item)
		case q.IsExplicit || q.hasDigest(s.Digest):
			q.Trusted = append(q.Trusted, item)
		}
	}
	return err
}

// collectTools adds the requested tools, and returns the names that remain to be looked up as skills.
func (q *Queue) collectTools(ctx context.Context, r *router.Router, view *router.View) ([]string, error) {
	var skillNames []string
	tools, err := r.Store().ListTools(ctx)
	if err != nil {
		return nil, err
	}
	quarantined, err := r.ToolGate().ListQuarantined(ctx)
	if err != nil {
		return nil, err
	}
	skillNames = slices.Clone(q.Names)
	var servers []string
	for _, tool := range tools {
		servers = append(servers, tool.Server)
		// If a skill has the name of a tool, both are selected, so the skill cannot hide the tool's review.
		isNamed := slices.Contains(q.Names, tool.ID)
		if isNamed && view.Find(tool.ID) == nil {
			skillNames = slices.DeleteFunc(skillNames, func(name string) bool { return name == tool.ID })
		}
		if !isNamed && !q.All && tool.Server != q.Server {
			continue
		}
		index := slices.IndexFunc(quarantined, func(t toolgate.QuarantinedTool) bool { return t.ID == tool.ID })
		if index >= 0 {
			t := &quarantined[index]
			q.Pending = append(q.Pending, Item{Name: t.ID, Digest: t.Digest, IsDangerous: len(t.Findings) > 0, Tool: t})
		} else if isNamed || q.hasDigest(tool.Digest) {
			q.Trusted = append(q.Trusted, Item{Name: tool.ID, Digest: tool.Digest})
		}
	}
	if q.Server != "" && !slices.Contains(servers, q.Server) {
		return nil, fmt.Errorf("no MCP server named %q has been seen%s", q.Server, suggest.Hint(q.Server, servers))
	}
	return skillNames, nil
}

// GroupPending returns one group for each confirmation: first all items that are not dangerous, then each
// dangerous item alone.
func (q *Queue) GroupPending() (groups [][]Item) {
	var safe []Item
	for _, item := range q.Pending {
		if item.IsDangerous {
			groups = append(groups, []Item{item})
		} else {
			safe = append(safe, item)
		}
	}
	if len(safe) > 0 {
		groups = slices.Insert(groups, 0, safe)
	}
	return groups
}

// MatchDigests returns the pending items whose digest is in q.Digests. It returns an error if an explicitly
// requested item has another digest, or if a digest matches no item.
func (q *Queue) MatchDigests() (matching []Item, err error) {
	for _, item := range q.Pending {
		if q.hasDigest(item.Digest) {
			matching = append(matching, item)
		} else if !q.All && q.Server == "" {
			return nil, fmt.Errorf("%s does not have that digest now; it may have changed, so scan it again", item.Name)
		}
	}
	known := slices.Concat(q.Trusted, matching)
	for _, prefix := range q.Digests {
		if !slices.ContainsFunc(known, func(item Item) bool { return strings.HasPrefix(item.Digest, prefix) }) {
			return nil, fmt.Errorf("nothing here has the digest %s now; it may have changed, so scan again", prefix)
		}
	}
	return matching, nil
}

// ApproveItems approves the digests that items had when they were collected, even if their files have changed since.
// skillCount is the number of skills approved, which can be positive when a tool fails.
func ApproveItems(ctx context.Context, r *router.Router, items []Item) (skillCount int, err error) {
	var skills []trust.NamedAssessment
	var tools []toolgate.QuarantinedTool
	for _, item := range items {
		if item.Skill != nil {
			skills = append(skills, item.Skill.NamedAssessment)
		} else {
			tools = append(tools, *item.Tool)
		}
	}
	if len(skills) > 0 {
		if err := r.Gate().Approve(ctx, skills...); err != nil {
			return 0, err
		}
	}
	if len(tools) > 0 {
		err = r.ToolGate().ApproveTools(ctx, tools...)
	}
	return len(skills), err
}
