package mention

import "strings"

// Bounds on what counts as a request of several steps. A longer text describes one task.
const (
	maxSplitBytes    = 400
	maxSubqueries    = 4
	minSubqueryBytes = 12
)

// SplitSubqueries returns the steps of a short request that clearly has several, or nil.
func SplitSubqueries(request string) []string {
	if len(request) > maxSplitBytes {
		return nil
	}
	const mark = "\x00"
	for _, separator := range [...]string{
		" and then ", " then ", " Then ", " and also ", ", also ", ". Also", " after that", " After that",
		" afterwards", ", plus ", "; ",
		"\n- ", "\n* ", "\n2", "\n3", "\n4", "然后", "接着", "，再", " затем ", " потом ",
	} {
		request = strings.ReplaceAll(request, separator, mark)
	}
	var parts []string
	for step := range strings.SplitSeq(request, mark) {
		for _, part := range splitAtAnd(step) {
			if len(strings.TrimSpace(part)) >= minSubqueryBytes {
				parts = append(parts, part)
			}
		}
	}
	if len(parts) < 2 || len(parts) > maxSubqueries {
		return nil
	}
	return parts
}

// splitAtAnd cuts where "and" is followed by a word and then a determiner, which marks a new imperative:
// "review the contract and draft an email", but not "terms and conditions".
func splitAtAnd(text string) (parts []string) {
	fields := strings.Fields(text)
	start := 0
	for i := 2; i+2 < len(fields); i++ {
		if fields[i] == "and" && isOneOf(fields[i+2], "a an the my our this these") &&
			!isOneOf(fields[i+1], "in on of for to with from is if what how that then") {
			parts = append(parts, strings.Join(fields[start:i], " "))
			start = i + 1
		}
	}
	return append(parts, strings.Join(fields[start:], " "))
}
