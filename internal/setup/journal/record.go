package journal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// recordVersion is the newest format of a record that this build reads.
const recordVersion = 1

// maxFileBytes limits a file that is edited. Claude Code's .claude.json reaches tens of megabytes.
const maxFileBytes = 256 << 20

// record is the undo record of one file.
type record struct {
	Version     int       `json:"version"`
	Path        string    `json:"path"`
	BoundaryDir string    `json:"within,omitempty"`
	Since       time.Time `json:"since"`
	CreatedDirs []string  `json:"folders,omitempty"` // the parent directories that were created for it, deepest first

	// Set for a settings file.
	Format       configedit.Format `json:"format,omitempty"`
	Entries      []entry           `json:"entries,omitempty"`
	CreatedPaths [][]string        `json:"made,omitempty"`
	Backup       string            `json:"backup,omitempty"` // the name of the original's backup; "" for a created file

	// Set for a whole file or a symlink.
	Owner string `json:"owner,omitempty"`
	Link  bool   `json:"link,omitempty"`

	// UnmodifiedDigests lists the digests that the file can have if no other program has written to it.
	UnmodifiedDigests []string `json:"untouched,omitempty"`
}

func (r *record) listOwners() (owners []string) {
	for _, en := range r.Entries {
		if !slices.Contains(owners, en.Owner) {
			owners = append(owners, en.Owner)
		}
	}
	if r.Owner != "" {
		owners = append(owners, r.Owner)
	}
	return owners
}

func getRecordsDir() string { return filepath.Join(userdirs.State(), "undo") }

// BackupDir returns the directory that has a copy of each file from before its first edit.
func BackupDir() string { return filepath.Join(userdirs.State(), "backups") }

func getRecordPath(path string) string {
	return filepath.Join(getRecordsDir(), fsutil.ComputeShortDigest(path, 16)+".json")
}

// encodeJSON returns value as compact JSON without HTML escaping, so that commands stay readable.
func encodeJSON(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // callers pass only plain values
	}
	return bytes.TrimSpace(out.Bytes())
}

// recordCache caches each record by its path and fingerprint, since one command reads all records several times.
var recordCache sync.Map

type cachedRecord struct {
	*record
	fingerprint fingerprint.Fingerprint
}

// loadRecord returns the record stored in file, or nil if there is none. The result is shared and must not be
// modified.
func loadRecord(file string) (*record, error) {
	if relocated, ok := relocations.Load(file); ok {
		return relocated.(relocation).record, nil
	}
	current := fingerprint.ComputeStable(file)
	if cached, ok := recordCache.Load(file); ok && cached.(cachedRecord).fingerprint == current &&
		current != fingerprint.Unstable {
		return cached.(cachedRecord).record, nil
	}
	raw, err := textfile.ReadBytes(file, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := &record{}
	err = json.Unmarshal(raw, r)
	if r.Version > recordVersion {
		return nil, fmt.Errorf("%s was written by a newer skillroute; upgrade this one", file)
	}
	if err != nil || r.Path == "" || slices.ContainsFunc(r.Entries, func(en entry) bool { return len(en.Path) == 0 }) {
		return nil, fmt.Errorf("%s is corrupt; remove it, and see %s for the file that it described", file, BackupDir())
	}
	recordCache.Store(file, cachedRecord{r, current})
	return r, nil
}

func loadRecords() (records []*record, err error) {
	if userdirs.State() == "" {
		return nil, nil
	}
	files, err := os.ReadDir(getRecordsDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	paths := listRelocatedRecordPaths()
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".json") {
			paths = append(paths, filepath.Join(getRecordsDir(), file.Name()))
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		r, err := loadRecord(path)
		if err != nil {
			return nil, err
		} else if r != nil {
			records = append(records, r)
		}
	}
	return records, nil
}

func (r *record) saveRecord() error {
	return textfile.Replace(getRecordPath(r.Path), encodeJSON(r), 0o600)
}

func getBackupName(path, kind string) string {
	return fsutil.ComputeShortDigest(path, 8) + "-" + kind + "-" + filepath.Base(path)
}

// createPrivateDirs creates the directories of records and backups. Both contain the hosts' tokens, so
// each gets a .gitignore, in case the state directory is, or later becomes, part of a work tree.
func createPrivateDirs() error {
	for _, dir := range []string{getRecordsDir(), BackupDir()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		ignoreFile := filepath.Join(dir, ".gitignore")
		if _, err := os.Lstat(ignoreFile); err == nil {
			continue
		}
		if err := textfile.Replace(ignoreFile, []byte("*\n"), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func saveBackup(name string, content []byte) error {
	return textfile.Replace(filepath.Join(BackupDir(), name), content, 0o600)
}

// listCreatedDirs returns the ancestors of path that are missing, or that were created for one of records.
func listCreatedDirs(path string, records []*record) (dirs []string) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); err == nil && !slices.ContainsFunc(records, func(r *record) bool {
			return slices.Contains(r.CreatedDirs, dir)
		}) {
			break
		}
		dirs = append(dirs, dir)
	}
	return dirs
}
