// Package model embeds the trained weights, which train/ writes, and reads them without copying.
package model

import (
	_ "embed"
	"encoding/binary"
	"encoding/hex"
	"unsafe"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

//go:embed vectors.bin
var shippedVectors string

// Vectors is a file of word embeddings: an 8-byte digest, a hash table of 32-bit slots, the centroids, then the
// rows, most frequent word first. A slot contains the high bits of its term and its row number plus one.
type Vectors []byte

const (
	digestBytes     = 8
	slotCount       = 1 << 17
	centroidsOffset = digestBytes + 4*slotCount
	rowsOffset      = centroidsOffset + (SkillTopics+EverydayTopics+SmallTalkTopics+RoutineTopics)*vector.PackedBytes
)

// ShippedVectors returns the vectors in the binary.
func ShippedVectors() Vectors { return asBytes(shippedVectors) }

// Digest identifies the set of vectors.
func (v Vectors) Digest() string { return hex.EncodeToString(v[:digestBytes]) }

// The number of centroids of each text category, in file order: public skills, everyday sentences, small talk and
// routine coding. A query that is nearer to a centroid than to any skill is probably out of scope.
const (
	SkillTopics     = 384
	EverydayTopics  = 96
	SmallTalkTopics = 16
	RoutineTopics   = 24
)

// Centroids returns the centroids of all categories.
func (v Vectors) Centroids() []vector.Packed {
	return mmapfile.Cast[vector.Packed](v[centroidsOffset:rowsOffset])
}

// Row is one term's embedding and statistics.
type Row struct {
	Embedding vector.Packed
	weight    uint8
	idf       uint8
	term      [4]byte
}

// Weight is how much the term counts in a text's vector, up to 1.
func (r *Row) Weight() float32 { return float32(r.weight) / 255 }

// IDF is the term's inverse document frequency in the corpus of public skills.
func (r *Row) IDF() float32 { return float32(r.idf) / 16 }

// UnknownIDF is the fallback IDF of a term that has no row.
const UnknownIDF = 9

// Find returns a term's row, or nil.
func (v Vectors) Find(term tokenize.Term) *Row {
	for slot := uint32(term) % slotCount; ; slot = (slot + 1) % slotCount {
		entry := binary.LittleEndian.Uint32(v[digestBytes+4*slot:])
		if entry == 0 {
			return nil
		}
		if entry/slotCount != uint32(term)/slotCount {
			continue
		}
		const size = uint32(unsafe.Sizeof(Row{}))
		row := (*Row)(unsafe.Pointer(&v[rowsOffset+(entry%slotCount-1)*size:][:size][0]))
		if binary.LittleEndian.Uint32(row.term[:]) == uint32(term) {
			return row
		}
	}
}
