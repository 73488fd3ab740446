package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"

	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/intent"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/prompt"
)

// promptRow is a prompt with the agent's previous message.
type promptRow struct{ Text, Reply string }

func (row promptRow) parsePrompt() intent.PromptText {
	return prompt.AnalyzeTurn(row.Text, row.Reply).GetIntentText()
}

// writePromptFeatures reads prompts, and writes the prompt classifier's input for each.
func writePromptFeatures(weights *model.Weights, in *json.Decoder, out io.Writer) error {
	return decodeEach(in, func(row promptRow) error {
		return writeClassifierInput(out, row.parsePrompt().ExtractFeatures(weights.Vectors))
	})
}

// writeSkillFeatures reads skills, and writes the skill classifier's input for each.
func writeSkillFeatures(weights *model.Weights, in *json.Decoder, out io.Writer) error {
	analyzer := index.NewAnalyzer(weights)
	return decodeEach(in, func(row skillRow) error {
		analyzer.Analyze(row.parseSkill())
		return writeClassifierInput(out, analyzer.IntentFeatures())
	})
}

// writeClassifierInput writes the sparse and dense counts, the sparse (key, value) pairs and the dense values, in 32
// bits each.
func writeClassifierInput(out io.Writer, features *model.Features) error {
	counts := []uint32{uint32(len(features.Sparse)), uint32(len(features.Dense))}
	return errors.Join(
		binary.Write(out, binary.LittleEndian, counts),
		binary.Write(out, binary.LittleEndian, features.Sparse),
		binary.Write(out, binary.LittleEndian, features.Dense),
	)
}
