// Package fsutil owns the path comparisons and content digests that all other packages share. Its subpackages own
// bounded reads and atomic writes, file fingerprints, the symlink policy and git's directory layout.
package fsutil

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// RelativeWithin returns path relative to dir, and whether path is dir or below it. The comparison is lexical:
// it follows no symlinks. An empty dir contains no path.
func RelativeWithin(dir, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, path)
	if dir == "" || err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return relative, true
}

// IsWithin reports whether path is dir or below it, as RelativeWithin does.
func IsWithin(dir, path string) bool {
	_, ok := RelativeWithin(dir, path)
	return ok
}

// RealPath returns path with its symlinks resolved, or unchanged if it cannot be resolved.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// ResolveWriteTarget returns the real path of the file that a write to path would reach, whether or not it exists.
func ResolveWriteTarget(path string) (string, error) {
	remainingSymlinks := 255
	var resolvePath func(path string) (string, error)
	resolvePath = func(path string) (string, error) {
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
			return resolved, err
		}
		dir, err := resolvePath(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		target, err := os.Readlink(path)
		if err != nil {
			return filepath.Join(dir, filepath.Base(path)), nil //nolint:nilerr // path is not a symlink
		}
		// EvalSymlinks does not detect a loop through a missing directory, such as "a -> missing/../a".
		remainingSymlinks--
		if remainingSymlinks < 0 {
			return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		return resolvePath(target)
	}
	return resolvePath(path)
}

// IsSameFile reports whether both paths exist and resolve to the same file.
func IsSameFile(first, second string) bool {
	firstInfo, firstErr := os.Stat(first)
	secondInfo, secondErr := os.Stat(second)
	return firstErr == nil && secondErr == nil && os.SameFile(firstInfo, secondInfo)
}

// IsDir reports whether path resolves to a directory.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
