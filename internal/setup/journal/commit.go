package journal

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// commitFile executes the step. It first saves a record that is valid both before and after the write, so that the next
// run can recover from a kill at any point.
func (s *Step) commitFile(records []*record) error {
	if s.old == nil && s.Action == "" {
		return nil
	}
	if s.old == nil {
		s.next.CreatedDirs = listCreatedDirs(s.Path, records)
	}
	target := s.Path
	if !s.next.Link {
		var err error
		if target, err = fsutil.ResolveWriteTarget(s.Path); err != nil {
			return err
		}
	}
	for _, path := range []string{target, getRecordPath(s.Path)} {
		textfile.RemoveStaleTempFiles(path) // these may be removed below, which does not clean up as Replace does
	}
	if s.Action != "" {
		if err := s.backUpFile(); err != nil {
			return err
		}
		if err := s.buildPendingRecord().saveRecord(); err != nil {
			return err
		}
		if err := s.writeTarget(target); err != nil {
			return err
		}
	}
	if len(s.next.listOwners()) > 0 {
		if s.Action == "" && bytes.Equal(encodeJSON(s.old), encodeJSON(s.next)) {
			return nil
		}
		return s.next.saveRecord()
	}
	for _, dir := range s.next.CreatedDirs {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // fails for a directory that is not empty
		}
	}
	return os.Remove(getRecordPath(s.Path))
}

func (s *Step) backUpFile() error {
	switch {
	case !s.existed || s.next.Link || s.old != nil &&
		slices.Contains(s.old.UnmodifiedDigests, fsutil.ComputeDigest(s.before)):
		return nil
	case s.old == nil:
		return saveBackup(s.next.Backup, s.before)
	}
	return saveBackup(getBackupName(s.Path, "latest"), s.before)
}

// buildPendingRecord returns a record that is valid whether or not the file is written.
func (s *Step) buildPendingRecord() *record {
	r, old := *s.next, cmp.Or(s.old, &record{})
	r.Owner = cmp.Or(r.Owner, old.Owner)
	r.CreatedPaths = slices.Concat(old.CreatedPaths, r.CreatedPaths)
	if s.old == nil || slices.Contains(old.UnmodifiedDigests, fsutil.ComputeDigest(s.before)) {
		r.UnmodifiedDigests = append(slices.Clone(r.UnmodifiedDigests), fsutil.ComputeDigest(s.before))
	}
	recorded := map[string]bool{}
	for _, en := range old.Entries {
		recorded[en.Owner+en.computeKey()] = !en.Pending
	}
	requested := map[string]bool{}
	r.Entries = slices.Clone(r.Entries)
	for i, en := range r.Entries {
		requested[en.Owner+en.computeKey()] = true
		r.Entries[i].Pending = !recorded[en.Owner+en.computeKey()]
	}
	isRequested := func(en entry) bool { return requested[en.Owner+en.computeKey()] }
	r.Entries = append(slices.DeleteFunc(slices.Clone(old.Entries), isRequested), r.Entries...)
	return &r
}

func (s *Step) writeTarget(target string) error {
	if s.next.Link {
		if err := os.Remove(target); err != nil && !errors.Is(err, fs.ErrNotExist) || s.Action == Remove {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		return os.Symlink(s.Link, target)
	}
	if s.Action != Remove {
		return textfile.ReplaceIfUnchanged(target, s.before, s.after, cmp.Or(s.edit.Mode, 0o644))
	}
	if current, err := textfile.ReadBytes(target, maxFileBytes); err != nil || !bytes.Equal(current, s.before) {
		return &fs.PathError{Op: "remove", Path: s.Path, Err: textfile.ErrChanged}
	}
	return os.Remove(target)
}
