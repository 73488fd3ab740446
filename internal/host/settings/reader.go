package settings

import (
	"fmt"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Reader records the files that a host's results depend on, and the first read error.
type Reader struct {
	mutex        sync.Mutex
	fingerprints map[string]fingerprint.Fingerprint
	err          error

	// ProjectDir is the top of the checkout. ReadLayers follows no symlink that leaves it, except under UserDir.
	ProjectDir, UserDir string
}

// Read returns the cached content of path, and records its fingerprint and any error.
func (r *Reader) Read(path string, decode Decoder) Tree {
	if path == "" {
		return nil
	}
	file := readDecoded(path, decode)
	r.RecordError(file.err)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.fingerprints == nil {
		r.fingerprints = map[string]fingerprint.Fingerprint{}
	}
	r.fingerprints[path] = file.fingerprint
	return file.tree
}

// RecordError records err, unless an earlier error is recorded.
func (r *Reader) RecordError(err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.err == nil {
		r.err = err
	}
}

// Err returns the first recorded error.
func (r *Reader) Err() error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.err
}

// HasChanged reports whether any file that was read has changed since.
func (r *Reader) HasChanged() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for path, recorded := range r.fingerprints {
		if fingerprint.Compute(path) != recorded {
			return true
		}
	}
	return false
}

// ReadLastChange returns the latest change time of the files that were read.
func (r *Reader) ReadLastChange() (last time.Time) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for path := range r.fingerprints {
		if changed := fingerprint.ReadLstatChangeTime(fsutil.RealPath(path)); changed.After(last) {
			last = changed
		}
	}
	return last
}

// ReadLayers reads each of paths that exists and passes the symlink check.
func (r *Reader) ReadLayers(decode Decoder, paths ...string) (layers Layers) {
	for _, path := range paths {
		err := r.checkSymlinks(path)
		if err != nil {
			r.RecordError(fmt.Errorf("%s cannot be read: %w", termtext.Path(path), err))
			continue
		}
		if settings := r.Read(path, decode); settings != nil {
			layers = append(layers, Layer{settings, path})
		}
	}
	return layers
}

func (r *Reader) checkSymlinks(path string) error {
	if !fsutil.IsWithin(r.ProjectDir, path) || fsutil.IsWithin(r.UserDir, path) {
		return nil
	}
	return confine.RepositoryOnly.CheckBelow(r.ProjectDir, path)
}
