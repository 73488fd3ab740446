package catalog

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/search/index"
)

// QuickCheckLimit is the number of skills in an index file up to which CheckQuick compares each with the disk.
const QuickCheckLimit = 2000

// Check selects how much of a snapshot is compared with the disk.
type Check int

// The checks, cheapest first.
const (
	CheckQuick Check = iota // everything but edits in the largest root of a large library
	CheckAll
	CheckInBackground // CheckAll on one processor, yielding frequently to requests
)

// HasDirChanges reports whether a skill may have been added, renamed or removed.
func (s *Snapshot) HasDirChanges() bool {
	var changed atomic.Bool
	parallel.For(len(s.watchedPaths), 256, func() func(int) {
		return func(i int) {
			if fingerprint.Compute(s.watchedPaths[i]) != s.watchedFingerprints[i] {
				changed.Store(true)
			}
		}
	})
	return changed.Load()
}

func (s *Snapshot) hasSkillChanges(check Check) bool {
	firstID := 0
	for _, file := range s.files[:headSlot+1] {
		count := file.metadata.Len()
		isChecked := count > 0 && (check != CheckQuick || count <= QuickCheckLimit)
		if isChecked && s.hasFileChanges(file, s.placements.Slice(firstID, firstID+count), check) {
			return true
		}
		firstID += count
	}
	return false
}

func (s *Snapshot) hasFileChanges(file *indexFile, placements []placement, check Check) bool {
	var changed atomic.Bool
	paths := file.paths.Strings()
	allMetadata := file.metadata.All()
	perWorker := 128
	if check == CheckInBackground {
		perWorker = len(placements)
	}
	// All skills of a base, and usually most of a head, are in the root of the median one.
	fingerprint.WithDir(s.Roots[placements[len(placements)/2].rootIndex].Path, func(root fingerprint.Dir) {
		parallel.For(len(placements), perWorker, func() func(int) {
			var split []string
			return func(i int) {
				if placements[i].position == 0 || changed.Load() {
					return
				}
				if check == CheckInBackground && i%32 == 0 {
					runtime.Gosched()
				}
				split = slices.AppendSeq(split[:0], strings.SplitSeq(paths[i], pathSeparator))
				if root.Compute(split...) != allMetadata[i].fingerprint {
					changed.Store(true)
				}
			}
		})
	})
	return changed.Load()
}

// IsLarge reports whether CheckQuick leaves some skills unchecked.
func (s *Snapshot) IsLarge() bool {
	return max(s.files[baseSlot].metadata.Len(), s.files[headSlot].metadata.Len()) > QuickCheckLimit
}

// IsEdited reports whether the skill id differs from its files.
func (s *Snapshot) IsEdited(id index.ID) bool {
	e := s.Entry(id)
	if e.paths == nil || e.fingerprint != fingerprint.Unstable && fingerprint.Compute(e.paths...) == e.fingerprint {
		return false
	}
	return e.fingerprint != fingerprint.Unstable || getShortDigest(loadSkill(e.paths, e.symlinks)) != e.Digest
}

// ClaimFullCheck reports whether interval has passed since it last returned true for roots, in any process.
func (l *Loader) ClaimFullCheck(roots []Root, interval time.Duration) bool {
	if l.Dir == "" {
		return false
	}
	marker := l.getCache().getPath(computeHeadName(roots) + ".lock")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()).Abs() < interval {
		return false
	}
	return os.WriteFile(marker, nil, 0o600) == nil
}
