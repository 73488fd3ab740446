package skill

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/tokenize"
)

// WeightedWord is a word with its term weight in a text.
type WeightedWord struct {
	tokenize.Word
	Weight float32
}

// WeighWords returns the distinct content words of text, in descending order of weight.
func WeighWords(text string) []WeightedWord { return weighTexts(weightedText{text, 1}) }

type weightedText struct {
	text   string
	weight float64
}

func weighTexts(texts ...weightedText) []WeightedWord {
	var analyzer tokenize.Analyzer
	var frequencies []float64
	for _, t := range texts {
		ids := analyzer.Append(nil, t.text)
		frequencies = append(frequencies, make([]float64, len(analyzer.Words)-len(frequencies))...)
		for _, id := range ids {
			frequencies[id] += t.weight
		}
	}
	var weighted []WeightedWord
	for id, word := range analyzer.Words {
		if word.Kind == tokenize.Plain && strings.Trim(word.Surface, "0123456789") != "" && len(word.Surface) > 1 ||
			word.Kind == tokenize.Pair {
			weight := math.Sqrt(frequencies[id]) * ComputeRarity(word)
			weighted = append(weighted, WeightedWord{word, float32(weight)})
		}
	}
	slices.SortStableFunc(weighted, func(a, b WeightedWord) int { return cmp.Compare(b.Weight, a.Weight) })
	return weighted
}

// ComputeRarity returns how discriminative word is in the embedded model's corpus.
func ComputeRarity(word tokenize.Word) float64 {
	switch row := model.ShippedVectors().Find(word.Term); {
	case row != nil:
		return math.Sqrt(float64(row.IDF() * row.Weight()))
	case word.Kind == tokenize.Pair:
		return 0.8 // most unknown pairs straddle two words
	}
	return 2
}
