// Package history learns from what happens after each prompt: which suggestions are loaded, which are ignored, and
// which skills are loaded without one. It stores a prompt's intents and none of its text.
package history

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/intent"
)

// Kind is the type of an Event. Its values are stored.
type Kind uint8

// The kinds of event.
const (
	Suggested  Kind = 1 // the hook named the skill
	Followed   Kind = 2 // the skill was loaded after the hook named it
	Unprompted Kind = 3 // the skill was loaded though the hook had not named it
)

// importedFlag is set in the kind of an event that comes from a transcript and not from the hook.
const importedFlag Kind = 0x80

const formatVersion = 1

// Event is one 16-byte record of the log, in little-endian order. Names are stored as hashes.
type Event struct {
	version uint8
	kind    Kind
	project uint16
	skill   uint32
	day     uint16 // since the Unix epoch
	intents intent.Sketch
}

const eventBytes = 16

// NewEvent returns an event for skill in project, after a prompt with the given intents.
func NewEvent(kind Kind, skill, project string, intents intent.Sketch, at time.Time) Event {
	return Event{formatVersion, kind, hashProject(project), index.HashName(skill), toDay(at), intents}
}

func hashProject(name string) uint16 { return uint16(index.HashName(name)) }

const secondsPerDay = 24 * 60 * 60

func toDay(at time.Time) uint16 { return uint16(at.Unix() / secondsPerDay) }

// maxEvents is how many of the newest events are used. The file is compacted when it has twice as many.
const maxEvents = 2048

// Log is the path of an append-only file of events. The empty Log has no events and discards what is appended.
type Log string

// Read returns the events, oldest first. A missing or unreadable log has none.
func (l Log) Read() []Event {
	content, _ := textfile.ReadBytes(string(l), 1<<20)
	events := mmapfile.Cast[Event](content)
	return slices.DeleteFunc(events[max(len(events)-maxEvents, 0):],
		func(e Event) bool { return e.version != formatVersion })
}

// Append adds events in one write, so that concurrent hooks lose nothing. Events appended during a
// compaction can be lost.
func (l Log) Append(events ...Event) error {
	if l == "" || len(events) == 0 {
		return nil
	}
	file, err := textfile.OpenPrivate(string(l), os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// A partial record, which a full disk leaves, would misalign every later one.
	if info.Size()%eventBytes != 0 || info.Size()/eventBytes+int64(len(events)) > 2*maxEvents {
		file.Close()
		return l.replace(append(l.Read(), events...))
	}
	_, err = file.Write(mmapfile.Cast[byte](events))
	return err
}

// Delete removes the events of one skill or, if skill is "", all events. It returns how many it removed.
func (l Log) Delete(skill string) (int, error) {
	events := l.Read()
	total := len(events)
	if total == 0 {
		return 0, nil
	}
	events = slices.DeleteFunc(events, func(e Event) bool { return skill == "" || e.skill == index.HashName(skill) })
	return total - len(events), l.replace(events)
}

func (l Log) replace(events []Event) error {
	return textfile.Replace(string(l), mmapfile.Cast[byte](events[max(len(events)-maxEvents, 0):]), 0o600)
}

// ImportOnce appends the events that read returns, unless source was imported before. It returns how many it appended.
// read must omit events at or after its time argument, because the hook has already recorded them.
func (l Log) ImportOnce(source string, read func(before time.Time) []Event) (int, error) {
	marker := string(l) + "-imported-" + source
	if _, err := os.Stat(marker); l == "" || !errors.Is(err, fs.ErrNotExist) {
		return 0, nil //nolint:nilerr // a directory that cannot be read cannot be written either
	}
	before := time.Now()
	recorded := l.Read()
	if first := slices.IndexFunc(recorded, func(e Event) bool { return e.kind == Suggested }); first >= 0 {
		before = time.Unix(int64(recorded[first].day)*secondsPerDay, 0)
	}
	events := read(before)
	if len(events) == 0 {
		return 0, nil
	}
	for i := range events {
		events[i].kind |= importedFlag
	}
	if err := l.Append(events...); err != nil {
		return 0, err
	}
	return len(events), os.WriteFile(marker, nil, 0o600)
}
