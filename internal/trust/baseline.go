package trust

import (
	"encoding/json"
	"slices"
)

// Baseline lists findings to suppress in reports. It does not approve a skill.
type Baseline struct {
	Version  int             `json:"version"`
	Findings []baselineEntry `json:"findings"`
}

// baselineEntry identifies a finding without its text, which would make the baseline file itself a finding.
type baselineEntry struct {
	Skill       string `json:"skill"`
	Rule        string `json:"rule"`
	File        string `json:"file"`
	Fingerprint string `json:"fingerprint"`
}

func newBaselineEntry(skill string, f Finding) baselineEntry {
	return baselineEntry{skill, f.Rule, f.File, f.Fingerprint()}
}

// ReadBaseline reads a file in the format of MarshalBaseline.
func ReadBaseline(path string) (*Baseline, error) {
	b := &Baseline{}
	return b, readVersioned(path, "baseline", b, func() (int, bool) { return b.Version, b.Findings != nil })
}

// MarshalBaseline returns a baseline file that lists every finding of the skills.
func MarshalBaseline(skills []NamedAssessment) ([]byte, error) {
	b := Baseline{fileVersion, []baselineEntry{}}
	for _, skill := range skills {
		for _, finding := range skill.Findings {
			b.Findings = append(b.Findings, newBaselineEntry(skill.Name, finding))
		}
	}
	content, err := json.MarshalIndent(b, "", "  ")
	return append(content, '\n'), err
}

// NewFilter returns a function that returns a skill's findings without those in the baseline. Each entry suppresses one
// finding, so a second copy of a listed line is reported.
func (b *Baseline) NewFilter() func(NamedAssessment) []Finding {
	remaining := map[baselineEntry]int{}
	for _, entry := range b.Findings {
		remaining[entry]++
	}
	return func(skill NamedAssessment) []Finding {
		return slices.DeleteFunc(slices.Clone(skill.Findings), func(f Finding) bool {
			remaining[newBaselineEntry(skill.Name, f)]--
			return remaining[newBaselineEntry(skill.Name, f)] >= 0
		})
	}
}
