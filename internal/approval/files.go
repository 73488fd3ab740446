package approval

import (
	"context"
	"fmt"

	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/trust"
)

// SaveBaseline writes the findings of skills to the file at path, and returns their number.
func SaveBaseline(path string, skills []Skill) (findingCount int, err error) {
	var assessments []trust.NamedAssessment
	for _, s := range skills {
		assessments = append(assessments, s.NamedAssessment)
		findingCount += len(s.Findings)
	}
	content, err := trust.MarshalBaseline(assessments)
	if err != nil {
		return 0, err
	}
	return findingCount, replaceManagedFile(path, content, "findings")
}

// ApplyBaseline removes from skills the findings that the file at path lists, and returns their number.
func ApplyBaseline(path string, skills []Skill) (removedCount int, err error) {
	baseline, err := trust.ReadBaseline(path)
	if err != nil {
		return 0, err
	}
	filter := baseline.NewFilter()
	for i, s := range skills {
		skills[i].Findings = filter(s.NamedAssessment)
		removedCount += len(s.Findings) - len(skills[i].Findings)
	}
	return removedCount, nil
}

// Export returns the approvals of skills in the format of --approvals, and their number.
func Export(ctx context.Context, r *router.Router, view *router.View) (content []byte, approvalCount int, err error) {
	if err := extendApprovals(ctx, r, view); err != nil {
		return nil, 0, err
	}
	return r.Gate().Export(ctx)
}

// SaveExport writes the content that Export returned to the file at path.
func SaveExport(path string, content []byte) error {
	return replaceManagedFile(path, content, "approvals")
}

// extendApprovals records the full digest of each skill whose approval does not cover its indirect files. Such an
// approval depends on this machine's file timestamps, and so would not be valid on another.
func extendApprovals(ctx context.Context, r *router.Router, view *router.View) error {
	skills, err := AssessSkills(view, nil)
	if err != nil {
		return err
	}
	var partial []trust.NamedAssessment
	for _, s := range skills {
		if s.State == trust.Approved && s.ApprovedDigest != s.Digest {
			partial = append(partial, s.NamedAssessment)
		}
	}
	if len(partial) == 0 {
		return nil
	}
	return r.Gate().Approve(ctx, partial...)
}

// replaceManagedFile writes content to path, unless path is an existing file without the top-level JSON key.
func replaceManagedFile(path string, content []byte, key string) error {
	if err := confine.CheckWriteTarget(path); err != nil {
		return err
	}
	if !trust.IsReplaceable(path, key) {
		return fmt.Errorf("%s exists and is another kind of file; name a new one", path)
	}
	return textfile.Replace(path, content, 0o644)
}
