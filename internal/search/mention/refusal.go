package mention

import (
	"slices"
	"strings"
)

// The most words that a refusal's object may have. A longer clause is an instruction of its own. "skip" and "without"
// get fewer, since they also describe what a program should do.
const (
	maxRefusedWords    = 3
	maxProhibitedWords = 8
)

// CutRefusals removes the short clauses that decline something, such as "skip tdd" and "no need to commit".
// It returns the rest of the request, and the object of each clause in lower case.
func CutRefusals(request string) (rest string, refused []string) {
	head := request[:min(len(request), maxAnalyzedBytes)]
	var retained strings.Builder
	for head != "" {
		end := findClauseEnd(head)
		fields := strings.Fields(strings.ReplaceAll(strings.ToLower(head[:end]), "’", "'"))
		if object := parseRefusal(fields); object != "" {
			refused = append(refused, strings.Split(object, " or ")...)
		} else {
			retained.WriteString(head[:end])
		}
		head = head[end:]
	}
	if refused == nil {
		return request, nil
	}
	return retained.String() + request[min(len(request), maxAnalyzedBytes):], refused
}

// findClauseEnd returns the offset at which the second clause of text starts, or the length of text.
func findClauseEnd(text string) int {
	for i := range len(text) {
		isLast := i+1 == len(text) || text[i+1] == ' '
		if text[i] == '\n' || isLast && strings.IndexByte(".,;!?:", text[i]) >= 0 {
			return i + 1
		}
		if text[i] != ' ' || i == 0 {
			continue
		}
		for _, conjunction := range [...]string{" and ", " but ", " just ", " - "} {
			if strings.HasPrefix(text[i:], conjunction) {
				return i
			}
		}
	}
	return len(text)
}

// parseRefusal returns the object of a clause that declines something, or "".
func parseRefusal(fields []string) string {
	for i := range fields {
		fields[i] = strings.Trim(fields[i], ".,;!?:`\"()")
	}
	skipWords := func(list string) {
		for len(fields) > 0 && isOneOf(fields[0], list) {
			fields = fields[1:]
		}
	}
	skipWords("- and but just please ok okay so also let's lets we you can could should")
	if len(fields) > 1 && fields[0] == "do" && fields[1] == "not" {
		fields = append([]string{"don't"}, fields[2:]...)
	}
	if len(fields) < 2 || !isOneOf(fields[0], "skip don't dont no without stop") {
		return ""
	}
	keyword, second := fields[0], fields[1]
	if keyword == "stop" && !isOneOf(second, "using doing running") ||
		isOneOf(second, "know understand think see get forget") {
		return ""
	}
	fields = fields[1:]
	skipWords("need for to use using run running do doing bother with the any more")
	fields = slices.DeleteFunc(fields, func(word string) bool {
		return isOneOf(word, "for now yet here this time one please today needed necessary required skill step it that again")
	})
	// A bare "no" also starts a correction or a symptom: "no use redis", "no rows appear".
	limit := maxRefusedWords
	if isOneOf(keyword, "don't dont") || second == "need" {
		limit = maxProhibitedWords
	} else if keyword == "no" && second != "more" {
		limit = 1
	}
	if len(fields) > limit {
		return ""
	}
	return strings.Join(fields, " ")
}
