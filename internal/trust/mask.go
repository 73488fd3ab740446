package trust

import (
	"regexp"
	"sync"
)

// secretPatterns match a secret in their second group. They are compiled only when there is a finding to show.
var secretPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`(\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|npm|hf)[-_]|` +
			`\b(?:AKIA|ASIA|AIza|eyJ))([\w.-]{12,})`),
		regexp.MustCompile(`(?i)((?:key|token|secret|password|passwd|pwd|sig)\w*\\?["']?\s*[=:]\s*\\?["']?|` +
			`(?:bearer|basic|--password|--token) +)(\w[\w!#%*+/.=-]{5,})`),
		regexp.MustCompile(`((?:://|-u +|--user +)["']?[^\s:/@]+:)([^\s@$"']+)`),
	}
})

// MaskSecrets replaces probable keys, tokens and passwords in text with asterisks.
func MaskSecrets(text string) string {
	if text == "" {
		return ""
	}
	for _, pattern := range secretPatterns() {
		text = pattern.ReplaceAllString(text, "${1}****")
	}
	return text
}
