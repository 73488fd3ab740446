// Package ngram is the prefilter for substring searches: a Bloom filter, with one hash function, of n-grams of up to
// MaxWidth bytes. It has false positives and no false negatives, and it does not allocate.
package ngram

import "iter"

// MaxWidth is the length in bytes of the longest n-gram.
const MaxWidth = 4

// Hash identifies an n-gram. The index cache stores hashes, so a change to HashPacked needs a new index version.
type Hash uint16

// HashPacked hashes an n-gram whose bytes are packed into an integer, with the last byte lowest.
func HashPacked(packed uint32) Hash { return Hash(packed * 0x9e3779b1 >> 16) }

// HashTrigram hashes the first three bytes of text, which must have that many.
func HashTrigram(text string) Hash {
	return HashPacked(uint32(text[2]) | uint32(text[1])<<8 | uint32(text[0])<<16)
}

// Hashes yields the hash of each n-gram of width bytes in text. A shorter text is one n-gram, unless it is empty.
func Hashes(text string, width int) iter.Seq[Hash] {
	return func(yield func(Hash) bool) {
		width := min(width, len(text))
		mask := uint32(1)<<(8*width) - 1
		var packed uint32
		for i := range len(text) {
			packed = packed<<8 | uint32(text[i])
			if i+1 >= width && !yield(HashPacked(packed&mask)) {
				return
			}
		}
	}
}

// Set is a set of hashes, with one bit for each value of their leading bits. The zero value is empty.
type Set[Bits [32]uint64 | [1024]uint64] struct{ bits Bits }

type (
	// SmallSet takes 256 bytes, for a set that is built often or in large numbers.
	SmallSet = Set[[32]uint64]
	// LargeSet takes 8 KiB, and distinguishes all hashes.
	LargeSet = Set[[1024]uint64]
)

// Add inserts hash.
func (s *Set[Bits]) Add(hash Hash) {
	index := uint(hash) / uint(1024/len(s.bits))
	s.bits[index/64] |= 1 << (index % 64)
}

// AddText inserts each n-gram of width bytes in text.
func (s *Set[Bits]) AddText(text string, width int) {
	for hash := range Hashes(text, width) {
		s.Add(hash)
	}
}

// Has reports whether the set may contain hash.
func (s *Set[Bits]) Has(hash Hash) bool {
	index := uint(hash) / uint(1024/len(s.bits))
	return s.bits[index/64]&(1<<(index%64)) != 0
}

// HasText reports whether the set may contain each n-gram of width bytes in text.
func (s *Set[Bits]) HasText(text string, width int) bool {
	for hash := range Hashes(text, width) {
		if !s.Has(hash) {
			return false
		}
	}
	return true
}
