package usage

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/store"
)

// Class is the result category of a tool call. The values match Roster's.
type Class string

// Values of Class.
const (
	Success Class = store.Success
	// Transport means that the server was unreachable or disconnected.
	Transport Class = "hard_fail:transport"
	// Protocol is a JSON-RPC error that no other class describes.
	Protocol Class = "hard_fail:protocol"
	Timeout  Class = "tool_fail:timeout"
	Quota    Class = "tool_fail:quota"
	Internal Class = "tool_fail:internal"
	// BadArguments is a caller error, and does not lower the tool's rating.
	BadArguments Class = store.BadArguments
	Auth         Class = "tool_fail:auth"
	Other        Class = "tool_fail:other"
)

// maxClassifiedBytes bounds the prefix of an error message that is classified.
const maxClassifiedBytes = 2000

// errorPatterns match lower-case error messages.
type errorPatterns struct {
	// status captures a three-digit number that its context identifies as an HTTP status code.
	status *regexp.Regexp
	// statusLine captures a number and the words after it, which may be its reason phrase.
	statusLine *regexp.Regexp
	// echoedInput matches repeated caller input: paths, file names, and an argument's name before its constraint.
	echoedInput *regexp.Regexp
}

var getErrorPatterns = sync.OnceValue(func() errorPatterns {
	const (
		code        = `([45]\d\d)`
		strongLabel = `\b(?:https?(?:/[\d.]+)?|status|(?:status|error|response|http)[ _-]?code|` +
			`http[ _-]?(?:status|error))`
		weakLabel  = `(?:^|error|failed|failure|returned|response|(?:failed|responded|replied) with(?: an?)?|"code")`
		gap        = `[\s"':=(\[]{0,4}`
		terminator = `\s*(?:$|[-:;)\]}"]|[.,](?:\D|$)|from\b|for url\b)`
	)
	return errorPatterns{
		status:     regexp.MustCompile(strongLabel + gap + code + `\b|` + weakLabel + gap + code + terminator),
		statusLine: regexp.MustCompile(`(?:^|[\s"'(\[])` + code + `\W{1,3}([a-z][a-z ]*)`),
		echoedInput: regexp.MustCompile(`\S*[/\\][\w.-]+|[\w-]+\.[a-z]{2,4}\b|` +
			`\w+\W+((?:must|should) be (?:(?:at|an?|between|less|greater|positive|one|no)\b|[<>\d]))`),
	}
})

// findHTTPStatus returns the HTTP error status that a lower-case message reports, or 0. Any other number,
// such as a limit or an id, is not a status.
func findHTTPStatus(message string) int {
	patterns := getErrorPatterns()
	if match := patterns.status.FindStringSubmatch(message); match != nil {
		status, _ := strconv.Atoi(match[1] + match[2]) // exactly one group holds three digits
		return status
	}
	for _, match := range patterns.statusLine.FindAllStringSubmatch(message, -1) {
		status, _ := strconv.Atoi(match[1])
		reasonPhrase := strings.ToLower(http.StatusText(status))
		for _, reason := range []string{reasonPhrase, "error", "server error", "client error"} {
			if reason != "" && strings.HasPrefix(match[2]+" ", reason+" ") {
				return status
			}
		}
	}
	return 0
}

// ClassifyText classifies a result that has isError set, by its text.
func ClassifyText(text string) Class {
	message := strings.ToLower(strings.TrimSpace(text[:min(len(text), maxClassifiedBytes)]))
	status := findHTTPStatus(message)
	words := " " + strings.Join(strings.FieldsFunc(getErrorPatterns().echoedInput.ReplaceAllString(message, " $1"),
		func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }), " ") + " "
	containsAny := func(phrases string) bool {
		return slices.ContainsFunc(strings.Split(phrases, "|"), func(phrase string) bool {
			return strings.Contains(words, " "+phrase+" ")
		})
	}
	switch {
	// Checked first, because such a message quotes the arguments, which may be named "timeout".
	case strings.Contains(message, "-32602"),
		containsAny("invalid argument|invalid arguments|invalid param|invalid params|invalid parameter|" +
			"invalid parameters|invalid input|validation error|validation errors|validation failed|" +
			"validating arguments|missing required|required property|required argument|required parameter"):
		return BadArguments
	case status == http.StatusRequestTimeout, containsAny("timeout|timed out|etimedout|deadline exceeded|timeouterror"):
		return Timeout
	case status == http.StatusTooManyRequests, containsAny("rate limit|rate limited|quota|too many requests"):
		return Quota
	case status >= http.StatusInternalServerError,
		containsAny("internal error|internal server error|internal failure|service unavailable|bad gateway|panic|" +
			"crashed|econnrefused|econnreset|connection refused|connection reset"):
		return Internal
	case status == http.StatusUnauthorized, status == http.StatusForbidden,
		containsAny("unauthorized|unauthenticated|authentication|forbidden|api key|token expired|" +
			"invalid token|credentials"):
		return Auth
	case status == http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusUnprocessableEntity,
		containsAny("invalid|is required|must|should be|malformed|bad request|not found|no such|does not exist|" +
			"enoent|already exists|outside allowed|syntax error|schema|at most|at least|exceed|exceeds|maximum is|" +
			"max is|maximum allowed|out of range|too large|too long|less than|greater than"):
		return BadArguments
	}
	return Other
}

// ClassifyError classifies a JSON-RPC error.
func ClassifyError(code int, message string) Class {
	const invalidParams, internalError = -32602, -32603
	switch class := ClassifyText(message); {
	case code == invalidParams:
		return BadArguments
	case class != Other:
		return class
	case code == internalError:
		return Internal
	}
	return Protocol
}
