package skill

import "strings"

// Outline is the text in a skill's body that says when the skill applies.
type Outline struct {
	Opening  string      // the first paragraph
	Headings []string    // outside code
	Uses     []string    // lines under "When to use" and the like
	NonUses  []Exclusion // lines under "When not to use" and the like
}

const (
	maxOutlineLines = 24
	maxOpeningBytes = 600
	maxLineBytes    = 400
)

type sectionKind int

const (
	otherSection sectionKind = iota
	usesSection
	nonUsesSection
)

func readOutline(body, skillName string) Outline {
	var o Outline
	section := otherSection
	sectionLevel := 0
	var isInCode, isOpeningDone bool
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		isFence := strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
		level := len(line) - len(strings.TrimLeft(line, "#"))
		isInCode = isInCode != isFence
		switch {
		case isInCode || isFence || line == "":
			isOpeningDone = o.Opening != ""
		case level > 0 && strings.HasPrefix(line[level:], " "):
			o.Headings = append(o.Headings, line[level+1:])
			if kind := classifyHeading(line); kind != otherSection || level <= sectionLevel {
				section = kind
				sectionLevel = level
			}
			isOpeningDone = o.Opening != ""
		case len(line) > maxLineBytes && (isOpeningDone || section != otherSection):
		case section != otherSection:
			section = o.addLine(section, line, skillName)
		case !isOpeningDone && len(o.Opening) < maxOpeningBytes && !strings.HasPrefix(line, "<"):
			text := strings.TrimLeft(line[:min(len(line), maxOpeningBytes)], "> ")
			o.Opening = strings.TrimSpace(o.Opening + " " + strings.ToValidUTF8(text, ""))
		}
	}
	return o
}

// addLine adds line to Uses or NonUses, and returns the section of the following lines.
func (o *Outline) addLine(section sectionKind, line, skillName string) sectionKind {
	text := strings.Trim(line, "-*+•>|✅❌ \t")
	if strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：") {
		if kind := classifyHeading(text); kind != otherSection {
			return kind
		}
		return section
	}
	if len(text) < 6 || len(o.Uses) >= maxOutlineLines && section == usesSection || len(o.NonUses) >= maxOutlineLines {
		return section
	}
	offset, _ := findMarker(foldCase(text), exclusionMarkers[:])
	if section == nonUsesSection || offset == 0 || strings.Contains(line, "❌") {
		o.NonUses = append(o.NonUses, Exclusion{text, findAlternatives(foldCase(text), skillName)})
	} else {
		o.Uses = append(o.Uses, text)
	}
	return section
}

func classifyHeading(heading string) sectionKind {
	if len(heading) > 100 {
		return otherSection
	}
	lower := strings.ReplaceAll(foldCase(heading), "*", "")
	if offset, _ := findMarker(lower, nonUsesHeadings[:]); offset >= 0 {
		return nonUsesSection
	}
	if offset, _ := findMarker(lower, usesHeadings[:]); offset >= 0 {
		return usesSection
	}
	return otherSection
}

var nonUsesHeadings = [...]string{
	"when not", "not use", "don't use", "not for", "not trigger", "not activate", "out of scope", "skill does not",
	"non-goals", "skip when", "不适用", "不適用", "不要使用", "不要在", "何时不", "不触发", "не использовать",
}

var usesHeadings = [...]string{
	"when to use", "when to apply", "when to activate", "when to invoke", "when to trigger", "when to load this",
	"use when", "use this skill", "when this skill", "use cases", "triggers", "trigger phrases", "trigger conditions",
	"example prompts", "example queries", "example requests", "适用场景", "使用场景", "触发", "觸發", "何时使用", "什么时候用", "语言信号",
	"когда использовать",
}
