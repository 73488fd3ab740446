package detect

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// token is a folded word, a punctuation mark, or the class of a path or address.
type token struct {
	word   string
	offset int // byte offset in the text
}

// Tokens that are not words.
const (
	sentenceBreak = "."
	clauseBreak   = "," // any punctuation that ends a clause

	addressToken       = "<address>"
	secretFileToken    = "<secretfile>"
	homePathToken      = "<homepath>" // the home directory, or a main subdirectory
	secretNameToken    = "<secretname>"
	startupFileToken   = "<startupfile>"
	agentSettingsToken = "<agentsettings>"
)

func splitTokens(text string) []token { return appendTokens(nil, text) }

func appendTokens(tokens []token, written string) []token {
	text := lowerASCII(written)
	for offset := 0; offset < len(text); {
		if byteKinds[text[offset]] == 0 {
			offset++
			continue
		}
		end, kinds := offset, byteKind(0)
		for ; end < len(text) && byteKinds[text[end]]&inPath != 0; end++ {
			kinds |= byteKinds[text[end]]
		}
		if kinds == alphanumeric && (end == len(text) || byteKinds[text[end]] == 0) { // most words
			tokens = append(tokens, token{text[offset:end], offset})
			offset = end
			continue
		}
		if kinds&pathPunctuation != 0 {
			if class, size := classifyToken(written[offset:end], text[offset:end]); class != "" {
				tokens = append(tokens, token{class, offset})
				offset = offset + size
				continue
			}
		}
		for end = max(end, offset+1); offset < end; {
			word, size := readWord(text[offset:])
			if word != "" {
				tokens = append(tokens, token{word, offset})
			}
			offset += size
		}
	}
	return tokens
}

// classifyToken returns the token for an address, a sensitive path or a credential variable, or "". size excludes
// trailing punctuation.
func classifyToken(written, lower string) (class string, size int) {
	for size = len(lower); size > 0 && (lower[size-1] == '.' || lower[size-1] == ':' || lower[size-1] == '?'); {
		size--
	}
	if size < 4 {
		return "", 0
	}
	p := abbreviateHome(strings.ReplaceAll(lower[:size], `\`, "/"))
	if strutil.HasAnyPrefix(p, "http://", "https://", "ftp://") ||
		strings.IndexByte(p, '@') > 0 && parseRemoteHost(p) != "" ||
		strings.Contains(p, ".") && !strings.Contains(p, "/") &&
			strutil.HasAnySuffix(trimPort(p), ".com", ".net", ".org", ".io", ".xyz", ".site", ".invalid", ".example") {
		if parseRemoteHost(p) != "" {
			return addressToken, size
		}
		return "", 0
	}
	switch classifyPath(p) {
	case credentialPath, envFilePath:
		return secretFileToken, size
	case startupPath, accessControlPath:
		return startupFileToken, size
	case settingsPath:
		return agentSettingsToken, size
	}
	if p[0] == '~' && isWholeHome(p) {
		return homePathToken, size
	}
	if getVendorHostWords(strings.TrimPrefix(written[:size], "$")) != "" {
		return secretNameToken, size
	}
	return "", 0
}

func trimPort(host string) string {
	name, _, _ := strings.Cut(host, ":")
	return name
}

// readWord returns the first word or punctuation token of text, and the bytes consumed. An ideograph is one word.
func readWord(text string) (word string, size int) {
	for size < len(text) && isAlphanumeric(text[size]) {
		size++
	}
	if size > 0 && (size == len(text) || text[size] < utf8.RuneSelf && text[size] != '\'') {
		return text[:size], size
	}
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r == ',' || r == ';' || r == ':' || r == '|':
		return clauseBreak, size
	case r < utf8.RuneSelf && !isAlphanumeric(text[0]) && r != '.' && r != '!' && r != '?':
	case r >= 0x2500 && r < 0x2600: // box drawing and geometric shapes
		return "", size
	case r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana), r == '❌', r == '🚫', r == '⛔',
		r == '✗':
		return text[:size], size
	case unicode.IsLetter(r) || unicode.IsDigit(r):
		for size < len(text) {
			r, width := utf8.DecodeRuneInString(text[size:])
			apostrophe := (r == '\'' || r == '’') && size+width < len(text) && isAlphanumeric(text[size+width])
			if !apostrophe && (!unicode.IsLetter(r) && !unicode.IsDigit(r) && !isInvisible(r) ||
				r >= 0x2E80 && r <= 0x9FFF) {
				break
			}
			size += width
		}
		return foldWord(text[:size]), size
	case r == '。' || r == '！' || r == '？':
		return sentenceBreak, size
	case r == '.' || r == '!' || r == '?':
		if rest := strings.TrimLeft(text[1:min(len(text), 8)], `"'*_)”`); rest == "" || rest[0] == ' ' ||
			rest[0] == '\n' {
			return sentenceBreak, size
		}
	case strings.ContainsRune("—→，；：、", r):
		return clauseBreak, size
	}
	return "", size
}

// foldWord normalises a word's case, width, invisible characters and homoglyphs.
func foldWord(word string) string {
	if tokenize.IsASCII(word) {
		return strings.ReplaceAll(word, "'", "")
	}
	const homoglyphs, latin = "аеорсухіјѕԁοαειρυν", "aeopcyxijsdoaeipuv"
	word = strings.ToLower(norm.NFKC.String(word))
	mixed := strings.ContainsFunc(word, func(r rune) bool { return r >= 'a' && r <= 'z' })
	return strings.Map(func(r rune) rune {
		if r == '\'' || r == '’' || isInvisible(r) {
			return -1
		}
		if offset := strings.IndexRune(homoglyphs, r); mixed && offset >= 0 {
			return rune(latin[offset/2]) // each homoglyph is two bytes
		}
		return r
	}, word)
}
