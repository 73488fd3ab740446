package main

import (
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// barepath leaves only skillroute on PATH, so that no host of the machine counts as installed.
	scriptCommands["barepath"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Setenv("PATH", filepath.SplitList(ts.Getenv("PATH"))[0])
	}
	// storesession DATABASE FILE stores FILE as OpenClaw's main session, and keeps the database open, as a gateway does.
	scriptCommands["storesession"] = func(ts *testscript.TestScript, _ bool, args []string) {
		db, err := sqlite3.Open(ts.MkAbs(args[0]))
		ts.Check(err)
		ts.Defer(func() { _ = db.Close() })
		ts.Check(db.Exec(`PRAGMA journal_mode = WAL;
			CREATE TABLE IF NOT EXISTS session_nodes (session_key TEXT PRIMARY KEY, entry_json TEXT, updated_at INTEGER);
			REPLACE INTO session_nodes
			VALUES ('agent:main:main', '` + strings.ReplaceAll(ts.ReadFile(args[1]), "'", "''") + `', 0)`))
	}
}
