package mention

import (
	"slices"
	"strings"
)

// maxAnalyzedBytes limits the search for complaints and refusals to the start of a request.
const maxAnalyzedBytes = 1 << 10

// Discussed is a name that a request talks about, without asking for the skill.
type Discussed struct {
	Name string
	// IsAmbiguous is true if the sentence would also make sense about a tool or a task of that name: "docker is
	// broken".
	IsAmbiguous bool
}

// FindDiscussed returns the skills that a request complains about or mentions in passing.
func FindDiscussed(request string, isSkill func(name string) bool) (found []Discussed) {
	f := finder{isSkill: isSkill, tokens: splitTokens(request[:min(len(request), maxAnalyzedBytes)])}
	check := func(name string, isAmbiguous bool) bool {
		f.lookups++
		if f.lookups > maxLookups || name == "." || !isSkill(name) {
			return false
		}
		found = append(found, Discussed{name, isAmbiguous})
		return true
	}
	for i, token := range f.tokens {
		name := strings.TrimPrefix(token, "/")
		switch {
		case isOneOf(f.getWord(i), "skill skill's"):
			for start := max(i-maxNameWords, 0); start < i; start++ {
				if check(strings.TrimPrefix(strings.Join(f.tokens[start:i], "-"), "/"), false) {
					break
				}
			}
		case f.isObjectOfRejection(i) || f.isSubjectOfActivation(i):
			check(name, false)
		case isOneOf(f.getWord(i-1), "the a an my our this that"): // "the deploy is broken" is about a deployment
		case f.isSubjectOfComplaint(i) || f.isObjectOfComplaint(i):
			check(name, name == token && !strings.Contains(name, "-"))
		}
	}
	return found
}

func (f *finder) isObjectOfRejection(i int) bool {
	return isOneOf(f.getWord(i-1), "hate dislike suggesting") ||
		f.getWord(i-1) == "of" && isOneOf(f.getWord(i-2), "tired sick") ||
		isOneOf(f.getWord(i-1), "load loaded loading pick picked invoke invoked") &&
			slices.ContainsFunc([]int{2, 3, 4}, func(distance int) bool {
				return isOneOf(f.getWord(i-distance), "why keep keeps stop")
			})
}

// isSubjectOfActivation matches what only a skill does: "tdd keeps triggering", "tdd is so annoying".
func (f *finder) isSubjectOfActivation(i int) bool {
	next := i + 1
	for next < i+4 && isOneOf(f.getWord(next), "is was keeps kept always got gets getting being so really very too") {
		next++
	}
	return isOneOf(f.getWord(next), "triggering triggered firing fired activating activated annoying useless overkill")
}

func (f *finder) isSubjectOfComplaint(i int) bool {
	next := f.getWord(i + 1)
	return strings.HasSuffix(next, "n't") ||
		isOneOf(next, "is was keeps kept seems looks has will does did cannot wont doesnt "+
			"didnt isnt cant never always still just broke breaks failed fails crashed crashes hangs "+
			"hung stopped ignores ignored")
}

func (f *finder) isObjectOfComplaint(i int) bool {
	previous, beforePrevious := f.getWord(i-1), f.getWord(i-2)
	return isOneOf(previous, "uninstall disable what's whats") ||
		isOneOf(previous, "with in") && isOneOf(beforePrevious,
			"wrong problem problems issue issues trouble bug bugs up") ||
		isOneOf(previous, "is does did was doesn't didn't won't isn't") && isOneOf(beforePrevious, "why what how when")
}

// HasEditVerb reports whether a request asks for a change, as "improve the qa skill" does and a complaint does not.
func HasEditVerb(request string) bool {
	tokens := splitTokens(strings.ToLower(request[:min(len(request), maxAnalyzedBytes)]))
	return slices.ContainsFunc(tokens, func(token string) bool {
		return isOneOf(token, "add adjust change create edit evaluate extend fix improve move optimize put refactor "+
			"rename review rewrite shorten split test tighten tweak update write")
	})
}
