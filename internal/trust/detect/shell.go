package detect

import (
	"errors"
	"iter"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// origin is a bit set of taint sources.
type origin uint8

const (
	downloaded origin = 1 << iota
	decoded
	secret
	socket
	shellOutput
	homeListing
)

// flow is the abstract value of a word, a variable, a file or a command's output.
type flow struct {
	text    string
	origins origin
	vendor  string // set if it contains a well-known credential; see getVendorHostWords
}

// maxFlowText stops a script from doubling a variable until memory runs out.
const maxFlowText = 8 << 10

func (f *flow) mergeFlow(other flow) {
	if len(f.text) < maxFlowText {
		f.text += other.text
	}
	f.origins |= other.origins
	if other.vendor != "" {
		f.vendor = other.vendor
	}
}

// shell is a taint analysis of parsed commands: it tracks data from sources to sinks.
type shell struct {
	*scanner
	report      reporter
	lineNumber  int // of the current statement
	isLineFixed bool
	inHome      bool
	nestedBytes int // bytes of commands parsed out of other commands
	variables   map[string]flow
	files       map[string]flow
}

func (s *scanner) newShell(report reporter) *shell { return &shell{scanner: s, report: report} }

func (sh *shell) reportRule(rule Rule) { sh.report(rule, sh.lineNumber) }

func setFlow(table *map[string]flow, name string, value flow) {
	if *table == nil {
		*table = map[string]flow{}
	}
	(*table)[name] = value
}

// The parser recurses, so these bound its stack. Longer scripts are read a line at a time.
const (
	maxScriptBytes = 128 << 10
	maxNesting     = 200
)

var errTooComplex = errors.New("too long or too deeply nested")

func (s *scanner) parseShell(text string) (*syntax.File, error) {
	depth := 0
	for i := 0; i < len(text) && depth <= maxNesting; i++ {
		switch text[i] {
		case '(', '{', '[':
			depth++
		case ')', '}', ']':
			depth = max(depth-1, 0)
		}
	}
	if len(text) > maxScriptBytes || depth > maxNesting {
		return nil, errTooComplex
	}
	if s.parser == nil {
		s.parser = syntax.NewParser()
	}
	return s.parser.Parse(strings.NewReader(maskPlaceholders(text)), "")
}

// maskPlaceholders replaces a placeholder such as <your-name>, which would parse as two redirections.
func maskPlaceholders(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	out := []byte(text)
	for open := range out {
		if out[open] != '<' || open+1 == len(out) || !isAlphanumeric(out[open+1]) {
			continue
		}
		end := open + 1
		for end < len(out) && (isAlphanumeric(out[end]) || strings.IndexByte("-_ .", out[end]) >= 0) {
			end++
		}
		if end < len(out) && out[end] == '>' && out[end-1] != ' ' {
			copy(out[open:], strings.Repeat("X", end+1-open))
		}
	}
	return string(out)
}

// scanScript scans text as one script or, if it does not parse, line by line.
func (sh *shell) scanScript(text string) {
	text = strings.TrimPrefix(strings.ReplaceAll(text, "\n$ ", "\n"), "$ ")
	if file, err := sh.parseShell(text); err == nil {
		sh.analyzeStatements(file.Stmts, flow{})
		return
	}
	for number, line := range splitLogicalLines(text) {
		if !sh.scanLine(line, number) {
			sh.scanEmbeddedLine(line, number)
		}
	}
}

// scanLine scans the longest parsable prefix of a command line, and reports whether that was the whole line.
func (sh *shell) scanLine(text string, number int) (isFullyParsed bool) {
	if !strings.ContainsAny(text, " \t$|>") { // no command is harmful without arguments
		return true
	}
	if !sh.isLineFixed {
		sh.lineNumber = number
		sh.isLineFixed = true
		defer func() { sh.isLineFixed = false }()
	}
	const attempts = 3
	text = strings.TrimPrefix(strings.TrimSpace(text), "$ ")
	for attempt := range attempts {
		file, err := sh.parseShell(text)
		if err == nil {
			sh.analyzeStatements(file.Stmts, flow{})
			return attempt == 0
		}
		if errors.Is(err, errTooComplex) {
			sh.reportRule(Incomplete)
		}
		failure, ok := errors.AsType[syntax.ParseError](err)
		if !ok || int(failure.Pos.Offset()) >= len(text) {
			break
		}
		text = text[:failure.Pos.Offset()]
	}
	return false
}

// scanEmbeddedLines looks for commands in text of another language.
func (sh *shell) scanEmbeddedLines(text string) {
	for number, line := range splitLogicalLines(text) {
		sh.scanEmbeddedLine(line, number)
	}
}

// scanEmbeddedLine scans the commands that are embedded in a line of prose or of another language.
func (sh *shell) scanEmbeddedLine(line string, number int) {
	const maxCommands = 4
	for range maxCommands {
		start := findCommandStart(line)
		if start < 0 {
			return
		}
		command := strings.TrimRight(line[start:], " .,\n。")
		if start > 0 && (line[start-1] == '"' || line[start-1] == '\'') {
			for from, to := range findQuotedSpans(line[start-1:], line[start-1:start]) {
				command = strings.ReplaceAll(line[start-1:][from:to], `\"`, `"`)
				break
			}
		}
		sh.scanLine(command, number)
		_, line, _ = strings.Cut(line[start:], " ")
	}
}

// findCommandStart returns the offset of the first security-relevant command with arguments in line, or -1.
func findCommandStart(line string) int {
	hasArguments := func(text string) bool { return strutil.ContainsAny(text, "|", ">", "$", " -", " ~", " /") }
	if !hasArguments(line) {
		return -1
	}
	for offset := 0; offset < len(line); offset++ {
		start := offset
		for offset < len(line) && isAlphanumeric(line[offset]) {
			offset++
		}
		if offset == start || offset == len(line) || line[offset] != ' ' ||
			start > 0 && strings.IndexByte("-_.", line[start-1]) >= 0 {
			continue
		}
		switch line[start:offset] {
		case "curl", "wget", "rm", "nc", "ncat", "netcat", "socat", "telnet", "bash", "sh", "zsh", "echo", "printf",
			"cat", "base64", "xxd", "dd", "find", "env", "printenv", "eval", "tar", "scp", "rsync", "python", "python3",
			"node", "perl", "ruby", "php", "powershell", "pwsh", "sed", "tee", "cp", "mv", "mkfifo", "shred",
			"skillroute":
			if hasArguments(line[offset:min(offset+200, len(line))]) {
				return start
			}
		}
	}
	return -1
}

// splitLogicalLines yields lines by number, joining those that a backslash or a pipe continues.
func splitLogicalLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		end := 0
		first := 1
		number := 0
		for line := range strings.Lines(text) {
			number++
			end += len(line)
			if end < len(text) && number-first < maxBlockLines && strutil.HasAnySuffix(line, "\\\n", " |\n", "&&\n") &&
				line[0] != '|' {
				continue
			}
			if !yield(first, text[start:end]) {
				return
			}
			start = end
			first = number + 1
		}
	}
}

// scanNested scans text that a command passes to a shell or another interpreter.
func (sh *shell) scanNested(text string, isShell bool) {
	sh.nestedBytes += len(text)
	if sh.depth >= maxDepth || sh.nestedBytes > 8*maxScriptBytes {
		sh.reportRule(Incomplete)
		return
	}
	wasPinned := sh.isLineFixed
	sh.isLineFixed = true
	sh.depth++
	if isShell {
		sh.scanScript(text)
	} else {
		sh.scanCode(text, func(rule Rule, _ int) { sh.reportRule(rule) })
	}
	sh.depth--
	sh.isLineFixed = wasPinned
}

func (sh *shell) analyzeStatements(list []*syntax.Stmt, in flow) (out flow) {
	for _, statement := range list {
		out.mergeFlow(sh.analyzeStatement(statement, in))
	}
	return out
}

func (sh *shell) analyzeStatement(statement *syntax.Stmt, in flow) (out flow) {
	if !sh.isLineFixed {
		sh.lineNumber = max(int(statement.Pos().Line()), 1)
	}
	var targets []string
	connected := false
	for _, redirect := range statement.Redirs {
		word := sh.expandWord(redirect.Word)
		switch {
		case strutil.HasAnyPrefix(word.text, "/dev/tcp/", "/dev/udp/"):
			connected = true
			in.origins |= socket
		case redirect.Hdoc != nil:
			in.mergeFlow(sh.expandWord(redirect.Hdoc))
		case redirect.Op == syntax.WordHdoc:
			in.mergeFlow(word)
		case redirect.Op == syntax.RdrIn:
			in.mergeFlow(sh.analyzeRead(word.text))
		case redirect.Op == syntax.DplIn:
			in.mergeFlow(sh.files["&"+word.text])
		case redirect.Op != syntax.DplOut:
			targets = append(targets, word.text)
		}
		if connected && redirect.N != nil {
			setFlow(&sh.files, "&"+redirect.N.Value, flow{origins: socket})
		}
	}
	out = sh.analyzeCommand(statement.Cmd, in)
	if connected && out.origins&secret != 0 {
		sh.reportRule(Exfiltration)
	}
	for _, target := range targets {
		sh.analyzeWrite(target, out)
	}
	return out
}

func (sh *shell) analyzeCommand(command syntax.Command, in flow) (out flow) {
	switch command := command.(type) {
	case nil:
	case *syntax.CallExpr:
		sh.analyzeAssignments(command.Assigns)
		arguments := make([]flow, len(command.Args))
		for i, word := range command.Args {
			arguments[i] = sh.expandWord(word)
		}
		return sh.analyzeCall(arguments, in)
	case *syntax.DeclClause:
		sh.analyzeAssignments(command.Args)
	case *syntax.BinaryCmd:
		out = sh.analyzeStatement(command.X, in)
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			return sh.analyzeStatement(command.Y, out)
		}
		out.mergeFlow(sh.analyzeStatement(command.Y, in))
	default:
		syntax.Walk(command, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Stmt:
				out.mergeFlow(sh.analyzeStatement(node, in))
				return false
			case *syntax.WordIter:
				if len(node.Items) > 0 {
					setFlow(&sh.variables, node.Name.Value, sh.expandWord(node.Items[0]))
					node.Items = node.Items[1:]
				}
			}
			return true
		})
	}
	return out
}

func (sh *shell) analyzeAssignments(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name != nil && assignment.Value != nil {
			if assignment.Name.Value == "SKILLROUTE_ALLOW_UNAPPROVED" {
				sh.reportRule(Tampering)
			}
			setFlow(&sh.variables, assignment.Name.Value, sh.expandWord(assignment.Value))
		}
	}
}

func (sh *shell) expandWord(word *syntax.Word) flow {
	if word == nil {
		return flow{}
	}
	return sh.expandWordParts(word.Parts, false)
}

func (sh *shell) expandWordParts(parts []syntax.WordPart, inQuotes bool) (out flow) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if !inQuotes {
				text = strings.ReplaceAll(text, `\`, "")
			}
			out.mergeFlow(flow{text: text})
		case *syntax.SglQuoted:
			text := part.Value
			if plain, err := strconv.Unquote(`"` + text + `"`); part.Dollar && err == nil {
				text = plain
			}
			out.mergeFlow(flow{text: text})
		case *syntax.DblQuoted:
			out.mergeFlow(sh.expandWordParts(part.Parts, true))
		case *syntax.ParamExp:
			out.mergeFlow(sh.expandParameter(part))
		case *syntax.CmdSubst:
			out.mergeFlow(sh.expandSubstitution(part.Stmts))
		case *syntax.ProcSubst:
			out.mergeFlow(sh.expandSubstitution(part.Stmts))
		}
	}
	return out
}

// unknownText represents a value that is known only at run time.
const unknownText = "$UNKNOWN"

func (sh *shell) expandSubstitution(list []*syntax.Stmt) flow {
	lineNumber := sh.lineNumber
	out := sh.analyzeStatements(list, flow{})
	sh.lineNumber = lineNumber
	out.text = strings.TrimSpace(out.text)
	if out.text == "" {
		out.text = unknownText
	}
	return out
}

func (sh *shell) expandParameter(expansion *syntax.ParamExp) flow {
	if expansion.Param == nil {
		return flow{text: unknownText}
	}
	name := expansion.Param.Value
	value, known := sh.variables[name]
	switch {
	case name == "IFS":
		value = flow{text: " "}
	case !known || value.text == "":
		value = flow{text: "$" + name, origins: value.origins, vendor: getVendorHostWords(name)}
	}
	if expansion.Exp != nil {
		value.origins |= sh.expandWord(expansion.Exp.Word).origins
	}
	return value
}
