package catalog

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/index"
)

// placement is a document's rank and root in a snapshot.
type placement struct {
	position  int32    // in order of precedence, from 1; 0 for a document that is not in the snapshot
	rootIndex int32    // in Snapshot.Roots
	activeID  index.ID // the document itself, unless another shadows it
}

// nameEntry has the hash of a name or alias in its high 32 bits, and a document ID in its low 32 bits.
type nameEntry uint64

func newNameEntry(name string, id index.ID) nameEntry {
	return nameEntry(index.HashName(name))<<32 | nameEntry(id)
}

// member is a skill of a snapshot that is being written.
type member struct {
	Candidate
	metadata
	id            index.ID
	name, dirName string
}

// listMembers assigns document IDs to skills. headRecords are those of the skills that base does not contain, in order.
func listMembers(skills []*skillLocation, base *indexFile, headRecords []*record) []member {
	members := make([]member, len(skills))
	baseNames := base.names.Strings()
	baseMetadata := base.metadata.All()
	headIndex := 0
	for i, s := range skills {
		m := &members[i]
		if s.cachedIn == base {
			m.id = index.ID(s.recordIndex)
			m.metadata = baseMetadata[s.recordIndex]
			m.name = baseNames[s.recordIndex]
		} else {
			m.id = index.ID(len(baseMetadata) + headIndex)
			m.metadata = headRecords[headIndex].metadata
			m.name = headRecords[headIndex].name
			headIndex++
		}
		m.dirName = filepath.Base(s.paths[0])
		m.Candidate = Candidate{RootRank: s.rootIndex, IsRenamed: !strings.EqualFold(m.name, m.dirName)}
	}
	return members
}

// writeHeadSections writes the sections that only a head has: precedence, the name lookup and the watched paths.
func writeHeadSections(
	w *mmapfile.Writer, roots []Root, walked *walkResult, base *indexFile, headRecords []*record, baseName string,
) {
	members := listMembers(walked.skills, base, headRecords)
	slices.SortStableFunc(members, func(a, b member) int { return PreferOriginal.Compare(a.Candidate, b.Candidate) })

	documentCount := base.metadata.Len() + len(headRecords)
	placements := make([]placement, documentCount)
	live := make([]bool, documentCount)
	names := make([]nameEntry, 0, len(members))
	activeIDs := make(map[string]index.ID, len(members)) // by lower-case qualified name
	digest := sha256.New()
	for i, m := range members {
		root := &roots[m.RootRank]
		qualifiedName := root.qualifyName(m.name)
		key := strings.ToLower(qualifiedName)
		activeID, isTaken := activeIDs[key]
		switch {
		case m.isFatal: // an invalid skill neither shadows nor is shadowed
			activeID = m.id
		case !isTaken:
			activeID = m.id
			activeIDs[key] = m.id
			live[m.id] = true
		}
		placements[m.id] = placement{position: int32(i + 1), rootIndex: int32(m.RootRank), activeID: activeID}
		for _, name := range root.listNames(m.name, m.dirName) {
			names = append(names, newNameEntry(name, m.id))
		}
		digest.Write(binary.LittleEndian.AppendUint64([]byte(qualifiedName), m.digest))
	}
	slices.Sort(names)
	var notes []byte
	if walked.notes != nil {
		notes, _ = json.Marshal(walked.notes)
	}
	mmapfile.WriteArray(w, []uint64{base.identity})
	mmapfile.WriteTable(w, 3, func(i int) string {
		return [...]string{baseName, hex.EncodeToString(digest.Sum(nil)[:6]), string(notes)}[i]
	})
	mmapfile.WriteArray(w, placements)
	mmapfile.WriteArray(w, live)
	mmapfile.WriteArray(w, slices.Compact(names))
	mmapfile.WriteTable(w, len(walked.watchedPaths), func(i int) string { return walked.watchedPaths[i] })
	mmapfile.WriteArray(w, walked.fingerprints)
}

// readHead reads a head file. The result has no Library until attachBase is called.
func readHead(f *mmapfile.File, roots []Root) *Snapshot {
	s := &Snapshot{Roots: roots, files: []*indexFile{baseSlot: nil, headSlot: readIndexFile(f)}}
	s.baseIdentity = mmapfile.NextArray[uint64](f).At(0)
	texts := mmapfile.NextTable(f).Strings()
	s.baseName = texts[0]
	s.ID = texts[1]
	if texts[2] != "" {
		_ = json.Unmarshal([]byte(texts[2]), &s.Notes) // writeHeadSections encoded it
	}
	s.placements = mmapfile.NextArray[placement](f)
	s.live = mmapfile.NextArray[bool](f)
	s.names = mmapfile.NextArray[nameEntry](f)
	s.watchedPaths = mmapfile.NextTable(f).Strings()
	s.watchedFingerprints = slices.Clone(mmapfile.NextArray[fingerprint.Fingerprint](f).All())
	return s
}

// attachBase sets the base of a snapshot from readHead, and creates its Library.
func (s *Snapshot) attachBase(base *indexFile) {
	s.files[baseSlot] = base
	s.Library = index.NewLibrary([]*index.Segment{base.segment, s.files[headSlot].segment}, s.live.All())
}
