// Package journal owns reversible edits to other programs' files: undo records, backups and crash recovery.
//
// A caller identifies itself as an owner and requests its complete set of edits. Earlier edits of that owner that are
// no longer requested are reverted, so Apply is idempotent and an empty request is an undo.
package journal

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// Edit is an owner's request for one file: entries in it, its whole content, or a symlink.
type Edit struct {
	Path    string // absolute
	Format  configedit.Format
	Changes []Change

	Content []byte
	Link    string
	// Repair updates a file that the user has edited, which Content never replaces. It may be nil.
	Repair func(edited []byte) []byte

	Mode        fs.FileMode // of a new file; default 0o644
	BoundaryDir string      // a directory that Path must not resolve out of
	Secret      bool        // omit its values from previews
}

// maxAttempts limits how often a file is planned again after a concurrent write.
const maxAttempts = 5

// Preview returns the steps that Apply would take, except those that neither change nor skip anything.
func Preview(owner string, edits []Edit) (steps []*Step, err error) {
	records, err := loadRecords()
	if err != nil {
		return nil, err
	}
	for _, edit := range appendReverts(owner, edits, records) {
		step, err := planStep(owner, edit)
		if err != nil {
			return nil, err
		}
		if step.Action != "" || len(step.Skipped) > 0 {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

// Apply applies edits in order, then reverts the other edits of owner, latest first. It stops at the first file that
// it cannot change; Preview reports most such errors beforehand.
func Apply(owner string, edits []Edit) error {
	if userdirs.State() == "" {
		return errors.New("there is no home directory for backups; set SKILLROUTE_HOME")
	}
	if records, err := loadRecords(); err != nil || len(appendReverts(owner, edits, records)) == 0 {
		return err
	}
	if err := createPrivateDirs(); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(getRecordsDir(), "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := saveRelocations(); err != nil {
		return err
	}
	records, err := loadRecords()
	if err != nil {
		return err
	}
	for _, edit := range appendReverts(owner, edits, records) {
		for range maxAttempts {
			var step *Step
			if step, err = planStep(owner, edit); err == nil {
				err = step.commitFile(records)
				records = append(records, step.next)
			}
			if !errors.Is(err, textfile.ErrChanged) {
				break
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendReverts returns one merged edit for each file in edits, then an empty edit for each other file that owner
// has changed. An orphaned record is left for Relocate.
func appendReverts(owner string, edits []Edit, records []*record) (all []Edit) {
	findIndex := func(path string) int { return slices.IndexFunc(all, func(e Edit) bool { return e.Path == path }) }
	isRevertible := func(path string) bool {
		return slices.ContainsFunc(records, func(r *record) bool {
			return r.Path == path && slices.Contains(r.listOwners(), owner) && !r.isOrphaned()
		})
	}
	for _, edit := range edits {
		if i := findIndex(edit.Path); i >= 0 {
			all[i].Changes = slices.Concat(all[i].Changes, edit.Changes)
		} else if edit.Format == "" || len(edit.Changes) > 0 || isRevertible(edit.Path) {
			all = append(all, edit)
		}
	}
	// Revert entries before the whole files that they may refer to.
	for _, r := range slices.SortedFunc(slices.Values(records), func(a, b *record) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), b.Since.Compare(a.Since))
	}) {
		if findIndex(r.Path) < 0 && slices.Contains(r.listOwners(), owner) && !r.isOrphaned() {
			all = append(all, Edit{Path: r.Path})
		}
	}
	return all
}
