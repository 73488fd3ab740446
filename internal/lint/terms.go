package lint

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// term is a word of a skill's frontmatter, weighted by how discriminative it is.
type term struct {
	id      tokenize.Term
	weight  float32
	surface string
}

// termVector is a sparse unit vector, sorted by term ID.
type termVector []term

func (s *lintedSkill) buildIndexText() string {
	return s.Name + "\n" + s.Name + "\n" + strings.Join(slices.Concat(s.text.Statements, s.text.Phrases), "\n")
}

// buildTermVectors returns a vector for each skill. Terms with a high document frequency get a lower weight.
func buildTermVectors(skills []*lintedSkill) []termVector {
	vectors := make([]termVector, len(skills))
	parallel.For(len(skills), 16, func() func(int) {
		return func(i int) {
			for _, word := range skill.WeighWords(skills[i].buildIndexText()) {
				if !isBoilerplateWord(word.Surface) {
					vectors[i] = append(vectors[i], term{word.Term, word.Weight, word.Surface})
				}
			}
			slices.SortFunc(vectors[i], func(a, b term) int { return cmp.Compare(a.id, b.id) })
		}
	})
	postings := map[tokenize.Term]int{}
	for _, vector := range vectors {
		for _, t := range vector {
			postings[t.id]++
		}
	}
	for _, vector := range vectors {
		var squares float32
		for i := range vector {
			t := &vector[i]
			t.weight *= 1 - float32(max(postings[t.id]-2, 0))/float32(len(skills))
			squares += t.weight * t.weight
		}
		for i := range vector {
			vector[i].weight /= float32(math.Sqrt(float64(squares)))
		}
	}
	return vectors
}

// forEachSharedTerm calls visit with each term that both vectors contain, and the product of its weights.
func (v termVector) forEachSharedTerm(other termVector, visit func(*term, float32)) {
	for i, j := 0, 0; i < len(v) && j < len(other); {
		switch a, b := &v[i], &other[j]; {
		case a.id < b.id:
			i++
		case a.id > b.id:
			j++
		default:
			visit(a, a.weight*b.weight)
			i = i + 1
			j = j + 1
		}
	}
}

func (v termVector) computeCosine(other termVector) (sum float32) {
	v.forEachSharedTerm(other, func(_ *term, product float32) { sum += product })
	return sum
}

const maxSharedTerms = 6

// listSharedTerms returns the terms that contribute most to the cosine similarity of v and other.
func (v termVector) listSharedTerms(other termVector) []string {
	var both []term
	v.forEachSharedTerm(other, func(t *term, product float32) {
		both = append(both, term{weight: product, surface: t.surface})
	})
	slices.SortStableFunc(both, func(a, b term) int { return cmp.Compare(b.weight, a.weight) })
	surfaces := []string{}
	for _, t := range both[:min(len(both), maxSharedTerms)] {
		surfaces = append(surfaces, t.surface)
	}
	return surfaces
}

// proposeExclusion returns an exclusion sentence that refers to b. It prefers phrases of b without any of ownTerms,
// because those would also exclude requests for the skill that ownTerms describes.
func proposeExclusion(analyzer *tokenize.Analyzer, ownTerms termVector, b *lintedSkill) string {
	type candidate struct {
		text  string
		worth float64
	}
	var phrases []candidate
	for _, text := range splitPhrases(b.text.Statements) {
		p, ids := candidate{text: text}, analyzer.Append(nil, text)
		for _, id := range ids {
			word := analyzer.Words[id]
			if _, shared := slices.BinarySearchFunc(ownTerms, word.Term, func(t term, id tokenize.Term) int {
				return cmp.Compare(t.id, id)
			}); shared {
				p.worth -= skill.ComputeRarity(word) / 2
			} else if word.Kind == tokenize.Plain || word.Kind == tokenize.Pair {
				p.worth += skill.ComputeRarity(word)
			}
		}
		p.worth /= math.Sqrt(float64(len(ids) + 2))
		if p.worth > 0 && !skill.ContainsTriggerMarker(text) {
			phrases = append(phrases, p)
		}
	}
	slices.SortStableFunc(phrases, func(x, y candidate) int { return cmp.Compare(y.worth, x.worth) })
	task := strings.NewReplacer("-", " ", "_", " ", ":", " ").Replace(b.Name)
	if len(phrases) > 0 {
		task = phrases[0].text
	}
	if len(phrases) > 1 && !strings.EqualFold(phrases[1].text, task) {
		task += " or " + phrases[1].text
	}
	return fmt.Sprintf("Do NOT use for %s (that is %s).", termtext.Line(task), b.Name)
}

// getConjunctionReplacer turns the words that join phrases into commas.
var getConjunctionReplacer = sync.OnceValue(func() *strings.Replacer {
	var pairs []string
	for _, conjunction := range []string{" and ", " or ", " with ", " for ", " to ", " that ", " when ", " including ",
		" by ", " from ", " about ", " using ", " - ", ". ", "' ", " '"} {
		pairs = append(pairs, conjunction, ",")
	}
	return strings.NewReplacer(pairs...)
})

// splitPhrases cuts statements into short phrases that can follow "for".
func splitPhrases(statements []string) (phrases []string) {
	const maxWords, maxBytes = 6, 60
	for _, statement := range statements {
		for text := range strings.FieldsFuncSeq(getConjunctionReplacer().Replace(statement), func(r rune) bool {
			return strings.ContainsRune(",;:()[]\"“”—–?!`*|<>，。、；：（）「」", r)
		}) {
			fields := strings.Fields(strings.Trim(text, "'. "))
			if n := len(fields); n == 0 || n > maxWords || len(text) > maxBytes ||
				slices.ContainsFunc(fields, isBoilerplateWord) {
				continue
			}
			if first := fields[0]; len(first) > 1 && first[1:] == strings.ToLower(first[1:]) {
				fields[0] = strings.ToLower(first)
			}
			phrases = append(phrases, strings.Join(fields, " "))
		}
	}
	return phrases
}

// isBoilerplateWord reports whether word is part of a phrase such as "the user asks", which describes no task.
func isBoilerplateWord(word string) bool {
	return slices.Contains([]string{"user", "users", "asks", "asked", "wants", "needs", "says", "mentions", "you",
		"skill", "this"}, strings.ToLower(word))
}
