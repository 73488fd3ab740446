package store

import (
	"context"
	"database/sql"
)

// Kinds of capability.
const (
	Skill = "skill"
	Tool  = "tool"
)

// Approval records that the user accepted one version of a skill or a tool.
type Approval struct {
	Kind, Name, Digest string
	// Detail is what a later version is compared with: a skill's file list, or a tool's definition.
	Detail     string
	ApprovedAt int64 // Unix milliseconds
}

func approvalColumns(a *Approval) []any {
	return []any{&a.Kind, &a.Name, &a.Digest, &a.Detail, &a.ApprovedAt}
}

// Approve stores the approvals atomically. It is idempotent.
func (s *Store) Approve(ctx context.Context, approvals ...Approval) error {
	return s.runWrite(ctx, func(tx *sql.Tx) error { return insertApprovals(ctx, tx, approvals) })
}

func insertApprovals(ctx context.Context, tx *sql.Tx, approvals []Approval) error {
	return insertAll(ctx, tx, "approvals", "(kind, digest, name) DO UPDATE SET approved_at = excluded.approved_at",
		approvals, approvalColumns)
}

// ListApprovals returns the approvals of one kind by name, without their Detail.
func (s *Store) ListApprovals(ctx context.Context, kind string) ([]Approval, error) {
	return selectAll(ctx, s, approvalColumns,
		"SELECT kind, name, digest, '', approved_at FROM approvals WHERE kind = $1 ORDER BY name, digest", kind)
}

// FindLastApproval returns the newest approval under a name, or nil.
func (s *Store) FindLastApproval(ctx context.Context, kind, name string) (*Approval, error) {
	found, err := selectAll(ctx, s, approvalColumns,
		"SELECT kind, name, digest, detail, approved_at FROM approvals WHERE kind = $1 AND name = $2 "+
			"ORDER BY approved_at DESC LIMIT 1", kind, name)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Revoke removes every approval under the name, and any of the digest under another name.
func (s *Store) Revoke(ctx context.Context, kind, name, digest string) (removed int64, err error) {
	return s.deleteRows(ctx, "DELETE FROM approvals WHERE kind = $1 AND (name = $2 OR digest = $3)", kind, name, digest)
}
