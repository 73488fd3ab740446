package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// The values of Step.Action.
const (
	Create = "create"
	Modify = "change"
	Remove = "remove"
)

// Step is the planned change to one file.
type Step struct {
	Path     string
	Action   string // "" if the file is unchanged
	Link     string // the target of a new symlink
	Applied  []Change
	Reverted []Change
	Skipped  []string // messages about unmanaged or edited content that is preserved

	edit          Edit
	before, after []byte
	existed       bool
	old, next     *record // next has no owners once no managed content remains
}

// planStep reads the file at edit.Path and computes the step that makes the content managed by owner match edit.
func planStep(owner string, edit Edit) (s *Step, err error) {
	s = &Step{Path: edit.Path, edit: edit}
	if s.old, err = loadRecord(getRecordPath(edit.Path)); err != nil {
		return nil, err
	}
	if s.old == nil {
		s.next = &record{
			Path:        edit.Path,
			BoundaryDir: edit.BoundaryDir,
			Since:       time.Now(),
			Format:      edit.Format,
			Link:        edit.Link != "",
		}
	} else {
		s.next = new(*s.old)
	}
	s.next.Version = recordVersion
	s.next.BoundaryDir = cmp.Or(s.next.BoundaryDir, edit.BoundaryDir)
	if err := s.readFile(); err != nil {
		return nil, err
	}
	if s.next.Format == "" {
		err = s.planWholeFile(owner)
	} else {
		err = s.planEntries(owner)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Path, err)
	}
	if s.Action != "" && !s.next.Link {
		if info, err := os.Stat(s.Path); err == nil && info.Mode()&0o200 == 0 {
			return nil, fmt.Errorf("%s is read-only", s.Path)
		}
	}
	return s, nil
}

func (s *Step) readFile() (err error) {
	written := s.Path
	if s.next.Link {
		written = filepath.Dir(s.Path)
	}
	if top := s.next.BoundaryDir; top != "" {
		resolved, err := fsutil.ResolveWriteTarget(written)
		realTop, topErr := fsutil.ResolveWriteTarget(top)
		if err := errors.Join(err, topErr); err != nil {
			return err
		}
		if !confine.IsInWorkTree(realTop, resolved) {
			return fmt.Errorf("%s leads out of the project through a link", s.Path)
		}
	}
	if s.next.Link {
		target, _ := os.Readlink(s.Path)
		s.before = []byte(target)
		_, err = os.Lstat(s.Path)
	} else {
		s.before, err = textfile.ReadBytes(s.Path, maxFileBytes)
	}
	s.existed = err == nil
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s *Step) isUnmodified() bool {
	return slices.Contains(s.next.UnmodifiedDigests, fsutil.ComputeDigest(s.before))
}

func (s *Step) setContent(content []byte) {
	s.after = content
	if !s.existed {
		s.Action = Create
	} else if !bytes.Equal(content, s.before) {
		s.Action = Modify
	}
}

func (s *Step) planWholeFile(owner string) error {
	requested := s.edit.Content
	if s.edit.Link != "" {
		requested = []byte(s.edit.Link)
		s.Link = s.edit.Link
	}
	edited := s.existed && !s.isUnmodified()
	unmanaged := edited && (s.old == nil || s.next.Link)
	s.next.Owner = ""
	switch {
	case requested == nil && !s.existed, unmanaged && bytes.Equal(requested, s.before):
	case requested == nil && !edited:
		s.Action = Remove
	case requested == nil:
		s.Skipped = append(s.Skipped, "it was edited after we wrote it")
		if !unmanaged {
			s.next.Owner = owner // a later run must still recognize the file
		}
	case unmanaged:
		return errors.New("something that skillroute did not write is in the way")
	default:
		s.next.Owner = owner
		s.next.UnmodifiedDigests = []string{fsutil.ComputeDigest(requested)}
		if edited && !bytes.Equal(requested, s.before) {
			s.preserveEdits()
		} else {
			s.setContent(requested)
		}
	}
	return nil
}

func (s *Step) preserveEdits() {
	s.Skipped = append(s.Skipped, "your edits; delete the file to have it generated again")
	if s.edit.Repair != nil {
		s.setContent(s.edit.Repair(s.before))
	}
}

func (s *Step) planEntries(owner string) error {
	if !s.existed {
		s.next.Entries = nil
		s.next.CreatedPaths = nil
		s.next.Backup = ""
	} else if s.old == nil {
		s.next.Backup = getBackupName(s.Path, "original")
	}
	text := textfile.NewEditable(s.before)
	doc, err := configedit.Parse(s.next.Format, text.Text)
	if err != nil {
		return err
	}
	if err := s.reconcileEntries(owner, doc); err != nil {
		return err
	}
	// Restoring the backup would discard a transferred value.
	isUnmodified := (s.old == nil || !s.existed || s.isUnmodified()) && len(filterByMode(s.Applied, modeTransfer)) == 0
	if len(s.Applied)+len(s.Reverted) == 0 {
		return nil
	}
	if _, err := configedit.Parse(s.next.Format, doc.String()); err != nil {
		return fmt.Errorf("the edit would break the file: %w", err)
	}
	s.setContent(text.Encode(doc.String()))
	switch {
	case len(s.next.Entries) > 0:
	case s.next.Backup == "" && doc.Empty():
		s.Action = Remove
	case s.next.Backup != "" && isUnmodified:
		// If the backup is unreadable, the document with its entries reverted is written.
		if original, err := textfile.ReadBytes(filepath.Join(BackupDir(), s.next.Backup), maxFileBytes); err == nil {
			s.setContent(original)
		}
	}
	s.next.UnmodifiedDigests = nil
	if isUnmodified {
		s.next.UnmodifiedDigests = []string{fsutil.ComputeDigest(s.after)}
	}
	return nil
}
