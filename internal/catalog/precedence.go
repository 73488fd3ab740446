package catalog

import (
	"cmp"

	"github.com/skillroute/skillroute/internal/search/index"
)

// Precedence decides which of two skills with the same name is active. The skill in the earlier root takes
// precedence; the values differ in how they order the skills of one root.
type Precedence int

// The precedence rules.
const (
	PreferOriginal  Precedence = iota // the skill whose directory has its name; the catalog's own rule
	PreferFirstPath                   // the lowest SortKey
	PreferLastPath                    // the highest SortKey
)

// Candidate is what Precedence compares of a skill.
type Candidate struct {
	RootRank  int    // lower takes precedence
	IsRenamed bool   // the directory's name differs from the skill's, as in a copy
	SortKey   string // the skill's path, in the host's collation
}

// Compare returns a negative number if a takes precedence over b, a positive number if b does, and otherwise 0.
func (p Precedence) Compare(a, b Candidate) int {
	switch {
	case a.RootRank != b.RootRank:
		return cmp.Compare(a.RootRank, b.RootRank)
	case p == PreferFirstPath:
		return cmp.Compare(a.SortKey, b.SortKey)
	case p == PreferLastPath:
		return cmp.Compare(b.SortKey, a.SortKey)
	case a.IsRenamed == b.IsRenamed:
		return 0
	case a.IsRenamed:
		return 1
	}
	return -1
}

// ListConflicts returns the shadowed skills on disk for which a host's precedence could change the result: those
// whose content differs from the active skill's, or that share its root. It decodes no other entry, so that mirrored
// libraries are cheap.
func (s *Snapshot) ListConflicts() (shadowed []*Entry) {
	getDigest := func(id index.ID) uint64 {
		slot, recordIndex := s.Library.Locate(id)
		return s.files[slot].metadata.At(recordIndex).digest
	}
	for i, isLive := range s.live.All() {
		if isLive {
			continue
		}
		id := index.ID(i)
		placement := s.placements.At(i)
		if placement.position == 0 || placement.activeID == id {
			continue
		}
		activeRoot := s.placements.At(int(placement.activeID)).rootIndex
		if activeRoot == placement.rootIndex || getDigest(placement.activeID) != getDigest(id) {
			shadowed = append(shadowed, s.Entry(id))
		}
	}
	return shadowed
}
