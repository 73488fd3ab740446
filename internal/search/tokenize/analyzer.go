// Package tokenize turns text into the terms that the index, the rules and the model all share.
package tokenize

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Term identifies a stem, in the index and in the model.
type Term uint32

// HashStem hashes a stem with FNV-1a, mixed so that its low bits can pick a table slot.
func HashStem(stem string) Term {
	hash := uint64(14695981039346656037)
	for i := range len(stem) {
		hash = (hash ^ uint64(stem[i])) * 1099511628211
	}
	return Term((hash ^ hash>>29) * 0xbf58476d1ce4e5b9 >> 32)
}

// Kind is the type of text that a term came from.
type Kind uint8

// The kinds of term.
const (
	Plain     Kind = iota // a word of a script written with spaces
	Stop                  // a word that says nothing about the subject
	Character             // one character of a script written without spaces
	Pair                  // two neighbouring characters of such a script
)

// Word is a distinct term that an Analyzer has seen.
type Word struct {
	Term    Term
	Kind    Kind
	Stem    string
	Surface string // the first spelling seen, folded
}

// ID is an index into Analyzer.Words.
type ID int32

// maxWordBytes keeps hashes and encoded data out of the index.
const maxWordBytes = 48

// Analyzer splits, folds and stems text. It caches each word, so reuse one for many texts.
// The zero value is ready; it is not for concurrent use.
type Analyzer struct {
	Words []Word

	byTerm     map[Term]ID
	spellings  spellingCache
	expansions []ID
}

// NewAnalyzer returns an analyzer preallocated for capacity words.
func NewAnalyzer(capacity int) *Analyzer {
	return &Analyzer{make([]Word, 0, capacity), make(map[Term]ID, capacity), newSpellingCache(capacity),
		make([]ID, 0, capacity)}
}

// Append adds the terms of text to ids, in order.
func (a *Analyzer) Append(ids []ID, text string) []ID {
	if a.byTerm == nil {
		*a = *NewAnalyzer(0)
	}
	previous := -1 // offset of the previous unspaced character, if it is adjacent
	for offset := 0; offset < len(text); {
		r := rune(text[offset])
		size := 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[offset:])
		}
		switch {
		case !isWordRune(r):
			previous = -1
		case IsUnspaced(r):
			if previous >= 0 {
				ids = a.appendSpelling(ids, text[previous:offset+size], Pair)
			}
			ids = a.appendSpelling(ids, text[offset:offset+size], Character)
			previous = offset
		default:
			size = findWordEnd(text, offset) - offset
			previous = -1
			if size <= maxWordBytes {
				ids = a.appendSpelling(ids, text[offset:offset+size], Plain)
			}
		}
		offset += size
	}
	return ids
}

// Split returns the terms of one text, in order.
func Split(text string) []Word {
	var analyzer Analyzer
	ids := analyzer.Append(nil, text)
	found := make([]Word, len(ids))
	for i, id := range ids {
		found[i] = analyzer.Words[id]
	}
	return found
}

func (a *Analyzer) appendSpelling(ids []ID, spelling string, kind Kind) []ID {
	entry, isNew := a.spellings.findOrInsert(spelling)
	if isNew {
		spelling = strings.Clone(spelling)
		start := len(a.expansions)
		a.appendExpansion(spelling, kind)
		if kind == Plain {
			for _, part := range splitCamelCase(spelling) {
				a.appendExpansion(part, kind)
			}
		}
		entry.start = int32(start)
		entry.count = int32(len(a.expansions) - start)
		if entry.count == 1 {
			entry.start = int32(a.expansions[start])
			a.expansions = a.expansions[:start]
		}
	}
	if entry.count == 1 {
		return append(ids, ID(entry.start))
	}
	return append(ids, a.expansions[entry.start:entry.start+entry.count]...)
}

func (a *Analyzer) appendExpansion(spelling string, kind Kind) {
	word := Word{Kind: kind, Surface: Fold(spelling)}
	word.Stem = word.Surface
	if kind == Plain {
		word.Stem, word.Kind = stemAndClassify(word.Surface)
	}
	if word.Stem == "" {
		return
	}
	word.Term = HashStem(word.Stem)
	id, ok := a.byTerm[word.Term]
	if !ok {
		id = ID(len(a.Words))
		a.byTerm[word.Term] = id
		a.Words = append(a.Words, word)
	}
	a.expansions = append(a.expansions, id)
}

// findWordEnd finds the end of the word at start. It keeps contractions, C++ and C# whole.
func findWordEnd(text string, start int) int {
	offset := start
	for offset < len(text) {
		if isASCIIWord(rune(text[offset])) {
			offset++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[offset:])
		apostrophe := (r == '\'' || r == '’') && isContraction(text[offset+size:])
		if !apostrophe && (!isWordRune(r) || IsUnspaced(r)) {
			break
		}
		offset += size
	}
	if offset-start == 1 {
		if strings.HasPrefix(text[offset:], "++") {
			return offset + 2
		} else if strings.HasPrefix(text[offset:], "#") {
			return offset + 1
		}
	}
	return offset
}

func isContraction(rest string) bool {
	end := 0
	for end < len(rest) && end < 3 && isASCIIWord(rune(rest[end])) {
		end++
	}
	switch strings.ToLower(rest[:end]) {
	case "s", "t", "d", "m", "re", "ve", "ll":
		return true
	}
	return false
}

// splitCamelCase splits parseHTTPRequest into parse, HTTP and Request. Other words have no parts.
func splitCamelCase(word string) []string {
	var parts []string
	start := 0
	for i := 1; i < len(word); i++ {
		startsWord := i+2 < len(word) && isLower(word[i+1]) && isLower(word[i+2])
		if isUpper(word[i]) && (isLower(word[i-1]) ||
			startsWord && word[i-1] < utf8.RuneSelf && isASCIIWord(rune(word[i-1]))) {
			parts = append(parts, word[start:i])
			start = i
		}
	}
	if parts == nil {
		return nil
	}
	return append(parts, word[start:])
}

func isLower(b byte) bool { return b-'a' < 26 }
func isUpper(b byte) bool { return b-'A' < 26 }

func isASCIIWord(r rune) bool { return uint32(r|0x20-'a') < 26 || uint32(r-'0') < 10 }

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return isASCIIWord(r)
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// IsUnspaced reports whether r belongs to a script that is written without spaces between words.
func IsUnspaced(r rune) bool {
	return r >= 0x0e00 && (r >= 0x4e00 && r <= 0x9fff || r == 'ー' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}
