package lint

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// A pair's score is the mean of three cosine similarities: of the description embeddings, of the skill embeddings,
// and of the frontmatter's term vectors.
const (
	minOverlapScore = 0.42
	// A pair below either minimum is not scored.
	minTermCosine, minDescriptionCosine = 0.05, 0.25
	// maxOverlapsPerSkill prevents a quadratic number of warnings for many near-duplicates.
	maxOverlapsPerSkill = 3
	// maxPostings is the length limit of a posting list, which keeps the cost linear in the number of skills.
	maxPostings = 64
)

// skillPair is the indexes of two skills, and their overlap score.
type skillPair struct {
	a, b  int
	score float64
}

// posting is the index of a skill that contains a term, and the term's weight in it.
type posting struct {
	skill  int
	weight float32
}

// buildPostings returns, for each term, the skills in which it has the highest weights.
func buildPostings(terms []termVector) map[tokenize.Term][]posting {
	postings := map[tokenize.Term][]posting{}
	for i, vector := range terms {
		for _, t := range vector {
			postings[t.id] = append(postings[t.id], posting{i, t.weight})
		}
	}
	for id, all := range postings {
		if len(all) > maxPostings {
			slices.SortFunc(all, func(x, y posting) int {
				return cmp.Or(cmp.Compare(y.weight, x.weight), x.skill-y.skill)
			})
			postings[id] = all[:maxPostings]
		}
	}
	return postings
}

// indexByPhrase returns the skills that quote each trigger of several words.
func indexByPhrase(skills []*lintedSkill) map[string][]int {
	skillsByPhrase := map[string][]int{}
	for i, s := range skills {
		for _, phrase := range s.text.Phrases {
			phrase = tokenize.Fold(phrase)
			if strings.Contains(phrase, " ") && len(skillsByPhrase[phrase]) < maxPostings {
				skillsByPhrase[phrase] = append(skillsByPhrase[phrase], i)
			}
		}
	}
	return skillsByPhrase
}

// findClosestPairs returns the highest-scoring pairs of each skill, in descending order of score. Only skills that
// share a term or a trigger phrase are compared.
func findClosestPairs(library *index.Library, skills []*lintedSkill, terms []termVector) []skillPair {
	postings, skillsByPhrase := buildPostings(terms), indexByPhrase(skills)
	descriptions := make([]vector.Packed, len(skills))
	for i, s := range skills {
		descriptions[i] = library.Profile(s.ID).Clauses[index.Description].Packed
	}
	closest := make([][]skillPair, len(skills))
	parallel.For(len(skills), 16, func() func(int) {
		comparedWith := make([]int, len(skills)) // one more than the last skill that each was compared with
		shared := make([]float32, len(skills))
		return func(a int) {
			description, embedding := descriptions[a].ToQuery(), library.Embedding(skills[a].ID).ToQuery()
			compare := func(b int, sameTrigger bool) {
				if a == b || comparedWith[b] == a+1 {
					return
				}
				comparedWith[b] = a + 1
				cosine := description.Cosine(&descriptions[b])
				if cosine < minDescriptionCosine && !sameTrigger {
					return
				}
				score := float64(cosine+embedding.Cosine(library.Embedding(skills[b].ID))+
					terms[a].computeCosine(terms[b])) / 3
				// Two skills that quote one trigger compete for it, however else they differ.
				if score >= minOverlapScore || sameTrigger {
					closest[a] = append(closest[a], skillPair{min(a, b), max(a, b), min(max(score, 0), 1)})
				}
			}
			for _, phrase := range skills[a].text.Phrases {
				for _, b := range skillsByPhrase[tokenize.Fold(phrase)] {
					compare(b, true)
				}
			}
			for _, t := range terms[a] {
				for _, h := range postings[t.id] {
					shared[h.skill] += t.weight * h.weight
					if shared[h.skill] >= minTermCosine {
						compare(h.skill, false)
					}
				}
			}
			for _, t := range terms[a] {
				for _, h := range postings[t.id] {
					shared[h.skill] = 0
				}
			}
			closest[a] = selectTopPairs(skills, closest[a])
		}
	})
	// Each skill of a pair may have found it, with scores that differ by rounding.
	distinct := map[[2]int]skillPair{}
	for _, p := range slices.Concat(closest...) {
		distinct[[2]int{p.a, p.b}] = p
	}
	return slices.SortedFunc(maps.Values(distinct), compareByScore)
}

func compareByScore(x, y skillPair) int {
	return cmp.Or(cmp.Compare(y.score, x.score), x.a-y.a, x.b-y.b)
}

func selectTopPairs(skills []*lintedSkill, pairings []skillPair) (candidates []skillPair) {
	slices.SortFunc(pairings, compareByScore)
	for _, p := range pairings {
		if len(candidates) < maxOverlapsPerSkill && canCompete(skills[p.a], skills[p.b]) {
			candidates = append(candidates, p)
		}
	}
	return candidates
}
