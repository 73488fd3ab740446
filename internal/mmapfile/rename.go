package mmapfile

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// On Windows a mapped file can be renamed but not replaced, and removing it fails or leaves its name in use.

const retiredPrefix = "aside-"

// Rename is os.Rename onto a file that may be mapped.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err == nil || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_ = Remove(to)
	return os.Rename(from, to)
}

// Remove makes path available. A file that is in use is renamed, and deleted by a later call.
func Remove(path string) error {
	dir := filepath.Dir(path)
	retiredPath := filepath.Join(dir, retiredPrefix+strconv.FormatUint(rand.Uint64(), 36))
	if err := os.Rename(path, retiredPath); errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err != nil {
		return os.Remove(path) // a rename can fail on a full disk
	}
	entries, _ := os.ReadDir(dir)
	for _, file := range entries {
		if strings.HasPrefix(file.Name(), retiredPrefix) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
	return nil
}
