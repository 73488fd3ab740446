package tokenize

import (
	"hash/maphash"
	"math/bits"
)

// spellingCache maps each spelling to its term IDs. An index build looks up every word of every skill, and this
// table touches one cache line per lookup where a map of strings touches three.
type spellingCache struct {
	seed  maphash.Seed
	slots []spellingEntry
	used  int
}

type spellingEntry struct {
	hash         uint64 // never 0 once used
	start, count int32  // the word's ID if count is 1; else a range of Analyzer.expansions
}

func newSpellingCache(capacity int) spellingCache {
	return spellingCache{seed: maphash.MakeSeed(), slots: make([]spellingEntry, 1<<bits.Len(uint(2*capacity+8)))}
}

// findOrInsert returns the entry of text, and whether it was just inserted and must be filled in.
func (s *spellingCache) findOrInsert(text string) (entry *spellingEntry, fresh bool) {
	hash := maphash.String(s.seed, text) | 1<<63
	entry = s.findSlot(hash)
	if entry.hash != 0 {
		return entry, false
	}
	s.used++
	if 2*s.used > len(s.slots) {
		old := s.slots
		s.slots = make([]spellingEntry, 2*len(old))
		for _, oldEntry := range old {
			if oldEntry.hash != 0 {
				*s.findSlot(oldEntry.hash) = oldEntry
			}
		}
		entry = s.findSlot(hash)
	}
	entry.hash = hash
	return entry, true
}

func (s *spellingCache) findSlot(hash uint64) *spellingEntry {
	for offset := hash; ; offset++ {
		if entry := &s.slots[offset&uint64(len(s.slots)-1)]; entry.hash == hash || entry.hash == 0 {
			return entry
		}
	}
}
