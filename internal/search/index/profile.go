package index

import (
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Field is a section of a document that has its own term counts.
type Field uint8

// The fields.
const (
	InName Field = iota
	InDescription
	InUses
	InHeadings
	InExclusions
	InBody
	FieldCount
)

// Counts packs a term's count in each field, capped to fit 16 bits in all.
type Counts uint16

var (
	countShift = [FieldCount]uint8{0, 1, 4, 6, 8, 10}
	countMax   = [FieldCount]Counts{1, 7, 3, 3, 3, 63}
)

// In returns the count in one field.
func (c Counts) In(field Field) int { return int(c >> countShift[field] & countMax[field]) }

func (c *Counts) incrementField(field Field) {
	if *c>>countShift[field]&countMax[field] < countMax[field] {
		*c += 1 << countShift[field]
	}
}

// Kind is the role of a clause.
type Kind uint8

// The kinds of clause. A profile starts with one clause of each kind up to Body.
const (
	Name        Kind = iota
	Description      // the positive text of the frontmatter; an embedding without tokens
	Headings         // likewise
	Body             // likewise
	Statement
	Phrase
	Use
	Exclusion
	NonUse
	KindCount
)

// Clause is a text fragment of a document that a query is compared with.
type Clause struct {
	vector.Packed
	Kind           Kind
	_              byte
	first, end     uint16
	AlternativeKey uint32 // HashName of the skill that an exclusion recommends, or 0
}

// Token is a term in a clause.
type Token struct {
	Term   tokenize.Term
	Weight float32 // from ComputeBaseWeight
}

// Profile is the per-document data that ranking reads in addition to postings.
type Profile struct {
	Lengths     *[FieldCount]float32
	Traits      *Traits
	Clauses     []Clause
	tokens      []Token
	ngramFilter []byte
}

// Tokens returns a clause's terms in order, without stop words.
func (p *Profile) Tokens(c *Clause) []Token { return p.tokens[c.first:c.end] }

// NGram is the hash of two or three consecutive terms.
type NGram uint64

// HashNGram hashes two or three terms; with two, the first is 0.
func HashNGram(a, b, c tokenize.Term) NGram {
	hash := (uint64(b)<<32 | uint64(c) + uint64(a)*0x2545f4914f6cdd1d) * 0x9e3779b97f4a7c15
	return NGram((hash ^ hash>>32) * 0xbf58476d1ce4e5b9)
}

// HasNGram reports whether the document contains a bigram (without stop words) or a trigram (with them). It
// queries a Bloom filter with a false positive rate of about 5%.
func (p *Profile) HasNGram(ngram NGram) bool {
	first, second := p.computeBloomBits(ngram)
	return p.ngramFilter[first/8]>>(first%8)&(p.ngramFilter[second/8]>>(second%8))&1 == 1
}

func (p *Profile) addNGram(ngram NGram) {
	first, second := p.computeBloomBits(ngram)
	p.ngramFilter[first/8] |= 1 << (first % 8)
	p.ngramFilter[second/8] |= 1 << (second % 8)
}

func (p *Profile) computeBloomBits(ngram NGram) (first, second uint64) {
	bits := 8 * uint64(len(p.ngramFilter))
	return uint64(ngram) >> 32 * bits >> 32, uint64(uint32(ngram)) * bits >> 32
}

type profileHeader struct {
	lengths         [FieldCount]float32
	clauses, tokens uint32
	traits          Traits
}

func (p *Profile) encodeBytes() []byte {
	header := mmapfile.Cast[byte]([]profileHeader{{*p.Lengths, uint32(len(p.Clauses)), uint32(len(p.tokens)),
		*p.Traits}})
	clauses, tokens := mmapfile.Cast[byte](p.Clauses), mmapfile.Cast[byte](p.tokens)
	encoded := make([]byte, 0, len(header)+len(clauses)+len(tokens)+len(p.ngramFilter))
	return append(append(append(append(encoded, header...), clauses...), tokens...), p.ngramFilter...)
}

func decodeProfile(encoded []byte) Profile {
	headers := mmapfile.Cast[profileHeader](encoded)[:1]
	encoded = encoded[len(mmapfile.Cast[byte](headers)):]
	clauses := mmapfile.Cast[Clause](encoded)[:headers[0].clauses]
	encoded = encoded[len(mmapfile.Cast[byte](clauses)):]
	tokens := mmapfile.Cast[Token](encoded)[:headers[0].tokens]
	return Profile{&headers[0].lengths, &headers[0].traits, clauses, tokens, encoded[len(mmapfile.Cast[byte](tokens)):]}
}
