// Package index analyses skills and tools, and stores their inverted index in sections of a memory-mapped file.
package index

import (
	"bytes"
	"maps"
	"math/bits"
	"slices"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// Posting records that a document contains a term: the document number, then 8 bits of BM25F impact.
type Posting uint32

// Doc is the document's number in its segment.
func (p Posting) Doc() int { return int(p >> 8) }

// Impact is the term's saturated frequency, from 0 to 255.
func (p Posting) Impact() uint8 { return uint8(p) }

type termEntry struct {
	term  tokenize.Term
	start uint32
}

// prefilterSample is a fixed-size sample of one prefilter of a document's declared rules.
type prefilterSample struct {
	rules.PrefilterSample
	doc uint32
}

// Segment is an immutable set of documents.
type Segment struct {
	buckets    mmapfile.Array[uint32] // by hash prefix, the index of the first entry in terms
	terms      mmapfile.Array[termEntry]
	postings   mmapfile.Array[Posting]
	counts     mmapfile.Array[Counts]
	keys       mmapfile.Array[uint32]
	embeddings mmapfile.Array[vector.Packed]
	profiles   mmapfile.Table
	prefilters mmapfile.Table // up to the last document that has rules
	samples    mmapfile.Array[prefilterSample]
}

// buildDictionary returns the sorted terms of docs with the offsets of their postings, followed by a sentinel
// entry with the end offset, and the buckets that index them.
func buildDictionary(docs []*Doc) (terms []termEntry, buckets []uint32) {
	docCounts := map[tokenize.Term]uint32{}
	for _, doc := range docs {
		for _, term := range doc.terms {
			docCounts[term]++
		}
	}
	terms = make([]termEntry, len(docCounts)+1)
	buckets = make([]uint32, 1<<bits.Len(uint(len(docCounts)/4))+1)
	for i, term := range slices.Sorted(maps.Keys(docCounts)) {
		terms[i].term = term
		terms[i+1].start = terms[i].start + docCounts[term]
		buckets[computeBucket(term, len(buckets))+1]++
	}
	for i := 1; i < len(buckets); i++ {
		buckets[i] += buckets[i-1]
	}
	return terms, buckets
}

// Write appends the sections of a segment that contains docs to w.
func Write(w *mmapfile.Writer, docs []*Doc) {
	terms, buckets := buildDictionary(docs)
	next := slices.Clone(terms)
	total := terms[len(terms)-1].start
	postings := make([]Posting, total)
	counts := make([]Counts, total)
	keys := make([]uint32, len(docs))
	embeddings := make([]vector.Packed, len(docs))
	var samples []prefilterSample
	prefilterCount := 0
	for number, doc := range docs {
		for i, term := range doc.terms {
			entry := buckets[computeBucket(term, len(buckets))]
			for next[entry].term != term {
				entry++
			}
			offset := next[entry].start
			next[entry].start++
			postings[offset] = Posting(number<<8 | int(doc.impacts[i]))
			counts[offset] = doc.counts[i]
		}
		keys[number] = doc.key
		embeddings[number] = doc.embedding
		if doc.prefilters != "" {
			prefilterCount = number + 1
			for _, sample := range rules.SamplePrefilters(doc.prefilters[len(rulesMarker):]) {
				samples = append(samples, prefilterSample{sample, uint32(number)})
			}
		}
	}
	mmapfile.WriteArray(w, buckets)
	mmapfile.WriteArray(w, terms)
	mmapfile.WriteArray(w, postings)
	mmapfile.WriteArray(w, counts)
	mmapfile.WriteArray(w, keys)
	mmapfile.WriteArray(w, embeddings)
	mmapfile.WriteTable(w, len(docs), func(i int) []byte { return docs[i].profile })
	mmapfile.WriteTable(w, prefilterCount, func(i int) string { return docs[i].prefilters })
	mmapfile.WriteArray(w, samples)
}

func computeBucket(term tokenize.Term, bounds int) int {
	return int(uint64(term) * uint64(bounds-1) >> 32)
}

// Read returns the segment in the next sections of f, as Write stored it.
func Read(f *mmapfile.File) *Segment {
	return &Segment{
		buckets:    mmapfile.NextArray[uint32](f),
		terms:      mmapfile.NextArray[termEntry](f),
		postings:   mmapfile.NextArray[Posting](f),
		counts:     mmapfile.NextArray[Counts](f),
		keys:       mmapfile.NextArray[uint32](f),
		embeddings: mmapfile.NextArray[vector.Packed](f),
		profiles:   mmapfile.NextTable(f),
		prefilters: mmapfile.NextTable(f),
		samples:    mmapfile.NextArray[prefilterSample](f),
	}
}

// Len is the number of documents.
func (s *Segment) Len() int { return s.keys.Len() }

// Keys returns each document's name key.
func (s *Segment) Keys() []uint32 { return s.keys.All() }

// Embeddings returns each document's retrieval vector.
func (s *Segment) Embeddings() []vector.Packed { return s.embeddings.All() }

// PostingList is the postings of one term, in document order.
type PostingList struct {
	Postings []Posting
	segment  *Segment
	start    int
}

// Lookup returns a term's postings.
func (s *Segment) Lookup(term tokenize.Term) PostingList {
	bucket := computeBucket(term, s.buckets.Len())
	bounds := s.buckets.Slice(bucket, bucket+2)
	entries := s.terms.Slice(int(bounds[0]), int(bounds[1])+1)
	for i, entry := range entries[:len(entries)-1] {
		if entry.term == term {
			return PostingList{s.postings.Slice(int(entry.start), int(entries[i+1].start)), s, int(entry.start)}
		}
	}
	return PostingList{}
}

// Find returns the term's counts and impact in one document.
func (l *PostingList) Find(doc int) (Counts, uint8) {
	offset, found := l.findIndex(doc)
	if !found {
		return 0, 0
	}
	return l.segment.counts.Slice(l.start+offset, l.start+offset+1)[0], l.Postings[offset].Impact()
}

func (l *PostingList) findIndex(doc int) (offset int, found bool) {
	if len(l.Postings) == 0 {
		return 0, false
	}
	// Unlike slices.BinarySearch, this halves the range without a branch that can be mispredicted.
	for n := len(l.Postings); n > 1; n -= n / 2 {
		offset += n / 2 &^ ((doc - l.Postings[offset+n/2].Doc()) >> 63)
	}
	return offset, l.Postings[offset].Doc() == doc
}

// ExtractDocs reconstructs the documents with the given numbers, for writing into another segment.
func (s *Segment) ExtractDocs(numbers []int) []*Doc {
	docs := make([]*Doc, len(numbers))
	byNumber := make([]*Doc, s.Len())
	for i, number := range numbers {
		docs[i] = &Doc{key: s.keys.At(number), embedding: s.embeddings.At(number),
			profile: bytes.Clone(s.profiles.Bytes(number))}
		if number < s.prefilters.Len() {
			docs[i].prefilters = s.prefilters.String(number)
		}
		byNumber[number] = docs[i]
	}
	terms := s.terms.All()
	postings := s.postings.All()
	counts := s.counts.All()
	for i, entry := range terms[:len(terms)-1] {
		for offset := entry.start; offset < terms[i+1].start; offset++ {
			if doc := byNumber[postings[offset].Doc()]; doc != nil {
				doc.terms = append(doc.terms, entry.term)
				doc.counts = append(doc.counts, counts[offset])
				doc.impacts = append(doc.impacts, postings[offset].Impact())
			}
		}
	}
	return docs
}
