package frontmatter

import "strings"

// ParseOpenCode is the Dialect of OpenCode, which repairs a block as Codex does.
func ParseOpenCode(document *Document) (Fields, *Problem) {
	block, problem := cutBlock(strings.TrimPrefix(document.Text, byteOrderMark), trimTrailingSpace)
	if problem != nil {
		return Fields{}, problem
	}
	mapping, err := document.parseBlock(block)
	if err != nil {
		mapping, err = document.parseBlock(repairCodexBlock(block))
	}
	if err != nil {
		return Fields{}, diagnoseSyntaxError(block, err)
	}
	fields := Fields{
		Name:        getScalar(findValue(mapping, "name")),
		Description: strings.TrimSpace(getScalar(findValue(mapping, "description"))),
	}
	return fields, checkRequiredFields(fields)
}
