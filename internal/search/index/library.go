package index

import (
	"iter"
	"slices"

	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// ID numbers the documents of a Library, through its segments in order.
type ID int32

// Library is an immutable list of segments that are searched together.
type Library struct {
	Segments []*Segment
	Live     []bool // by ID; false for a tombstoned document, which is outdated or shadowed
	Size     int    // the number of live documents

	tombstoned [][]int // by segment, the numbers of the documents that are not live
	baseIDs    []int   // by segment, the ID of its first document
}

// NewLibrary returns a library in which the given documents are live.
func NewLibrary(segments []*Segment, live []bool) *Library {
	l := &Library{Segments: segments, Live: live}
	first := 0
	for _, segment := range segments {
		var tombstoned []int
		for number, isLive := range live[first : first+segment.Len()] {
			if !isLive {
				tombstoned = append(tombstoned, number)
			}
		}
		l.tombstoned = append(l.tombstoned, tombstoned)
		l.baseIDs = append(l.baseIDs, first)
		l.Size += segment.Len() - len(tombstoned)
		first += segment.Len()
	}
	return l
}

// CountLive returns how many live documents are in a list from the given segment.
func (l *Library) CountLive(segment int, list *PostingList) int {
	count := len(list.Postings)
	if tombstoned := l.tombstoned[segment]; 32*len(tombstoned) < count {
		for _, number := range tombstoned {
			if _, found := list.findIndex(number); found {
				count--
			}
		}
		return count
	}
	live := l.Live[l.baseIDs[segment]:]
	for _, posting := range list.Postings {
		if !live[posting.Doc()] {
			count--
		}
	}
	return count
}

// Locate returns the index of id's segment, and its document number in that segment.
func (l *Library) Locate(id ID) (segment, number int) {
	for number = int(id); number >= l.Segments[segment].Len(); segment++ {
		number -= l.Segments[segment].Len()
	}
	return segment, number
}

// Profile returns a document's profile.
func (l *Library) Profile(id ID) Profile {
	segment, number := l.Locate(id)
	return decodeProfile(l.Segments[segment].profiles.Bytes(number))
}

// Key returns a document's name key.
func (l *Library) Key(id ID) uint32 {
	segment, number := l.Locate(id)
	return l.Segments[segment].keys.Slice(number, number+1)[0]
}

// Embedding returns a document's retrieval vector.
func (l *Library) Embedding(id ID) *vector.Packed {
	segment, number := l.Locate(id)
	return &l.Segments[segment].embeddings.Slice(number, number+1)[0]
}

// HasAnyRules reports whether any document may declare routing rules.
func (l *Library) HasAnyRules() bool {
	return slices.ContainsFunc(l.Segments, func(s *Segment) bool { return s.prefilters.Len() > 0 })
}

// HasRules reports whether a document declares routing rules.
func (l *Library) HasRules(id ID) bool {
	segment, number := l.Locate(id)
	prefilters := l.Segments[segment].prefilters
	return number < prefilters.Len() && len(prefilters.Bytes(number)) > 0
}

// ListWithRules returns the documents that declare rules, live or not.
func (l *Library) ListWithRules() (ids []ID) {
	for number, segment := range l.Segments {
		for doc := range segment.prefilters.Len() {
			if id := ID(l.baseIDs[number] + doc); l.HasRules(id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// ListRuleCandidates returns the documents whose rule prefilters match request, live or not.
func (l *Library) ListRuleCandidates(request *rules.Request) (ids []ID) {
	for number, segment := range l.Segments {
		samples := segment.samples.All()
		lastChecked := -1
		for i := range samples {
			if doc := int(samples[i].doc); request.MatchesSample(&samples[i].PrefilterSample) && doc != lastChecked {
				lastChecked = doc
				if request.MayMatch(segment.prefilters.String(doc)[len(rulesMarker):]) {
					ids = append(ids, ID(l.baseIDs[number]+doc))
				}
			}
		}
	}
	return ids
}

// SwapLive returns a copy of the library in which out is tombstoned and in is live.
func (l *Library) SwapLive(out, in []ID) *Library {
	live := slices.Clone(l.Live)
	for _, id := range out {
		live[id] = false
	}
	for _, id := range in {
		live[id] = true
	}
	return NewLibrary(l.Segments, live)
}

// Postings yields each document that contains term, live or not, with the term's impact.
func (l *Library) Postings(term tokenize.Term) iter.Seq2[ID, uint8] {
	return func(yield func(ID, uint8) bool) {
		for number, segment := range l.Segments {
			for _, posting := range segment.Lookup(term).Postings {
				if !yield(ID(l.baseIDs[number]+posting.Doc()), posting.Impact()) {
					return
				}
			}
		}
	}
}
