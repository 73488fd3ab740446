package credential

import (
	"path"
	"strings"
	"unicode"

	"github.com/skillroute/skillroute/internal/trust/strutil"
)

// Syntax is the kind of text that ContainsSecret examines.
type Syntax int

const (
	// Data is configuration or any other data file, where the value of a key such as "password" is a secret.
	Data Syntax = iota
	// Source is documentation or program text, where such a value is a secret only if it looks random.
	Source
)

// Minimum lengths of the value in an assignment.
const (
	minDataValueLength   = 6
	minRandomValueLength = 20
)

// ContainsSecret reports whether text contains a private key, a vendor's token, a cookie jar, a URL with a
// password, or an assignment of a literal to a key that names a secret. Placeholders do not count.
// It uses no regular expressions, because every file of a skill is passed to it.
func ContainsSecret(text string, syntax Syntax) bool {
	if ContainsPrivateKey(text) || syntax == Data && (isBrowserCookieExport(text) || containsSecretRecord(text)) {
		return true
	}
	for line := range strings.Lines(text) {
		if containsVendorToken(line) || containsURLPassword(line, syntax) || containsSecretAssignment(line, syntax) ||
			containsWebhookURL(line) || syntax == Data && (isCookieRecord(line) || containsSecretArgument(line)) {
			return true
		}
	}
	return false
}

// ContainsPrivateKey reports whether text contains a PEM, OpenPGP, PuTTY or age private key.
func ContainsPrivateKey(text string) bool {
	return strutil.ContainsAny(text, "PRIVATE KEY-----\n", "PRIVATE KEY-----\r", `PRIVATE KEY-----\nM`,
		`PRIVATE KEY-----\nb`, "PRIVATE KEY BLOCK-----\n", "\nPrivate-Lines: ", "\nAGE-SECRET-KEY-1")
}

func isTokenSeparator(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' && r != '.'
}

func containsVendorToken(line string) bool {
	for word := range strings.FieldsFuncSeq(line, isTokenSeparator) {
		if len(word) >= minRandomValueLength && hasVendorPrefix(word) && !isPlaceholder(word) && isRandomToken(word) {
			return true
		}
	}
	return false
}

// containsWebhookURL finds a URL whose last path segment is the credential.
func containsWebhookURL(line string) bool {
	if !strings.Contains(line, "://") {
		return false
	}
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r != '/' && isTokenSeparator(r) }) {
		isWebhook := strutil.ContainsAny(word, "//hooks.slack.com/", "discord.com/api/webhooks/",
			"discordapp.com/api/webhooks/")
		if isWebhook && isSecretValue(path.Base(word), Source) {
			return true
		}
	}
	return false
}

func hasVendorPrefix(word string) bool {
	isJSONWebToken := strings.HasPrefix(word, "eyJ") && strings.Count(strings.TrimRight(word, "."), ".") == 2
	isAWSKeyID := strutil.HasAnyPrefix(word, "AKIA", "ASIA") && word == strings.ToUpper(word)
	return isJSONWebToken || isAWSKeyID || strutil.HasAnyPrefix(word, "sk-", "sk_live_", "rk_live_", "whsec_", "ghp_",
		"gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxd-", "xoxe-",
		"xapp-", "npm_", "pypi-", "hf_", "AIza", "ya29.", "GOCSPX-", "SG.", "dop_v1_", "shpat_", "lin_api_", "ntn_",
		"gsk_")
}

// isRandomToken reports whether value has a long alphanumeric substring that mixes letters with digits or with
// many capitals, which distinguishes a generated token from an identifier such as sk-learn-2-tutorial.
func isRandomToken(value string) bool {
	const minSegmentLength, minCapitals = 12, 5
	for segment := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("-_.", r) }) {
		var digits, capitals, lowercase int
		for _, r := range segment {
			switch {
			case unicode.IsDigit(r):
				digits++
			case unicode.IsUpper(r):
				capitals++
			case unicode.IsLower(r):
				lowercase++
			}
		}
		isMixed := digits > 0 && capitals+lowercase > 0 || capitals >= minCapitals && lowercase > 0
		if len(segment) >= minSegmentLength && isMixed {
			return true
		}
	}
	return false
}

// isPlaceholder reports whether value is a variable reference, a template or an instruction to the reader.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	return strutil.HasAnyPrefix(lower, "$", "%", "<", "{", "[", "(", "env:", "env.", "op://", "process.env",
		"os.environ") ||
		strutil.ContainsAny(lower, "example", "placeholder", "your", "xxxx", "****", "...", "…", "changeme",
			"change-me", "change_me", "replace", "redacted", "dummy", "-here", "_here", "${", "{{") ||
		strutil.IsInList(lower, "password passwd pass secret token string required optional boolean number integer "+
			"default hidden enabled disabled bearer include same-origin postgres undefined")
}

func isSecretValue(value string, syntax Syntax) bool {
	if isPlaceholder(value) {
		return false
	}
	if syntax == Source {
		return len(value) >= minRandomValueLength && !strings.ContainsAny(value, "().[") &&
			strings.ContainsFunc(value, unicode.IsDigit) && isRandomToken(value)
	}
	isVariableName := strings.Contains(value, "_") && strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	isLocation := strutil.HasAnyPrefix(value, "http://", "https://", "./", "~/", "#") ||
		strings.HasPrefix(value, "/") && !isRandomToken(value)
	return len(value) >= minDataValueLength && !isVariableName && !isLocation
}

func containsURLPassword(line string, syntax Syntax) bool {
	for {
		_, rest, found := strings.Cut(line, "://")
		if !found {
			return false
		}
		authority := rest
		if end := strings.IndexAny(rest, "/ \t\n\"'"); end >= 0 {
			authority = rest[:end]
		}
		userInfo, _, hasUserInfo := strings.CutLast(authority, "@")
		user, password, _ := strings.Cut(userInfo, ":")
		if hasUserInfo && (isSecretValue(password, syntax) || syntax == Data && isSecretValue(user, Source)) {
			return true
		}
		line = rest
	}
}

// containsSecretAssignment finds KEY=value, key: value, "key": "value" and <key>value</key>.
func containsSecretAssignment(line string, syntax Syntax) bool {
	for {
		operator := strings.IndexAny(line, "=:>")
		if operator < 0 {
			return false
		}
		key := strings.TrimRight(line[:operator], " \t\"'\\")
		key = key[strings.LastIndexFunc(key, isTokenSeparator)+1:]
		line = line[operator+1:]
		if isSecretKey(key) && isSecretValue(parseValue(line), syntax) {
			return true
		}
		isAmbiguousKey := syntax == Data && strutil.IsInList(strings.ToLower(key),
			"auth _auth key credential credentials")
		if isAmbiguousKey && isSecretValue(parseValue(line), Source) {
			return true
		}
	}
}

// normalizeKey returns the letters of key, in lower case.
func normalizeKey(key string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

func isSecretKey(key string) bool {
	normalized := normalizeKey(key)
	isVariableName := strutil.HasAnySuffix(key, "_KEY", "_PASS", "_PWD", "_AUTH", "_PAT") &&
		!strings.Contains(key, "PUBLIC")
	isAbbreviation := key == "pass" || strings.HasSuffix(key, ".pass") || strings.HasSuffix(normalized, "pwd")
	return isVariableName || isAbbreviation ||
		strutil.HasAnySuffix(normalized, "password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey",
			"secretkey", "privatekey", "accountkey", "clientkeydata", "authorization", "cookie", "sessionid") &&
			!strutil.HasAnySuffix(normalized, "pagetoken", "nexttoken", "eostoken", "bostoken", "padtoken", "unktoken")
}

// parseValue returns the literal at the start of text, or "" if text starts with several words of prose.
func parseValue(text string) string {
	const maxValueLength = 4096           // bounds the work on a minified file
	text = strings.TrimPrefix(text, "> ") // the rest of the operator =>
	value := strings.TrimLeft(text[:min(len(text), maxValueLength)], " \t\"'\\")
	for _, scheme := range []string{"Bearer ", "Basic ", "token "} {
		value = strings.TrimPrefix(value, scheme)
	}
	end := strings.IndexAny(value, " \t\r\n\"'`\\,;&<")
	if end < 0 {
		return value
	}
	if value[end] == ' ' && end+1 < len(value) && unicode.IsLetter(rune(value[end+1])) && !isRandomToken(value[:end]) {
		return ""
	}
	return value[:end]
}

// isCookieRecord reports whether line is a record of a Netscape cookie file.
func isCookieRecord(line string) bool {
	const separatorCount = 6
	return strings.Count(line, "\t") == separatorCount && strutil.ContainsAny(line, "\tTRUE\t/", "\tFALSE\t/")
}

// isBrowserCookieExport reports whether text is JSON with cookies, as browser extensions and test drivers save them.
func isBrowserCookieExport(text string) bool {
	return strings.Contains(text, `"httpOnly"`) && strings.Contains(text, `"domain"`) &&
		strings.Contains(text, `"value"`) &&
		!strings.Contains(text, `"properties"`) // a schema
}

// containsSecretArgument finds a secret that follows its key as a separate word: after a command-line flag such as
// --token, or in a .netrc record.
func containsSecretArgument(line string) bool {
	isNetrcRecord := strings.Contains(line, "machine ") && strings.Contains(line, " login ")
	if !isNetrcRecord && !strings.Contains(line, "--") {
		return false
	}
	previous := ""
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\n\"',]", r) }) {
		isKey := (isNetrcRecord || strings.HasPrefix(previous, "--")) && isSecretKey(previous)
		if isKey && !strings.HasPrefix(word, "-") && isSecretValue(word, Data) {
			return true
		}
		previous = word
	}
	return false
}
