package host

import (
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
)

// Header is the fields that a host parses from a skill's frontmatter.
type Header struct {
	Name        string // in a Skill, the name that the host's model and settings use
	Description string
	Notes       []Finding

	AliasName    string
	IsFromBody   bool     // the description is the first line of the body
	Restriction  *Finding // a frontmatter field that hides the skill from the model
	Requirements *frontmatter.Requirements
}

// HeaderProblem is a difference between one host's reading of a frontmatter and its author's intent.
type HeaderProblem struct {
	Host    string // the host's title
	Message string
	Fix     string
	Line    int
	Dropped bool // the host skips the skill
}

// ListHeaderProblems returns what each verified host among descriptors would drop or misread in the SKILL.md at path.
func ListHeaderProblems(descriptors []Descriptor, path string) (problems []HeaderProblem) {
	file := readFile(path, nil)
	for _, descriptor := range descriptors {
		if descriptor.VerifiedVersion == "" || file.Err != nil {
			continue
		}
		header, stop := descriptor.parseFrontmatter(file)
		if stop != nil {
			header.Notes = []Finding{*stop}
		}
		for _, f := range header.Notes {
			problems = append(problems, HeaderProblem{descriptor.Title, f.Reason, f.Fix, f.Line, stop != nil})
		}
	}
	return problems
}

// parseFrontmatter reads file with the host's dialect. The Finding says why the host does not load the skill.
func (d Descriptor) parseFrontmatter(file *File) (Header, *Finding) {
	fields, problem := d.Dialect(&file.document)
	header := Header{
		Name:         fields.Name,
		Description:  fields.Description,
		IsFromBody:   fields.IsFromBody,
		Restriction:  convertProblem(StepAutomatic, fields.Restriction),
		Requirements: fields.Requirements,
	}
	for _, warning := range fields.Warnings {
		header.Notes = append(header.Notes, *convertProblem(StepParsed, &warning))
	}
	return header, convertProblem(StepParsed, problem)
}

// convertProblem returns problem as a Finding at step, or nil if problem is nil.
func convertProblem(step string, problem *frontmatter.Problem) *Finding {
	if problem == nil {
		return nil
	}
	return &Finding{Step: step, State: problem.Code, Reason: problem.Message, Fix: problem.Fix, Line: problem.Line}
}

// NewInvalidFinding returns the finding for a file that the host rejects. line is 0 if no line is at fault.
func NewInvalidFinding(line int, reason, fix string) *Finding {
	return &Finding{Step: StepParsed, State: Invalid, Reason: reason, Fix: fix, Line: line}
}
