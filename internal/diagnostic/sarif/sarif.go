// Package sarif writes diagnostics as SARIF 2.1.0, the format that code-scanning services read.
package sarif

import (
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil"
)

// Result is a diagnostic with the fields that only SARIF has. Its Code is the rule ID, and its File is absolute or
// relative to the base directory.
type Result struct {
	diagnostic.Diagnostic
	Help        string // describes the rule; the first value for each Code is used
	Fingerprint string // if set, identifies the result after its line has moved
}

type object = map[string]any

// Write writes one run. Paths under base are written relative to it, as a service that
// annotates a repository needs them.
func Write(out io.Writer, toolVersion, base string, results []Result) error {
	rules, entries := []object{}, []object{}
	ruleIndex := map[string]int{}
	for _, result := range results {
		if _, known := ruleIndex[result.Code]; !known {
			ruleIndex[result.Code] = len(rules)
			rule := object{"id": result.Code}
			if result.Help != "" {
				rule["shortDescription"] = object{"text": result.Help}
			}
			rules = append(rules, rule)
		}
		message := result.Message
		if result.Fix != "" {
			message += ". Fix: " + result.Fix
		}
		entry := object{
			"ruleId":    result.Code,
			"ruleIndex": ruleIndex[result.Code],
			"level":     result.Severity,
			"message":   object{"text": escapeLinks(message)},
		}
		if result.File != "" {
			entry["locations"] = []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": formatURI(base, result.File)},
				"region":           object{"startLine": max(result.Line, 1)},
			}}}
		}
		if result.Fingerprint != "" {
			entry["partialFingerprints"] = object{"skillroute/v1": result.Fingerprint}
		}
		entries = append(entries, entry)
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool":    object{"driver": object{"name": "skillroute", "version": toolVersion, "rules": rules}},
			"results": entries,
		}},
	})
}

// escapeLinks keeps quoted text from becoming a link: SARIF reads [text](target) in a message as one.
func escapeLinks(message string) string {
	return strings.ReplaceAll(message, "](", "] (")
}

func formatURI(base, path string) string {
	if relative, ok := fsutil.RelativeWithin(base, path); ok {
		path = relative
	}
	address := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		address.Scheme = "file"
		address.Path = "/" + strings.TrimPrefix(address.Path, "/")
	}
	return address.String()
}
