package skill

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/skill/rules"
)

// The limits of derived rules. With rules scoring, sufficientKeywords matches or one quoted trigger select a skill.
// The intent, which contains the name and the highest-weighted words, ranks the remaining skills.
const (
	maxDerivedKeywords     = 40
	sufficientKeywords     = 4
	maxIntentWords         = 6
	maxDerivedPatterns     = 12
	maxDerivedAntiKeywords = 2
	maxDerivedBodyBytes    = 12 << 10
)

// DeriveRules generates routing rules from the skill's text, for a skill that declares none.
func (s *Skill) DeriveRules() *rules.Rules {
	weighted := weighTexts(weightedText{s.Name, 2},
		weightedText{strings.Join(slices.Concat(s.Statements, s.Phrases, s.Keywords), "\n"), 1},
		weightedText{strings.Join(slices.Concat(s.Uses, s.Headings, []string{s.Opening}), "\n"), 0.2},
		weightedText{s.Body[:min(len(s.Body), maxDerivedBodyBytes)], 0.05})
	derived := rules.Defaults()
	derived.Keywords = selectSpellings(weighted, maxDerivedKeywords)
	// A skill with few keywords requires fewer matches. The ratio is rounded down to two decimals for readability.
	requiredCount := min(sufficientKeywords, 1+len(derived.Keywords)/13)
	derived.Mode = rules.ModeThreshold
	derived.ThresholdRatio = float64(100*requiredCount/max(len(derived.Keywords), 1)) / 100
	if parts := selectSpellings(slices.Concat(WeighWords(s.Name), weighted), maxIntentWords); parts != nil {
		derived.Intents = []string{strings.Join(parts, "_")}
	}
	for _, phrase := range append([]string{strings.NewReplacer("-", " ", "_", " ").Replace(s.Name)}, s.Phrases...) {
		pattern := buildPattern(phrase)
		if pattern != "" && len(derived.Patterns) < maxDerivedPatterns && !slices.Contains(derived.Patterns, pattern) {
			derived.Patterns = append(derived.Patterns, pattern)
		}
	}
	derived.AntiKeywords = selectSpellings(s.findExcludedWords(weighted), maxDerivedAntiKeywords)
	derived.Generated = s.formatProvenance(derived)
	derived.Derived = true
	return derived
}

// selectSpellings returns the surface forms of the first limit distinct words.
func selectSpellings(weighted []WeightedWord, limit int) (spellings []string) {
	for _, word := range weighted {
		if len(spellings) < limit && !slices.Contains(spellings, word.Surface) {
			spellings = append(spellings, word.Surface)
		}
	}
	return spellings
}

// buildPattern returns a regular expression for phrase, or "" if phrase is not specific enough to select a skill.
func buildPattern(phrase string) string {
	var weight float32
	for _, word := range WeighWords(phrase) {
		weight += word.Weight
	}
	if weight < 1 || len(tokenize.Split(phrase)) < 2 || len(phrase) > maxPhraseBytes {
		return ""
	}
	pattern := strings.Join(strings.Fields(regexp.QuoteMeta(strings.ToLower(phrase))), "[ -]")
	if isNameRune(rune(phrase[0])) && tokenize.IsASCII(phrase) {
		pattern = `\b` + pattern
	}
	return pattern
}

// findExcludedWords returns the words of the skill's exclusions that are not in positive.
func (s *Skill) findExcludedWords(positive []WeightedWord) []WeightedWord {
	var text strings.Builder
	for _, exclusion := range s.Exclusions {
		excludedTask, _, _ := strings.Cut(exclusion.Text, "(") // the brackets name the alternative
		text.WriteString(excludedTask + "\n")
	}
	return slices.DeleteFunc(WeighWords(text.String()), func(word WeightedWord) bool {
		return slices.ContainsFunc(positive, func(other WeightedWord) bool { return other.Term == word.Term })
	})
}

// formatProvenance returns the value of the generated key: the version "1", the digest of the source text, and a
// digest of each item, which distinguishes generated items from those that the user adds.
func (s *Skill) formatProvenance(r *rules.Rules) string {
	var itemDigests strings.Builder
	for _, item := range r.Items() {
		itemDigests.WriteString(computeDigest(itemDigestLength, item))
	}
	return fmt.Sprintf("1:%s:%s", s.computeSourceDigest(), itemDigests.String())
}

const itemDigestLength = 3

func computeDigest(length int, text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:length]
}

// computeSourceDigest hashes the frontmatter text rather than the extracted clauses, which a later release may change.
func (s *Skill) computeSourceDigest() string {
	text := s.Name + " " + s.Description + " " + s.joinFrontmatterTriggers()
	return computeDigest(8, frontmatter.CollapseSpace(text))
}

// markGeneratedItems sets Rules.GeneratedItems, or Rules.Derived if the rules contain nothing else.
func (s *Skill) markGeneratedItems() {
	r := s.Rules
	parts := strings.Split(r.Generated, ":")
	if len(parts) != 3 || parts[0] != "1" {
		return
	}
	itemDigests := map[string]bool{}
	for itemDigest := range slices.Chunk([]byte(parts[2]), itemDigestLength) {
		itemDigests[string(itemDigest)] = true
	}
	items := r.Items()
	r.GeneratedItems = slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		return !itemDigests[computeDigest(itemDigestLength, item)]
	})
	if len(r.GeneratedItems) == len(items) && r.Priority == rules.DefaultPriority &&
		len(r.Context.FileTypes)+len(r.Context.WorkspaceHints) == 0 {
		r.Derived = true
		r.GeneratedItems = nil
	}
}

// HasStaleRules reports whether the skill's rules were generated from a different name, description or triggers.
func (s *Skill) HasStaleRules() bool {
	return s.Rules != nil && strings.HasPrefix(s.Rules.Generated, "1:") &&
		!strings.HasPrefix(s.Rules.Generated, "1:"+s.computeSourceDigest())
}
