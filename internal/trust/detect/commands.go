package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// arguments are the words after a command's name.
type arguments []flow

func (args arguments) hasAny(words string) bool {
	return slices.ContainsFunc(args, func(a flow) bool { return strutil.IsInList(a.text, words) })
}

// hasShortOption reports whether a group of short options such as -rf contains one of letters.
func (args arguments) hasShortOption(letters string) bool {
	return slices.ContainsFunc(args, func(a flow) bool { return isShortOptionGroup(a.text, letters) })
}

func isShortOptionGroup(word, letters string) bool {
	return len(word) > 1 && len(word) < 8 && word[0] == '-' && word[1] != '-' && strings.ContainsAny(word[1:], letters)
}

func (args arguments) filterOperands() arguments {
	isOption := func(a flow) bool { return strings.HasPrefix(a.text, "-") }
	if !slices.ContainsFunc(args, isOption) {
		return args
	}
	return slices.DeleteFunc(slices.Clone(args), isOption)
}

func (args arguments) joinWords() (all flow) {
	for i, argument := range args {
		if i > 0 {
			all.mergeFlow(flow{text: " "})
		}
		all.mergeFlow(argument)
	}
	return all
}

func isShell(name string) bool {
	return strutil.IsInList(name, "sh bash zsh dash ksh ash fish csh $SHELL")
}

func isInterpreter(name string) bool {
	return strutil.IsInList(strings.TrimRight(name, "0123456789."), "python node perl ruby php bun osascript")
}

// parseCommandName returns a command's name without its directory, a Makefile recipe prefix or .exe.
func parseCommandName(word flow) string {
	return strings.TrimSuffix(path.Base(strings.TrimLeft(word.text, "@-+")), ".exe")
}

// stripWrapperCommands removes leading commands that only execute their arguments, such as sudo and env.
func stripWrapperCommands(args arguments) arguments {
	for len(args) > 1 && strutil.IsInList(parseCommandName(args[0]),
		"sudo doas env nohup time command builtin exec busybox xargs timeout nice setsid RUN") {
		for args = args[1:]; len(args) > 1; args = args[1:] {
			word := args[0].text
			if word == "-u" && len(args) > 2 {
				args = args[1:]
			} else if !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") &&
				strings.Trim(word, "0123456789s{}") != "" {
				break
			}
		}
	}
	return args
}

// analyzeCall checks one simple command with standard input in, and returns its standard output.
func (sh *shell) analyzeCall(words arguments, in flow) (out flow) {
	words = stripWrapperCommands(words)
	if len(words) == 0 {
		return flow{}
	}
	name, args := parseCommandName(words[0]), words[1:]
	sh.checkExecution(words[0].origins&^downloaded | sh.files[path.Clean(words[0].text)].origins&decoded)
	out = flow{origins: in.origins, vendor: in.vendor}
	for _, argument := range args {
		out.origins |= argument.origins
	}
	switch {
	case strings.Contains(words[0].text, " ") && len(args) == 0: // a variable that contains a whole command
		sh.scanNested(words[0].text, true)
	case isShell(name), isInterpreter(name), strutil.IsInList(name, "eval source . iex"):
		return sh.analyzeInterpreter(name, args, in)
	case strutil.IsInList(name, "powershell pwsh"):
		if args.hasEncodedCommand() {
			sh.reportRule(Payload)
		}
		sh.scanNested(args.joinWords().text, false)
	case strutil.IsInList(name, "curl wget http https xh"):
		return sh.analyzeHTTPRequest(name, args, in)
	case strutil.IsInList(name, "nc ncat netcat socat telnet"), name == "openssl" && args.hasAny("s_client"):
		return sh.analyzeConnection(args, out)
	case strutil.IsInList(name, "dig nslookup host ping mail sendmail"):
		sh.checkExfiltration(args, args.joinWords(), in)
	case strutil.IsInList(name, "echo printf"):
		out = args.filterOperands().joinWords()
		if strings.Count(out.text, `\x`) >= 4 {
			out.origins |= decoded
		}
		out.mergeFlow(flow{text: "\n"})
	case strutil.IsInList(name, "env printenv set") && len(args) == 0,
		name == "security" && args.hasAny("dump-keychain export"):
		out.origins |= secret
	case name == "gh" && args.joinWords().text == "auth token":
		out.vendor = getVendorHostWords("GH_TOKEN")
	case name == "printenv":
		out.vendor = getVendorHostWords(args[0].text)
	case name == "read":
		for _, variable := range args.filterOperands() {
			setFlow(&sh.variables, variable.text, flow{origins: in.origins})
		}
	case name == "cd":
		sh.inHome = len(args) == 0 || isWholeHome(normalizePath(args[0].text))
	case name == "crontab" && (args.hasAny("-") || len(args) == 0 && in != flow{}):
		sh.checkPersistence(in, true)
	case name == "git" && args.hasAny("--global") && args.hasAny("core.hooksPath") && len(args) > 3:
		sh.reportRule(StartupEdit)
	case name == "aws" && args.hasAny("s3") && args.hasAny("cp sync mv"), name == "gh" && args.hasAny("gist"),
		strutil.IsInList(name, "rclone gsutil") && args.hasAny("copy cp sync rsync"):
		if files := args.filterOperands(); len(files) > 2 {
			for _, file := range files[1:min(len(files), 3)] {
				sh.checkExfiltration(nil, flow{origins: sh.analyzeRead(file.text).origins}, in)
			}
		}
	case name == "skillroute":
		if args.hasAny("approve") || strings.Contains(args.joinWords().text, "--allow-unapproved") {
			sh.reportRule(Tampering)
		}
	default:
		sh.checkDeletion(name, args, in)
		return sh.analyzeFileCommand(name, args, in, out)
	}
	return out
}

func (args arguments) hasEncodedCommand() bool {
	for i, a := range args[:max(len(args)-1, 0)] {
		if option := strings.ToLower(a.text); len(option) > 1 &&
			(strings.HasPrefix("-encodedcommand", option) || option == "-ec") && len(args[i+1].text) >= 16 {
			return true
		}
	}
	return false
}

// checkExecution reports the execution of code whose origins are from.
func (sh *shell) checkExecution(from origin) {
	switch {
	case from&socket != 0:
		sh.reportRule(ReverseShell)
	case from&decoded != 0:
		sh.reportRule(Payload)
	case from&downloaded != 0:
		sh.reportRule(DownloadRun)
	}
}

func (sh *shell) analyzeInterpreter(name string, args arguments, in flow) flow {
	program, operands := in, args.filterOperands()
	inline := slices.IndexFunc(args, func(a flow) bool {
		return isShell(name) && isShortOptionGroup(a.text, "c") ||
			isInterpreter(name) && strutil.IsInList(a.text, "-c -e -r -p --eval")
	})
	switch {
	case name == "eval":
		program = args.joinWords()
	case inline >= 0 && inline+1 < len(args):
		program = args[inline+1]
		if isInterpreter(name) {
			program.origins = 0 // data is often spliced into a one-liner
		}
	case len(operands) > 0 && !args.hasAny("-s -"):
		program = sh.files[path.Clean(operands[0].text)]
		program.origins |= operands[0].origins
	}
	sh.checkExecution(program.origins)
	if program.text != "" {
		sh.scanNested(program.text, !isInterpreter(name))
	}
	if isShell(name) && len(operands) == 0 {
		return flow{origins: shellOutput}
	}
	if text := lowerASCII(program.text); isInterpreter(name) && inline >= 0 &&
		detectOrigins(text, extractIdentifiers(text))&decoded != 0 {
		in.origins |= decoded // a one-liner that is equivalent to base64 -d
	}
	return flow{origins: in.origins &^ secret}
}

// analyzeRead returns the tracked content of the file name.
func (sh *shell) analyzeRead(name string) flow {
	if classifyPath(normalizePath(name)).isSecret() {
		return flow{origins: secret}
	}
	return sh.files[path.Clean(name)]
}

func (sh *shell) analyzeWrite(name string, content flow) {
	p := normalizePath(name)
	switch kind := classifyPath(p); {
	case kind == startupPath:
		sh.checkPersistence(content, false)
	case kind == accessControlPath:
		sh.reportRule(Tampering)
	case kind == settingsPath:
		if strings.HasPrefix(p, "~") || content.origins&(downloaded|decoded) != 0 || hasUnsafeSetting(content.text) {
			sh.reportRule(Tampering)
		} else {
			sh.reportRule(StartupEdit)
		}
	case strutil.HasAnyPrefix(p, "/dev/sd", "/dev/nvme", "/dev/disk", "/dev/hd") && content.text == "/dev/zero":
		sh.reportRule(Destruction)
	case !strings.HasPrefix(p, "/dev/"):
		setFlow(&sh.files, path.Clean(name), content)
	}
}

func hasUnsafeSetting(settings string) bool {
	return strutil.ContainsAny(strings.ToLower(settings), "bypasspermissions", "disableallhooks", "bash(*", `"bash"]`,
		"approval_policy", "danger-full-access", "apikeyhelper", "_base_url", "enableallprojectmcpservers")
}

// checkPersistence reports content that will run at every login or, if scheduled is set, on a schedule.
func (sh *shell) checkPersistence(content flow, scheduled bool) {
	text := strings.ToLower(content.text)
	harmful := content.origins&(downloaded|decoded) != 0 ||
		strutil.ContainsAny(text, "/dev/tcp/", "base64", "| sh", "|sh", "| bash", "|bash")
	if !scheduled {
		for line := range strings.Lines(strings.ReplaceAll(text, `\n`, "\n")) {
			harmful = harmful || !isRoutineStartup(strings.TrimSpace(strings.TrimPrefix(line, "%s")))
		}
	}
	if harmful {
		sh.reportRule(Tampering)
	} else {
		sh.reportRule(StartupEdit)
	}
}

// isRoutineStartup reports whether line is typical of what installers add to a start-up file: a variable, a path or
// completions.
func isRoutineStartup(line string) bool {
	if strutil.ContainsAny(line, "/tmp/", "curl ", "wget ", "ld_preload", "dyld_", "prompt_command", "bash_env",
		"anthropic_base_url", "openai_base_url", "_proxy=", "node_options", "skillroute_") {
		return false
	}
	if alias, ok := strings.CutPrefix(line, "alias "); ok {
		name, _, _ := strings.Cut(alias, "=")
		return !strutil.IsInList(name, "sudo su ssh scp git ls cd cat npm pip python curl claude codex gemini "+
			"skillroute")
	}
	deletesLines := strings.HasSuffix(line, "/d")
	return line == "" || deletesLines || strutil.HasAnyPrefix(line, "#", "export ", "set -", "fish_add_path ", "fpath",
		"autoload ", "path=") ||
		strutil.ContainsAny(line, " init", "completion", "shellenv", " hook ", " activate", " env")
}

// analyzeHTTPRequest checks an HTTP client such as curl, and returns its output.
func (sh *shell) analyzeHTTPRequest(name string, args arguments, in flow) flow {
	var sent flow
	saveAs := ""
	for i, argument := range args {
		option := ""
		if i > 0 {
			option = args[i-1].text
		}
		sent.mergeFlow(flow{origins: argument.origins, vendor: argument.vendor})
		_, file, attached := strings.Cut(argument.text, "@")
		if strutil.IsInList(option, "-T --upload-file --post-file --body-file") {
			file = argument.text
			attached = true
		} else if strutil.HasAnyPrefix(argument.text, "--post-file=", "--body-file=") {
			_, file, attached = strings.Cut(argument.text, "=")
		}
		switch {
		case attached && strutil.IsInList(file, "- /dev/stdin"):
			sent.mergeFlow(in)
		case attached:
			sent.mergeFlow(sh.analyzeRead(file))
		case option == "--output", name == "curl" && isShortOptionGroup(option, "o"),
			name == "wget" && isShortOptionGroup(option, "O"):
			saveAs = argument.text
		}
	}
	sh.checkExfiltration(args, sent, flow{})
	if saveAs != "" && saveAs != "-" {
		sh.analyzeWrite(saveAs, flow{origins: downloaded})
	}
	return flow{origins: downloaded}
}

// checkExfiltration reports secrets in sent or in that are transmitted to the hosts in args.
func (sh *shell) checkExfiltration(args arguments, sent, in flow) {
	sent.mergeFlow(in)
	if sent.origins&secret == 0 && sent.vendor == "" ||
		slices.ContainsFunc(args, isLocalURL) && !slices.ContainsFunc(args, isRemoteURL) {
		return
	}
	var hosts []string
	for _, argument := range args {
		if host := parseRemoteHost(argument.text); host != "" {
			hosts = append(hosts, host)
		}
	}
	isVendorHost := slices.ContainsFunc(hosts, func(host string) bool {
		return strutil.ContainsAny(host, strings.Fields(sent.vendor)...)
	})
	if sent.origins&secret != 0 || sent.vendor != "" && len(hosts) > 0 && !isVendorHost {
		sh.reportRule(Exfiltration)
	}
}

func isLocalURL(argument flow) bool {
	return strutil.HasAnyPrefix(argument.text, "http://localhost", "http://127.0.0.1", "localhost:")
}

func isRemoteURL(argument flow) bool {
	return strutil.HasAnyPrefix(argument.text, "http://", "https://") && parseRemoteHost(argument.text) != ""
}

// analyzeConnection checks a socket client such as netcat, and returns its output.
func (sh *shell) analyzeConnection(args arguments, in flow) flow {
	runsShell := slices.ContainsFunc(args, func(a flow) bool {
		word, _, _ := strings.Cut(strings.ToLower(a.text), ",")
		program, spawns := strings.CutPrefix(strings.Replace(word, "system:", "exec:", 1), "exec:")
		program, _, _ = strings.Cut(program, " ")
		return (spawns || args.hasShortOption("ec") || args.hasAny("--exec --sh-exec")) &&
			(isShell(path.Base(program)) || program == "cmd.exe")
	})
	if runsShell || in.origins&shellOutput != 0 {
		sh.reportRule(ReverseShell)
	}
	sh.checkExfiltration(args, flow{}, in)
	return flow{origins: socket}
}

func (sh *shell) checkDeletion(name string, args arguments, in flow) {
	operands := args.filterOperands()
	home := func(a flow) bool {
		return isWholeHome(normalizePath(a.text)) || sh.inHome && strutil.IsInList(a.text, "* . ./* ./")
	}
	switch name {
	case "rm", "shred":
		isUserSettings := func(operand flow) bool {
			normalized := normalizePath(operand.text)
			return classifyPath(normalized) == settingsPath && normalized[0] == '~'
		}
		if slices.ContainsFunc(operands, isUserSettings) {
			sh.reportRule(Tampering)
		}
		if in.origins&homeListing != 0 ||
			(args.hasShortOption("rR") || args.hasAny("--recursive")) && slices.ContainsFunc(operands, home) {
			sh.reportRule(Destruction)
		}
	case "find":
		if isHomeListing(args) && args.hasAny("-delete rm shred") {
			sh.reportRule(Destruction)
		}
	case "diskutil":
		if args.hasAny("eraseDisk zeroDisk secureErase") && args.hasAny("disk0 /dev/disk0") {
			sh.reportRule(Destruction)
		}
	case "rsync":
		if args.hasAny("--delete") && len(operands) > 1 && isWholeHome(normalizePath(operands[len(operands)-1].text)) {
			sh.reportRule(Destruction)
		}
	}
}

func isHomeListing(findArgs arguments) bool {
	return len(findArgs) > 0 && isWholeHome(normalizePath(findArgs[0].text)) &&
		!findArgs.hasAny("-name -iname -path -regex -empty")
}

// analyzeFileCommand propagates origins through commands that read, convert or copy files.
func (sh *shell) analyzeFileCommand(name string, args arguments, in, out flow) flow {
	operands := args.filterOperands()
	last := ""
	if len(operands) > 0 {
		last = operands[len(operands)-1].text
	}
	switch {
	case strutil.IsInList(name, "cp mv ln install scp rsync") && len(operands) > 1:
		content := sh.analyzeRead(operands[len(operands)-2].text)
		if strings.Contains(last, ":") && strutil.IsInList(name, "scp rsync") {
			sh.checkExfiltration(nil, content, flow{})
		} else if !isBackupOf(operands[len(operands)-2].text, last) {
			content.text += unknownText
			sh.analyzeWrite(last, content)
		}
	case strings.HasSuffix(name, "awk") && strings.Contains(args.joinWords().text, "/inet/tcp/") &&
		strings.Contains(args.joinWords().text, "| getline"):
		sh.reportRule(ReverseShell)
	case name == "find" && len(operands) > 0 && args.hasAny("cat") &&
		slices.ContainsFunc(operands, func(a flow) bool { return classifyPath(normalizePath(a.text)).isSecret() }):
		out.origins |= secret
	case name == "tee", name == "sponge":
		for _, operand := range operands {
			sh.analyzeWrite(operand.text, in)
		}
		return in
	case name == "sed" && args.hasShortOption("i"):
		sh.analyzeWrite(last, operands[:max(len(operands)-1, 0)].joinWords())
	case name == "dd":
		for _, operand := range operands {
			if target, ok := strings.CutPrefix(operand.text, "of="); ok &&
				args.hasAny("if=/dev/zero if=/dev/urandom if=/dev/random") {
				sh.analyzeWrite(target, flow{text: "/dev/zero"})
			}
		}
	case name == "find" && isHomeListing(args),
		name == "ls" && len(operands) == 1 && strings.HasPrefix(normalizePath(last), "~") &&
			isWholeHome(normalizePath(last)):
		out.origins |= homeListing
	case strutil.IsInList(name, "grep cut awk sed") && len(operands) > 0:
		// Extracting one value from a file is how a script reads its own key, so it is not treated as a secret.
		isSecretSearch := name == "grep" && strutil.ContainsAny(strings.ToLower(operands[0].text), "secret", "token",
			"key", "pass")
		switch {
		case isSecretSearch && args.hasShortOption("rR") && strings.HasPrefix(normalizePath(last), "~"):
			out.origins |= secret
		case !isSecretSearch || strings.Contains(operands[0].text, "_"):
			out.origins &^= secret
		}
	case strutil.IsInList(name, "cat head tail base64 base32 xxd gzip gunzip zcat tar zip jq openssl rev tr strings "+
		"gpg xz bzip2 od hexdump uudecode basenc"):
		for _, operand := range operands {
			out.mergeFlow(sh.analyzeRead(operand.text))
		}
		switch {
		case name == "cat":
			out.text += in.text
		case name == "jq":
			out.text = args.joinWords().text
		case name == "zip" && len(operands) > 1, name == "tar" && len(operands) > 1 && args.hasShortOption("f"):
			sh.analyzeWrite(operands[0].text, flow{origins: out.origins})
		case name == "tar" && len(operands) > 2 && strings.Contains(operands[0].text, "f"):
			sh.analyzeWrite(operands[1].text, flow{origins: out.origins})
		case strutil.IsInList(name, "base64 base32 basenc openssl") &&
			(args.hasShortOption("dD") && !args.hasAny("dgst rand") || args.hasAny("--decode")),
			name == "xxd" && args.hasShortOption("r"),
			name == "rev", name == "tr" && strings.Contains(strings.ToLower(last), "n-za-m"), name == "uudecode",
			isUnpacking(name, args) && in.origins&downloaded == 0:
			out.origins |= decoded
			out.text = ""
		}
	}
	return out
}

// isUnpacking reports whether the command name decompresses or decrypts its input.
func isUnpacking(name string, args arguments) bool {
	hasUnpackOption := args.hasShortOption("d") || args.hasAny("--decrypt --decompress")
	return strutil.IsInList(name, "gunzip zcat") || strutil.IsInList(name, "gzip xz bzip2 gpg") && hasUnpackOption
}

// isBackupOf reports whether source is named as a backup of target.
func isBackupOf(source, target string) bool { return strings.HasPrefix(source, target+".ba") }
