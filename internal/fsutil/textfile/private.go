package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// OpenPrivate opens a file of skillroute's own for writing, with any further flags. It creates the file and its
// directory, accessible to the user alone, if they are missing.
func OpenPrivate(path string, flags int) (*os.File, error) {
	flags |= os.O_WRONLY | os.O_CREATE
	file, err := os.OpenFile(path, flags, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		return os.OpenFile(path, flags, 0o600)
	}
	return file, err
}
