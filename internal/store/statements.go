package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// runWrite runs change in one transaction, which is on disk when it returns.
func (s *Store) runWrite(ctx context.Context, change func(*sql.Tx) error) error {
	db, err := s.getMigratedDB(ctx, true)
	if err == nil {
		err = runTransaction(ctx, db, func(tx *sql.Tx) error {
			// The driver's option for the log's mode modifies the database on every open, which would invalidate
			// the gate's cache.
			if !s.IsShared() {
				file, _ := filepath.EvalSymlinks(s.location)
				_ = os.Chmod(cmp.Or(file, s.location)+"-wal", 0o600)
			}
			return change(tx)
		})
	}
	return s.wrapError(err)
}

func runTransaction(ctx context.Context, db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after a commit
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// selectAll runs a query, and scans each row into the fields that columns lists.
//
// Number parameters in the order of their first use: SQLite binds them by position.
func selectAll[T any](
	ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any,
) (all []T, err error) {
	err = s.runRead(ctx, func(db *sql.DB) (err error) {
		all, err = scanAll(ctx, db, columns, query, args...)
		return err
	})
	return all, err
}

// runRead does not call query if the store does not exist.
func (s *Store) runRead(ctx context.Context, query func(*sql.DB) error) error {
	db, err := s.getMigratedDB(ctx, false)
	if db != nil {
		return s.wrapError(query(db))
	}
	if !s.isLogCreationError(err) {
		return s.wrapError(err)
	}
	// An immutable connection never sees a later write, so it is not cached.
	if db, err = openSQLite(s.location, "mode=ro&immutable=1"); err != nil {
		return s.wrapError(err)
	}
	defer db.Close()
	if _, err := readSchemaVersion(ctx, db); err != nil {
		return s.wrapError(err)
	}
	return s.wrapError(query(db))
}

// isLogCreationError reports whether opening failed only because SQLite could not create its log files, as in a
// read-only directory or on a full disk. It is false if a log contains changes, since the database file is then
// stale.
func (s *Store) isLogCreationError(err error) bool {
	if !errors.Is(err, sqlite3.CANTOPEN) && !errors.Is(err, sqlite3.READONLY) && !errors.Is(err, sqlite3.IOERR) &&
		!errors.Is(err, sqlite3.FULL) {
		return false
	}
	return s.findLogPath() == ""
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func scanAll[T any](
	ctx context.Context, from querier, columns func(*T) []any, query string, args ...any,
) (all []T, err error) {
	if err := scanEach(ctx, from, columns, func(row *T) { all = append(all, *row) }, query, args...); err != nil {
		return nil, err
	}
	return all, nil
}

// scanEach calls visit for each row, reusing one variable.
func scanEach[T any](
	ctx context.Context, from querier, columns func(*T) []any, visit func(*T), query string, args ...any,
) error {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var row T
	for fields := columns(&row); rows.Next(); visit(&row) {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
	}
	return rows.Err()
}

// insertAll inserts multiple rows per statement where possible, which saves round trips to PostgreSQL.
func insertAll[T any](
	ctx context.Context, tx *sql.Tx, into, onConflict string, rows []T, columns func(*T) []any,
) error {
	rowsPerStatement := 20
	if strings.Contains(onConflict, "UPDATE") {
		rowsPerStatement = 1 // PostgreSQL refuses to update a row twice in one statement
	}
	var prepared *sql.Stmt
	for done := 0; done < len(rows); done += rowsPerStatement {
		batch := rows[done:min(done+rowsPerStatement, len(rows))]
		var args []any
		for i := range batch {
			args = append(args, columns(&batch[i])...)
		}
		if prepared == nil || len(batch) < rowsPerStatement {
			var err error
			values := formatPlaceholders(len(batch), len(args)/len(batch))
			prepared, err = tx.PrepareContext(ctx, "INSERT INTO "+into+" VALUES "+values+" ON CONFLICT "+onConflict)
			if err != nil {
				return err
			}
		}
		if _, err := prepared.ExecContext(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func formatPlaceholders(rows, columns int) string {
	tuples := make([]string, rows)
	for row := range tuples {
		numbers := make([]string, columns)
		for column := range numbers {
			numbers[column] = fmt.Sprint("$", row*columns+column+1)
		}
		tuples[row] = "(" + strings.Join(numbers, ",") + ")"
	}
	return strings.Join(tuples, ",")
}

// deleteRows runs one DELETE and returns the number of rows that it removed.
func (s *Store) deleteRows(ctx context.Context, query string, args ...any) (removed int64, err error) {
	if db, err := s.getMigratedDB(ctx, false); db == nil {
		return 0, s.wrapError(err)
	}
	err = s.runWrite(ctx, func(tx *sql.Tx) error {
		result, err := tx.ExecContext(ctx, query, args...)
		if err == nil {
			removed, err = result.RowsAffected()
		}
		return err
	})
	return removed, err
}

// Ping returns an error if the store cannot be queried. A store that does not exist yet is not an error.
func (s *Store) Ping(ctx context.Context) error {
	_, err := selectAll(ctx, s, func(version *int) []any { return []any{version} },
		"SELECT MAX(version) FROM schema_version")
	return err
}
