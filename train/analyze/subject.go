package main

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/prompt"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/skill"
)

// library is the skills of one job.
type library struct {
	Skills []skillRow
	Form   string // one of FORMS in subject_jobs.py
}

// subjectJob is a library, and requests to describe against parts of it.
type subjectJob struct {
	library
	Requests []struct {
		Text         string
		Only, Hidden []index.ID
	}
}

// writeSubjectFeatures reads jobs. It writes the pool's size and the number of features, then for each request one row
// per pool slot: the skill's index in the job or -1, and its features.
func writeSubjectFeatures(weights *model.Weights, in *json.Decoder, out io.Writer) error {
	if err := binary.Write(out, binary.LittleEndian, []float32{rank.PoolSize, rank.FeatureCount}); err != nil {
		return err
	}
	analyzer := index.NewAnalyzer(weights)
	return decodeEach(in, func(j subjectJob) error {
		library := j.buildIndex(analyzer)
		for _, request := range j.Requests {
			scope := rank.Scope{Only: request.Only, Hidden: map[index.ID]bool{}}
			for _, id := range request.Hidden {
				scope.Hidden[id] = true
			}
			search := rank.NewSearch(library, weights, prompt.Analyze(request.Text).Subject)
			var rows [rank.PoolSize]struct {
				id       float32
				features rank.Features
			}
			pool := search.BuildPool(scope)
			candidates := pool.Candidates
			for i := range rows {
				rows[i].id = -1
				if i < len(candidates) {
					rows[i].id = float32(candidates[i].ID)
					rows[i].features = pool.ComputeFeatures(candidates[i].ID)
				}
			}
			search.Close()
			if _, err := out.Write(mmapfile.Cast[byte](rows[:])); err != nil {
				return err
			}
		}
		return nil
	})
}

func (j *library) buildIndex(analyzer *index.Analyzer) *index.Library {
	docs := make([]*index.Doc, len(j.Skills))
	for i, row := range j.Skills {
		parsed := row.parseSkill()
		switch j.Form {
		case "tool":
			parsed = skill.NewFromTool("", parsed.Name, parsed.Description, "")
		case "brief":
			row.Text = strings.TrimSuffix(row.Text, parsed.Body) + parsed.Body[:min(len(parsed.Body), 500)]
			parsed = row.parseSkill()
		case "header":
			parsed.Body = ""
			parsed.Outline = skill.Outline{}
		}
		docs[i] = analyzer.Analyze(parsed)
	}
	segment := index.Read(mmapfile.NewInMemory(func(w *mmapfile.Writer) { index.Write(w, docs) }))
	return index.NewLibrary([]*index.Segment{segment}, slices.Repeat([]bool{true}, len(docs)))
}
