// Package fingerprint owns change detection from file metadata, without reading contents.
package fingerprint

import "time"

// Fingerprint is a hash of the sizes, times and inodes of files, with symlinks followed. A missing file has a
// fingerprint too.
type Fingerprint uint64

// Unstable differs from every fingerprint that Compute returns.
const Unstable Fingerprint = 0

// Compute returns the current fingerprint of paths.
func Compute(paths ...string) Fingerprint {
	return Dir{}.Compute(paths...)
}

// Compute is like the package-level Compute, but faster for paths below the directory.
func (d Dir) Compute(paths ...string) Fingerprint {
	hash, _ := d.computeWithChangeTime(paths)
	return hash
}

// ComputeStable is Compute for a fingerprint that will be cached; call it before reading the files. It returns
// Unstable if a file changed so recently that a second change could have the same timestamps.
func ComputeStable(paths ...string) Fingerprint {
	hash, lastChange := Dir{}.computeWithChangeTime(paths)
	resolution := 20 * time.Millisecond
	if lastChange%int64(time.Second) == 0 {
		resolution = 2 * time.Second // a file system with timestamps in whole seconds
	}
	if time.Since(time.Unix(0, lastChange)).Abs() < resolution {
		return Unstable
	}
	return hash
}

// ReadChangeTime returns the latest change time of paths, with symlinks followed.
func ReadChangeTime(paths ...string) time.Time {
	_, changed := Dir{}.computeWithChangeTime(paths)
	return time.Unix(0, changed)
}

func (d Dir) computeWithChangeTime(paths []string) (hash Fingerprint, lastChange int64) {
	for _, path := range paths {
		metadata, changed := d.readMetadata(path)
		lastChange = max(lastChange, changed)
		for _, field := range metadata {
			hash = (hash ^ Fingerprint(field) + 1) * 0x9e3779b97f4a7c15
			hash ^= hash >> 32
		}
	}
	return hash | 1, lastChange
}
