package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// PathMapping returns the new location of a recorded file or directory, or "" to skip it.
type PathMapping func(path string) string

// relocations maps the path of a record to a relocation that the next Apply saves. Until then it
// exists only in memory, so that a preview writes nothing.
var relocations sync.Map

type relocation struct {
	record         *record // nil to delete the record
	originalBackup string  // the backup to copy to record.Backup, or ""
}

// isOrphaned reports whether the project directory of r is missing, as it is after a rename.
func (r *record) isOrphaned() bool {
	if r.BoundaryDir == "" {
		return false
	}
	_, err := os.Stat(r.BoundaryDir)
	return errors.Is(err, fs.ErrNotExist)
}

// Match counts an owner's recorded changes, and those that are intact at a new location.
type Match struct{ Recorded, Intact int }

// MatchFiles compares the owner's records with the files at the mapped paths. It counts the lines of
// ignore files separately from all other changes.
func MatchFiles(owner string, mapPath PathMapping) (settings, ignoreRules Match, err error) {
	records, err := loadRecords()
	for _, r := range records {
		if !slices.Contains(r.listOwners(), owner) {
			continue
		}
		path := mapPath(r.Path)
		if path == "" {
			continue
		}
		match := &settings
		if r.Format == configedit.Lines {
			match = &ignoreRules
		}
		for _, change := range r.listChangesAt(owner, path) {
			match.Recorded++
			if change.Intact {
				match.Intact++
			}
		}
	}
	return settings, ignoreRules, err
}

// listChangesAt is listChanges for the file at path, which has no intact change if it is unreadable.
func (r *record) listChangesAt(owner, path string) []RecordedChange {
	if r.Link {
		target, _ := os.Readlink(path)
		return []RecordedChange{{Intact: slices.Contains(r.UnmodifiedDigests, fsutil.ComputeDigest(target))}}
	}
	doc, err := Read(path, r.Format)
	if err != nil {
		return make([]RecordedChange, len(r.Entries))
	}
	return r.listChanges(owner, doc)
}

// Relocate gives newOwner the owner's changes, at the mapped paths. With isCopy, owner retains them too.
func Relocate(owner, newOwner string, mapPath PathMapping, isCopy bool) error {
	records, err := loadRecords()
	if err != nil {
		return err
	}
	for _, source := range records {
		if !slices.Contains(source.listOwners(), owner) || mapPath(source.Path) == "" {
			continue
		}
		if err := source.stageCopy(owner, newOwner, mapPath); err != nil {
			return err
		}
		if !isCopy {
			if err := stageRemoval(owner, source.Path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *record) stageCopy(owner, newOwner string, mapPath PathMapping) error {
	path := mapPath(r.Path)
	existing, err := loadRecord(getRecordPath(path))
	if err != nil {
		return err
	}
	var target record
	originalBackup := ""
	if existing != nil {
		target = *existing
	} else {
		target = *r
		target.Path = path
		target.BoundaryDir = mapPath(r.BoundaryDir)
		target.Entries = nil
		target.CreatedDirs = nil
		for _, dir := range r.CreatedDirs {
			target.CreatedDirs = append(target.CreatedDirs, mapPath(dir))
		}
		if r.Backup != "" {
			originalBackup = r.Backup
			target.Backup = getBackupName(path, "original")
		}
	}
	if r.Owner == owner {
		target.Owner = newOwner
	}
	for _, en := range r.Entries {
		if en.Owner == owner {
			en.Owner = newOwner
			target.Entries = append(slices.Clip(target.Entries), en)
		}
	}
	stageRecord(path, &target, originalBackup)
	return nil
}

func stageRemoval(owner, path string) error {
	current, err := loadRecord(getRecordPath(path))
	if current == nil {
		return err
	}
	remainder := new(*current)
	isRemoved := func(en entry) bool { return en.Owner == owner }
	remainder.Entries = slices.DeleteFunc(slices.Clone(current.Entries), isRemoved)
	if remainder.Owner == owner {
		remainder.Owner = ""
	}
	if len(remainder.listOwners()) == 0 {
		remainder = nil
	}
	stageRecord(path, remainder, "")
	return nil
}

func stageRecord(path string, r *record, originalBackup string) {
	if previous, ok := relocations.Load(getRecordPath(path)); ok && originalBackup == "" {
		originalBackup = previous.(relocation).originalBackup
	}
	relocations.Store(getRecordPath(path), relocation{r, originalBackup})
}

func listRelocatedRecordPaths() (paths []string) {
	for path := range relocations.Range {
		paths = append(paths, path.(string))
	}
	return paths
}

// saveRelocations writes the new records before it deletes the old ones, so that an interruption loses none.
func saveRelocations() error {
	var obsolete []string
	for path, value := range relocations.Range {
		staged := value.(relocation)
		if staged.record == nil {
			obsolete = append(obsolete, path.(string))
		} else if err := staged.saveWithBackup(); err != nil {
			return err
		}
	}
	for _, path := range obsolete {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	relocations.Clear()
	return nil
}

func (r relocation) saveWithBackup() error {
	if r.originalBackup != "" {
		content, err := textfile.ReadBytes(filepath.Join(BackupDir(), r.originalBackup), maxFileBytes)
		if err == nil {
			err = saveBackup(r.record.Backup, content)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return r.record.saveRecord()
}
