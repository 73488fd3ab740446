package mcpconfig

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// builtinTools are the hosts' own tools. A matcher's alternative that starts with one is about that tool.
const builtinTools = "Agent AskUserQuestion Bash BashOutput Delete Edit EnterPlanMode ExitPlanMode Glob Grep " +
	"KillShell LS LSP MultiEdit Notebook NotebookEdit NotebookRead PowerShell Read Shell Skill SlashCommand Task " +
	"TodoRead TodoWrite ToolSearch Web WebFetch WebSearch Write apply_patch exec_command spawn_agent update_plan"

// IsNameRune reports whether r is valid in a tool name.
func IsNameRune(r rune) bool {
	return r < unicode.MaxASCII && (r == '_' || r == '-' || unicode.IsLetter(r) || unicode.IsDigit(r))
}

// IsNotBuiltinTool reports whether alternative starts with a name that is not a host's own tool.
func IsNotBuiltinTool(alternative string) bool {
	if end := strings.IndexFunc(alternative, func(r rune) bool { return !IsNameRune(r) }); end >= 0 {
		alternative = alternative[:end]
	}
	return !slices.Contains(strings.Fields(builtinTools), alternative)
}

// canMatchServer reports whether a hook's matcher can match mcp__SERVER__TOOL for some tool name. A matcher is
// a list of exact names, or else an unanchored regular expression. One that does not parse counts as a match.
func canMatchServer(matcher, server string) bool {
	prefix := ToolPrefix + server + "__"
	isSeparator := func(r rune) bool { return strings.ContainsRune("|, ", r) }
	if !strings.ContainsFunc(matcher, func(r rune) bool { return !IsNameRune(r) && !isSeparator(r) }) {
		return slices.ContainsFunc(strings.FieldsFunc(matcher, isSeparator), func(name string) bool {
			if strings.HasPrefix(name, ToolPrefix) {
				return strings.HasPrefix(name+"__", prefix) || name == ToolPrefix
			}
			// Claude Code's own tools are capitalized, so a lower-case name is meant for an MCP tool.
			return unicode.IsLower(rune(name[0])) && IsNotBuiltinTool(name)
		})
	}
	return slices.ContainsFunc(SplitAlternatives(matcher), func(alternative string) bool {
		if strings.HasPrefix(alternative, ToolPrefix) {
			alternative = "^" + alternative // otherwise it could match within the name of any server's tool
		}
		return IsNotBuiltinTool(alternative) && canMatchWithPrefix(alternative, prefix)
	})
}

// SplitAlternatives splits a regular expression at each top-level "|", also within a group that spans all of it.
func SplitAlternatives(pattern string) []string {
	depth := 0
	firstGroupEnd := -1
	inClass := false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			depth--
			if depth == 0 && firstGroupEnd < 0 {
				firstGroupEnd = i
			}
		case c == '|' && depth == 0:
			return append(SplitAlternatives(pattern[:i]), SplitAlternatives(pattern[i+1:])...)
		}
	}
	if strings.HasPrefix(pattern, "(") && firstGroupEnd == len(pattern)-1 {
		return SplitAlternatives(strings.TrimPrefix(pattern[1:firstGroupEnd], "?:"))
	}
	return []string{pattern}
}

// canMatchWithPrefix reports whether the unanchored pattern matches some tool name that starts with prefix.
// It searches the pattern's automaton, and treats every assertion but "^" as true.
func canMatchWithPrefix(pattern, prefix string) bool {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return true
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return true
	}
	// offset counts the consumed runes of prefix, and stays at its length for the rest of the name.
	type state struct{ instruction, offset int }
	runes := []rune(prefix)
	visited := map[state]bool{}
	var pending []state
	for offset := range len(runes) + 1 {
		pending = append(pending, state{program.Start, offset})
	}
	for len(pending) > 0 {
		current := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if visited[current] {
			continue
		}
		visited[current] = true
		instruction := &program.Inst[current.instruction]
		next := state{int(instruction.Out), current.offset}
		switch instruction.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, next, state{int(instruction.Arg), current.offset})
		case syntax.InstEmptyWidth:
			isStartAnchor := syntax.EmptyOp(instruction.Arg)&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0
			if current.offset == 0 || !isStartAnchor {
				pending = append(pending, next)
			}
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, next)
		default:
			if current.offset == len(runes) || instruction.MatchRune(runes[current.offset]) {
				pending = append(pending, state{next.instruction, min(current.offset+1, len(runes))})
			}
		}
	}
	return false
}
