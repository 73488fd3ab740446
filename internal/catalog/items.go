package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/skill"
)

// Item is a skill or tool that is not under a root, or a replacement for a skill that is.
type Item struct {
	Skill    *skill.Skill
	Text     string // its SKILL.md, for a skill supplied from memory
	Tool     any
	Replaces *Entry
}

// Items is a list of analysed items, which can be added to any number of snapshots.
type Items struct {
	items []Item
	file  *indexFile
}

// Prepare analyses items for With.
func Prepare(items []Item) *Items {
	if len(items) == 0 {
		return nil
	}
	analyzer, records := index.NewAnalyzer(model.Shipped()), make([]*record, len(items))
	for i, item := range items {
		records[i] = &record{doc: analyzer.Analyze(item.Skill)}
	}
	return &Items{items, readIndexFile(mmapfile.NewInMemory(func(w *mmapfile.Writer) { writeIndexFile(w, records) }))}
}

// With returns a copy of s with extra added at the lowest precedence. The IDs of existing entries do not change.
func (s *Snapshot) With(extra *Items) *Snapshot {
	if extra == nil {
		return s
	}
	next := &Snapshot{
		Roots:               s.Roots,
		Notes:               s.Notes,
		files:               append(slices.Clip(s.files), extra.file),
		placements:          s.placements,
		names:               s.names,
		watchedPaths:        s.watchedPaths,
		watchedFingerprints: s.watchedFingerprints,
		added:               slices.Clip(s.added),
		addedNames:          map[string][]*Entry{},
		replaced:            map[index.ID]bool{},
	}
	maps.Copy(next.addedNames, s.addedNames)
	maps.Copy(next.replaced, s.replaced)
	next.Library = &index.Library{Segments: append(slices.Clip(s.Library.Segments), extra.file.segment)}
	live := slices.Clone(s.Library.Live)
	digest := sha256.New()
	digest.Write([]byte(s.ID))
	for _, item := range extra.items {
		id := index.ID(len(live))
		e := newItemEntry(item, id)
		if old := item.Replaces; old != nil {
			next.replaced[old.ID] = true
			live[old.ID] = false
		} else if e.Tool == nil {
			if sameName := next.FindByName(e.Name); len(sameName) > 0 && strings.EqualFold(sameName[0].Name, e.Name) {
				e.ActiveID = sameName[0].ID
			}
		}
		next.added = append(next.added, e)
		live = append(live, e.ActiveID == id && e.FindFatalProblem() == nil)
		for _, alias := range e.aliases {
			// Tools are looked up by ID, never by name.
			if key := strings.ToLower(alias); e.Tool == nil && !slices.Contains(next.addedNames[key], e) {
				next.addedNames[key] = append(slices.Clip(next.addedNames[key]), e)
			}
		}
		if item.Replaces == nil {
			digest.Write(item.Skill.Digest[:])
		}
	}
	next.ID = hex.EncodeToString(digest.Sum(nil)[:6])
	next.Library = index.NewLibrary(next.Library.Segments, live)
	if extra.items[0].Replaces != nil {
		next.ID = s.ID // replacements do not change the set of skills
	}
	return next
}

// newItemEntry returns the entry for item. A replacement inherits the identity and location of the replaced entry.
func newItemEntry(item Item, id index.ID) *Entry {
	e := &Entry{
		Summary:  item.Skill.Summary,
		ID:       id,
		Root:     Root{Scope: Configured},
		Digest:   getShortDigest(item.Skill),
		ActiveID: id,
		Text:     item.Text,
		Tool:     item.Tool,
		position: int32(id) + 1,
		aliases:  []string{item.Skill.Name},
	}
	if old := item.Replaces; old != nil {
		e.Name = old.Name
		e.Path = old.Path
		e.Root = old.Root
		e.Text = old.Text
		e.position = old.position
		e.aliases = old.aliases
		e.paths = old.paths
		e.fingerprint = old.fingerprint
		e.symlinks = old.symlinks
	}
	return e
}
