package main

import (
	"encoding/binary"
	"encoding/json"
	"io"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/search/vector"
	"github.com/skillroute/skillroute/internal/technology"
)

// turnJob is a library, and turns of conversations to describe against it.
type turnJob struct {
	library
	Turns []struct {
		promptRow
		Index        int
		Files        []string
		Only, Loaded []index.ID
	}
}

// writeTurnFeatures reads turn jobs, and writes the turn network's input in the format of writeSubjectFeatures.
func writeTurnFeatures(weights *model.Weights, in *json.Decoder, out io.Writer) error {
	header := []float32{rank.TurnPoolSize, float32(rank.TurnFeatureCount)}
	if err := binary.Write(out, binary.LittleEndian, header); err != nil {
		return err
	}
	// The scores are not written, so any network with the right number of inputs will do.
	weights.Turn = model.NewNetwork(make([]byte, 4*((vector.LayerWidth+2)*rank.TurnFeatureCount+2*vector.LayerWidth+1)))
	analyzer := index.NewAnalyzer(weights)
	return decodeEach(in, func(job turnJob) error {
		library := job.buildIndex(analyzer)
		for _, turn := range job.Turns {
			text := turn.parsePrompt()
			scope := rank.Scope{Only: turn.Only}
			search := rank.NewSearch(library, weights, text.Typed)
			search.SetTurn(rank.Turn{Text: text, Index: turn.Index, Files: turn.Files, Loaded: turn.Loaded,
				Technologies: technology.FromFiles(turn.Files)})
			pool := search.Rank(scope)
			pool.Rescore(scope, rank.ByTurn)
			var rows [rank.TurnPoolSize]struct {
				id       float32
				features rank.TurnFeatures
			}
			for i := range rows {
				rows[i].id = -1
			}
			for i, candidate := range pool.Candidates {
				rows[i].id = float32(candidate.ID)
				rows[i].features = pool.ComputeTurnFeatures(candidate)
			}
			search.Close()
			if _, err := out.Write(mmapfile.Cast[byte](rows[:])); err != nil {
				return err
			}
		}
		return nil
	})
}
