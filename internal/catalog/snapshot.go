package catalog

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// Snapshot is the state of the skills under a list of roots. It is immutable and safe for concurrent use.
type Snapshot struct {
	ID      string // a digest of the skills' names, order and text; independent of paths
	Roots   []Root
	Notes   []Note
	Library *index.Library

	files               []*indexFile // the base, the head, then any made by With
	placements          mmapfile.Array[placement]
	live                mmapfile.Array[bool]
	names               mmapfile.Array[nameEntry]
	watchedPaths        []string
	watchedFingerprints []fingerprint.Fingerprint
	baseName            string
	baseIdentity        uint64

	entries    sync.Map // index.ID to *Entry
	added      []*Entry // by With, in the order of their IDs
	addedNames map[string][]*Entry
	replaced   map[index.ID]bool
}

// The indexes of the two stored files in Snapshot.files.
const (
	baseSlot = iota
	headSlot
)

// Entry is one skill or tool in a snapshot.
type Entry struct {
	skill.Summary // with a plugin's skill named plugin:skill
	ID            index.ID
	Path          string // of SKILL.md, with symlinks unresolved; "" if it is not on disk
	Root          Root
	Digest        uint64   // of the text that routing depends on
	ActiveID      index.ID // the entry itself, unless another shadows it
	Text          string   // the SKILL.md of a skill supplied from memory
	Tool          any      // Item.Tool; nil for a skill

	position          int32
	aliases           []string
	paths             []string
	fingerprint       fingerprint.Fingerprint
	symlinks          symlinkState
	matcher, declared lazyMatcher
}

// Dir returns the skill's directory, or "" if it is not on disk.
func (e *Entry) Dir() string {
	if e.paths == nil {
		return ""
	}
	return e.paths[0]
}

// Load parses the skill again, for the fields that Summary omits.
func (e *Entry) Load() *skill.Skill {
	if e.paths == nil {
		return skill.Parse(e.DirName, e.Text)
	}
	return loadSkill(e.paths, e.symlinks)
}

type lazyMatcher struct {
	once    sync.Once
	matcher *rules.Matcher
}

func (l *lazyMatcher) getMatcher(source func() *rules.Rules) *rules.Matcher {
	l.once.Do(func() { l.matcher = rules.Compile(source()) })
	return l.matcher
}

// Matcher returns the skill's declared rules, or else rules derived from its text.
func (e *Entry) Matcher() *rules.Matcher {
	return e.matcher.getMatcher(func() *rules.Rules {
		if e.Rules == nil {
			return e.Load().DeriveRules()
		}
		return e.Rules
	})
}

// DeclaredMatcher returns the rules that the author added to the generated ones. Rules must not be nil.
func (e *Entry) DeclaredMatcher() *rules.Matcher { return e.declared.getMatcher(e.Rules.Declared) }

func getShortDigest(s *skill.Skill) uint64 { return binary.LittleEndian.Uint64(s.Digest[:]) }

// Entry returns the entry for id, which must belong to this snapshot.
func (s *Snapshot) Entry(id index.ID) *Entry {
	if extra := int(id) - s.placements.Len(); extra >= 0 {
		return s.added[extra]
	}
	if e, ok := s.entries.Load(id); ok {
		return e.(*Entry)
	}
	slot, recordIndex := s.Library.Locate(id)
	file := s.files[slot]
	placement := s.placements.At(int(id))
	metadata := file.metadata.At(recordIndex)
	e := &Entry{
		ID:          id,
		Root:        s.Roots[placement.rootIndex],
		Digest:      metadata.digest,
		ActiveID:    placement.activeID,
		position:    placement.position,
		paths:       strings.Split(file.paths.String(recordIndex), pathSeparator),
		fingerprint: metadata.fingerprint,
		symlinks:    metadata.symlinks,
	}
	_ = json.Unmarshal([]byte(file.summaries.String(recordIndex)), &e.Summary) // newRecord encoded it
	e.aliases = e.Root.listNames(e.Name, filepath.Base(e.paths[0]))
	e.Name = e.aliases[0]
	e.Path = e.paths[1]
	stored, _ := s.entries.LoadOrStore(id, e)
	return stored.(*Entry)
}

// ClearEntryCache frees the decoded entries of a snapshot that is seldom used. Entries must be compared by ID
// afterwards, not by pointer.
func (s *Snapshot) ClearEntryCache() { s.entries.Clear() }

// Entries returns every entry, shadowed and unreadable ones too, in order of precedence.
func (s *Snapshot) Entries() []*Entry {
	defer runtime.KeepAlive(s)
	entries := slices.Clone(s.added)
	for id, placement := range s.placements.All() {
		if placement.position > 0 {
			entries = append(entries, s.Entry(index.ID(id)))
		}
	}
	return s.sortEntries(entries, "")
}

// FindByName returns the entries called name, case-insensitively and in order of precedence, followed by those with
// that alias: a directory name, or the name of a plugin's skill without its prefix.
func (s *Snapshot) FindByName(name string) []*Entry {
	entries := slices.Clone(s.addedNames[strings.ToLower(name)])
	first := newNameEntry(name, 0)
	start := sort.Search(s.names.Len(), func(i int) bool { return s.names.At(i) >= first })
	for i := start; i < s.names.Len() && s.names.At(i)>>32 == first>>32; i++ {
		e := s.Entry(index.ID(uint32(s.names.At(i))))
		if slices.ContainsFunc(e.aliases, func(alias string) bool { return strings.EqualFold(alias, name) }) {
			entries = append(entries, e)
		}
	}
	return s.sortEntries(entries, name)
}

// sortEntries sorts entries by precedence, with those called name first, and removes the replaced ones.
func (s *Snapshot) sortEntries(entries []*Entry, name string) []*Entry {
	getGroup := func(e *Entry) int {
		if strings.EqualFold(e.Name, name) {
			return 0
		}
		return 1
	}
	slices.SortFunc(entries, func(a, b *Entry) int {
		return cmp.Or(getGroup(a)-getGroup(b), int(a.position-b.position))
	})
	return slices.DeleteFunc(entries, func(e *Entry) bool { return s.replaced[e.ID] })
}

// WatchedDirs returns the paths at which a new skill could appear: the roots and their category directories.
func (s *Snapshot) WatchedDirs() []string { return s.watchedPaths }
