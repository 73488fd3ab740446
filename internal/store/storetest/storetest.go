// Package storetest gives tests an empty store, of whichever kind the run is for.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/lib/pq"
)

// Location is a new SQLite file or, if SKILLROUTE_TEST_POSTGRES holds a server's address, a new schema there.
func Location(t testing.TB) string {
	t.Helper()
	server := os.Getenv("SKILLROUTE_TEST_POSTGRES")
	if server == "" {
		return filepath.Join(t.TempDir(), "store.sqlite")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("postgres", server)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	schema := "test_" + strings.ToLower(rand.Text())
	if _, err := db.Exec("CREATE SCHEMA " + schema); err != nil {
		t.Fatal(err)
	}
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// CloseOnCleanup returns opened, and closes it when the test ends.
func CloseOnCleanup[T io.Closer](t testing.TB, opened T) T {
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}
