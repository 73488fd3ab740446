package frontmatter

import "strings"

// ParseGemini is the Dialect of Gemini CLI, which reads the raw lines if the block is not valid YAML.
func ParseGemini(document *Document) (Fields, *Problem) {
	block, problem := cutBlock(document.Text, trimTrailingSpace)
	if problem != nil {
		return Fields{}, problem
	}
	mapping, err := document.parseBlock(block)
	getValue := func(key string) string {
		if err != nil {
			return findRawValue(block, key)
		}
		return strings.TrimSpace(getScalar(findValue(mapping, key)))
	}
	fields := Fields{Name: getValue("name"), Description: getValue("description")}
	return fields, checkRequiredFields(fields)
}
