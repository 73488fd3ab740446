package tokenize

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
	"golang.org/x/text/unicode/norm"
)

// Fold lowers the case of text and removes accents from Latin letters.
func Fold(text string) string {
	if IsASCII(text) {
		return strings.ToLower(text)
	}
	// A stray byte would keep the character after it from being normalised.
	return strings.Map(foldRune, norm.NFKC.String(strings.ToValidUTF8(text, "\ufffd")))
}

func foldRune(r rune) rune {
	r = unicode.ToLower(r)
	switch {
	case r == 'ё':
		return 'е'
	case r == '’':
		return '\''
	case r >= utf8.RuneSelf && unicode.Is(unicode.Latin, r):
		r, _ = utf8.DecodeRuneInString(norm.NFD.String(string(r)))
	}
	return r
}

// IsASCII reports whether text contains only ASCII.
func IsASCII(text string) bool {
	for ; len(text) >= 8; text = text[8:] {
		if text[0]|text[1]|text[2]|text[3]|text[4]|text[5]|text[6]|text[7] >= utf8.RuneSelf {
			return false
		}
	}
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// stemAndClassify returns the stem and kind of a folded word. The stem is "" for a word that is not indexed.
func stemAndClassify(word string) (string, Kind) {
	word = restoreApostrophe(word)
	if strings.HasSuffix(word, "n't") {
		return "not", Stop
	}
	word, _, _ = strings.Cut(word, "'")
	if isStop(word) {
		return word, Stop
	}
	digits := 0
	for i := range len(word) {
		if word[i]-'0' < 10 {
			digits++
		}
	}
	if digits > 4 {
		return "", Plain
	}
	first, _ := utf8.DecodeRuneInString(word)
	env := snowballstem.NewEnv(word)
	switch {
	case digits > 0:
	case unicode.Is(unicode.Cyrillic, first):
		russian.Stem(env)
	case len(word) == 4 && word[3] == 's' &&
		(word == "apis" || !strings.ContainsAny(word[:2], "aeiouy") && word[2] != 's'):
		return word[:3], Plain // Snowball leaves the plural on PDFs and SDKs
	default:
		english.Stem(env)
	}
	if isStop(env.Current()) {
		return word, Plain // keep "wills" apart from "will"
	}
	return env.Current(), Plain
}

// restoreApostrophe returns the standard spelling of a contraction that was typed without its apostrophe.
func restoreApostrophe(word string) string {
	switch word {
	case "dont", "doesnt", "didnt", "isnt", "arent", "wasnt", "werent", "cant", "couldnt", "wont", "wouldnt",
		"shouldnt",
		"hasnt", "havent", "hadnt", "aint":
		return word[:len(word)-1] + "'t"
	case "cannot":
		return "can't"
	case "im", "thats", "whats", "theres", "heres", "wheres", "hows":
		return word[:len(word)-1] + "'" + word[len(word)-1:]
	case "ive", "youve", "weve", "youre", "theyre", "theyve":
		return word[:len(word)-2] + "'" + word[len(word)-2:]
	}
	return word
}

func isStop(word string) bool {
	switch word {
	case "a", "an", "the", "and", "or", "but", "if", "then", "so", "as", "than", "that", "this", "these", "those",
		"of", "to", "in", "on", "at", "by", "for", "from", "with", "into", "about", "there", "here",
		"i", "me", "my", "we", "us", "our", "you", "your", "it", "its", "they", "them", "their", "he", "she", "his",
		"her",
		"is", "am", "are", "was", "were", "be", "been", "being", "do", "does", "did", "have", "has", "had",
		"can", "could", "will", "would", "should", "may", "might", "not", "no", "also", "just", "any", "some",
		"what", "which", "who", "when", "where", "how", "why", "please",
		"и", "в", "во", "на", "с", "со", "к", "по", "из", "у", "о", "об", "от", "за", "для", "а", "но", "или", "не",
		"ли", "же",
		"я", "мне", "меня", "мы", "ты", "вы", "он", "она", "они", "это", "что", "как", "пожалуйста":
		return true
	}
	return false
}

// Stem returns the stem of one folded word.
func Stem(word string) string {
	stemmed, _ := stemAndClassify(word)
	return stemmed
}
