package intent

import (
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/search/vector"
)

// SkillField is one section of a skill: its first terms without stop words, and its embedding.
type SkillField struct {
	Terms     []tokenize.Term
	Embedding vector.Packed
}

// SkillText is what the skill classifier reads.
type SkillText struct{ Name, Description, Outline, Body SkillField }

// MaxFieldTerms is the maximum number of terms in a SkillField.
const MaxFieldTerms = 100

// openingTerms is how many of a description's terms also count as its opening.
const openingTerms = 8

// ExtractFeatures replaces the content of features with the skill classifier's input.
func (s *SkillText) ExtractFeatures(features *model.Features) {
	features.Sparse = features.Sparse[:0]
	skillName.appendNGrams(features, s.Name.Terms, true, 0.6)
	skillDescription.appendNGrams(features, s.Description.Terms, true, 1)
	skillOpening.appendNGrams(features, s.Description.Terms[:min(len(s.Description.Terms), openingTerms)], false, 0.5)
	skillOutline.appendNGrams(features, s.Outline.Terms, false, 0.5)
	skillBody.appendNGrams(features, s.Body.Terms, false, 0.5)
	// A broad skill tends to have a short name.
	nameLength := tokenize.Term(min(len(s.Name.Terms), 5))
	features.Sparse = append(features.Sparse,
		model.SparseFeature{Key: skillNameLength.hashNGram(0, nameLength), Value: 0.25})

	features.Dense = features.Dense[:0]
	for _, field := range [...]*SkillField{&s.Name, &s.Description, &s.Outline, &s.Body} {
		var sum vector.Sum
		sum.Add(&field.Embedding, 0.6)
		features.Dense = append(features.Dense, sum[:]...)
	}
}

// Skill is the skill classifier's output, with each score scaled to a byte for the index.
type Skill struct {
	intents        [Count]uint8
	general, broad uint8
}

// ClassifySkill runs classifier on the features of a SkillText.
func ClassifySkill(classifier *model.Classifier, features *model.Features) (skill Skill) {
	scores := classifier.Classify(features)
	quantize := func(class int) uint8 { return uint8(float32(scores[class]*255) + 0.5) }
	for class := range Count {
		skill.intents[class] = quantize(class)
	}
	skill.general = quantize(Count)
	skill.broad = quantize(Count + 1)
	return skill
}

// Scores returns the kinds of work that the skill is for.
func (s *Skill) Scores() (scores Scores) {
	for i, value := range s.intents {
		scores[i] = float32(value) * (1.0 / 255)
	}
	return scores
}

// General is near 1 for a skill that works in any project, and near 0 for one tied to a technology, product or field.
func (s *Skill) General() float32 { return float32(s.general) / 255 }

// Broad is near 1 for a skill that suits almost every request of its main intent.
func (s *Skill) Broad() float32 { return float32(s.broad) / 255 }
