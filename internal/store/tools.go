package store

import (
	"context"
	"database/sql"
)

// ToolRecord is a tool as its server last described it. The row outlives the tool, so that a tool that is removed
// and returns changed is not treated as new.
type ToolRecord struct {
	ID, Server, Digest, Definition string
}

func toolColumns(t *ToolRecord) []any { return []any{&t.ID, &t.Server, &t.Digest, &t.Definition} }

// SaveTools records tools together with the approvals of those that are trusted on first use.
func (s *Store) SaveTools(ctx context.Context, tools []ToolRecord, approvals []Approval) error {
	return s.runWrite(ctx, func(tx *sql.Tx) error {
		if err := insertApprovals(ctx, tx, approvals); err != nil {
			return err
		}
		return insertAll(ctx, tx, "tools",
			"(id) DO UPDATE SET server = excluded.server, digest = excluded.digest, definition = excluded.definition",
			tools, toolColumns)
	})
}

// ListTools returns every tool ever seen, by ID, without its Definition.
func (s *Store) ListTools(ctx context.Context) ([]ToolRecord, error) {
	return selectAll(ctx, s, toolColumns, "SELECT id, server, digest, '' FROM tools ORDER BY id")
}

// ListUnapprovedTools returns, by ID, the tools whose last definition has no approval.
func (s *Store) ListUnapprovedTools(ctx context.Context) ([]ToolRecord, error) {
	return selectAll(ctx, s, toolColumns, `SELECT id, server, digest, definition FROM tools WHERE NOT EXISTS
		(SELECT 1 FROM approvals WHERE kind = 'tool' AND approvals.digest = tools.digest AND name = tools.id)
		ORDER BY id`)
}
