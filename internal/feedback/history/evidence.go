package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/search/intent"
)

// Log-odds per unit of log(1 + count). "Similar" counts weigh each event by how similar its prompt's intents were.
// An agent loads most of what it is told to, so a followed suggestion is weak evidence. The first ignored
// suggestion does not count.
const (
	similarUnpromptedWeight = 1.3
	anyUnpromptedWeight     = 0.7
	similarFollowedWeight   = 0.1
	similarIgnoredWeight    = -1.5
	anyIgnoredWeight        = -0.9
)

// A skill that is ignored more than toleratedIgnores times, plus twice for each load, also loses
// persistentIgnoreWeight for each further time. That silences even a clear match.
const (
	toleratedIgnores       = 3
	persistentIgnoreWeight = -0.5
)

// maxLoads is the count to which more loads of one kind are scaled down. Otherwise a skill that is used every day
// would be suggested for every prompt.
const maxLoads = 6

// An event counts half after halfLifeDays, and otherProjectWeight as much in another project.
const (
	halfLifeDays       = 90
	otherProjectWeight = 0.5
)

// counts is the weighted number of one skill's events, by Kind.
type counts struct{ any, similar [Unprompted + 1]float64 }

// Evidence is what the history says about each skill for one prompt, by index.HashName its name.
type Evidence map[uint32]*counts

// Weigh sums up events for a prompt with the given intents in project.
func Weigh(events []Event, project string, intents intent.Sketch, now time.Time) Evidence {
	evidence := Evidence{}
	projectHash, today := hashProject(project), toDay(now)
	for _, event := range events {
		kind := event.kind &^ importedFlag
		if kind > Unprompted {
			continue
		}
		weight := math.Exp2(-max(float64(today)-float64(event.day), 0) / halfLifeDays)
		if event.project != projectHash {
			weight *= otherProjectWeight
		}
		sums := evidence[event.skill]
		if sums == nil {
			sums = new(counts)
			evidence[event.skill] = sums
		}
		sums.any[kind] += weight
		sums.similar[kind] += weight * intents.Similarity(event.intents)
	}
	return evidence
}

// LogOdds returns what to add to a skill's log-odds.
func (e Evidence) LogOdds(skill uint32) float64 {
	sums := e[skill]
	if sums == nil {
		return 0
	}
	countIgnored := func(byKind [Unprompted + 1]float64) float64 {
		return max(byKind[Suggested]-byKind[Followed], 0)
	}
	excess := countIgnored(sums.similar) - toleratedIgnores - 2*(sums.similar[Followed]+sums.similar[Unprompted])
	scale := func(kind Kind) float64 { return maxLoads / max(sums.any[kind], maxLoads) }
	return persistentIgnoreWeight*max(excess, 0) +
		similarUnpromptedWeight*math.Log1p(scale(Unprompted)*sums.similar[Unprompted]) +
		anyUnpromptedWeight*math.Log1p(scale(Unprompted)*sums.any[Unprompted]) +
		similarFollowedWeight*math.Log1p(scale(Followed)*sums.similar[Followed]) +
		similarIgnoredWeight*math.Log(max(countIgnored(sums.similar), 1)) +
		anyIgnoredWeight*math.Log(max(countIgnored(sums.any), 1))
}

// ListFavoured returns the few skills that the evidence raises most, to be scored even if retrieval missed them.
func (e Evidence) ListFavoured() []uint32 {
	const maxFavoured, minLogOdds = 3, 1
	skills := slices.DeleteFunc(slices.Sorted(maps.Keys(e)), func(skill uint32) bool { return e.LogOdds(skill) < minLogOdds })
	slices.SortStableFunc(skills, func(a, b uint32) int { return cmp.Compare(e.LogOdds(b), e.LogOdds(a)) })
	return skills[:min(len(skills), maxFavoured)]
}
