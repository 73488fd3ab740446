package index

import (
	"math"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
	"github.com/skillroute/skillroute/internal/skill"
)

// Doc is an analysed skill or tool. It is independent of other documents, so it can move between segments.
type Doc struct {
	key        uint32
	embedding  vector.Packed
	terms      []tokenize.Term
	counts     []Counts
	impacts    []uint8
	profile    []byte
	prefilters string // rulesMarker followed by the prefilters of its rules, or "" without rules
}

const rulesMarker = "+"

// HashName returns the case-insensitive key of name. Keys break ties and identify the skill that an exclusion
// names.
func HashName(name string) uint32 { return uint32(tokenize.HashStem(strings.ToLower(name))) }

// BM25F's parameters. Typical lengths are fixed, so that a term's impact does not depend on the library.
const saturation = 3

var (
	fieldWeights   = [FieldCount]float32{6, 4, 1.5, 1, 0, 0.35}
	typicalLengths = [FieldCount]float32{3, 45, 40, 60, 15, 900}
)

// NormalizeFrequency returns a term's count in field, normalised by the field's length.
func NormalizeFrequency(counts Counts, field Field, lengths *[FieldCount]float32) float32 {
	return float32(counts.In(field)) / (0.35 + float32(0.65*lengths[field]/typicalLengths[field]))
}

// ComputeBaseWeight returns a term's weight from the model alone, independent of the library. row may be nil.
func ComputeBaseWeight(row *model.Row, kind tokenize.Kind) float32 {
	switch {
	case row != nil:
		return float32(math.Sqrt(float64(row.IDF() * row.Weight())))
	case kind == tokenize.Pair:
		return 0.8 // most unknown character pairs cross a word boundary
	}
	return 2.2
}

// Limits on the terms in one clause of a profile. Postings have no such limit.
const (
	clauseTerms    = 16
	maxClauseTerms = 48
)

// MaxClauses is the maximum number of clauses in a profile.
const MaxClauses = 4 + 12 + 24 + 10 + 8 + 4

var maxClauses = [KindCount]int{Statement: 12, Phrase: 24, Use: 10, Exclusion: 8, NonUse: 4}

// Analyzer converts skills to Docs. It is not for concurrent use.
type Analyzer struct {
	weights   *model.Weights
	tokenizer tokenize.Analyzer
	words     []wordState // by tokenize.ID

	technologies []tokenize.Term // of technology.ListKnown

	// The document in progress.
	seen, ids, distinct []tokenize.ID
	lengths             [FieldCount]float32
	profile             Profile
	clauseCounts        [KindCount]int
	intentText          intent.SkillText
	intentFeatures      model.Features
}

type wordState struct {
	row         *model.Row
	counts      Counts
	clauseCount uint16
	term        tokenize.Term
	baseWeight  float32
	kind        tokenize.Kind
}

// NewAnalyzer returns an analyzer that uses the given weights.
func NewAnalyzer(weights *model.Weights) *Analyzer { return &Analyzer{weights: weights} }

// Analyze prepares a skill for the index.
func (a *Analyzer) Analyze(s *skill.Skill) *Doc {
	a.seen = a.seen[:0]
	a.lengths = [FieldCount]float32{}
	a.clauseCounts = [KindCount]int{}
	a.profile = Profile{Lengths: &a.lengths, Clauses: a.profile.Clauses[:0], tokens: a.profile.tokens[:0]}

	name := a.countTerms(InName, s.Name)
	a.addClause(Name, name, true)
	a.setIntentField(&a.intentText.Name, Name, name)
	namesTechnology := a.containsTechnology(name)
	description := slices.Clone(a.countTerms(InDescription, listDescriptionTexts(s)...))
	a.addClause(Description, description, false)
	a.setIntentField(&a.intentText.Description, Description, description)
	headings := a.countTerms(InHeadings, s.Headings...)
	a.addClause(Headings, headings, false)
	a.setIntentField(&a.intentText.Outline, Headings, headings)
	body := a.countTerms(InBody, s.Body, s.DirName)
	a.addClause(Body, body, false)
	a.setIntentField(&a.intentText.Body, Body, body)
	a.profile.ngramFilter = make([]byte, ((len(description)+len(body))/3+4)*4)
	a.addNGrams(description)
	a.addNGrams(body)
	for _, statement := range s.Statements {
		a.addChunkedClause(Statement, a.tokenizeTexts(statement))
	}
	for _, phrase := range s.Phrases {
		a.addChunkedClause(Phrase, a.tokenizeTexts(phrase))
	}
	for _, use := range append([]string{s.Opening}, s.Uses...) {
		a.addChunkedClause(Use, a.countTerms(InUses, use))
	}
	a.addExclusions(Exclusion, s.Exclusions)
	a.addExclusions(NonUse, s.NonUses)

	doc := &Doc{key: HashName(s.Name), embedding: a.embedDocument()}
	if s.Rules != nil {
		doc.prefilters = rulesMarker + s.Rules.Prefilters()
	}
	a.profile.Traits = &Traits{Skill: a.classifyIntents(), NamesTechnology: namesTechnology}
	doc.profile = a.profile.encodeBytes()
	a.flushPostings(doc, maxIndexedIntents+min(len(s.ExactTriggers), maxTriggers))
	doc.addIntentPostings(a.profile.Traits)
	a.addTriggerPostings(doc, s.ExactTriggers)
	return doc
}

// listDescriptionTexts returns the statements and keywords of s, and each trigger phrase that its description
// lacks.
func listDescriptionTexts(s *skill.Skill) []string {
	texts := append(append([]string{}, s.Statements...), s.Keywords...)
	for _, phrase := range s.Phrases {
		if !strings.Contains(s.Description, phrase) {
			texts = append(texts, phrase)
		}
	}
	return texts
}

// tokenizeTexts returns the term IDs of texts. The result is valid until the next call.
func (a *Analyzer) tokenizeTexts(texts ...string) []tokenize.ID {
	a.ids = a.ids[:0]
	for _, text := range texts {
		a.ids = a.tokenizer.Append(a.ids, text)
	}
	for _, word := range a.tokenizer.Words[len(a.words):] {
		row := a.weights.Vectors.Find(word.Term)
		a.words = append(a.words, wordState{row: row, term: word.Term, baseWeight: ComputeBaseWeight(row, word.Kind),
			kind: word.Kind})
	}
	return a.ids
}

// countTerms is tokenizeTexts that also adds the terms to the counts and length of field.
func (a *Analyzer) countTerms(field Field, texts ...string) []tokenize.ID {
	ids := a.tokenizeTexts(texts...)
	length := 0
	for _, id := range ids {
		word := &a.words[id]
		if word.kind == tokenize.Stop {
			continue
		}
		if word.counts == 0 {
			a.seen = append(a.seen, id)
		}
		word.counts.incrementField(field)
		length++
	}
	a.lengths[field] += float32(length)
	return ids
}

func (a *Analyzer) addNGrams(ids []tokenize.ID) {
	var previous, last, beforeLast tokenize.Term
	for _, id := range ids {
		word := &a.words[id]
		if word.kind == tokenize.Character {
			continue
		}
		a.profile.addNGram(HashNGram(beforeLast, last, word.term))
		beforeLast = last
		last = word.term
		if word.kind != tokenize.Stop {
			a.profile.addNGram(HashNGram(0, previous, word.term))
			previous = word.term
		}
	}
}

func (a *Analyzer) addExclusions(kind Kind, exclusions []skill.Exclusion) {
	for _, exclusion := range exclusions {
		start := len(a.profile.Clauses)
		a.addChunkedClause(kind, a.countTerms(InExclusions, exclusion.Text))
		for i := start; i < len(a.profile.Clauses) && len(exclusion.Instead) > 0; i++ {
			alternative := exclusion.Instead[(i-start)*len(exclusion.Instead)/(len(a.profile.Clauses)-start)]
			a.profile.Clauses[i].AlternativeKey = HashName(alternative)
		}
	}
}

// addChunkedClause adds ids as one clause, or as several of equal length if it is long, as a list of uses is.
func (a *Analyzer) addChunkedClause(kind Kind, ids []tokenize.ID) {
	size := clauseTerms
	if len(ids) > 0 && a.words[ids[len(ids)/2]].kind >= tokenize.Character {
		size = maxClauseTerms
	}
	chunkCount := (len(ids) + size - 1) / size
	for i := 0; i < chunkCount && a.clauseCounts[kind] < maxClauses[kind]; i++ {
		a.addClause(kind, ids[i*len(ids)/chunkCount:(i+1)*len(ids)/chunkCount], true)
	}
}

func (a *Analyzer) addClause(kind Kind, ids []tokenize.ID, withTokens bool) {
	clause := Clause{Kind: kind, first: uint16(len(a.profile.tokens)), Packed: a.embedTerms(ids)}
	for _, id := range ids {
		if word := &a.words[id]; withTokens && word.kind != tokenize.Stop {
			a.profile.tokens = append(a.profile.tokens, Token{word.term, word.baseWeight})
		}
	}
	clause.end = uint16(len(a.profile.tokens))
	a.profile.Clauses = append(a.profile.Clauses, clause)
	a.clauseCounts[kind]++
}

// embedTerms returns the sum of the terms' embeddings, each weighted by the square root of its count.
func (a *Analyzer) embedTerms(ids []tokenize.ID) vector.Packed {
	a.distinct = a.distinct[:0]
	for _, id := range ids {
		if word := &a.words[id]; word.row != nil && word.clauseCount < math.MaxUint16 {
			word.clauseCount++
			if word.clauseCount == 1 {
				a.distinct = append(a.distinct, id)
			}
		}
	}
	var sum vector.Sum
	for _, id := range a.distinct {
		word := &a.words[id]
		sum.Add(&word.row.Embedding, word.row.Weight()*float32(math.Sqrt(float64(word.clauseCount))))
		word.clauseCount = 0
	}
	return sum.Pack()
}

// embedDocument returns the retrieval embedding. The vectors in train/ are trained for these field weights.
func (a *Analyzer) embedDocument() vector.Packed {
	var sum vector.Sum
	sum.Add(&a.profile.Clauses[Name].Packed, 0.5)
	sum.Add(&a.profile.Clauses[Description].Packed, 1)
	sum.Add(&a.profile.Clauses[Body].Packed, 1)
	return sum.Pack()
}

// flushPostings leaves capacity for extraCount synthetic postings.
func (a *Analyzer) flushPostings(doc *Doc, extraCount int) {
	count := len(a.seen)
	capacity := len(a.seen) + extraCount
	doc.terms = make([]tokenize.Term, count, capacity)
	doc.counts = make([]Counts, count, capacity)
	doc.impacts = make([]uint8, count, capacity)
	var perCount [FieldCount]float32
	for field := range FieldCount {
		perCount[field] = fieldWeights[field] * NormalizeFrequency(1<<countShift[field], field, &a.lengths)
	}
	for i, id := range a.seen {
		counts := a.words[id].counts
		var frequency float32
		for field := range FieldCount {
			frequency += float32(perCount[field] * float32(counts.In(field)))
		}
		doc.terms[i] = a.words[id].term
		doc.counts[i] = counts
		doc.impacts[i] = uint8(math.Ceil(float64(255 * frequency / (frequency + saturation))))
		a.words[id].counts = 0
	}
}
