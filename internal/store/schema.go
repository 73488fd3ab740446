package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// migrations[n] takes the schema from version n to n+1. Add to the end; never edit a released one.
var migrations = []string{`
CREATE TABLE approvals (
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	digest TEXT NOT NULL,
	detail TEXT NOT NULL,
	approved_at BIGINT NOT NULL,
	PRIMARY KEY (kind, digest, name)
)`, `
CREATE TABLE outcomes (
	id BIGINT PRIMARY KEY,
	event TEXT NOT NULL,
	kind TEXT NOT NULL,
	capability TEXT NOT NULL,
	class TEXT NOT NULL,
	micros BIGINT NOT NULL,
	project TEXT NOT NULL,
	draft TEXT NOT NULL
);
CREATE INDEX calls ON outcomes (capability, id) WHERE event = 'call';
CREATE TABLE histories (tool TEXT PRIMARY KEY, results TEXT NOT NULL, last_call BIGINT NOT NULL);
CREATE TABLE tools (id TEXT PRIMARY KEY, server TEXT NOT NULL, digest TEXT NOT NULL, definition TEXT NOT NULL);
CREATE TABLE drafts (id TEXT PRIMARY KEY, made BIGINT NOT NULL, starters TEXT NOT NULL, signals TEXT NOT NULL);
CREATE TABLE lessons (
	id BIGINT PRIMARY KEY,
	kind TEXT NOT NULL,
	capability TEXT NOT NULL,
	source TEXT NOT NULL,
	signals TEXT NOT NULL
);
CREATE INDEX lessons_by_capability ON lessons (kind, capability, id)`,
}

// readSchemaVersion fails for a schema that is newer than this program.
func readSchemaVersion(ctx context.Context, db querier) (version int, err error) {
	err = db.QueryRowContext(ctx, "SELECT COALESCE(MAX(version), 0) FROM schema_version").Scan(&version)
	if version > len(migrations) {
		return 0, fmt.Errorf("written by a newer skillroute (schema %d, this one knows %d); upgrade this one", version,
			len(migrations))
	}
	return version, err
}

func (s *Store) migrateSchema(ctx context.Context, db *sql.DB) error {
	if version, err := readSchemaVersion(ctx, db); err == nil && version == len(migrations) {
		return nil
	}
	if !s.IsShared() {
		if err := useWriteAheadLog(ctx, db); err != nil {
			return err
		}
	}
	return runTransaction(ctx, db, func(tx *sql.Tx) error {
		setUp := "CREATE TABLE IF NOT EXISTS schema_version (version INTEGER PRIMARY KEY)"
		if s.IsShared() { // replicas migrate concurrently; an SQLite transaction is already exclusive
			setUp = "SELECT pg_advisory_xact_lock(7356251); " + setUp
		}
		if _, err := tx.ExecContext(ctx, setUp); err != nil {
			return err
		}
		version, err := readSchemaVersion(ctx, tx)
		for ; err == nil && version < len(migrations); version++ {
			_, err = tx.ExecContext(ctx, fmt.Sprintf("%s; INSERT INTO schema_version VALUES (%d)", migrations[version],
				version+1))
		}
		return err
	})
}

// useWriteAheadLog lets reads proceed while another process writes. SQLite does not wait for a
// lock during this switch, so processes that create the store concurrently must retry.
func useWriteAheadLog(ctx context.Context, db *sql.DB) (err error) {
	for range 200 {
		if _, err = db.ExecContext(ctx, "PRAGMA journal_mode=WAL"); !errors.Is(err, sqlite3.BUSY) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}
