package frontmatter

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const codexMaxNameLength = 64

// ParseCodex is the Dialect of Codex.
func ParseCodex(document *Document) (Fields, *Problem) {
	block, problem := cutBlock(document.Text, strings.TrimSpace)
	if problem != nil {
		return Fields{}, problem
	}
	if document.HasInvalidUTF8 {
		return Fields{}, newInvalid(0, "the file is not valid UTF-8", "save it as UTF-8")
	}
	mapping, err := document.parseBlock(block)
	if err != nil || checkCodexTypes(mapping) != nil {
		repaired := repairCodexBlock(block)
		mapping, err = document.parseBlock(repaired)
		if err != nil {
			return Fields{}, diagnoseSyntaxError(repaired, err)
		}
	}
	name, description := findValue(mapping, "name"), findValue(mapping, "description")
	fields := Fields{
		Name:        CollapseSpace(getScalar(name)),
		Description: CollapseSpace(getScalar(description)),
		Warnings:    checkTruncation(description),
	}
	problem = checkCodexTypes(mapping)
	switch {
	case problem != nil:
	case utf8.RuneCountInString(fields.Name) > codexMaxNameLength:
		problem = newInvalid(name.Line+1, "the name is longer than 64 characters", "shorten it")
	case fields.Description == "":
		problem = newMissingDescription()
	}
	return fields, problem
}

// checkCodexTypes validates the types of the three keys that Codex reads.
func checkCodexTypes(mapping *yaml.Node) *Problem {
	for _, key := range []string{"name", "description"} {
		if value := findValue(mapping, key); value != nil && value.Kind != yaml.ScalarNode {
			return newInvalid(value.Line+1, key+" is a list or a mapping, not text",
				"put its text in quotes, on one line")
		}
	}
	metadata := findValue(mapping, "metadata")
	isEmpty := metadata == nil || metadata.Kind == yaml.ScalarNode && metadata.Value == ""
	if !isEmpty && metadata.Kind != yaml.MappingNode {
		return newInvalid(metadata.Line+1, "metadata is not a mapping",
			`write it as indented "key: value" lines, or remove it`)
	}
	return checkDuplicateKeys(mapping, func(key string) bool {
		return key == "name" || key == "description" || key == "metadata"
	})
}

// repairCodexBlock quotes plain values, at any depth, that contain a colon or start an invalid flow collection.
func repairCodexBlock(block string) string {
	lines := strings.Split(block, "\n")
	blockScalarIndent := -1
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if blockScalarIndent >= 0 && (indent > blockScalarIndent || strings.TrimSpace(line) == "") {
			continue
		}
		blockScalarIndent = -1
		key, value, _ := strings.Cut(line, ":")
		if strings.TrimSpace(key) == "" || strings.TrimLeft(value, " \t") == value {
			continue
		}
		value, comment, hasComment := strings.Cut(value, " #")
		value = strings.TrimSpace(value)
		switch {
		case value == "" || value[0] == '"' || value[0] == '\'':
		case value[0] == '|' || value[0] == '>':
			blockScalarIndent = indent
		case strings.Contains(value, ": ") || strings.ContainsAny(value[:1], "[{@`") && !isYAML("key: "+value):
			lines[i] = key + ": " + addQuotes(value)
			if hasComment {
				lines[i] += " #" + cmp.Or(comment, " ")
			}
		}
	}
	return strings.Join(lines, "\n")
}

// ForbidsImplicitInvocation reports whether Codex reads policy.allow_implicit_invocation as false in text, the
// content of a skill's agents/openai.yaml.
func ForbidsImplicitInvocation(text string) bool {
	settings, _ := parseLimitedMapping(text) // Codex ignores a file that does not parse
	allowed := findValue(findValue(settings, "policy"), "allow_implicit_invocation")
	return allowed != nil && allowed.Tag == "!!bool" && !IsTrue(allowed.Value)
}
