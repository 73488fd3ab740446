package mcpserver

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/mcpserver/toolid"
)

// serverSeparators are what the agent hosts put between a server's name and a tool's name.
const serverSeparators = "__ : / . _"

// toolList is one allow and deny list, with the tools that it applies to.
type toolList struct {
	source string // the list's origin, for messages
	rules  config.ToolRules
	tools  []*listedItem
	// isPerServer is true for enabledTools and disabledTools, whose entries are unqualified by default.
	isPerServer bool
	// serverNames contains every configured server, including those that list no tools now.
	serverNames []string
}

// listDiagnostics describes the entries of a toolList that match no tool.
type listDiagnostics struct {
	// invalid entries use unsupported syntax. One of them makes its list reject every tool.
	invalid []string
	// unmatched entries are well formed.
	unmatched []string
}

// applyRules sets rejectionReason on each tool that the list excludes, unless it is already set.
func (l toolList) applyRules(diagnostics *listDiagnostics) {
	invalidReason := ""
	diagnose := func(entry string) {
		if l.isWellFormed(entry) {
			diagnostics.unmatched = append(diagnostics.unmatched,
				fmt.Sprintf("entry %q in %s matches no tool", entry, l.source))
			return
		}
		invalidReason = fmt.Sprintf("entry %q in %s is neither a name nor a pattern with * and ?", entry, l.source)
		diagnostics.invalid = append(diagnostics.invalid, invalidReason+"; no tool under that list is offered")
	}
	for _, entry := range SplitToolEntries(l.rules.Deny) {
		denied := l.findDenied(entry)
		if len(denied) == 0 && !isSkillEntry(entry) {
			diagnose(entry)
		}
		rejectTools(denied, fmt.Sprintf("%s denies %q", l.source, entry))
	}
	isAllowed := map[*listedItem]bool{}
	for _, entry := range SplitToolEntries(l.rules.Allow) {
		allowed := l.findMatches(entry, l.isAllowedBy)
		if len(allowed) == 0 {
			diagnose(entry)
		}
		for _, tool := range allowed {
			isAllowed[tool] = true
		}
	}
	if invalidReason != "" {
		rejectTools(l.tools, invalidReason)
	}
	if l.rules.Allow != nil {
		unlisted := l.filterTools(func(tool *listedItem) bool { return !isAllowed[tool] })
		rejectTools(unlisted, "it is not on the allow list of "+l.source)
	}
}

func rejectTools(tools []*listedItem, reason string) {
	for _, tool := range tools {
		if tool.rejectionReason == "" {
			tool.rejectionReason = reason
		}
	}
}

func (l toolList) filterTools(isIncluded func(*listedItem) bool) []*listedItem {
	return slices.DeleteFunc(slices.Clone(l.tools), func(tool *listedItem) bool { return !isIncluded(tool) })
}

// matcher reports whether entry matches tool's own name or, if isQualified, a name that includes its server.
type matcher func(entry string, tool *listedItem, isQualified bool) bool

// findMatches returns the tools that entry matches. A per-server entry is read as qualified only if it matches
// no tool's own name and contains a separator, so that `git*` on the server git does not match all its tools.
func (l toolList) findMatches(entry string, isMatch matcher) []*listedItem {
	matches := l.filterTools(func(tool *listedItem) bool {
		return isMatch(entry, tool, false) || !l.isPerServer && isMatch(entry, tool, true)
	})
	if l.isPerServer && len(matches) == 0 && strings.ContainsAny(entry, serverSeparators+"-(") {
		return l.filterTools(func(tool *listedItem) bool { return isMatch(entry, tool, true) })
	}
	return matches
}

// findDenied reads a deny entry that matches nothing as space-separated patterns in which .* is a wildcard.
func (l toolList) findDenied(entry string) []*listedItem {
	denied := l.findMatches(entry, isDeniedBy)
	if len(denied) > 0 || l.hasServerNameWithSpace(entry) {
		return denied
	}
	for word := range strings.FieldsSeq(strings.ReplaceAll(entry, ".*", "*")) {
		denied = append(denied, l.findMatches(word, isDeniedBy)...)
	}
	if len(denied) > 0 {
		return denied
	}
	return l.filterTools(func(tool *listedItem) bool { return isDeniedAfterServer(entry, tool) })
}

// isDeniedAfterServer reports whether entry is tool's server and a pattern of its name, joined by any punctuation.
// The server may follow a host's prefix, as in @files/rm*, mcp:files:rm* and mcp__plugin_x_files__rm.
func isDeniedAfterServer(entry string, tool *listedItem) bool {
	const separators = "_:/. "
	server := removePunctuation(tool.server.Name)
	for index, r := range entry {
		if !strings.ContainsRune(separators, r) {
			continue
		}
		prefix, hasServer := strings.CutSuffix(removePunctuation(entry[:index]), server)
		isHostPrefix := prefix == "" || prefix == "mcp" || prefix == server || strings.HasPrefix(prefix, "mcpplugin")
		if hasServer && isHostPrefix && isDeniedBy(strings.TrimLeft(entry[index:], separators), tool, false) {
			return true
		}
	}
	return false
}

func (l toolList) hasServerNameWithSpace(entry string) bool {
	return slices.ContainsFunc(l.serverNames, func(name string) bool {
		return strings.Contains(name, " ") && strings.Contains(strings.ToLower(entry), strings.ToLower(name))
	})
}

func (l toolList) isAllowedBy(entry string, tool *listedItem, isQualified bool) bool {
	if isQualified {
		// A single underscore is ambiguous: get_* must not allow every tool of a server named get.
		return matchesAny(entry, listQualifiedNames(tool, strings.TrimSuffix(serverSeparators, "_")))
	}
	return matchesGlob(entry, tool.name) && (l.isPerServer || !l.impersonatesServer(tool))
}

// impersonatesServer reports whether tool's own name could be read as a server, or as another server's tool.
func (l toolList) impersonatesServer(tool *listedItem) bool {
	prefix := tool.name
	if index := strings.IndexAny(prefix, ":/."); index >= 0 {
		prefix = prefix[:index]
	}
	return strings.Contains(tool.name, toolid.Separator) || slices.ContainsFunc(l.serverNames, func(name string) bool {
		return strings.EqualFold(name, prefix) || strings.EqualFold(name, tool.name)
	})
}

// isDeniedBy treats - and _ as equal, and ignores all punctuation in an entry without wildcards.
func isDeniedBy(entry string, tool *listedItem, isQualified bool) bool {
	names := []string{tool.name}
	if isQualified {
		names = listQualifiedNames(tool, serverSeparators)
	}
	letters := ""
	if !strings.ContainsAny(entry, "*?") {
		letters = removePunctuation(entry)
	}
	return slices.ContainsFunc(names, func(name string) bool {
		return matchesGlob(strings.ReplaceAll(entry, "-", "_"), strings.ReplaceAll(name, "-", "_")) ||
			letters != "" && letters == removePunctuation(name)
	})
}

// listQualifiedNames returns the names of tool that include its server, joined by each of the space-separated
// separators, and the names of that server alone.
func listQualifiedNames(tool *listedItem, separators string) []string {
	server := tool.server.Name
	claudeServer := "mcp__" + toolid.FormatClaudeName(server)
	names := []string{
		tool.id, server, claudeServer, claudeServer + toolid.Separator + toolid.FormatClaudeName(tool.name),
	}
	for joiner := range strings.FieldsSeq(separators) {
		names = append(names, server+joiner+tool.name)
	}
	if strings.HasSuffix(separators, " _") {
		names = append(names, "mcp_"+server+"_"+tool.name)
	}
	return names
}

// isWellFormed reports whether entry has only the characters of names and wildcards, apart from a server's name.
func (l toolList) isWellFormed(entry string) bool {
	entry = strings.ToLower(entry)
	if entry == "true" {
		return false
	}
	for _, name := range l.serverNames {
		if !hasOnlyPatternCharacters(name) {
			entry = strings.ReplaceAll(entry, strings.ToLower(name), "")
		}
	}
	return hasOnlyPatternCharacters(entry)
}

func hasOnlyPatternCharacters(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !isAlphanumeric(r) && !strings.ContainsRune("*?_-.:/@ ", r)
	})
}

// SplitToolEntries splits list items that contain several entries, and normalizes each entry.
func SplitToolEntries(items []string) (entries []string) {
	isDelimiter := func(r rune) bool { return strings.ContainsRune(",;|，、\n", r) }
	for _, item := range items {
		for entry := range strings.FieldsFuncSeq(item, isDelimiter) {
			entry = normalizeEntry(entry)
			if entry != "" {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// normalizeEntry removes surrounding spaces, invisible characters and quotes, and the syntax that a host's
// permission rule puts around a name.
func normalizeEntry(entry string) string {
	entry = strings.Join(strings.Fields(entry), " ")
	entry = strings.TrimFunc(entry, func(r rune) bool {
		return r == ' ' || r == '`' || unicode.In(r, unicode.Cf, unicode.Quotation_Mark)
	})
	if strings.HasPrefix(strings.ToLower(entry), "mcp(") && strings.HasSuffix(entry, ")") {
		entry = strings.TrimSpace(entry[len("mcp(") : len(entry)-1])
	}
	return strings.TrimSuffix(strings.TrimPrefix(entry, "mcp__skillroute__"), "(*)")
}

func isSkillEntry(entry string) bool {
	return strings.HasPrefix(strings.ToLower(entry), toolid.SkillPrefix)
}

func isAlphanumeric(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

// removePunctuation returns the letters and digits of text, in lower case.
func removePunctuation(text string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func matchesAny(pattern string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return matchesGlob(pattern, name) })
}

// matchesGlob ignores letter case. Only * and ? are special in pattern.
func matchesGlob(pattern, name string) bool {
	isMatch, _ := path.Match(foldPattern(pattern), foldPattern(name)) // a folded pattern cannot be malformed
	return isMatch
}

// foldPattern lowers the case, and maps the other characters that are special to path.Match to control characters.
func foldPattern(text string) string {
	return strings.Map(func(r rune) rune {
		if index := strings.IndexRune(`/\[`, r); index >= 0 {
			return rune(index + 1)
		}
		return r
	}, strings.ToLower(text))
}
