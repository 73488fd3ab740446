// Package mention parses the structure of a request: skill mentions, refusals, greetings and subqueries.
package mention

import (
	"slices"
	"strings"
	"unicode"

	"github.com/skillroute/skillroute/internal/search/tokenize"
)

// Mention is a skill that a request asks for by name, or declines.
type Mention struct {
	Name     string
	Declined bool
}

const (
	maxMentions  = 8
	maxLookups   = 64
	maxNameWords = 4
)

// Find returns the mentions in a request, in order. isSkill says whether a name is a skill's.
func Find(request string, isSkill func(name string) bool) []Mention {
	f := finder{isSkill: isSkill}
	fenced := false
	for line := range strings.Lines(request) {
		fenced = fenced != strings.HasPrefix(strings.TrimSpace(line), "```")
		if !fenced && mayContainMention(line) {
			f.tokens = splitTokens(line)
			for index := 0; index < len(f.tokens) && len(f.found) < maxMentions && f.lookups < maxLookups; index++ {
				f.checkToken(index)
			}
		}
	}
	return f.found
}

// mayContainMention is a prefilter that avoids tokenizing most lines of pasted text.
func mayContainMention(line string) bool {
	lower := strings.ToLower(line)
	containsAny := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(lower, part) })
	}
	return containsAny("/", "$", "skill", "技能", "навык") ||
		containsAny("-") && containsAny("use", "using", "run", "invoke")
}

type finder struct {
	isSkill func(string) bool
	tokens  []string
	found   []Mention
	lookups int
}

// splitTokens returns words, paths and flags whole, and each mark that ends a clause as ".".
func splitTokens(line string) (tokens []string) {
	if !tokenize.IsASCII(line) {
		line = separateUnspacedText(line)
	}
	for field := range strings.FieldsSeq(line) {
		token := strings.TrimRight(strings.TrimLeft(field, "`\"'([*“"), "`\"')]*”.,;:!?")
		if token != "" {
			tokens = append(tokens, token)
		}
		if strings.ContainsAny(field[len(field)-1:], ".,;!?") {
			tokens = append(tokens, ".")
		}
	}
	return tokens
}

// separateUnspacedText inserts spaces around the text and punctuation of scripts that are written without spaces.
func separateUnspacedText(line string) string {
	var spaced strings.Builder
	unspaced := false
	for _, r := range line {
		if tokenize.IsUnspaced(r) != unspaced {
			unspaced = !unspaced
			spaced.WriteByte(' ')
		}
		if strings.ContainsRune("，。；！？、", r) {
			spaced.WriteString(" . ")
		} else {
			spaced.WriteRune(r)
		}
	}
	return strings.ReplaceAll(spaced.String(), "’", "'")
}

// getWord returns a token in lower case, and "." beyond either end.
func (f *finder) getWord(index int) string {
	if index < 0 || index >= len(f.tokens) {
		return "."
	}
	return strings.ToLower(f.tokens[index])
}

func (f *finder) checkToken(index int) {
	token := f.tokens[index]
	switch word := f.getWord(index); {
	case len(token) > 1 && token[0] == '$':
		if !f.isVariable(index) {
			f.tryAddMention(index, token[1:], f.startsRequest(index))
		}
	case len(token) > 1 && token[0] == '/':
		isPath := isOneOf(f.getWord(index-1), "get post put patch delete in at to from under into on cd ls") ||
			f.getWord(index-1) == "of" && f.getWord(index-2) != "instead" ||
			isOneOf(f.getWord(index+1), "endpoint route page folder directory dir path url is returns")
		if !isPath {
			f.tryAddMention(index, token[1:], f.startsRequest(index))
		}
	case isOneOf(word, "skill навык") || strings.HasPrefix(word, "技能"):
		for start := max(index-maxNameWords, 0); start < index; start++ {
			if asked, declined := f.detectPolarity(start); !asked && !declined {
				continue
			}
			if f.tryAddMention(start, strings.Join(f.tokens[start:index], "-"), false) ||
				start < index-1 && f.tryAddMention(start, strings.Join(f.tokens[start:index], " "), false) {
				return
			}
		}
		if isOneOf(f.getWord(index+1), "called named") {
			f.tryAddMention(index, f.getWord(index+2), false)
		} else {
			f.tryAddMention(index, f.getWord(index+1), false)
		}
	case strings.Contains(token, "-") && isOneOf(f.getWord(index-1), "use invoke run using"):
		f.tryAddMention(index, token, false)
	}
}

// startsRequest reports whether the /name or $name at index stands where a command would, and is not the subject of a
// complaint.
func (f *finder) startsRequest(index int) bool {
	isCommandPosition := strings.Contains(f.tokens[index], "-") ||
		isOneOf(f.getWord(index-1), ". then and please also a you now do")
	return isCommandPosition && !f.isSubjectOfComplaint(index) && !f.isObjectOfComplaint(index) &&
		!f.isSubjectOfActivation(index)
}

// isVariable reports whether the $name at index belongs to a shell, to SQL or to other code.
func (f *finder) isVariable(index int) bool {
	if !strings.ContainsFunc(f.tokens[index], unicode.IsLower) ||
		isOneOf(f.getWord(index+1), "variable is param parameter placeholder") {
		return true
	}
	const maxDistance = 4
	for i := index - maxDistance; i <= index+maxDistance; i++ {
		word := f.getWord(i)
		isPositional := len(word) > 1 && word[0] == '$' && unicode.IsDigit(rune(word[1]))
		if isPositional || isOneOf(word, "= == != <> < > <= >= => -> := || && { }") ||
			i < index && isOneOf(word, "echo export cd print printf variable var where values") {
			return true
		}
	}
	return false
}

// RemoveVariables removes each $name that is not a command, so that it matches no skill by its spelling.
func RemoveVariables(request string) string {
	if !strings.Contains(request, "$") {
		return request
	}
	var retained strings.Builder
	for line := range strings.Lines(request) {
		if strings.Contains(line, "$") {
			f := finder{tokens: splitTokens(line)}
			var replacements []string
			for i, token := range f.tokens {
				if len(token) > 1 && token[0] == '$' && len(replacements) < 2*maxLookups &&
					(f.isVariable(i) || !f.startsRequest(i)) {
					replacements = append(replacements, token, "")
				}
			}
			line = strings.NewReplacer(replacements...).Replace(line)
		}
		retained.WriteString(line)
	}
	return retained.String()
}

// tryAddMention records name, which starts at token index, if the preceding words request or decline it or if
// explicit is true. It reports whether it did.
func (f *finder) tryAddMention(index int, name string, explicit bool) bool {
	asked, declined := f.detectPolarity(index)
	if !asked && !declined && !explicit || len(f.found) == maxMentions || f.lookups == maxLookups {
		return false
	}
	f.lookups++
	if !f.isSkill(name) {
		return false
	}
	f.found = append(f.found, Mention{name, declined})
	return true
}

// detectPolarity reports whether the words before token index request or decline the name there.
func (f *finder) detectPolarity(index int) (asked, declined bool) {
	index = f.skipFillersBackward(index, "the my our your a that this skill")
	verb := f.getWord(index)
	asked = isOneOf(verb, "use using run invoke call load apply try activate follow trigger "+
		"with via through per используй запусти") ||
		strings.HasSuffix(verb, "用") || strings.HasSuffix(verb, "运行")
	if isOneOf(verb, "without not no skip avoid except ignore") || verb == "of" && f.getWord(index-1) == "instead" ||
		verb == "than" && f.getWord(index-1) == "rather" {
		return false, true
	}
	if !asked {
		return false, false
	}
	for _, refusal := range []string{"不要", "别", "不用", "不使用"} {
		declined = declined || strings.Contains(verb, refusal)
	}
	index = f.skipFillersBackward(index, "to need want you ever even please of")
	isNegated := isOneOf(f.getWord(index),
		"don't dont didn't didnt not never without no stop avoid instead shouldn't не")
	switch {
	case f.getWord(index-1) == "why": // "why not use" is a request, and "why did you use" is a complaint
		return isNegated, false
	case isOneOf(f.getWord(index), "did keep keeps kept"):
		return false, false
	}
	return true, declined || isNegated
}

// skipFillersBackward returns the index of the nearest word before index that is not in fillers.
func (f *finder) skipFillersBackward(index int, fillers string) int {
	const maxDistance = 5
	before := index - 1
	for before > index-maxDistance && isOneOf(f.getWord(before), fillers) {
		before--
	}
	return before
}

// isOneOf reports whether word is an item of the space-separated list.
func isOneOf(word, list string) bool {
	for offset := 0; word != ""; {
		found := strings.Index(list[offset:], word)
		if found < 0 {
			break
		}
		start := offset + found
		offset = start + len(word)
		if (start == 0 || list[start-1] == ' ') && (offset == len(list) || list[offset] == ' ') {
			return true
		}
	}
	return false
}
