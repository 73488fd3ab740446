package frontmatter

import (
	"cmp"
	"strings"
)

// ParseCursor is the Dialect of Cursor. Its error handling is undocumented, so every failure has CodeUnknown.
func ParseCursor(document *Document) (Fields, *Problem) {
	block, problem := cutBlock(document.Text, trimTrailingSpace)
	mapping, err := document.parseBlock(block)
	if err != nil {
		problem = diagnoseSyntaxError(block, err)
	}
	fields := Fields{
		Name:        getScalar(findValue(mapping, "name")),
		Description: strings.TrimSpace(getScalar(findValue(mapping, "description"))),
		Restriction: cmp.Or(checkManualOnly(mapping, "/"), checkPaths(mapping)),
	}
	problem = cmp.Or(problem, checkRequiredFields(fields))
	if problem != nil && problem.Code != CodeUnknown {
		problem.Code = CodeUnknown
		problem.Message = "cannot tell, because " + problem.Message + ", and Cursor does not document what it does then"
	}
	return fields, problem
}
