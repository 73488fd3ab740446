package host

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skillroute/skillroute/internal/skill/frontmatter"
)

// Listing is the list of skills that a host sends to its model.
type Listing struct {
	Skills     int    `json:"skills"`
	BuiltIn    int    `json:"built_in,omitempty"` // the number of additional skills that have no file
	Characters int    `json:"characters"`
	Cut        int    `json:"descriptions_cut"`
	Dropped    int    `json:"descriptions_dropped"`
	Omitted    int    `json:"skills_omitted"`
	Budget     string `json:"budget,omitempty"` // a description of the budget and its assumptions
}

// Add records the description that is listed for s. reason and fix apply if it is truncated or omitted.
func (l *Listing) Add(s *Skill, shown, reason, fix string) {
	l.Skills++
	s.ListedDescription = shown
	switch {
	case shown == "":
		l.Dropped++
		s.AddNote(
			Finding{
				Step:   StepListed,
				State:  NameOnly,
				Reason: "the model gets its name without its description: " + reason,
				Fix:    fix,
			},
		)
	case shown != s.Description && shown != frontmatter.CollapseSpace(s.Description) &&
		shown != ReplaceControls(s.Description):
		l.Cut++
		s.AddNote(Finding{
			Step:  StepListed,
			State: Truncated,
			Fix:   fix,
			Reason: fmt.Sprintf(
				"its description is cut from %d to %d characters: %s",
				CountUTF16(s.Description),
				CountUTF16(shown),
				reason,
			),
		})
	}
}

// AddNameOnly records a skill whose description a setting omits.
func (l *Listing) AddNameOnly(s *Skill, reason, fix string) {
	l.Add(s, "", reason, fix)
	s.Notes[len(s.Notes)-1].IsIntentional = true
}

// Omit blocks s because it exceeds the budget.
func (l *Listing) Omit(s *Skill, reason, fix string) {
	l.Omitted++
	s.Blocker = &Finding{
		Step:   StepListed,
		State:  OverBudget,
		Reason: "it is left out of the listing: " + reason,
		Fix:    fix,
	}
}

// UnlimitedListing is the listing of a host that has no budget.
type UnlimitedListing struct{}

// BuildListing implements Adapter.
func (UnlimitedListing) BuildListing(skills []*Skill) (l Listing) {
	for _, s := range skills {
		l.Add(s, s.Description, "", "")
		l.Characters += len(FormatXMLEntry(s.Name, s.Description, s.Path))
	}
	return l
}

// EscapeXML escapes the five characters that have predefined XML entities.
func EscapeXML(text string) string {
	for _, pair := range [...][2]string{{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {`"`, "&quot;"}, {"'", "&apos;"}} {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// FormatXMLEntry returns one skill of an <available_skills> block.
func FormatXMLEntry(name, description, location string) string {
	if description != "" {
		description = "    <description>" + EscapeXML(description) + "</description>\n"
	}
	return "  <skill>\n    <name>" + EscapeXML(
		name,
	) + "</name>\n" + description + "    <location>" + EscapeXML(
		location,
	) + "</location>\n  </skill>\n"
}

// CountUTF16 counts as JavaScript does, in UTF-16 units.
func CountUTF16(text string) (length int) {
	for _, r := range text {
		length++
		if r > 0xffff {
			length++
		}
	}
	return length
}

// TruncateUTF16 returns at most length UTF-16 units of text.
func TruncateUTF16(text string, length int) string {
	for offset, r := range text {
		length -= utf16.RuneLen(r)
		if length < 0 {
			return text[:offset]
		}
	}
	return text
}

// ComputeCollationKey orders names as JavaScript's localeCompare does in English: punctuation, digits,
// then letters; accents and then case only break ties. x/text/collate would slow every start-up.
func ComputeCollationKey(name string) string {
	const punctuation = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
	letters := make([]byte, 0, 256)
	accents := make([]byte, 0, 64)
	cases := make([]byte, 0, 64)
	for _, r := range norm.NFD.String(name) {
		lower := unicode.ToLower(r)
		upper := byte(1)
		if r > unicode.MaxASCII && unicode.Is(unicode.Mn, r) {
			accents = utf8.AppendRune(accents, r)
			continue
		} else if lower != r {
			upper = 2
		} else if offset := strings.IndexRune(punctuation, r); offset >= 0 {
			lower = rune(offset + 1)
		}
		letters = utf8.AppendRune(letters, lower)
		accents = append(accents, 1)
		cases = append(cases, upper)
	}
	return string(append(append(append(append(letters, 0), accents...), 0), cases...))
}

// SortByCollation sorts skills by a name, as collationKey does.
func SortByCollation(skills []*Skill, name func(*Skill) string) {
	for _, s := range skills {
		s.sortKey = ComputeCollationKey(name(s))
	}
	slices.SortStableFunc(skills, func(a, b *Skill) int { return strings.Compare(a.sortKey, b.sortKey) })
}

// RelativeDir returns the skill's directory relative to its root, with forward slashes.
func (s *Skill) RelativeDir() string { return strings.Join(s.PathSegments, "/") }

// ReplaceControls replaces each sequence of control and invisible characters with a space.
func ReplaceControls(text string) string {
	hidden := func(r rune) bool {
		return r < ' ' || r >= 0x7f && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
	}
	var cleaned strings.Builder
	for offset := strings.IndexFunc(text, hidden); offset >= 0; offset = strings.IndexFunc(text, hidden) {
		cleaned.WriteString(text[:offset] + " ")
		text = strings.TrimLeftFunc(text[offset:], hidden)
	}
	return cleaned.String() + text
}
