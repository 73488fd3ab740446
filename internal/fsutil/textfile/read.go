// Package textfile reads and replaces the text files that people write.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Reasons for which a file is rejected. They are wrapped in an *fs.PathError.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("larger than the limit")
)

// Open opens a regular file for reading. It does not wait on a FIFO or a device. A path that leads
// through a file, as under HOME=/dev/null, does not exist.
func Open(path string) (*os.File, fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: syscall.ENOENT}
	} else if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "read", Path: path, Err: ErrNotRegular}
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// ReadBytes returns a regular file of at most limit bytes, as it is on disk.
func ReadBytes(path string, limit int64) ([]byte, error) {
	file, info, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content bytes.Buffer
	if info.Size() <= limit {
		content.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := content.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
			return nil, err
		}
	}
	if info.Size() > limit || int64(content.Len()) > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: tooLarge(limit)}
	}
	return content.Bytes(), nil
}

func tooLarge(limit int64) error {
	if limit >= 1<<20 {
		return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)
	}
	return fmt.Errorf("%w of %d KiB", ErrTooLarge, limit>>10)
}

// Read returns a file's text, as DecodeStrict does. With an *EncodingError it also returns the lossy text.
func Read(path string, limit int64) (string, error) {
	raw, err := ReadBytes(path, limit)
	if err != nil {
		return "", err
	}
	text, err := DecodeStrict(raw)
	if err != nil {
		return text, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return text, nil
}

// ReadLossy returns a file's text, as Decode does. It is for files that programs write, and for
// predicting how an agent host, which replaces invalid bytes, reads one.
func ReadLossy(path string, limit int64) (string, error) {
	raw, err := ReadBytes(path, limit)
	return Decode(raw), err
}
