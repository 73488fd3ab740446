package catalog

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/skill"
)

// ExtraTriggers is a list of trigger phrases to add to a skill.
type ExtraTriggers struct {
	Entry    *Entry
	Triggers []string
}

// AddTriggers returns replacement items, for With, that include the extra trigger phrases. The result is cached on
// disk, because analysis takes about a millisecond per skill and every request in the project needs it.
func (l *Loader) AddTriggers(extras []ExtraTriggers) *Items {
	if len(extras) == 0 {
		return nil
	}
	items, key := make([]Item, len(extras)), make([]string, len(extras))
	for i, extra := range extras {
		items[i] = Item{Skill: &skill.Skill{Summary: extra.Entry.Summary}, Replaces: extra.Entry}
		binary.LittleEndian.PutUint64(items[i].Skill.Digest[:], extra.Entry.Digest)
		key[i] = fmt.Sprintf("%x %q", extra.Entry.Digest, extra.Triggers)
	}
	name := computeFileName("reworded", key...)
	if file, err := l.getCache().openFile(name); err == nil && file.Verify() == nil {
		return &Items{items, readIndexFile(file)}
	}
	edited := false
	for i, extra := range extras {
		s := extra.Entry.Load()
		s.Phrases = slices.Concat(extra.Triggers, s.Phrases)
		s.Triggers = slices.Concat(extra.Triggers, s.Triggers)
		s.ExactTriggers = slices.Concat(extra.Triggers, s.ExactTriggers)
		items[i].Skill = s
		edited = edited || getShortDigest(s) != extra.Entry.Digest
	}
	prepared := Prepare(items)
	if !edited { // otherwise the cache key has the digest of the previous text
		recordIndexes := make([]int, len(items))
		for i := range recordIndexes {
			recordIndexes[i] = i
		}
		l.getCache().storeFile(name, name, func(w *mmapfile.Writer) {
			writeIndexFile(w, prepared.file.readRecords(recordIndexes))
		})
	}
	return prepared
}
