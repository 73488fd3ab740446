package skill

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clauses is a description split into positive and negative evidence for routing.
type Clauses struct {
	Statements []string    // every sentence that is not an exclusion, without its trigger marker
	Phrases    []string    // quoted phrases, and triggers from the frontmatter
	Triggers   []string    // the phrases, and the sentences that say when to use the skill
	Exclusions []Exclusion // what the skill is not for
	Keywords   []string    // tags and keywords from the frontmatter
	// ExactTriggers are the declared phrases that select the skill if one is the whole request.
	ExactTriggers []string
}

// Exclusion is a task that a skill declares out of scope.
type Exclusion struct {
	Text    string   `json:"text"`
	Instead []string `json:"instead,omitempty"` // the alternative skills that it names, which may not exist
}

// AddTriggers adds trigger phrases, ignoring duplicates and any beyond maxPhrases.
func (c *Clauses) AddTriggers(phrases ...string) {
	for _, phrase := range phrases {
		if phrase != "" && len(c.Phrases) < maxPhrases && !slices.Contains(c.Phrases, phrase) {
			c.Phrases = append(c.Phrases, phrase)
			c.Triggers = append(c.Triggers, phrase)
		}
	}
}

const (
	maxPhrases     = 200
	maxPhraseBytes = 160
)

// ParseClauses splits description into clauses. skillName is never reported as an alternative.
func ParseClauses(description, skillName string) Clauses {
	var c Clauses
	for i, sentence := range splitSentences(description) {
		excluding := false
		for j, clause := range splitOutsideQuotes(sentence, isSemicolon) {
			lower := foldCase(clause)
			offset, length := findMarker(lower, exclusionMarkers[:])
			if prefix, n := findMarker(lower, leadingExclusionMarkers[:]); prefix == 0 && offset != 0 {
				offset = 0
				length = n
			}
			triggerOffset, _ := findMarker(lower, triggerMarkers[:])
			switch {
			case offset >= 0:
				c.addStatement(clause[:offset])
				excluded := clause[offset+length:]
				// An exclusion in brackets ends with them.
				if strings.HasSuffix(strings.TrimSpace(clause[:offset]), "(") {
					var rest string
					excluded, rest, _ = strings.Cut(excluded, ")")
					c.addStatement(rest)
				} else {
					excluding = true
				}
				c.addExclusion(excluded, skillName)
			case i+j > 0 && isRedirect(lower, skillName), excluding && triggerOffset != 0:
				c.addExclusion(clause, skillName)
			default:
				excluding = false
				c.addStatement(clause)
			}
		}
	}
	return c
}

func (c *Clauses) addStatement(text string) {
	text = trimClause(text)
	if text == "" {
		return
	}
	phrases := extractQuotedPhrases(text)
	c.AddTriggers(phrases...)
	offset, length := findMarker(foldCase(text), triggerMarkers[:])
	for _, phrase := range phrases {
		// One quoted word outside a "use when" sentence is a term being defined, not a request.
		if offset >= 0 || strings.Contains(phrase, " ") {
			c.ExactTriggers = append(c.ExactTriggers, phrase)
		}
	}
	if offset >= 0 {
		if when := trimClause(text[offset+length:]); len(phrases) == 0 && when != "" {
			c.Triggers = append(c.Triggers, when)
			marker := foldCase(text[offset : offset+length])
			if strings.HasPrefix(marker, "trigger") || strings.HasPrefix(marker, "触发") {
				c.ExactTriggers = append(c.ExactTriggers, strings.FieldsFunc(when, isListSeparator)...)
			}
		}
		if offset == 0 {
			text = trimClause(text[length:])
		}
	}
	if text != "" {
		c.Statements = append(c.Statements, text)
	}
}

func (c *Clauses) addExclusion(text, skillName string) {
	c.Exclusions = appendExclusions(c.Exclusions, text, skillName)
}

// appendExclusions splits "A (use x), B (use y)" into one exclusion for each alternative.
func appendExclusions(list []Exclusion, text, skillName string) []Exclusion {
	start := len(list)
	for _, clause := range splitOutsideQuotes(text, endsRedirect) {
		exclusion := Exclusion{Text: trimClause(clause), Instead: findAlternatives(foldCase(clause), skillName)}
		switch last := len(list) - 1; {
		case exclusion.Text == "":
		// "…; use x instead" only names the alternative for the previous clause.
		case last >= 0 && last < start && list[last].Instead == nil && exclusion.Instead != nil &&
			len(strings.Fields(clause)) <= 5:
			list[last].Instead = exclusion.Instead
		default:
			list = append(list, exclusion)
		}
	}
	return list
}

func trimClause(text string) string {
	return strings.Trim(strings.Join(strings.Fields(text), " "), " ,.:;(-–—*，。：；、（")
}

func splitSentences(text string) []string { return splitOutsideQuotes(text, endsSentence) }

func endsSentence(before string, r rune, after string) bool {
	switch r {
	case '。', '！', '？':
		return true
	case '\n':
		// A sentence ends before a marker, or at a blank line that does not follow a colon.
		next, _ := utf8.DecodeRuneInString(after)
		return next == '\n' && !strings.HasSuffix(before, ":") || startsWithMarker(after)
	case '.', '!', '?':
		last := before[strings.LastIndexAny(before, " (\n")+1:]
		return (after == "" || after[0] == ' ' || after[0] == '\n') && last != "e.g" && last != "i.e" && last != "vs"
	case ' ':
		return strings.HasSuffix(before, `."`) || strings.HasSuffix(before, `.'`) ||
			strings.HasSuffix(before, `?"`) && startsWithMarker(after)
	}
	return false
}

func isListSeparator(r rune) bool { return strings.ContainsRune(",，、|", r) }

func isSemicolon(_ string, r rune, _ string) bool { return r == ';' || r == '；' }

func endsRedirect(before string, r rune, _ string) bool {
	return (r == ',' || r == '，' || r == '、') && (strings.HasSuffix(before, ")") || strings.HasSuffix(before, "）"))
}

// maxEnclosedBytes is the length beyond which a quote or bracket is treated as unclosed.
const maxEnclosedBytes = 300

// splitOutsideQuotes splits text at each rune, outside quotes and brackets, for which isSeparator is true.
func splitOutsideQuotes(text string, isSeparator func(before string, r rune, after string) bool) []string {
	var parts []string
	start, skipTo := 0, 0
	for offset, r := range text {
		if offset < skipTo || r < utf8.RuneSelf && isNameRune(r) {
			continue
		}
		next := offset + getRuneSize(text, offset)
		if _, end := findEnclosed(text, offset, r); end > 0 {
			skipTo = end
		} else if isSeparator(text[max(start, offset-maxEnclosedBytes):offset], r, text[next:]) {
			parts = append(parts, strings.TrimSpace(text[start:offset]))
			start = next
		}
	}
	parts = append(parts, strings.TrimSpace(text[start:]))
	return slices.DeleteFunc(parts, func(clause string) bool { return clause == "" })
}

func getRuneSize(text string, offset int) int {
	_, size := utf8.DecodeRuneInString(text[offset:])
	return size
}

// findEnclosed returns the text inside the quote or bracket r at text[offset], and the offset after its closing rune.
// end is 0 if r opens nothing.
func findEnclosed(text string, offset int, r rune) (inside string, end int) {
	const pairs = `""''“”‘’「」«»()（）`
	pair := strings.IndexRune(pairs, r)
	if pair < 0 || utf8.RuneCountInString(pairs[:pair])%2 == 1 ||
		r == '\'' && offset > 0 && isNameRune(rune(text[offset-1])) {
		return "", 0
	}
	closer, _ := utf8.DecodeRuneInString(pairs[pair+utf8.RuneLen(r):])
	start := offset + utf8.RuneLen(r)
	for i, c := range text[start:min(len(text), start+maxEnclosedBytes)] {
		end = start + i + utf8.RuneLen(closer)
		apostrophe := (c == '\'' || c == '’') && end < len(text) && isNameRune(rune(text[end]))
		if c == closer && !apostrophe {
			return text[start : start+i], end
		}
	}
	return "", 0
}

func extractQuotedPhrases(text string) []string {
	var phrases []string
	skipTo := 0
	for offset, r := range text {
		if offset < skipTo || r == '(' || r == '（' || r == ' ' || isNameRune(r) {
			continue
		}
		if inside, end := findEnclosed(text, offset, r); end > 0 {
			skipTo = end
			phrase := trimClause(inside)
			if len(phrase) <= maxPhraseBytes && strings.ContainsFunc(phrase, unicode.IsLetter) {
				phrases = append(phrases, phrase)
			}
		}
	}
	return phrases
}
