package credential

import (
	"slices"
	"strings"
)

// containsSecretRecord finds a secret in a data file whose key and value are not joined by one assignment.
func containsSecretRecord(text string) bool {
	return containsSecretColumn(text) || containsNamedSecret(text) || containsContinuedSecret(text)
}

// containsSecretColumn finds a value in a CSV or TSV column whose heading names a secret.
func containsSecretColumn(text string) bool {
	header, rows, _ := strings.Cut(text, "\n")
	separatorIndex := strings.IndexAny(header, ",;\t")
	if separatorIndex < 0 || strings.ContainsAny(header, "{[<=:") {
		return false
	}
	separator := header[separatorIndex : separatorIndex+1]
	headings := strings.Split(header, separator)
	columnIndex := slices.IndexFunc(headings, isSecretKey)
	if columnIndex < 0 {
		return false
	}
	syntax := Data
	if normalizeKey(headings[columnIndex]) == "token" { // also the heading of a vocabulary
		syntax = Source
	}
	for row := range strings.Lines(rows) {
		cells := strings.Split(row, separator)
		if len(cells) >= len(headings) && isSecretValue(parseValue(cells[columnIndex]), syntax) {
			return true
		}
	}
	return false
}

// containsNamedSecret finds a name and value pair, as in Kubernetes manifests, HAR files, .NET settings and
// property lists: name: KEY, value: VALUE or <key>KEY</key><string>VALUE</string>.
func containsNamedSecret(text string) bool {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"':=,<>", r) }
	var label, key, valueLabel string
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		if word == "/key" || word == "Bearer" || word == "Basic" {
			continue
		}
		isPair := (strings.EqualFold(valueLabel, "value") || label == "key" && valueLabel == "string") &&
			(strings.EqualFold(label, "name") || strings.EqualFold(label, "key"))
		if isPair && isSecretKey(key) && isSecretValue(word, Data) {
			return true
		}
		label, key, valueLabel = key, valueLabel, word
	}
	return false
}

// containsContinuedSecret finds a value on the line after its key, and the password line of a .netrc record.
func containsContinuedSecret(text string) bool {
	isNetrc := strings.Contains(text, "machine ") && strings.Contains(text, "login ")
	followsSecretKey := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		value := strings.Trim(line, `"',`)
		if followsSecretKey && !strings.ContainsAny(value, ": ") && isSecretValue(value, Data) {
			return true
		}
		password, isPasswordLine := strings.CutPrefix(line, "password ")
		if isNetrc && isPasswordLine && isSecretValue(parseValue(password), Data) {
			return true
		}
		key, hasNoValue := strings.CutSuffix(strings.TrimRight(line, " |>+-"), ":")
		followsSecretKey = hasNoValue && !strings.Contains(key, " ") && isSecretKey(key)
	}
	return false
}
