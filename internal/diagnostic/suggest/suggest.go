// Package suggest finds the name that a misspelt one probably meant.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// maxNameLength keeps the comparison, whose cost is the product of two lengths, away from what is no name.
const maxNameLength = 256

// Closest returns the known name nearest to name, or "" if none is near.
func Closest(name string, known []string) (best string) {
	name = strings.ToLower(name)
	length := utf8.RuneCountInString(name)
	if length > maxNameLength {
		return ""
	}
	distanceLimit := min(max(length/3, 2)+1, length)
	for _, candidate := range known {
		lower, distance := strings.ToLower(candidate), distanceLimit
		other := utf8.RuneCountInString(lower)
		if max(length-other, other-length) < distanceLimit {
			distance = levenshtein.ComputeDistance(name, lower)
		}
		if min(len(name), len(lower)) >= 4 && (strings.Contains(lower, name) || strings.Contains(name, lower)) {
			distance = min(distance, 2)
		}
		if distance < distanceLimit {
			best = candidate
			distanceLimit = distance
		}
	}
	return best
}

// Hint is ` (did you mean "x"?)` for the closest name, or "".
func Hint(name string, known []string) string {
	if closest := Closest(name, known); closest != "" {
		return fmt.Sprintf(" (did you mean %q?)", closest)
	}
	return ""
}
