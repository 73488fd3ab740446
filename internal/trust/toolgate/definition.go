package toolgate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/trust"
)

func newVerifiedTool(tool Tool) *VerifiedTool {
	known := &VerifiedTool{Tool: tool, canonical: canonicalizeDefinition(tool.Definition)}
	known.digest = fsutil.ComputeDigest(known.canonical)
	known.listDangers = sync.OnceValue(func() []trust.Finding { return scanDefinition(known.canonical) })
	return known
}

// canonicalizeDefinition returns the JSON of the fields that a model reads, in a fixed order.
func canonicalizeDefinition(definition json.RawMessage) string {
	var fields map[string]any
	if err := json.Unmarshal(definition, &fields); err != nil {
		return string(definition)
	}
	delete(fields, "icons")
	delete(fields, "_meta")
	walkJSON(fields, func(key string, value any) {
		// Servers that build this list from a set give it in any order.
		if list, ok := value.([]any); ok && (key == "required" || key == "enum") {
			slices.SortStableFunc(list, func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		}
	})
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(fields) // it was decoded from JSON
	return text.String()
}

// walkJSON visits every value within decoded JSON, with its key. An array item has the key "".
func walkJSON(value any, visit func(key string, value any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			visit(key, value[key])
			walkJSON(value[key], visit)
		}
	case []any:
		for _, item := range value {
			visit("", item)
			walkJSON(item, visit)
		}
	}
}

// scanDefinition returns the danger findings in the keys and strings of definition, including nested schemas.
func scanDefinition(definition string) []trust.Finding {
	var decoded any
	if json.Unmarshal([]byte(definition), &decoded) != nil {
		decoded = []any{definition}
	}
	var texts []string
	walkJSON(decoded, func(key string, value any) {
		if text, ok := value.(string); ok {
			texts = append(texts, text)
		}
		if len(key) > len("additionalProperties") {
			texts = append(texts, key)
		}
	})
	findings := trust.ScanText("definition", strings.Join(texts, "\n\n")).Findings
	for i := range findings {
		findings[i].Line = 0
	}
	return slices.DeleteFunc(findings, func(f trust.Finding) bool { return f.Level != trust.Danger })
}
