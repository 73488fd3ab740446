package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Limits that bound the cost of a long query.
const (
	maxTerms     = 64 // the highest-weight terms are searched for
	maxSoftTerms = 8  // of those, the number also compared by embedding
)

// The embeddings of a query.
const (
	wholeText    = iota
	leadText     // its opening words
	tailText     // its last sentence
	rareTermText // weighted by rarity in the library
	textCount
)

// query is a parsed request with term weights for one library.
type query struct {
	*reading
	terms   []*term // by descending weight
	weight  float32 // of all terms
	slots   [4 * maxTerms]uint8
	follows [maxTerms]uint64 // for each term, the bit set of terms that directly follow it
	ngrams  []queryNGram

	texts        [textCount]vector.QueryVector
	softTerms    []vector.QueryVector // zero where the model lacks the word
	actionVector vector.QueryVector
}

// queryNGram is a query n-gram to look up in a document.
type queryNGram struct {
	hash, reversed index.NGram
	requiredTerms  uint64 // bit set of the terms that a document must contain
	weight         float32
	isTrigram      bool
}

func newQuery(text string, library *index.Library, vectors model.Vectors) *query {
	q := &query{reading: parseText(text, vectors)}
	for _, t := range q.words {
		if t.row == nil && t.Kind == tokenize.Plain && q.length <= 4*leadTerms && !containsTerm(library, t.Term) {
			q.correctSpelling(t, vectors)
		}
		t.baseWeight = index.ComputeBaseWeight(t.row, t.Kind)
		t.rarity = 1
		t.weight = t.baseWeight * sqrt(sqrt(t.count))
		if t.inLead && q.length > 2*leadTerms {
			t.weight *= 1.5
		}
		// Unknown words have a high weight, and in a long text most are noise that no skill contains.
		if t.Kind != tokenize.Stop && (t.row != nil || len(q.words) <= maxTerms || containsTerm(library, t.Term)) {
			q.terms = append(q.terms, t)
		}
	}
	compareByWeight := func(a, b *term) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.Term, b.Term))
	}
	if len(q.terms) > maxTerms {
		slices.SortFunc(q.terms, compareByWeight)
		q.terms = q.terms[:maxTerms]
	}
	q.lookUpPostings(library)
	slices.SortFunc(q.terms, compareByWeight)
	for i, t := range q.terms {
		slot := uint8(t.Term)
		for q.slots[slot] != 0 {
			slot++
		}
		t.position = i
		q.slots[slot] = uint8(i + 1)
	}
	q.addNGrams()
	q.addQueryVectors()
	return q
}

// correctSpelling replaces t, which is in neither the model nor the library, with its nearest known spelling.
func (q *query) correctSpelling(t *term, vectors model.Vectors) {
	corrected, row := findNearestSpelling(t.Surface, vectors)
	if row != nil && !slices.ContainsFunc(q.words, func(other *term) bool { return other.Term == corrected }) {
		t.Term = corrected
		t.row = row
		t.count = t.count / 2
		t.isCorrected = true
	}
}

func containsTerm(library *index.Library, term tokenize.Term) bool {
	for number, segment := range library.Segments {
		if list := segment.Lookup(term); library.CountLive(number, &list) > 0 {
			return true
		}
	}
	return false
}

// lookUpPostings finds each term's postings. Its weight is a geometric mean of its rarity here and in
// general, since a library of ten skills is too small to estimate document frequencies.
func (q *query) lookUpPostings(library *index.Library) {
	lists := make([]index.PostingList, len(q.terms)*len(library.Segments))
	size := float32(max(library.Size, 1))
	for _, t := range q.terms {
		t.lists = lists[:len(library.Segments)]
		lists = lists[len(library.Segments):]
		for number, segment := range library.Segments {
			t.lists[number] = segment.Lookup(t.Term)
			t.docCount += library.CountLive(number, &t.lists[number])
		}
		t.rarity = log((size+1)/(float32(t.docCount)+0.5)) / log(2+2*size)
		t.weight *= sqrt(t.rarity)
		q.weight += t.weight
	}
}

// findTermIndex returns a term's index in q.terms, or -1.
func (q *query) findTermIndex(term tokenize.Term) int {
	for slot := uint8(term); q.slots[slot] != 0; slot++ {
		if offset := int(q.slots[slot]) - 1; q.terms[offset].Term == term {
			return offset
		}
	}
	return -1
}

func (q *query) addNGrams() {
	q.ngrams = make([]queryNGram, 0, len(q.sequences))
	for _, r := range q.sequences {
		p := queryNGram{isTrigram: r[0] != nil}
		searched := true
		var terms [3]tokenize.Term
		for i, t := range r {
			if t == nil {
				continue
			}
			terms[i] = t.Term
			if t.position >= 0 {
				p.requiredTerms = p.requiredTerms | 1<<t.position
				p.weight += t.weight / q.weight
			} else if t.Kind != tokenize.Stop {
				searched = false
			}
		}
		p.hash = index.HashNGram(terms[0], terms[1], terms[2])
		p.reversed = index.HashNGram(0, terms[2], terms[1])
		if !searched || p.requiredTerms == 0 ||
			slices.ContainsFunc(q.ngrams, func(other queryNGram) bool { return other.hash == p.hash }) {
			continue
		}
		q.ngrams = append(q.ngrams, p)
		if !p.isTrigram {
			q.follows[r[1].position] |= 1 << r[2].position
		}
	}
}

func (q *query) addQueryVectors() {
	var sums [textCount]vector.Sum
	for _, t := range q.words {
		if t.row == nil {
			continue
		}
		length := t.row.Weight() * sqrt(t.count)
		sums[wholeText].Add(&t.row.Embedding, length)
		if t.inLead {
			sums[leadText].Add(&t.row.Embedding, length)
		}
		if t.inTail {
			sums[tailText].Add(&t.row.Embedding, length)
		}
		if t.position >= 0 {
			sums[rareTermText].Add(&t.row.Embedding, length*min(sqrt(t.rarity), 0.8))
		}
	}
	for i := range sums {
		q.texts[i] = sums[i].ToQuery()
	}
	q.softTerms = make([]vector.QueryVector, min(len(q.terms), maxSoftTerms))
	for i := range q.softTerms {
		if row := q.terms[i].row; row != nil {
			q.softTerms[i] = row.Embedding.ToQuery()
		}
	}
	if q.action != nil {
		q.actionVector = q.action.row.Embedding.ToQuery()
	}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }
func log(x float32) float32  { return float32(math.Log(float64(x))) }
