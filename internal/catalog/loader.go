// Package catalog indexes the skills under a list of roots. It owns immutable snapshots, the precedence among skills
// with the same name, the index cache, and the detection of changes on disk.
//
// An index consists of two files. The base contains the largest root, is shared by every project that uses that root,
// and is rarely rewritten. The head belongs to one list of roots. It contains the other skills, the skills that have
// changed since the base was written, and the order of all of them.
package catalog

import (
	"cmp"
	"errors"
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/mmapfile"
)

// Loader creates snapshots and caches their index files.
type Loader struct {
	Dir      string                // for index files; "" keeps them in memory
	Progress func(done, total int) // called from several goroutines while skills are parsed
	// BeforeBuild and AfterBuild, if set, are called around the parsing of skillCount new or changed skills.
	BeforeBuild, AfterBuild func(skillCount int)
	// NewSymlinkPolicy is called for each walk. If it is nil, a repository's symlinks cannot lead to installed skills.
	NewSymlinkPolicy func() *confine.Policy

	// These are set on the copy of the Loader that one call receives.
	ignoreCache bool
	mappedBase  *indexFile // a base that this process has already mapped
}

func (l *Loader) newSymlinkPolicy() *confine.Policy {
	if l.NewSymlinkPolicy == nil {
		return nil
	}
	return l.NewSymlinkPolicy()
}

func (l *Loader) getCache() cacheDir { return cacheDir(l.Dir) }

// Load returns the first snapshot of roots that passes check: previous, which may be nil, then the cached one, then a
// new one. Each root must exist.
func (l Loader) Load(roots []Root, previous *Snapshot, check Check) (s *Snapshot) {
	if previous != nil {
		l.mappedBase = previous.files[baseSlot]
	}
	isUsable := func(s *Snapshot) bool {
		return s != nil && s.Library != nil && slices.Equal(s.Roots, roots) &&
			!s.HasDirChanges() && !s.hasSkillChanges(check)
	}
	err := mmapfile.Guard(func() {
		s = previous
		if isUsable(s) {
			return
		}
		s = l.openSnapshot(roots)
		if isUsable(s) {
			return
		}
		stale := s
		defer l.getCache().acquireLock(computeHeadName(roots))()
		// Another process may have built the index while this one waited for the lock.
		s = l.openSnapshot(roots)
		isNew := s != nil && (stale == nil || s.files[headSlot].identity != stale.files[headSlot].identity)
		if isNew && isUsable(s) {
			return
		}
		var head *indexFile
		if cached := cmp.Or(s, previous); cached != nil {
			head = cached.files[headSlot]
		}
		s = l.buildSnapshot(roots, head)
	})
	if err != nil {
		return l.Rebuild(roots)
	}
	return s
}

// Rebuild creates a snapshot without reading the cache, to recover from a corrupt index.
func (l Loader) Rebuild(roots []Root) *Snapshot {
	defer l.getCache().acquireLock(computeHeadName(roots))()
	l.ignoreCache = true
	return l.buildSnapshot(roots, nil)
}

// openSnapshot opens the cached index of roots, or returns nil. Library is nil if the matching base no longer exists.
func (l *Loader) openSnapshot(roots []Root) *Snapshot {
	file, err := l.getCache().openFile(computeHeadName(roots))
	if err != nil {
		return nil
	}
	s := readHead(file, roots)
	if s.baseName == "" {
		s.attachBase(newEmptyIndexFile())
	} else if base := l.openBase(s.baseName); base != nil && base.identity == s.baseIdentity {
		s.attachBase(base)
	}
	return s
}

// openBase opens the base called name, or returns nil. It reuses mappedBase, so that the snapshots of a server share
// one mapping.
func (l *Loader) openBase(name string) *indexFile {
	file, err := l.getCache().openFile(name)
	if err != nil || l.ignoreCache {
		return nil
	}
	base := readIndexFile(file)
	if l.mappedBase != nil && l.mappedBase.identity == base.identity {
		return l.mappedBase
	}
	return base
}

// Verify checks the checksums of the snapshot's files. Until it succeeds, reads must run inside mmapfile.Guard.
func (s *Snapshot) Verify() error {
	return errors.Join(s.files[baseSlot].mapping.Verify(), s.files[headSlot].mapping.Verify())
}
