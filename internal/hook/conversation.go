package hook

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/intent"
)

// conversationRetention is how long the file of an idle conversation is retained.
const conversationRetention = 14 * 24 * time.Hour

// recordKind is the first word of a line in a conversation file.
type recordKind string

const (
	kindStart            recordKind = "began"
	kindCompaction       recordKind = "compacted"
	kindPrompt           recordKind = "prompt"
	kindSuggestion       recordKind = "suggested"
	kindRequest          recordKind = "requested"
	kindLoad             recordKind = "loaded"
	kindTranscriptOffset recordKind = "read"
	kindReported         recordKind = "said"
)

// conversation is the hook's state for one session. Its file is an append-only cache of "KIND TIME TEXT" lines, so that
// concurrent hooks lose no records.
type conversation struct {
	path      string // "" for a session without an ID
	startTime time.Time
	// A compaction resets these three fields.
	suggested map[string]suggestionState
	loaded    map[string]time.Time
	reported  map[string]bool

	isCompacted      bool
	promptCount      int
	latestIntents    intent.Sketch
	transcriptOffset int64 // how much of the host's transcript has been searched
	unsaved          []byte
	isNew            bool
}

// suggestionState is the suggestions of one skill. Its fields after count describe the latest.
type suggestionState struct {
	count    int
	time     time.Time
	intents  intent.Sketch
	isByName bool
}

func shortDigest(text string) string {
	return fsutil.ComputeShortDigest(text, 20)
}

// openConversation gives each subagent a conversation of its own, since it shares no context with its parent.
func openConversation(hostName, session, agent string) *conversation {
	c := &conversation{
		suggested: map[string]suggestionState{},
		loaded:    map[string]time.Time{},
		reported:  map[string]bool{},
	}
	if cache := userdirs.Cache(); cache != "" && session != "" {
		c.path = filepath.Join(cache, "conversations", shortDigest(hostName+" "+session+" "+agent))
		lines, _ := textfile.ReadBytes(c.path, 16<<20) // at worst a suggestion is repeated
		for line := range strings.Lines(string(lines)) {
			c.applyRecord(line)
		}
	}
	c.isNew = c.startTime.IsZero()
	if c.isNew {
		c.recordStart()
	}
	return c
}

func (c *conversation) applyRecord(line string) {
	word, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	kind := recordKind(word)
	number, text, _ := strings.Cut(rest, " ")
	nanoseconds, _ := strconv.ParseInt(number, 10, 64)
	switch recordTime := time.Unix(0, nanoseconds); kind {
	case kindStart, kindCompaction:
		c.isCompacted = kind == kindCompaction
		if kind == kindStart {
			c.startTime = recordTime
			c.promptCount = 0
		}
		clear(c.suggested)
		clear(c.loaded)
		clear(c.reported)
	case kindPrompt:
		c.promptCount++
		sketch, _ := hex.DecodeString(text)
		copy(mmapfile.Cast[byte](c.latestIntents[:]), sketch)
	case kindSuggestion, kindRequest:
		c.suggested[text] = suggestionState{c.suggested[text].count + 1, recordTime, c.latestIntents, kind == kindRequest}
	case kindLoad:
		c.loaded[text] = recordTime
	case kindTranscriptOffset:
		c.transcriptOffset, _ = strconv.ParseInt(text, 10, 64)
	case kindReported:
		c.reported[text] = true
	}
}

func (c *conversation) appendRecord(kind recordKind, text string) {
	line := fmt.Sprintf("%s %d %s\n", kind, time.Now().UnixNano(), text)
	c.applyRecord(line)
	c.unsaved = append(c.unsaved, line...)
}

func (c *conversation) recordStart()      { c.appendRecord(kindStart, "") }
func (c *conversation) recordCompaction() { c.appendRecord(kindCompaction, "") }

func (c *conversation) recordPrompt(intents intent.Sketch) {
	c.appendRecord(kindPrompt, hex.EncodeToString(mmapfile.Cast[byte](intents[:])))
}

func (c *conversation) recordSuggestion(skill string, isByName bool) {
	if isByName {
		c.appendRecord(kindRequest, skill)
	} else {
		c.appendRecord(kindSuggestion, skill)
	}
}

// markOnce records key, and reports whether it was not yet recorded.
func (c *conversation) markOnce(key string) bool {
	if c.reported[key] {
		return false
	}
	c.appendRecord(kindReported, key)
	return true
}

// detectCompaction records a compaction if the transcript at path has gained marker since the last call.
func (c *conversation) detectCompaction(path, marker string) {
	file, info, err := textfile.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	if len(c.suggested)+len(c.loaded) > 0 {
		from := max(c.transcriptOffset, info.Size()-maxEventBytes)
		added, _ := io.ReadAll(io.NewSectionReader(file, from, max(info.Size()-from, 0)))
		if bytes.Contains(added, []byte(marker)) {
			c.recordCompaction()
		}
	}
	c.appendRecord(kindTranscriptOffset, strconv.FormatInt(info.Size(), 10))
}

func (c *conversation) saveRecords() error {
	if c.path == "" || len(c.unsaved) == 0 {
		return nil
	}
	file, err := textfile.OpenPrivate(c.path, os.O_APPEND)
	if err != nil {
		return err
	}
	// One new conversation in sixteen deletes the expired conversation files.
	if c.isNew && strings.HasSuffix(c.path, "0") {
		removeExpiredConversations(filepath.Dir(c.path))
	}
	_, err = file.Write(c.unsaved)
	return errors.Join(err, file.Close())
}

func removeExpiredConversations(dir string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > conversationRetention {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
