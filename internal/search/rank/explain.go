package rank

import (
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
)

// Signal is one feature group's contribution to a document's log-odds.
type Signal struct {
	Name  string  `json:"signal"`
	Value float64 `json:"value"`
}

// featureGroup is the features from the previous group's end up to end, which one Signal reports.
type featureGroup struct {
	name string
	end  int
}

var subjectSignals = [...]featureGroup{
	{"shared words", nameCovered},
	{"name, phrases and word pairs", embeddingCosine},
	{"meaning", exclusionOnlyFraction},
	{"exclusion clauses", ownFeatureCount},
	{"lead over other skills", descriptionLength},
	{"kind of request and library", FeatureCount},
}

var turnSignals = [...]featureGroup{
	{"subject", turnMatch},
	{"intent", turnGeneral},
	{"general or specific skill", turnTechnologyInName},
	{"project technologies", turnReplyCosine},
	{"conversation", turnPromptPeak},
	{"kind of request and library", TurnFeatureCount},
}

// Explain splits a document's log-odds into signals, which add up to it.
func (p *Pool) Explain(id index.ID) []Signal {
	c := p.ScoreCandidate(id)
	if p.mode == ByTurn {
		features := p.ComputeTurnFeatures(c)
		return computeSignals(p.search.weights.Turn, features[:], turnSignals[:])
	}
	features := p.ComputeFeatures(id)
	signals := computeSignals(p.search.weights.Subject, features[:], subjectSignals[:])
	if c.Logit != c.SubjectLogit {
		signals = append(signals, Signal{"intent", c.Logit - c.SubjectLogit})
	}
	return signals
}

func computeSignals(network *model.Network, features []float32, groups []featureGroup) []Signal {
	signals := []Signal{{"typical candidate", float64(network.AttributeFeatures(features))}}
	start := 0
	for _, group := range groups {
		signal := Signal{Name: group.name}
		for _, value := range features[start:group.end] {
			signal.Value += float64(value)
		}
		signals = append(signals, signal)
		start = group.end
	}
	return signals
}
