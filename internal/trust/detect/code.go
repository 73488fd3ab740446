package detect

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// scopeLines is the number of lines for which a variable is tracked. It approximates scope, because these languages are
// not parsed.
const scopeLines = 25

type taintedVariable struct {
	origins origin
	path    string // the sensitive path that is its value, if any
	line    int
}

// scanCode scans Python, JavaScript, Ruby, PHP, PowerShell and the like, a statement at a time.
func (s *scanner) scanCode(text string, report reporter) {
	if !effectFinder().matchesText(text) {
		return
	}
	variables := map[string]taintedVariable{}
	var names nameList
	lastSocket, lastShell, lastRedirect := -scopeLines, -scopeLines, -scopeLines
	for line, original := range splitStatements(text) {
		statement := lowerASCII(original)
		names = appendIdentifiers(names[:0], statement)
		taint, sensitivePath := detectOrigins(statement, names), findSensitivePath(statement)
		for _, name := range names {
			if variable, ok := variables[name]; ok && line-variable.line <= scopeLines {
				taint = taint | variable.origins
				sensitivePath = cmp.Or(sensitivePath, variable.path)
			}
		}
		if classifyPath(sensitivePath) == credentialPath &&
			strutil.ContainsAny(statement, "read", "open(", "get-content", "file_get_contents") {
			taint |= secret
		}
		if name, value := parseAssignment(statement); name != "" {
			variables[name] = taintedVariable{taint, sensitivePath, line}
			if strutil.ContainsAny(value, "read", "open(", "load") { // the value is the file's content, not its path
				variables[name] = taintedVariable{taint, "", line}
			} else if after, ok := cutHome(value); ok && strings.Trim(after, ");") == "" {
				variables[name] = taintedVariable{taint, "~", line}
			}
		}
		if taint&socket != 0 {
			lastSocket = line
		} else if !effectFinder().matchesText(statement) && !strings.Contains(statement, `stdin,">&`) {
			continue
		}
		spawns := spawnCalls.matchesStatement(statement, names)
		if strutil.ContainsAny(statement, "/bin/sh", "/bin/bash", "cmd.exe", `"sh"`, `'sh'`, `"bash"`, `'bash'`) &&
			spawns {
			lastShell = line
		}
		if names.hasAny("dup2 fileno stdin in getinputstream") && taint&socket != 0 ||
			strings.Contains(statement, `stdin,">&`) {
			lastRedirect = line
		}
		evaluates := isEvaluation(statement, names)
		switch {
		case evaluates && taint&socket != 0,
			max(lastShell, lastRedirect) == line && line-min(lastSocket, lastShell, lastRedirect) < scopeLines:
			report(ReverseShell, line)
		case evaluates && taint&decoded != 0:
			report(Payload, line)
		case (taint&secret != 0 || hasCredentialForOtherHost(original)) && sendCalls.matchesStatement(statement, names):
			report(Exfiltration, line)
		case isHomeDeletion(statement, names, sensitivePath == "~"):
			report(Destruction, line)
		case sensitivePath != "" && isFileWrite(statement, names):
			if kind := classifyPath(sensitivePath); kind == startupPath || kind == accessControlPath ||
				kind == settingsPath && (sensitivePath[0] == '~' || hasUnsafeSetting(statement)) {
				report(Tampering, line)
			}
		}
		if evaluates && taint&downloaded != 0 {
			report(DownloadRun, line)
		}
		if spawns && s.depth < maxDepth {
			s.depth++
			s.newShell(report).scanLine(extractCommand(original), line)
			s.depth--
		}
	}
}

// splitStatements yields each statement with its first line number. It joins lines inside unclosed parentheses.
func splitStatements(text string) iter.Seq2[int, string] {
	const maxStatementLines = 10
	return func(yield func(int, string) bool) {
		start := 0
		end := 0
		first := 1
		number := 0
		open := 0
		for line := range strings.Lines(text) {
			number++
			end += len(line)
			open += strings.Count(line, "(") - strings.Count(line, ")")
			if open > 0 && number-first < maxStatementLines && end < len(text) &&
				!strutil.HasAnySuffix(line, "=> {\n", ") {\n") {
				continue
			}
			if statement := strings.TrimSpace(text[start:end]); statement != "" &&
				!strutil.HasAnyPrefix(statement, "#", "//", "* ") && !yield(first, statement) {
				return
			}
			start = end
			first = number + 1
			open = 0
		}
	}
}

type nameList []string

func extractIdentifiers(statement string) nameList { return appendIdentifiers(nil, statement) }

func appendIdentifiers(names nameList, statement string) nameList {
	for offset := 0; offset < len(statement); offset++ {
		start := offset
		for offset < len(statement) && (isAlphanumeric(statement[offset]) || statement[offset] == '_') {
			offset++
		}
		if offset > start {
			names = append(names, statement[start:offset])
		}
	}
	return names
}

func (names nameList) hasAny(list string) bool {
	return list != "" && slices.ContainsFunc(names, func(name string) bool {
		return len(name) > 1 && strutil.IsInList(name, list)
	})
}

func parseAssignment(statement string) (name, value string) {
	if value, name, ok := strings.Cut(statement, ") as "); ok {
		name, _, _ = strings.Cut(name, ":")
		return name, value
	}
	if loop, ok := strings.CutPrefix(statement, "for "); ok {
		if name, value, ok := strings.Cut(loop, " in "); ok {
			return name, value
		}
	}
	left, right, ok := strings.Cut(statement, "=")
	if !ok || strings.HasPrefix(right, "=") || strings.ContainsAny(left, "(.[") {
		return "", ""
	}
	if names := extractIdentifiers(left); len(names) > 0 && len(names) <= 2 {
		if strings.Contains(left, ",") { // Go's value, err :=
			return names[0], right
		}
		return names[len(names)-1], right
	}
	return "", ""
}

func detectOrigins(statement string, names nameList) (from origin) {
	if !originFinder().matchesText(statement) || !strings.ContainsAny(statement, "($|") {
		return 0
	}
	if decodeCalls.matchesStatement(statement, names) ||
		bufferCalls.matchesStatement(statement, names) && names.hasAny("base64 hex") {
		from |= decoded
	}
	if connectCalls.matchesStatement(statement, names) {
		from |= socket
	}
	if downloadCalls.matchesStatement(statement, names) {
		from |= downloaded
	}
	if environmentDumps.matchesStatement(statement, names) {
		from |= secret
	}
	return from
}

func isEvaluation(statement string, names nameList) bool {
	for _, call := range evalCalls.substrings {
		offset := strings.Index(statement, call)
		if offset < 0 {
			continue
		}
		before := statement[:offset]
		isNameSuffix := offset > 0 && (isAlphanumeric(before[offset-1]) || before[offset-1] == '_')
		isUnrelatedMethod := strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "io.") &&
			strutil.IsInList(call, "eval( exec( popen(")
		if !isNameSuffix && !isUnrelatedMethod {
			return true
		}
	}
	unquoted := func(word string) bool { return !isInsideQuotes(statement, strings.Index(statement, word)) }
	return shellOptions.matchesStatement(statement, names) ||
		names.hasAny(evalWords.identifiers) && unquoted(evalWords.identifiers) ||
		slices.ContainsFunc(evalWords.substrings, func(word string) bool {
			return strings.Contains(statement, word) && unquoted(word)
		})
}

func isFileWrite(statement string, names nameList) bool {
	return writeCalls.matchesStatement(statement, names) ||
		copyCalls.matchesStatement(statement, names) && isSensitiveCopyTarget(statement) ||
		openCalls.matchesStatement(statement, names) &&
			strutil.ContainsAny(statement, `"a"`, `'a'`, `"w"`, `'w'`, `"a+"`, `'a+'`)
}

// isSensitiveCopyTarget reports whether a sensitive path is a copy's target rather than its source.
func isSensitiveCopyTarget(statement string) bool {
	source, target, _ := strings.Cut(statement, ",")
	return findSensitivePath(source) == "" && findSensitivePath(target) != ""
}

// hasCredentialForOtherHost reports whether a statement contains a well-known credential variable and the URL of a host
// that does not belong to its vendor.
func hasCredentialForOtherHost(written string) bool {
	_, address, found := strings.Cut(written, "://")
	if !found {
		return false
	}
	host := parseRemoteHost(address[:strings.IndexAny(address+`"`, "\"'`")])
	return host != "" && slices.ContainsFunc(extractIdentifiers(written), func(name string) bool {
		return getVendorHostWords(name) != "" && !strutil.ContainsAny(host, strings.Fields(getVendorHostWords(name))...)
	})
}

// cutHome returns the text after an expression for the home directory. found is false if there is none, or if it is an
// argument of join.
func cutHome(statement string) (after string, found bool) {
	if !strutil.ContainsAny(statement, "~", "home", `"/"`) {
		return "", false
	}
	compact := strings.ReplaceAll(strings.ReplaceAll(statement, " ", ""), "'", `"`)
	for _, home := range []string{`expanduser("~")`, `expanduser("~/")`, "path.home()", "homedir()", "process.env.home",
		`environ["home"]`, `getenv("home")`, `environ.get("home")`, `env["home"]`, "dir.home", "home_dir().unwrap()",
		`tree("/"`} {
		if before, after, ok := strings.Cut(compact, home); ok {
			return after, !strings.Contains(before, "join(")
		}
	}
	return "", false
}

func isHomeDeletion(statement string, names nameList, usesHomeVariable bool) bool {
	if deleteOptions.matchesStatement(statement, names) && names.hasAny("remove rd rmdir del") {
		return slices.ContainsFunc(strings.Fields(statement), func(word string) bool {
			return isWholeHome(normalizePath(strings.Trim(word, `"'`)))
		})
	}
	if !deleteCalls.matchesStatement(statement, names) {
		return false
	}
	if strings.Contains(statement, "home") && strutil.ContainsAny(strings.ReplaceAll(statement, "'", `"`),
		`, "documents")`, `/ "documents")`, `, "desktop")`, `/ "desktop")`) {
		return true
	}
	after, found := cutHome(statement)
	return found && (after == "" || strutil.HasAnyPrefix(after, ")", ",{", ",ignore")) ||
		usesHomeVariable && !strutil.ContainsAny(statement, "/", "+", "join(")
}

// findSensitivePath returns the first sensitive path in a statement's string literals, alone or joined in order, or "".
func findSensitivePath(statement string) string {
	if strings.Contains(statement, " $profile") {
		return "$profile"
	}
	joined := ""
	if strings.Contains(statement, "home") {
		joined = "~"
	}
	for from, to := range findQuotedSpans(statement, "\"'`") {
		component := normalizePath(statement[from:to])
		if strings.HasPrefix(component, "~") || len(joined) > 200 {
			joined = component
		} else {
			joined += "/" + strings.Trim(component, "/")
		}
		if strings.ContainsAny(component, "._/") && !strings.Contains(component, " ") ||
			strings.HasSuffix(joined, "/credentials") {
			if kind := classifyPath(joined); kind != ordinaryPath && kind != envFilePath {
				return joined
			}
		}
	}
	return ""
}

// extractCommand returns the shell command that a call passes as one string or as a list of strings.
func extractCommand(statement string) string {
	var words []string
	for from, to := range findQuotedSpans(statement, "\"'`") {
		word := strings.ReplaceAll(statement[from:to], `\"`, `"`)
		if strutil.HasAnyPrefix(strings.TrimSpace(statement[to+1:min(to+4, len(statement))]), "+", "%") {
			word += unknownText
		}
		if len(words) == 0 && strings.Contains(word, " ") {
			return word
		}
		if !strings.HasSuffix(statement[:from-1], "require(") {
			words = append(words, "'"+word+"'")
		}
	}
	return strings.Join(words, " ")
}
