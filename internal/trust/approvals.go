package trust

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/trust/detect"
)

const (
	// sharedApprovalsTTL bounds how long a revocation in PostgreSQL takes to reach this process.
	sharedApprovalsTTL = 400 * time.Millisecond
	// approvalReadTimeout limits a read of the store. After it, a skill that needs approval is blocked.
	approvalReadTimeout = 500 * time.Millisecond
)

// approvalCache caches the approved digests until the fingerprint of their sources changes.
type approvalCache struct {
	mu          sync.Mutex
	fingerprint fingerprint.Fingerprint
	readAt      time.Time
	records     []string // from formatApproval, sorted
	loadErr     error
}

// timestampLag bounds how far a file's timestamp, which comes from a coarse clock, lags behind the system time.
const timestampLag = 10 * time.Millisecond

// formatApproval returns a record that sorts by digest, then by the time of approval in Unix milliseconds.
func formatApproval(digest string, approvedAt int64) string {
	return fmt.Sprintf("%s %019d", digest, approvedAt)
}

// findApproval returns the digest under which report is approved, or "". An approval of DirectDigest has no record
// of the indirect files, so it is valid only if none of them has changed since.
func (g *Gate) findApproval(report Report) (string, error) {
	a := &g.approvals
	a.mu.Lock()
	defer a.mu.Unlock()
	current := g.options.Store.Fingerprint(g.options.ApprovalFiles...)
	expires := g.options.Store.IsShared() || a.loadErr != nil
	if current == fingerprint.Unstable || current != a.fingerprint ||
		expires && time.Since(a.readAt) > sharedApprovalsTTL {
		a.records, a.loadErr = g.loadApprovals(current)
		a.fingerprint = current
		a.readAt = time.Now()
	}
	switch {
	case a.isApprovedSince(report.Digest, 0):
		return report.Digest, a.loadErr
	case a.isApprovedSince(report.DirectDigest, report.IndirectChangedAt+timestampLag.Milliseconds()):
		return report.DirectDigest, a.loadErr
	}
	return "", a.loadErr
}

func (a *approvalCache) isApprovedSince(digest string, earliest int64) bool {
	index, _ := slices.BinarySearch(a.records, formatApproval(digest, earliest))
	return digest != "" && index < len(a.records) && strings.HasPrefix(a.records[index], digest+" ")
}

func (g *Gate) invalidateApprovals() {
	g.approvals.mu.Lock()
	defer g.approvals.mu.Unlock()
	g.approvals.fingerprint = fingerprint.Unstable
}

// loadApprovals returns the sorted approval records. It reads them from the disk cache if they were saved under the
// fingerprint current, so that nearly every route avoids opening SQLite.
func (g *Gate) loadApprovals(current fingerprint.Fingerprint) ([]string, error) {
	key := strings.Join(append([]string{"approvals", g.options.Store.String()}, g.options.ApprovalFiles...), "\x00")
	isCacheable := !g.options.Store.IsShared() && current != fingerprint.Unstable
	if saved := g.cache().loadFields(key); isCacheable && len(saved) > 0 && saved[0] == formatFingerprint(current) {
		return saved[1:], nil
	}
	stored, loadErr := store.RunWithTimeout(g.options.Store, approvalReadTimeout,
		func(ctx context.Context) ([]store.Approval, error) {
			return g.options.Store.ListApprovals(ctx, store.Skill)
		})
	var records []string
	for _, approval := range stored {
		records = append(records, formatApproval(approval.Digest, approval.ApprovedAt))
	}
	for _, file := range g.options.ApprovalFiles {
		exported, err := readExport(file)
		loadErr = errors.Join(loadErr, err)
		for _, approval := range exported.Approvals {
			approvedAt := cmp.Or(approval.ApprovedAt, fingerprint.ReadChangeTime(file).UnixMilli())
			records = append(records, formatApproval(approval.Digest, approvedAt))
		}
	}
	slices.Sort(records)
	if isCacheable && loadErr == nil {
		g.cache().saveFields(key, append([]string{formatFingerprint(current)}, records...))
	}
	return records, loadErr
}

// NamedAssessment is an assessment with the name of its skill.
type NamedAssessment struct {
	Name string
	Assessment
}

// Approve stores an approval of each skill's assessed digest. It stores either all of them or none.
func (g *Gate) Approve(ctx context.Context, skills ...NamedAssessment) error {
	var approvals []store.Approval
	for _, skill := range skills {
		if skill.Digest == "" {
			return fmt.Errorf("%s cannot be approved: %w", skill.Name, skill.explainMissingDigest())
		}
		files, err := json.Marshal(skill.Files)
		if err != nil {
			return err
		}
		approvals = append(approvals, store.Approval{Kind: store.Skill, Name: skill.Name, Digest: skill.Digest,
			Detail: string(files), ApprovedAt: time.Now().UnixMilli()})
	}
	defer g.invalidateApprovals()
	return g.options.Store.Approve(ctx, approvals...)
}

func (r Report) explainMissingDigest() error {
	hasRule := func(rule detect.Rule) bool {
		return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Rule == string(rule) })
	}
	switch {
	case hasRule(ruleExternalLink):
		return fmt.Errorf("%w; %s", confine.ErrForbiddenTarget, confine.Fix)
	case hasRule(detect.Incomplete):
		return fmt.Errorf("its directory, with the targets of its symlinks, contains %w", errTooLarge)
	}
	return errors.New("its directory cannot be read")
}

// Revoke deletes the approvals of every version of a skill, and reports whether it had any.
func (g *Gate) Revoke(ctx context.Context, name, digest string) (bool, error) {
	defer g.invalidateApprovals()
	removed, err := g.options.Store.Revoke(ctx, store.Skill, name, digest)
	return removed > 0, err
}
