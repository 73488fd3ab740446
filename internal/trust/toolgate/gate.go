// Package toolgate approves MCP tool definitions. It trusts a definition on first use, and quarantines a tool whose
// definition has changed since or matches a danger rule, until the user approves it.
package toolgate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/trust"
)

// Tool is a tool as its server lists it.
type Tool struct {
	ID, Server string
	Definition json.RawMessage
}

// VerifiedTool is a Tool with its canonical form, digest and scan result.
type VerifiedTool struct {
	Tool
	digest      string
	canonical   string
	listDangers func() []trust.Finding
}

// Gate verifies the tools that this process serves. It is safe for concurrent use.
type Gate struct {
	store *store.Store

	mutex       sync.Mutex // held during store operations
	listed      []*VerifiedTool
	quarantined map[string]string
	// seen and approved mirror the store, plus the writes that have not succeeded yet.
	seen             map[string]string // ID → digest
	approved         map[[2]string]bool
	unsaved          []store.ToolRecord
	unsavedApprovals []store.Approval
	storeFingerprint fingerprint.Fingerprint // of the store, when seen and approved were read
	byID             sync.Map                // ID → *VerifiedTool
	written          map[string]string       // ID → the digest that this process last recorded
}

// New accesses neither the disk nor the store.
func New(approvalStore *store.Store) *Gate { return &Gate{store: approvalStore} }

// VerifyTools takes all the tools that are currently listed, and returns the reason for each quarantined one by ID.
// The reasons quote none of a tool's text.
func (g *Gate) VerifyTools(tools []Tool) map[string]string {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.listed = g.listed[:0]
	for _, tool := range tools {
		known := g.FindTool(tool.ID)
		if known == nil || string(known.Definition) != string(tool.Definition) {
			known = newVerifiedTool(tool)
			g.byID.Store(tool.ID, known)
		}
		g.listed = append(g.listed, known)
	}
	return g.verifyListed()
}

// ReverifyTools repeats VerifyTools on the same tools, to detect approvals and revocations. It may query the store,
// so call it about once a second and before rejecting a call, not on every request.
func (g *Gate) ReverifyTools() (quarantined map[string]string, changed bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	before := g.quarantined
	isShared := g.store.IsShared()
	if !isShared && len(g.unsaved) == 0 && g.storeFingerprint == g.store.Fingerprint() &&
		g.storeFingerprint != fingerprint.Unstable {
		return before, false
	}
	quarantined = g.verifyListed()
	return quarantined, !maps.Equal(before, quarantined)
}

// FindTool returns the tool with id as VerifyTools last received it, or nil. It does not block. The pointer changes
// only when the definition does.
func (g *Gate) FindTool(id string) *VerifiedTool {
	known, _ := g.byID.Load(id)
	tool, _ := known.(*VerifiedTool)
	return tool
}

func (g *Gate) verifyListed() map[string]string {
	quarantined := map[string]string{}
	if len(g.listed) == 0 {
		g.quarantined = quarantined
		return quarantined
	}
	loadErr := g.loadApprovals()
	for _, tool := range g.listed {
		if g.seen == nil {
			quarantined[tool.ID] = fmt.Sprintf("held back, because it cannot be compared with what was approved: %v",
				loadErr)
			continue
		}
		last, known := g.seen[tool.ID]
		key := [2]string{tool.ID, tool.digest}
		if !known && len(tool.listDangers()) == 0 {
			g.approved[key] = true
			g.unsavedApprovals = append(g.unsavedApprovals, newApproval(tool.toRecord()))
		}
		if !g.approved[key] {
			quarantined[tool.ID] = formatReason(tool)
		}
		// Two configurations may have different tools with one ID. They must not overwrite the row alternately, but
		// an unapproved tool takes it over once the other is approved.
		canTakeOver := !g.approved[key] && g.approved[[2]string{tool.ID, last}]
		if !known || last != tool.digest && (canTakeOver || g.written[tool.ID] != tool.digest) {
			g.seen[tool.ID] = tool.digest
			g.unsaved = append(g.unsaved, tool.toRecord())
		}
		g.written[tool.ID] = tool.digest
	}
	if unsaved, approvals := g.unsaved, g.unsavedApprovals; len(unsaved) > 0 {
		_, err := store.RunWithTimeout(g.store, store.RequestTimeout, func(ctx context.Context) (any, error) {
			return nil, g.store.SaveTools(ctx, unsaved, approvals)
		})
		if err == nil {
			g.unsaved, g.unsavedApprovals = nil, nil
		}
	}
	g.quarantined = quarantined
	return quarantined
}

// loadApprovals retains the previous state if the store fails.
func (g *Gate) loadApprovals() error {
	type storedState struct {
		seen      []store.ToolRecord
		approvals []store.Approval
	}
	current := g.store.Fingerprint()
	g.storeFingerprint = fingerprint.Unstable
	readState := func(ctx context.Context) (state storedState, err error) {
		state.seen, err = g.store.ListTools(ctx)
		if err == nil {
			state.approvals, err = g.store.ListApprovals(ctx, store.Tool)
		}
		return state, err
	}
	stored, err := store.RunWithTimeout(g.store, store.RequestTimeout, readState)
	if err != nil {
		return err
	}
	g.storeFingerprint = current
	if g.written == nil {
		g.written = map[string]string{}
	}
	g.seen = map[string]string{}
	g.approved = map[[2]string]bool{}
	for _, tool := range slices.Concat(stored.seen, g.unsaved) {
		g.seen[tool.ID] = tool.Digest
	}
	for _, approval := range slices.Concat(stored.approvals, g.unsavedApprovals) {
		g.approved[[2]string{approval.Name, approval.Digest}] = true
	}
	return nil
}

func formatReason(tool *VerifiedTool) string {
	if dangers := tool.listDangers(); len(dangers) > 0 {
		return trust.Assessment{State: trust.Danger, Report: trust.Report{Findings: dangers}}.Reason(tool.ID)
	}
	return "changed: its definition is not the one that was approved; " +
		"held back until the user sees the difference with `" + trust.ApproveCommand(tool.ID) +
		"`, or for the whole server with `" + trust.ApproveServerCommand(tool.Server) + "`"
}

func (t *VerifiedTool) toRecord() store.ToolRecord {
	return store.ToolRecord{ID: t.ID, Server: t.Server, Digest: t.digest, Definition: t.canonical}
}

func newApproval(tool store.ToolRecord) store.Approval {
	return store.Approval{
		Kind: store.Tool, Name: tool.ID, Digest: tool.Digest, Detail: tool.Definition,
		ApprovedAt: time.Now().UnixMilli(),
	}
}

// QuarantinedTool is a tool that requires the user's approval.
type QuarantinedTool struct {
	store.ToolRecord
	// Approved is the definition that was last approved, or "".
	Approved string
	Findings []trust.Finding
}

// ListQuarantined returns the tools that were quarantined when a server last listed them.
func (g *Gate) ListQuarantined(ctx context.Context) ([]QuarantinedTool, error) {
	unapproved, err := g.store.ListUnapprovedTools(ctx)
	var quarantined []QuarantinedTool
	for _, tool := range unapproved {
		last, lookupErr := g.store.FindLastApproval(ctx, store.Tool, tool.ID)
		err = errors.Join(err, lookupErr)
		approvedDefinition := cmp.Or(last, &store.Approval{}).Detail
		quarantined = append(quarantined, QuarantinedTool{tool, approvedDefinition, scanDefinition(tool.Definition)})
	}
	return quarantined, err
}

// ApproveTools approves the given definitions atomically.
func (g *Gate) ApproveTools(ctx context.Context, tools ...QuarantinedTool) error {
	var approvals []store.Approval
	for _, tool := range tools {
		approvals = append(approvals, newApproval(tool.ToolRecord))
	}
	return g.store.Approve(ctx, approvals...)
}
