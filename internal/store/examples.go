package store

import (
	"context"
	"database/sql"
)

// Example records that a request needed Capability, or none if it is "". Encoding has the request's term hashes.
type Example struct {
	ID                                 ID
	Kind, Capability, Source, Encoding string
}

// Values of Example.Source.
const (
	FromFeedback = "feedback"
	FromCall     = "call"
)

func exampleColumns(l *Example) []any {
	return []any{&l.ID, &l.Kind, &l.Capability, &l.Source, &l.Encoding}
}

// AddExamples stores examples, and then retains only the newest limit for each of their sources and capabilities.
func (s *Store) AddExamples(ctx context.Context, examples []Example, limit int) error {
	return s.runWrite(ctx, func(tx *sql.Tx) error {
		err := insertAll(ctx, tx, "lessons", "DO NOTHING", examples, exampleColumns)
		done := map[Example]bool{}
		for i := 0; i < len(examples) && err == nil; i++ {
			l := Example{Kind: examples[i].Kind, Capability: examples[i].Capability, Source: examples[i].Source}
			if !done[l] {
				done[l] = true
				const same = "FROM lessons WHERE kind = $1 AND capability = $2 AND source = $3"
				_, err = tx.ExecContext(ctx,
					"DELETE "+same+" AND id <= (SELECT id "+same+" ORDER BY id DESC LIMIT 1 OFFSET $4)",
					l.Kind, l.Capability, l.Source, limit)
			}
		}
		return err
	})
}

// ListExamples returns at most limit examples: those from feedback before those from calls, each newest first.
func (s *Store) ListExamples(ctx context.Context, limit int) ([]Example, error) {
	return selectAll(ctx, s, exampleColumns,
		"SELECT id, kind, capability, source, signals FROM lessons ORDER BY source <> $1, id DESC LIMIT $2",
		FromFeedback, limit)
}

// GetExamplesVersion returns a string that changes when an example is added or deleted, or "" if there is none.
func (s *Store) GetExamplesVersion(ctx context.Context) (string, error) {
	versions, err := selectAll(ctx, s, func(version *string) []any { return []any{version} },
		"SELECT COUNT(*) || '-' || SUM(id % 1000000007) FROM lessons HAVING COUNT(*) > 0")
	if len(versions) == 0 {
		return "", err
	}
	return versions[0], nil
}

// DeleteExample deletes the example with id, and reports whether it existed.
func (s *Store) DeleteExample(ctx context.Context, id ID) (bool, error) {
	removed, err := s.deleteRows(ctx, "DELETE FROM lessons WHERE id = $1", id)
	return removed > 0, err
}

// SharedSearch lets one replica relate a call to another replica's search.
type SharedSearch struct {
	ID       string
	Created  ID
	Tools    string // ids, with newlines between them
	Encoding string
}

func searchColumns(d *SharedSearch) []any { return []any{&d.ID, &d.Created, &d.Tools, &d.Encoding} }

// AddSearches stores searches.
func (s *Store) AddSearches(ctx context.Context, searches []SharedSearch) error {
	return s.runWrite(ctx, func(tx *sql.Tx) error {
		return insertAll(ctx, tx, "drafts", "DO NOTHING", searches, searchColumns)
	})
}

// FindSearch returns the search with id, or nil.
func (s *Store) FindSearch(ctx context.Context, id string) (*SharedSearch, error) {
	found, err := selectAll(ctx, s, searchColumns, "SELECT id, made, starters, signals FROM drafts WHERE id = $1", id)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}
