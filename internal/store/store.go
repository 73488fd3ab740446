// Package store persists approvals, outcomes and feedback examples in SQLite or PostgreSQL, through the same SQL.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	_ "github.com/lib/pq"
	"github.com/ncruces/go-sqlite3"
	_ "github.com/ncruces/go-sqlite3/driver"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
)

// ErrNoLocation is returned by a write when the store has no location.
var ErrNoLocation = errors.New("no home directory to keep the store in; set SKILLROUTE_HOME")

// Store connects on first use. Reading never creates the database. It is safe for concurrent use, also by many
// processes.
type Store struct {
	location string

	mutex      sync.Mutex
	db         *sql.DB
	file       fs.FileInfo // the SQLite file that db has open
	isMigrated bool
}

// New returns the store at location: an SQLite file, a postgres:// address, or "" for the user's default file.
func New(location string) *Store {
	if state := userdirs.State(); location == "" && state != "" {
		location = filepath.Join(state, "store.sqlite")
	}
	return &Store{location: location}
}

// IsAddress reports whether a location is a PostgreSQL address rather than a path.
func IsAddress(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// CheckLocation rejects a connection string that is not a PostgreSQL address. Used as a path, it would create
// a local file whose name contains the password.
func CheckLocation(location string) error {
	isKeywordString := strings.HasPrefix(location, "host=") || strings.Contains(location, "password=")
	if !IsAddress(location) && (isKeywordString || strings.Contains(location, "://")) {
		return errors.New("the store must be the path of an SQLite file, or an address that starts with postgres://")
	}
	return nil
}

// IsShared reports whether the store is a PostgreSQL server, which other machines may write to.
func (s *Store) IsShared() bool { return IsAddress(s.location) }

// Path is the SQLite file, or "".
func (s *Store) Path() string {
	if s.IsShared() {
		return ""
	}
	return s.location
}

// Fingerprint changes when an SQLite store or one of others is written. It does not cover a shared store.
func (s *Store) Fingerprint(others ...string) fingerprint.Fingerprint {
	paths := []string{s.Path()}
	if log := s.findLogPath(); log != "" {
		paths = append(paths, log)
	}
	return fingerprint.ComputeStable(append(paths, others...)...)
}

// findLogPath returns SQLite's write-ahead log if it contains changes, or "". Readers leave an empty one.
func (s *Store) findLogPath() string {
	// SQLite puts the log beside the target of a symlink.
	path := s.Path()
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		path, _ = filepath.EvalSymlinks(path)
	}
	if log, err := os.Stat(path + "-wal"); err != nil || log.Size() == 0 || path == "" {
		return ""
	}
	return path + "-wal"
}

// String names the store without its password.
func (s *Store) String() string {
	if !s.IsShared() {
		return s.location
	}
	address, err := url.Parse(s.location)
	if err != nil {
		return "postgres://…"
	}
	query := address.Query()
	query.Del("password")
	query.Del("sslpassword")
	address.RawQuery = query.Encode()
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	return address.String()
}

// Key uniquely identifies the store. It may contain a password.
func (s *Store) Key() string { return s.location }

// Close releases the connections. The store reconnects if it is used again.
func (s *Store) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.closeDB()
}

func (s *Store) closeDB() error {
	db := s.db
	s.db = nil
	s.isMigrated = false
	if db == nil {
		return nil
	}
	return db.Close()
}

// getMigratedDB returns nil if the store does not exist and create is false.
func (s *Store) getMigratedDB(ctx context.Context, create bool) (*sql.DB, error) {
	s.mutex.Lock()
	db, err := s.openDB(create)
	migrated := s.isMigrated
	s.mutex.Unlock()
	if db == nil || migrated {
		return db, err
	}
	if err := s.migrateSchema(ctx, db); err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.isMigrated = s.db == db
	return db, nil
}

func (s *Store) openDB(create bool) (*sql.DB, error) {
	if s.IsShared() {
		return s.openPostgres()
	}
	info, err := os.Stat(s.location)
	if s.db != nil && err == nil && os.SameFile(info, s.file) {
		return s.db, nil
	}
	// The file was deleted or replaced under a long-running command.
	_ = s.closeDB()
	if errors.Is(err, fs.ErrNotExist) {
		if !create {
			return nil, nil
		}
		info, err = createPrivate(s.location)
	}
	if err != nil {
		return nil, err
	}
	// With a write-ahead log, this build of SQLite does not sync a commit by default.
	s.db, err = openSQLite(s.location, "_txlock=immediate&_pragma=busy_timeout(10000)&"+
		"_pragma=secure_delete(on)&_pragma=synchronous(full)")
	s.file = info
	return s.db, err
}

func openSQLite(path, options string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Opaque: url.PathEscape(path), RawQuery: options}
	return sql.Open("sqlite3", address.String())
}

func createPrivate(path string) (fs.FileInfo, error) {
	if path == "" {
		return nil, ErrNoLocation
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Stat()
}

func (s *Store) openPostgres() (*sql.DB, error) {
	if s.db != nil {
		return s.db, nil
	}
	address, err := url.Parse(s.location)
	if err != nil {
		return nil, errors.New("not a valid address") // the parser's message would quote the password
	}
	if query := address.Query(); !query.Has("connect_timeout") {
		query.Set("connect_timeout", "3")
		address.RawQuery = query.Encode()
	}
	if s.db, err = sql.Open("postgres", address.String()); err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(8)
	s.db.SetConnMaxIdleTime(time.Minute)
	return s.db, nil
}

func (s *Store) wrapError(err error) error {
	switch {
	case err == nil, errors.Is(err, ErrNoLocation):
		return err
	case errors.Is(err, sqlite3.IOERR):
		return fmt.Errorf("store %s: %w (is the disk full?)", s, err)
	case errors.Is(err, sqlite3.NOTADB), errors.Is(err, sqlite3.CORRUPT):
		return fmt.Errorf("store %s: %w; restore it from a backup, or move it away to start without approvals", s, err)
	}
	return fmt.Errorf("store %s: %w", s, err)
}
