package app

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/trust"
)

// ManualOnlyPolicy selects whether OpenSkill serves a skill that only the user may invoke.
type ManualOnlyPolicy int

// The values of ManualOnlyPolicy.
const (
	RejectManualOnly ManualOnlyPolicy = iota
	AllowManualOnly
)

// ErrManualOnly is the error of OpenSkill for a manual-only skill under RejectManualOnly.
var ErrManualOnly = errors.New("the skill is manual-only")

// BlockedError is the error of OpenSkill for a skill that fails a visibility check.
type BlockedError struct {
	SkillName string
	State     string // of the failed check, such as "unlisted" or "withheld"
	Reason    string
	Fix       string
}

func (e *BlockedError) Error() string {
	return fmt.Sprintf("skill %s is not available: %s", e.SkillName, e.Reason)
}

// ServedSkill is a skill that passed the visibility checks.
type ServedSkill struct {
	*catalog.Entry
	// Files lists and reads the skill's files. A read fails if the content differs from what was scanned.
	Files trust.Assessment
}

// OpenSkill checks that entry may be served in view, whose scope must be router.ExposeContent.
// The servers read a skill's text only through its result. The error is a *BlockedError or ErrManualOnly.
func OpenSkill(view *router.View, entry *catalog.Entry, manualOnly ManualOnlyPolicy) (ServedSkill, error) {
	if visibility := view.CheckVisibility(entry); !visibility.IsVisibleByName() {
		return ServedSkill{}, &BlockedError{
			SkillName: entry.Name,
			State:     visibility.State(),
			Reason:    visibility.Block.Reason,
			Fix:       visibility.Block.Fix,
		}
	}
	if entry.ManualOnly != "" && manualOnly != AllowManualOnly {
		return ServedSkill{}, ErrManualOnly
	}
	return ServedSkill{Entry: entry, Files: view.CheckTrust(entry)}, nil
}

// MainFile returns the name of the skill's SKILL.md, in the letter case that it has on disk.
func (s ServedSkill) MainFile() string {
	if s.Path == "" {
		return skill.FileName
	}
	return filepath.Base(s.Path)
}

// ReadInstructions reads and parses the main file. It returns the description and the text after the frontmatter.
func (s ServedSkill) ReadInstructions() (description, instructions string, err error) {
	content, err := s.Files.Read(s.MainFile())
	if err != nil {
		return "", "", err
	}
	parsed := skill.Parse(s.DirName, textfile.Decode(content))
	return parsed.Description, parsed.Body, nil
}
