package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// ListOwners returns the sorted names of the owners that have changes to undo.
func ListOwners() (owners []string, err error) {
	records, err := loadRecords()
	for _, r := range records {
		owners = append(owners, r.listOwners()...)
	}
	slices.Sort(owners)
	return slices.Compact(owners), err
}

// IsOwner reports whether an owner has changed the file at path.
func IsOwner(owner, path string) bool {
	r, _ := loadRecord(getRecordPath(path))
	return r != nil && slices.Contains(r.listOwners(), owner)
}

// ListFiles returns the paths of the files that owner has changed.
func ListFiles(owner string) (paths []string, err error) {
	records, err := loadRecords()
	for _, r := range records {
		if slices.Contains(r.listOwners(), owner) {
			paths = append(paths, r.Path)
		}
	}
	return paths, err
}

// Read parses a settings file. A missing one is empty.
func Read(path string, format configedit.Format) (configedit.Document, error) {
	raw, err := textfile.ReadBytes(path, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	doc, err := configedit.Parse(format, textfile.NewEditable(raw).Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

// ReadOriginal is Read, with the changes of owner reverted.
func ReadOriginal(owner, path string, format configedit.Format) (configedit.Document, error) {
	doc, err := Read(path, format)
	if err != nil {
		return nil, err
	}
	r, err := loadRecordIfFileExists(path)
	if r == nil {
		return doc, err
	}
	return doc, (&Step{next: new(*r)}).reconcileEntries(owner, doc)
}

func loadRecordIfFileExists(path string) (*record, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return loadRecord(getRecordPath(path))
}

// RecordedChange is a change that an earlier run applied.
type RecordedChange struct {
	Change
	// Intact is false if the user has since edited or reverted it.
	Intact bool
}

// ListChanges returns the changes that owner has applied to the file at path, whose content is doc.
func ListChanges(owner, path string, doc configedit.Document) (changes []RecordedChange, err error) {
	r, err := loadRecordIfFileExists(path)
	if r == nil {
		return nil, err
	}
	return r.listChanges(owner, doc), nil
}

func (r *record) listChanges(owner string, doc configedit.Document) (changes []RecordedChange) {
	e := &editor{Document: doc, markers: map[string]stringCounts{}}
	for _, en := range r.Entries {
		if en.Owner == owner && (!en.Pending || e.isApplied(en.Change)) {
			changes = append(changes, RecordedChange{en.Change, e.isApplied(en.Change)})
		}
	}
	return changes
}
