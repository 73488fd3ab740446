package rank

import (
	"strings"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
)

const (
	leadTerms    = 24  // a request usually states its task within this many terms
	maxNGrams    = 160 // pairs and triples of words are taken from the start of a long text
	negatedTerms = 5   // the scope of a negation, in terms
	pastedWeight = 0.4
)

// term is a distinct word of the request.
type term struct {
	tokenize.Word
	row         *model.Row
	count       float32 // pasted text counts for less
	first       int     // how many words come before it
	inLead      bool
	inTail      bool // in the last sentence, where a long request often asks its question
	isCorrected bool
	affirmed    bool // it occurs other than after "not"

	// Library-dependent values.
	lists              []index.PostingList // by segment
	docCount           int                 // the number of live documents that contain it
	baseWeight, rarity float32             // from the model alone, and from this library
	weight             float32
	position           int // in query.terms, or -1
}

// termSequence is a bigram without stop words, whose first element is nil, or a trigram with them.
type termSequence [3]*term

// reading is the tokenized text of a request.
type reading struct {
	words     []*term // in order of appearance
	sequences []termSequence
	length    int
	action    *term // the first content word, usually the verb
	question  bool
	unspaced  bool

	typed int // length, without pasted text
}

func parseText(text string, vectors model.Vectors) *reading {
	r := &reading{}
	analyzer := tokenize.NewAnalyzer(min(len(text)/6, 1024))
	var ids, last []tokenize.ID
	fenced := false
	for line := range strings.Lines(text) {
		fenced = fenced != strings.HasPrefix(strings.TrimSpace(line), "```")
		pasted := fenced || isPastedLine(line)
		for rest := line; rest != ""; {
			var sentence string
			sentence, rest = cutSentence(rest)
			ids = analyzer.Append(ids[:0], sentence)
			fresh := make([]term, len(analyzer.Words)-len(r.words))
			for i := range fresh {
				word := analyzer.Words[len(r.words)]
				fresh[i] = term{Word: word, row: vectors.Find(word.Term), first: -1, position: -1}
				r.words = append(r.words, &fresh[i])
			}
			if r.length == 0 && len(ids) > 0 {
				r.question = isQuestionWord(r.words[ids[0]].Stem) || strings.ContainsAny(line, "?？")
			}
			r.addSentence(ids, pasted)
			if !pasted && len(ids) >= 4 {
				last = append(last[:0], ids...)
			}
		}
	}
	for _, id := range last {
		r.words[id].inTail = true
	}
	return r
}

func (r *reading) addSentence(ids []tokenize.ID, pasted bool) {
	var previous, last, beforeLast *term
	negated := 0
	for _, id := range ids {
		t := r.words[id]
		if !pasted {
			t.count++
			t.inLead = t.inLead || r.typed < leadTerms
		} else if t.count < 1 { // pasted text repeats itself, so it adds up to about one typed word
			t.count += pastedWeight
		}
		if t.Stem == "not" || t.Stem == "no" || t.Stem == "without" || t.Stem == "instead" {
			negated = negatedTerms
		}
		t.affirmed = t.affirmed || negated <= 0
		negated = negated - 1
		if t.first < 0 {
			t.first = r.length
		}
		if t.Kind == tokenize.Character {
			continue
		}
		if beforeLast != nil && len(r.sequences) < maxNGrams && !pasted {
			r.sequences = append(r.sequences, termSequence{beforeLast, last, t})
		}
		beforeLast = last
		last = t
		if t.Kind == tokenize.Stop {
			continue
		}
		if previous != nil && len(r.sequences) < maxNGrams {
			r.sequences = append(r.sequences, termSequence{nil, previous, t})
		}
		previous = t
		r.length++
		r.unspaced = r.unspaced || t.Kind == tokenize.Pair
		if !pasted {
			r.typed++
		}
		if r.action == nil && !pasted && t.row != nil && t.row.Weight() > 0.1 {
			r.action = t
		}
	}
}

func cutSentence(text string) (sentence, rest string) {
	for offset, r := range text {
		switch r {
		case '.':
			if strings.HasPrefix(text[offset:], ". ") {
				return text[:offset], text[offset+1:]
			}
		case '?', '!', ';', '—', '。', '？', '！', '；':
			return text[:offset], text[offset+len(string(r)):]
		}
	}
	return text, ""
}

// isPastedLine reports whether line is log output or code, by its fraction of digits and symbols.
func isPastedLine(line string) bool {
	other := 0
	for i := range len(line) {
		if b := line[i]; b < 0x80 && b|0x20-'a' >= 26 && b != ' ' && b != '\n' {
			other++
		}
	}
	return len(line) >= 20 && other*4 > len(line)
}

func isQuestionWord(stem string) bool {
	switch stem {
	case "what", "which", "who", "when", "where", "how", "why", "is", "are", "does", "should", "explain", "что", "как":
		return true
	}
	return false
}

// isAnaphoric reports whether a word refers to the conversation itself rather than to a subject.
func isAnaphoric(stem string) bool {
	switch stem {
	case "that", "it", "those", "them", "you", "your", "one", "other", "again", "same", "there", "just":
		return true
	}
	return false
}
