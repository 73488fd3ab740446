package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	minCredentialLength = 3
	minShortValueLength = 4
	minValueLength      = 8
)

// Secrets collects the secrets in one server's settings.
type Secrets struct {
	// Credentials replaces values that their name, position or form identifies as credentials. It is for errors
	// that the model must understand, in which a configured repository or directory name has to stay readable.
	Credentials Redactor
	// Values also replaces every other value that could be a credential. It is for logs and crash output.
	Values Redactor
}

type patternSet struct {
	credentialName *regexp.Regexp
	// assignment matches NAME=value, NAME: value and "NAME": "value". flag matches --NAME value.
	assignment, flag *regexp.Regexp
	// userInfo matches user:password@, with or without a URL scheme, and Oracle's user/password@.
	userInfo    *regexp.Regexp
	packageName *regexp.Regexp
}

var getPatterns = sync.OnceValue(func() patternSet {
	const name = `[\w.-]*(?:pass|pwd|secret|token|key|auth|credential|cookie|signature)[\w.-]*|` +
		`\b(?:\w+_)?(?:pat|pin|pw|sig)\b`
	const value = `(?:(?:bearer|basic|token) +)?("[^"]*"|'[^']*'|\{[^}]*\}|[^\s;&,"']+)`
	return patternSet{
		credentialName: regexp.MustCompile(`(?i)` + name),
		assignment:     regexp.MustCompile(`(?i)(?:` + name + `)["']?\s*[:=]\s*` + value),
		flag:           regexp.MustCompile(`(?i)\s--?(?:p|` + name + `)\s+` + value),
		userInfo:       regexp.MustCompile(`://([^\s:/@]*):(\S+)@|(?:^|[\s=])([\w.-]+)[:/]([^\s/]\S*)@`),
		packageName:    regexp.MustCompile(`^(?:@[a-z0-9-]+/[\w.@-]+|[a-z0-9./_@-]*(?:mcp|server)[a-z0-9./_@-]*)$`),
	}
})

// AddVariable adds the value of an environment variable or an HTTP header.
func (s *Secrets) AddVariable(name, value string) {
	isCredential := getPatterns().credentialName.MatchString(name) && !isPath(value)
	scheme, parameter, _ := strings.Cut(value, " ")
	if slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) && parameter != "" {
		value = parameter
		isCredential = true
	}
	if strings.EqualFold(scheme, "basic") {
		pair, _ := base64.StdEncoding.DecodeString(parameter)
		_, password, _ := strings.Cut(string(pair), ":")
		s.addCredential(password)
	}
	s.AddEmbedded(value)
	// Output is redacted line by line, so each line of a private key is a secret by itself.
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if isCredential && (len(line) >= minValueLength || !strings.Contains(value, "\n")) {
			s.addCredential(line)
		}
		s.addValue(line)
	}
	s.addComponents(value, " ;,")
}

// AddArguments adds the values among a command's arguments. Paths and package names stay readable.
func (s *Secrets) AddArguments(arguments []string) {
	precedingFlag := ""
	for _, argument := range arguments {
		flag, value := splitArgument(argument)
		if getPatterns().credentialName.MatchString(precedingFlag) && !strings.HasPrefix(argument, "--") {
			flag, value = "", argument // a password may contain = or start with -
		}
		flag = cmp.Or(flag, precedingFlag)
		precedingFlag = ""
		if value == "" {
			precedingFlag = flag
			continue
		}
		s.AddEmbedded(argument)
		isNumber := strings.Trim(value, "0123456789:") == ""
		switch {
		case getPatterns().credentialName.MatchString(flag) && !isPath(value), flag == "-p" && !isNumber:
			s.AddVariable("password", value)
			if strings.HasPrefix(argument, "-p") {
				s.addCredential(argument) // -pVALUE, in which a short value is part of a longer word
			}
		case flag == "-u" || flag == "--user":
			_, password, _ := strings.Cut(value, ":")
			s.addCredential(password)
			s.addValue(value)
		case !isPath(value) && !strings.Contains(value, "://") && !getPatterns().packageName.MatchString(value):
			s.AddVariable("", value)
			// A one-letter flag does not say what its value is: redis-cli takes a password after -a, sqlcmd after -P.
			mayBePassword := len(flag) == len("-a") || strings.ContainsFunc(value, unicode.IsDigit)
			if mayBePassword && !isNumber && len(value) >= minShortValueLength {
				s.Values.addSecret(value)
			}
		}
	}
}

// splitArgument splits --flag=value, -pvalue and NAME=value. flag is "" for a positional argument.
func splitArgument(argument string) (flag, value string) {
	flag, value, hasValue := strings.Cut(argument, "=")
	isName := !strings.ContainsFunc(flag, func(r rune) bool {
		return !isAlphanumeric(r) && !strings.ContainsRune("_.-", r)
	})
	isSingleDashLongFlag := strings.HasPrefix(argument, "-pass") || argument == "-port"
	switch {
	case hasValue && isName && strings.Trim(value, "=") != "": // a trailing = is base64 padding
		return flag, value
	case len(argument) > 2 && strings.HasPrefix(argument, "-p") && !isSingleDashLongFlag:
		return "-p", argument[2:]
	case strings.HasPrefix(argument, "-") && isName && !looksLikeToken(argument):
		return argument, ""
	}
	return "", argument
}

// AddEmbedded adds the credentials inside text, which may contain URLs, a connection string, JSON or a shell command.
func (s *Secrets) AddEmbedded(text string) {
	patterns := getPatterns()
	for _, match := range slices.Concat(patterns.assignment.FindAllStringSubmatch(text, -1),
		patterns.flag.FindAllStringSubmatch(text, -1)) {
		if value := strings.Trim(match[1], `"'{}`); !isPath(value) {
			s.addCredential(value)
		}
	}
	for _, match := range patterns.userInfo.FindAllStringSubmatch(text, -1) {
		if match[3] == "" || !patterns.packageName.MatchString(text) {
			s.addUserInfo(match[1]+match[3], match[2]+match[4]) // one alternative's groups are empty
		}
	}
	for word := range strings.FieldsSeq(text) {
		if _, address, isURL := strings.Cut(strings.Trim(word, `"',`), "://"); isURL {
			s.addURLComponents(address)
		}
	}
}

func (s *Secrets) addUserInfo(user, password string) {
	s.addCredential(password)
	if len(password) < minCredentialLength {
		s.addCredential(":" + password + "@")
	}
	pair, _ := url.PathUnescape(user + ":" + password)
	if pair != "" {
		s.addCredential(base64.StdEncoding.EncodeToString([]byte(pair)))
	}
}

// addURLComponents adds the user, path segments and query values of a URL without its scheme. Hosted servers
// carry keys in each of them.
func (s *Secrets) addURLComponents(address string) {
	end := strings.IndexAny(address+"/", "/?#")
	if index := strings.LastIndex(address[:end], "@"); index >= 0 {
		user, password, _ := strings.Cut(address[:index], ":")
		s.addValue(user)
		s.addUserInfo(user, password)
	}
	s.addComponents(address[end:], "/?&#;")
}

// addComponents splits text at any of separators, and adds each component or, of NAME=value, the value.
func (s *Secrets) addComponents(text, separators string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }
	for component := range strings.FieldsFuncSeq(text, isSeparator) {
		_, value := splitArgument(component)
		s.addValue(value)
	}
}

func (s *Secrets) addCredential(value string) {
	if len(value) >= minCredentialLength && !slices.Contains([]string{"true", "false"}, strings.ToLower(value)) {
		s.Credentials.addSecret(value)
		s.Values.addSecret(value)
	}
}

func (s *Secrets) addValue(value string) {
	if looksLikeToken(value) {
		s.addCredential(value)
	} else if len(value) >= minValueLength {
		s.Values.addSecret(value)
	}
}

// looksLikeToken reports whether value mixes letters and digits, and is no path or lower-case name like us-east-1.
func looksLikeToken(value string) bool {
	isName := len(value) < 32 && value == strings.ToLower(value) && strings.ContainsAny(value, "-_.")
	return len(value) >= minValueLength && !isName && !strings.ContainsAny(value, ` /\`) &&
		strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter)
}

// isPath reports whether value is written as a file path. A base64 key may also start with a slash.
func isPath(value string) bool {
	isBase64 := len(value) >= 32 && value != strings.ToLower(value) && !strings.ContainsAny(value, ".-_ ")
	isRelative := strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") || strings.HasPrefix(value, "~/")
	return isRelative || filepath.IsAbs(value) && strings.ContainsAny(value[1:], `/\.`) && !isBase64
}
