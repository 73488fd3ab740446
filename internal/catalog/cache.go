package catalog

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/model"
)

// indexVersion changes with the layout of the files, and with anything that alters how a skill is
// parsed or analysed. Files of another version are rebuilt.
const indexVersion = "8"

func computeVersion() string {
	return indexVersion + model.Shipped().Vectors.Digest() + model.Shipped().SkillIntents.Digest()
}

// The limits of the cache directory. The least recently written files are evicted first.
const (
	maxCachedFiles = 48
	maxCachedBytes = 1 << 30
)

// lockTimeout is how long a build waits for that of another process before it proceeds without the lock.
const lockTimeout = 30 * time.Second

// cacheDir is the directory of the index files, or "" for none.
type cacheDir string

func computeFileName(kind string, key ...string) string {
	return kind + "-" + fsutil.ComputeShortDigest(strings.Join(key, "\x00"), 16)
}

func (c cacheDir) getPath(name string) string { return filepath.Join(string(c), name) }

func (c cacheDir) openFile(name string) (*mmapfile.File, error) {
	if c == "" || name == "" {
		return nil, fs.ErrNotExist
	}
	return mmapfile.Open(c.getPath(name), computeVersion())
}

// storeFile writes the file name and maps it. If the directory is not writable, the result is in memory. lockName
// prefixes the temporary file, so that evictFiles finds it after a crash.
func (c cacheDir) storeFile(name, lockName string, fill func(*mmapfile.Writer)) *mmapfile.File {
	if file, err := c.writeFile(name, lockName, fill); err == nil {
		return file
	}
	return mmapfile.NewInMemory(fill)
}

func (c cacheDir) writeFile(name, lockName string, fill func(*mmapfile.Writer)) (*mmapfile.File, error) {
	if c == "" {
		return nil, fs.ErrNotExist
	}
	temp, err := os.CreateTemp(string(c), lockName+".*.tmp")
	if err != nil {
		return nil, err
	}
	defer os.Remove(temp.Name())
	// No sync: checksums catch a file that a crash left incomplete.
	if err := errors.Join(mmapfile.Write(temp, computeVersion(), fill), temp.Close()); err != nil {
		return nil, err
	}
	// Opened before the rename, because another process may replace the renamed file.
	file, err := mmapfile.Open(temp.Name(), computeVersion())
	if err == nil {
		_ = mmapfile.Rename(temp.Name(), c.getPath(name)) // on failure, the next process rebuilds the index
	}
	return file, err
}

// acquireLock prevents processes from running the same build concurrently. Correctness does not depend on it.
func (c cacheDir) acquireLock(name string) (unlock func()) {
	if c == "" || os.MkdirAll(string(c), 0o700) != nil {
		return func() {}
	}
	lock := flock.New(c.getPath(name + ".lock"))
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	_, _ = lock.TryLockContext(ctx, 2*time.Millisecond)
	return func() { _ = lock.Close() }
}

// evictFiles removes the temporary files of interrupted builds under lockName, and the oldest files beyond the limits.
// It retains the file inUse.
func (c cacheDir) evictFiles(lockName, inUse string) {
	if c == "" {
		return
	}
	if inUse != "" {
		_ = os.Chtimes(c.getPath(inUse), time.Time{}, time.Now())
	}
	entries, _ := os.ReadDir(string(c))
	var files []fs.FileInfo
	for _, entry := range entries {
		isOwned := strings.HasPrefix(entry.Name(), lockName)
		if isOwned && strings.HasSuffix(entry.Name(), ".tmp") {
			_ = os.Remove(c.getPath(entry.Name()))
		} else if info, err := entry.Info(); err == nil && !isOwned && entry.Name() != inUse {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var totalBytes int64
	for i, file := range files {
		totalBytes += file.Size()
		if i >= maxCachedFiles || totalBytes > maxCachedBytes {
			_ = os.Remove(c.getPath(file.Name()))
		}
	}
}
