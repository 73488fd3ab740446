package main

import (
	"encoding/binary"
	"encoding/json"
	"io"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/search/tokenize"
	"github.com/skillroute/skillroute/internal/skill"
)

// writeTerms reads texts. It writes a JSON line of the distinct words, then, as 32-bit integers,
// each text's length and word numbers.
func writeTerms(in *json.Decoder, out io.Writer) error {
	var analyzer tokenize.Analyzer
	var ids []tokenize.ID
	if err := decodeEach(in, func(text string) error {
		start := len(ids)
		ids = analyzer.Append(append(ids, 0), text)
		ids[start] = tokenize.ID(len(ids) - start - 1)
		return nil
	}); err != nil {
		return err
	}
	if err := json.NewEncoder(out).Encode(analyzer.Words); err != nil {
		return err
	}
	return binary.Write(out, binary.LittleEndian, ids)
}

type skillRow struct{ Name, Text string }

func (row skillRow) parseSkill() *skill.Skill {
	return skill.Parse(row.Name, textfile.Decode([]byte(row.Text)))
}

// writeParsedSkills reads skills, and writes each one's clauses and outline as a JSON line.
func writeParsedSkills(in *json.Decoder, out io.Writer) error {
	return decodeEach(in, func(row skillRow) error {
		parsed := row.parseSkill()
		parsed.Frontmatter = nil
		return json.NewEncoder(out).Encode(parsed)
	})
}
