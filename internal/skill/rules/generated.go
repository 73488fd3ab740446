package rules

import "slices"

// Items returns every keyword, pattern, intent and anti-keyword.
func (r *Rules) Items() []string {
	return slices.Concat[[]string](r.Keywords, r.Patterns, r.Intents, r.AntiKeywords)
}

// Declared returns the rules without the items that were generated from the skill's text. Auto scoring already uses
// that text, and must not count it twice.
func (r *Rules) Declared() *Rules {
	if !r.Derived && r.GeneratedItems == nil {
		return r
	}
	removeGenerated := func(items []string) []string {
		return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
			return r.Derived || slices.Contains(r.GeneratedItems, item)
		})
	}
	declared := *r
	declared.Keywords = removeGenerated(r.Keywords)
	declared.Patterns = removeGenerated(r.Patterns)
	declared.Intents = removeGenerated(r.Intents)
	declared.AntiKeywords = removeGenerated(r.AntiKeywords)
	declared.Derived = false
	declared.GeneratedItems = nil
	return &declared
}
