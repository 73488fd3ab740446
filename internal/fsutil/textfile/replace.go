package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"

	"github.com/skillroute/skillroute/internal/fsutil"
)

// ErrChanged reports that another program wrote a file after the caller read it.
var ErrChanged = errors.New("changed by another program meanwhile; run the command again")

// Replace writes content to path atomically, and creates missing directories. It follows symlinks. An existing file
// retains its mode and owner; a new file gets mode, less the umask.
func Replace(path string, content []byte, mode fs.FileMode) error {
	return replaceAtomically(path, content, mode, func() error { return nil })
}

// ReplaceIfUnchanged is Replace, but returns ErrChanged unless the file's content is still previous just before the
// rename. A missing file counts as empty.
func ReplaceIfUnchanged(path string, previous, content []byte, mode fs.FileMode) error {
	return replaceAtomically(path, content, mode, func() error {
		current, err := ReadBytes(path, int64(len(previous)))
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		if errors.Is(err, ErrTooLarge) || err == nil && !bytes.Equal(current, previous) {
			return ErrChanged
		}
		return err
	})
}

func replaceAtomically(path string, content []byte, mode fs.FileMode, checkBeforeRename func() error) error {
	target, err := fsutil.ResolveWriteTarget(path)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(target), 0o755)
	}
	if err != nil {
		return err
	}
	RemoveStaleTempFiles(target)
	for {
		temp := filepath.Join(filepath.Dir(target), getTempPrefix(target)+strconv.FormatUint(rand.Uint64(), 36))
		if err = writeTempFile(target, temp, content, mode); err == nil {
			err = checkBeforeRename()
		}
		written := err == nil
		if written {
			// On Windows this retries while a reader or a virus scanner has the file open.
			if err = robustio.Rename(temp, target); err == nil {
				return nil
			}
		}
		if errors.Is(os.Remove(temp), fs.ErrNotExist) && written {
			continue // a concurrent writer removed temp as stale, which each writer does only once
		}
		// Report path, since the user does not know the temporary name.
		return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
	}
}

// writeTempFile creates the file temp, with the mode and owner of target if that exists.
func writeTempFile(target, temp string, content []byte, mode fs.FileMode) error {
	old, _ := os.Stat(target)
	if old != nil {
		if !old.Mode().IsRegular() {
			return ErrNotRegular // a rename would replace a device such as /dev/null
		}
		mode = old.Mode().Perm()
	}
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if old != nil {
		// These fail on a file system without owners or modes, where nothing is lost.
		copyOwner(file, old)
		_ = file.Chmod(mode)
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Sync(), file.Close())
}

// getTempPrefix returns the name prefix of target's temporary files, truncated so that a name fits in 255 bytes.
func getTempPrefix(target string) string {
	name := filepath.Base(target)
	return "." + strings.ToValidUTF8(name[:min(len(name), 200)], "") + ".skillroute-"
}

// RemoveStaleTempFiles deletes the temporary files left by interrupted writes to path, which must be resolved.
func RemoveStaleTempFiles(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	prefix := getTempPrefix(path)
	for _, file := range entries {
		if strings.HasPrefix(file.Name(), prefix) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), file.Name()))
		}
	}
}
