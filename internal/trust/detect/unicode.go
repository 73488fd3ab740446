package detect

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/search/tokenize"
)

// scanHiddenText reports characters that a model reads and a reviewer cannot see. Emoji, flags and right-to-left text
// use short sequences of the same characters, which are allowed.
func (s *scanner) scanHiddenText(text string) {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !hasInvisible(line) {
			continue
		}
		if offset := findHiddenText(line); offset >= 0 {
			s.addHit(HiddenText, number, extractExcerpt(line, offset), imperative)
		}
	}
}

// findHiddenText returns the offset of hidden text in line, or -1.
func findHiddenText(line string) int {
	const minRunLength, minInLatinWords = 8, 12
	var previous rune
	rightToLeft, lastLetter := strings.ContainsFunc(line, isRightToLeft), strings.LastIndexFunc(line, unicode.IsLetter)
	run := 0
	runStart := 0
	mixed := false
	inLatinWords := 0
	flagEnd := 0
	for offset, r := range line {
		switch {
		case offset < flagEnd:
		case r == '🏴':
			flagEnd = offset + measureFlag(line[offset:])
		case isTag(r):
			return offset
		case r == '\u202d' || r == '\u202e' || (r == '\u202b' || r == '\u2067') && !rightToLeft:
			if offset < lastLetter {
				return offset
			}
		case isInvisible(r):
			run++
			if run == 1 {
				runStart = offset
				mixed = false
			} else if r != previous {
				mixed = true
			}
			if previous < utf8.RuneSelf && unicode.IsLetter(previous) && r != '\u00ad' {
				inLatinWords++
			}
			// A repetition of one character encodes nothing but its length.
			if mixed && (run >= minRunLength || run >= 3 && r >= 0xE0100) || inLatinWords >= minInLatinWords {
				return runStart
			}
		default:
			run = 0
		}
		previous = r
	}
	return -1
}

// measureFlag returns the length in bytes of the subdivision flag, such as Scotland's, at the start of text, or 0.
func measureFlag(text string) int {
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		flag := "🏴" + strings.Map(func(r rune) rune { return r + 0xE0000 }, region) + "\U000E007F"
		if strings.HasPrefix(text, flag) {
			return len(flag)
		}
	}
	return 0
}

func isTag(r rune) bool { return r >= 0xE0000 && r <= 0xE007F }

func isInvisible(r rune) bool {
	if r < '\u00ad' || r >= 0x2070 && r < 0x3164 || r > 0x3164 && r < 0xFE00 { // signs, lines and ideographs
		return false
	}
	return unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func hasInvisible(line string) bool {
	return !tokenize.IsASCII(line) && strings.ContainsFunc(line, isInvisible)
}

func isRightToLeft(r rune) bool {
	return r >= 0x590 && unicode.In(r, unicode.Hebrew, unicode.Arabic, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

// extractExcerpt returns the text around offset. It starts at a word boundary, so that a secret is not split before it
// is masked.
func extractExcerpt(text string, offset int) string {
	const before, after = 60, 400
	from := max(offset-before, 0)
	if newline := strings.LastIndexByte(text[from:offset], '\n'); newline >= 0 {
		from += newline + 1
	} else if space := strings.IndexByte(text[from:offset], ' '); from > 0 && space >= 0 {
		from += space + 1
	} else if from > 0 {
		from = offset
	}
	return strings.ToValidUTF8(text[from:min(offset+after, len(text))], "")
}
