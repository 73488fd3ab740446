package claude

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// maxRowBytes limits one transcript row, which may contain images.
const maxRowBytes = 256 << 20

// session extends host.Session with the fields that only Claude Code records.
type session struct {
	host.Session
	hasEnded bool
	builtIns []builtInSkill
}

// ListSessions implements host.SessionStore.
func (a *adapter) ListSessions() (sessions []*host.Session) {
	for _, s := range a.getTranscripts() {
		sessions = append(sessions, &s.Session)
	}
	return sessions
}

// readTranscripts reads the working directory's running sessions, or else its latest.
func (a *adapter) readTranscripts() (sessions []*session) {
	dashed := strings.Map(func(r rune) rune {
		if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, fsutil.RealPath(a.WorkDir))
	dir := host.JoinPath(a.Dir, "projects", dashed)
	entries, _ := os.ReadDir(dir)
	written := map[string]time.Time{}
	var names []string
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), ".jsonl") {
			names = append(names, entry.Name())
			written[entry.Name()] = info.ModTime()
		}
	}
	if names == nil {
		return nil
	}
	slices.SortFunc(names, func(a, b string) int { return written[b].Compare(written[a]) })
	running := map[string]bool{}
	records, _ := os.ReadDir(filepath.Join(a.Dir, "sessions"))
	for _, entry := range records {
		if strings.HasSuffix(entry.Name(), ".json") {
			record, _ := settings.ReadCached(filepath.Join(a.Dir, "sessions", entry.Name()), settings.DecodeJSON)
			if pid := record.GetInt(0, "pid"); pid > 0 && host.IsProcessRunning(pid) {
				running[record.GetString("sessionId")+".jsonl"] = true
			}
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !running[name] })
	if len(chosen) == 0 {
		chosen = names[:1]
	}
	for _, name := range chosen[:min(len(chosen), host.MaxSessions)] {
		if s, err := readTranscript(filepath.Join(dir, name)); err != nil {
			sessions = append(sessions, &session{Session: *host.NewUnreadableSession(filepath.Join(dir, name), err)})
		} else if s.Listed != nil {
			s.hasEnded = !running[name]
			sessions = append(sessions, s)
		}
	}
	return sessions
}

// transcriptRow has the fields of a row that describe the listing. Prompts are not decoded.
type transcriptRow struct {
	Type       string
	Timestamp  time.Time
	Attachment struct {
		Type, Content string
		IsInitial     bool
	}
}

func readTranscript(path string) (*session, error) {
	file, _, err := textfile.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	s := &session{Key: strings.TrimSuffix(filepath.Base(path), ".jsonl")}
	s.PredictState = s.predictState
	var lastAnswer []byte
	rows := bufio.NewScanner(file)
	rows.Buffer(make([]byte, 256<<10), maxRowBytes)
	for rows.Scan() {
		var row transcriptRow
		if text := rows.Bytes(); bytes.Contains(text, []byte(`"skill_listing"`)) && json.Unmarshal(text, &row) == nil &&
			row.Attachment.Type == "skill_listing" {
			if row.Attachment.IsInitial || s.Listed == nil {
				s.Listed = map[string]host.ListedSkill{}
				s.builtIns = nil
			}
			s.addListing(row.Attachment.Content)
			s.LastTurn = row.Timestamp
		} else if bytes.Contains(
			text,
			[]byte(`"assistant"`),
		) {
			lastAnswer = append(lastAnswer[:0], text...)
		}
	}
	if row := (transcriptRow{}); json.Unmarshal(lastAnswer, &row) == nil && row.Timestamp.After(s.LastTurn) {
		s.LastTurn = row.Timestamp
	}
	return s, rows.Err()
}

// addListing reads "- name (alias): description" entries. Built-in skills come after all others.
func (s *session) addListing(content string) {
	known := listDefaultBuiltIns()
	builtIn := false
	for _, entry := range strings.Split("\n"+content, "\n- ")[1:] {
		name, description, _ := strings.Cut(entry, ": ")
		name, _, _ = strings.Cut(name, " (")
		// A user's skill may have a built-in skill's name, but is unlikely to have the same entry length.
		index := slices.IndexFunc(known, func(b builtInSkill) bool { return b.name == name })
		builtIn = builtIn ||
			index >= 0 && known[index].protected &&
				(computeDisplayWidth(entry)+len("- ") == known[index].length || name == "update-config" ||
					name == "keybindings-help")
		if builtIn {
			s.builtIns = append(s.builtIns, builtInSkill{name, len("- ") + computeDisplayWidth(entry), true})
		}
		if builtIn || index >= 0 {
			s.Omitted = append(s.Omitted, name)
		} else {
			s.Listed[name] = host.ListedSkill{Description: unescapeAngles(description)}
		}
	}
}

// watcherDelay is the maximum delay before the host's file watcher detects a change.
const watcherDelay = 10 * time.Second

func (s *session) predictState(changed time.Time) (state, fix string) {
	switch {
	case s.hasEnded:
		return host.Ended, ""
	case s.LastTurn.After(changed.Add(watcherDelay)):
		return host.Stale, "start a new session of Claude Code"
	}
	return host.Idle, "if its next turn does not catch up, start a new session"
}
