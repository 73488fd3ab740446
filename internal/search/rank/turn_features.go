package rank

import (
	"slices"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// Features of one document for one turn, grouped as turnSignals reports them. Changing this list means training again.
// A feature that ends in Gap is the one before it, less its highest value among the candidates.
const (
	turnSubject = iota
	turnSubjectGap
	turnCosine
	turnCosineGap
	turnBM25
	turnNameCovered
	turnSoftNameCovered
	turnDescriptionCosine
	turnStatementCosine
	turnPhraseCovered
	turnPhraseCosine
	turnHeaderShare
	turnBodyScore

	turnMatch
	turnMatchGap
	turnGeneralMatch
	turnGeneralMatchGap
	turnBroadMatch
	turnBroadMatchGap
	turnIntentCosine
	turnIntentCosineGap
	turnFirstProduct // each intent's score in the prompt times its score in the skill
)

const (
	turnGeneral = turnFirstProduct + intent.Count + iota
	turnBroad
	turnSkillPeak
	turnSkillSum

	turnTechnologyInName
	turnTechnologyInDescription
	turnOtherTechnology

	turnReplyCosine
	turnFilesCosine
	turnLoadedMatch
	turnLoadedSimilarity
	turnIsFirst
	turnIndex

	turnPromptPeak
	turnPromptSum
	turnLength
	turnIsQuestion
	turnHasFailure
	turnLibrarySize
	TurnFeatureCount
)

// TurnFeatures is the turn network's input for one candidate.
type TurnFeatures [TurnFeatureCount]float32

// gapFeatures lists the features that a Gap follows.
var gapFeatures = [...]int{turnSubject, turnCosine, turnMatch, turnGeneralMatch, turnBroadMatch, turnIntentCosine}

// extractTurnFeatures leaves the gaps at 0.
func (p *Pool) extractTurnFeatures(c Candidate) (f TurnFeatures) {
	e := p.search.extractFeatures(c.ID)
	turn := p.search.turn
	f[turnSubject] = float32(max(c.SubjectLogit, -12))
	f[turnCosine] = e.features[embeddingCosine]
	for i, feature := range [...]int{bm25Fraction, nameCovered, softNameCovered, descriptionCosine, statementCosine,
		phraseCovered, phraseCosine, headerFraction, bodyScore} {
		f[turnBM25+i] = e.features[feature]
	}

	traits := e.profile.Traits
	skill := traits.Scores()
	for i, score := range turn.intents {
		f[turnFirstProduct+i] = score * skill[i]
		f[turnMatch] += f[turnFirstProduct+i]
		f[turnPromptSum] += score
		f[turnSkillSum] += skill[i]
	}
	f[turnGeneral] = traits.General()
	f[turnBroad] = traits.Broad()
	f[turnGeneralMatch] = f[turnMatch] * f[turnGeneral]
	f[turnBroadMatch] = f[turnMatch] * f[turnBroad]
	f[turnIntentCosine] = computeIntentCosine(&turn.intents, &skill)
	f[turnSkillPeak] = findMax(skill[:])
	f[turnPromptPeak] = findMax(turn.intents[:])

	turn.matchTechnologies(&f, &e.profile)
	f[turnReplyCosine] = turn.reply.Cosine(e.embedding)
	f[turnFilesCosine] = turn.files.Cosine(e.embedding)
	for i := range turn.loaded {
		f[turnLoadedMatch] = vector.MaxNonNegative(f[turnLoadedMatch], turn.intents.Dot(&turn.loaded[i]))
		f[turnLoadedSimilarity] = vector.MaxNonNegative(f[turnLoadedSimilarity],
			computeIntentCosine(&skill, &turn.loaded[i]))
	}
	f[turnIsFirst] = boolToFloat(turn.index == 0)
	f[turnIndex] = log(1 + float32(min(turn.index, maxTurnIndex)))

	f[turnLength] = p.shared[requestLength]
	f[turnIsQuestion] = p.shared[isQuestion]
	f[turnHasFailure] = boolToFloat(turn.hasFailure)
	// The best of many skills matches better by chance. Up to a typical library, size makes no difference.
	f[turnLibrarySize] = max(p.shared[librarySize]-log(typicalLibrarySize), 0)
	return f
}

const typicalLibrarySize = 150

// computeIntentCosine is damped, so that two vectors of noise are not similar.
func computeIntentCosine(a, b *intent.Scores) float32 {
	return a.Dot(b) / (sqrt(a.Dot(a)) + 0.1) / (sqrt(b.Dot(b)) + 0.1)
}

// matchTechnologies compares the project's technologies with the terms of a skill's name and description.
func (t *turnQuery) matchTechnologies(f *TurnFeatures, profile *index.Profile) {
	// A general skill does not fit a project better for having a dependency's name among its words.
	specificity := 1 - profile.Traits.General()
	isInName := false
	for i := range profile.Clauses {
		clause := &profile.Clauses[i]
		if clause.Kind != index.Name && clause.Kind != index.Statement {
			continue
		}
		for _, token := range profile.Tokens(clause) {
			if _, found := slices.BinarySearch(t.technologies, token.Term); found {
				isInName = isInName || clause.Kind == index.Name
				f[turnTechnologyInDescription] = specificity
			}
		}
	}
	f[turnTechnologyInName] = specificity * boolToFloat(isInName)
	f[turnOtherTechnology] = boolToFloat(profile.Traits.NamesTechnology && !isInName && len(t.technologies) > 0)
}
