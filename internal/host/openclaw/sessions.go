package openclaw

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"html"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// storageFormat is how OpenClaw stored a session, which identifies the release that wrote it.
type storageFormat int

const (
	inline       storageFormat = iota + 1 // in sessions.json, until 2026.5
	inPromptFile                          // named by sessions.json, in 2026.7
	inSQLite
)

const maxStoreBytes = 512 << 20

// storedSession has the skill-related fields of a session's entry.
type storedSession struct {
	UpdatedAt          float64
	LastInteractionAt  float64
	SystemPromptReport struct{ GeneratedAt float64 }
	SkillsSnapshot     *struct {
		Prompt         *string
		PromptRef      *struct{ Hash string }
		Skills         []struct{ Name string }
		SkillFilter    []string
		SkillOverrides map[string]bool
	}
}

// getLastTurn prefers the time at which the prompt was built: a turn may install a skill before it ends.
func (s *storedSession) getLastTurn() time.Time {
	return time.UnixMilli(int64(cmp.Or(s.SystemPromptReport.GeneratedAt, s.LastInteractionAt, s.UpdatedAt)))
}

// ListSessions implements host.SessionStore.
func (a *adapter) ListSessions() []*host.Session {
	own := filepath.Join(a.Dir, "agents", a.agent.ID)
	moved := a.expandPath(strings.ReplaceAll(a.config.GetString("session", "store"), "{agentId}", a.agent.ID))
	paths := []string{
		filepath.Join(own, "agent", "openclaw-agent.sqlite"),
		filepath.Join(own, "sessions", "sessions.json"),
	}
	if moved != "" {
		paths = []string{
			filepath.Join(filepath.Dir(moved), "openclaw-agent.sqlite"),
			filepath.Join(filepath.Dir(moved), "..", "agent", "openclaw-agent.sqlite"),
			moved,
		}
	}
	var failed []*host.Session
	for _, path := range paths {
		if !fsutil.Exists(path) {
			continue
		}
		read := readSessionFile
		format := inline
		if filepath.Ext(path) == ".sqlite" {
			read = readSessionTable
			format = inSQLite
		}
		entries, err := read(path)
		if err == nil {
			return a.decodeSessions(path, entries, format)
		}
		// Some releases have an SQLite database but store their sessions in JSON.
		if failed = []*host.Session{host.NewUnreadableSession(path, err)}; !errors.Is(err, errNoSessionTable) {
			break
		}
	}
	return failed
}

var (
	errNoSessionTable = errors.New("it has no table of sessions in a known format")
	errSessionFormat  = errors.New("a session is in an unknown format")
)

func readSessionFile(path string) (entries map[string]json.RawMessage, err error) {
	text, err := textfile.ReadLossy(path, maxStoreBytes)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if json.Unmarshal([]byte(text), &entries) != nil {
		return nil, errors.New("it is not a JSON object")
	}
	return entries, nil
}

// readSessionTable is safe to call while a gateway is running, and creates no file.
func readSessionTable(path string) (map[string]json.RawMessage, error) {
	file, _, err := textfile.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	file.Close()
	// A read-only connection would create the WAL and its index, so it must not use them if they are missing.
	mode := "mode=ro"
	if !fsutil.Exists(path + "-wal") {
		mode = "immutable=1"
	} else if !fsutil.Exists(path + "-shm") {
		dir, err := os.MkdirTemp("", "skillroute")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		spare := filepath.Join(dir, "sessions.sqlite")
		if err := errors.Join(copyFile(spare, path), copyFile(spare+"-wal", path+"-wal")); err != nil {
			return nil, err
		}
		path = spare
	}
	address := url.URL{Scheme: "file", Opaque: url.PathEscape(path), RawQuery: mode + "&_pragma=busy_timeout(2000)"}
	db, err := sqlite3.OpenFlags(address.String(), sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	const query = "SELECT session_key, entry_json FROM session_nodes"
	rows, _, err := db.Prepare(
		query + " WHERE rowid IN (SELECT rowid FROM session_nodes ORDER BY updated_at DESC LIMIT 40)",
	)
	if err != nil {
		rows, _, err = db.Prepare(query)
	}
	if errors.Is(err, sqlite3.ERROR) {
		return nil, errNoSessionTable
	} else if err != nil {
		return nil, err
	}
	defer rows.Close()
	entries := map[string]json.RawMessage{}
	for rows.Step() {
		entries[rows.ColumnText(0)] = rows.ColumnBlob(1, nil)
	}
	return entries, rows.Err()
}

func copyFile(to, from string) error {
	source, _, err := textfile.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func (a *adapter) decodeSessions(
	path string,
	entries map[string]json.RawMessage,
	format storageFormat,
) (sessions []*host.Session) {
	stored := map[*host.Session]*storedSession{}
	for key, entry := range entries {
		var decoded storedSession
		if s := (&host.Session{Key: key, SharesListing: format == inSQLite}); json.Unmarshal(entry, &decoded) != nil {
			return []*host.Session{host.NewUnreadableSession(path, errSessionFormat)}
		} else if decoded.SkillsSnapshot != nil {
			s.LastTurn = decoded.getLastTurn()
			stored[s] = &decoded
			sessions = append(sessions, s)
		}
	}
	slices.SortFunc(sessions, func(a, b *host.Session) int {
		return cmp.Or(b.LastTurn.Compare(a.LastTurn), strings.Compare(a.Key, b.Key))
	})
	sessions = sessions[:min(len(sessions), host.MaxSessions)]
	for _, s := range sessions {
		sessionFormat := format
		s.PredictState = func(changed time.Time) (state, fix string) { return a.predictState(s, sessionFormat, changed) }
		snapshot := stored[s].SkillsSnapshot
		prompt := ""
		source := path
		err := errSessionFormat
		if snapshot.Prompt != nil {
			prompt = *snapshot.Prompt
			err = nil
		} else if snapshot.PromptRef != nil {
			sessionFormat = max(format, inPromptFile)
			prompt, source, err = readPromptFile(path, snapshot.PromptRef.Hash)
		}
		s.Listed = a.parseListing(prompt)
		if err == nil && len(s.Listed) == 0 && strings.TrimSpace(prompt) != "" &&
			!strings.Contains(prompt, "<available_skills>") {
			err = errSessionFormat
		}
		if err != nil {
			failed := host.NewUnreadableSession(source, err)
			s.State = failed.State
			s.Reason = failed.Reason
			s.Fix = failed.Fix
		}
		s.Allowlist = snapshot.SkillFilter
		for name, on := range snapshot.SkillOverrides {
			if !on {
				s.Omitted = append(s.Omitted, name)
			}
		}
		// A listing that exceeds the budget omits skills that the session has loaded.
		for _, known := range snapshot.Skills {
			if strings.Contains(prompt[:min(len(prompt), 200)], "Skills truncated") {
				s.Omitted = append(s.Omitted, known.Name)
			}
		}
	}
	return sessions
}

func readPromptFile(store, hash string) (prompt, path string, err error) {
	if _, err := hex.DecodeString(hash); err != nil || len(hash) != 2*sha256.Size {
		return "", store, errSessionFormat
	}
	path = filepath.Join(filepath.Dir(store), "skills-prompts", "sha256", hash[:2], hash+".txt")
	prompt, err = textfile.ReadLossy(path, 16*skill.MaxFileBytes)
	return prompt, path, errors.Unwrap(err)
}

// parseListing returns the skills of an <available_skills> block.
func (a *adapter) parseListing(prompt string) map[string]host.ListedSkill {
	listedSkills := map[string]host.ListedSkill{}
	for _, entry := range strings.Split(prompt, "<skill>")[1:] {
		element := func(name string) string {
			_, text, _ := strings.Cut(entry, "<"+name+">")
			text, _, _ = strings.Cut(text, "</"+name+">")
			return html.UnescapeString(text)
		}
		location := element("location")
		if rest, inHome := strings.CutPrefix(location, "~/"); inHome {
			location = host.JoinPath(a.Home, rest)
		}
		listedSkills[element("name")] = host.ListedSkill{Description: element("description"), Location: location}
	}
	return listedSkills
}

// watcherDelay is the maximum delay before the host's file watcher detects a change.
const watcherDelay = time.Second

func (a *adapter) predictState(s *host.Session, format storageFormat, changed time.Time) (state, fix string) {
	gateway := a.gateway
	const restart = "restart the gateway (openclaw gateway restart)"
	fix = "send /new in that session: this release keeps a session's list across restarts"
	if format == inSQLite {
		fix = restart + "; /new does not help in this release, since the gateway keeps the list"
	} else if format == inPromptFile || host.CompareVersions(a.Version(), "2026.6") > 0 {
		fix = restart + ", then send /new in that session"
	}
	running := gateway != nil && !gateway.Started.IsZero()
	watching := a.config.Get("skills", "load", "watch") != false
	switch {
	case running && format == inSQLite && gateway.Started.After(changed) && gateway.Started.After(s.LastTurn):
		return host.Idle, ""
	case s.LastTurn.After(changed.Add(watcherDelay)),
		running && !watching && format == inSQLite && gateway.Started.Before(changed) &&
			!a.Settings.ReadLastChange().Equal(changed):
		if !watching {
			fix += ". Remove skills.load.watch: false from " + termtext.Path(a.ConfigFile) + " to have changes noticed"
		}
		return host.Stale, fix
	case !watching || format != inSQLite:
		return host.Idle, "if its next turn does not catch up, " + fix
	}
	return host.Idle, ""
}
