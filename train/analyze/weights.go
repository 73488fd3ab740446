package main

import (
	"os"

	"github.com/skillroute/skillroute/internal/search/model"
)

// weightFiles has the paths of the models that override the shipped ones. An empty path keeps the shipped model.
type weightFiles struct{ Subject, PromptIntents, SkillIntents string }

func (f weightFiles) loadWeights() (*model.Weights, error) {
	weights := *model.Shipped()
	for _, file := range []struct {
		path  string
		apply func([]byte)
	}{
		{f.Subject, func(content []byte) { weights.Subject = model.NewNetwork(content) }},
		{f.PromptIntents, func(content []byte) { weights.PromptIntents = model.NewClassifier(content) }},
		{f.SkillIntents, func(content []byte) { weights.SkillIntents = model.NewClassifier(content) }},
	} {
		if file.path == "" {
			continue
		}
		content, err := os.ReadFile(file.path)
		if err != nil {
			return nil, err
		}
		file.apply(content)
	}
	return &weights, nil
}
