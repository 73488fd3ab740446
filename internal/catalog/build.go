package catalog

import (
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/search/index"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/skill"
)

// minBaseDrift is the minimum number of changed skills at which the base is rewritten.
const minBaseDrift = 64

// buildSnapshot indexes roots. It parses only the skills that neither a stored base nor head, which may be nil,
// contains unchanged.
func (l *Loader) buildSnapshot(roots []Root, head *indexFile) *Snapshot {
	headName := computeHeadName(roots)
	lockName := headName
	known := map[string]*skillLocation{} // by directory
	bases := map[string][]*skillLocation{}
	addKnown := func(skills []*skillLocation) {
		for _, s := range skills {
			known[s.paths[0]] = s
		}
	}
	for _, root := range roots {
		if base := l.openBase(computeBaseName(root)); base != nil {
			bases[computeBaseName(root)] = base.listSkills()
			addKnown(bases[computeBaseName(root)])
		}
	}
	if head != nil {
		addKnown(head.listSkills())
	}
	walked := walkRoots(roots, known, l.newSymlinkPolicy())

	name := ""
	base := newEmptyIndexFile()
	if largest, skills := findLargestRoot(walked.skills); len(skills) >= minBaseDrift {
		name = computeBaseName(roots[largest])
		base = l.updateBase(name, lockName, skills, bases[name])
	}
	others := slices.DeleteFunc(slices.Clone(walked.skills), func(s *skillLocation) bool { return s.cachedIn == base })
	records := l.collectRecords(others)
	file := l.getCache().storeFile(headName, lockName, func(w *mmapfile.Writer) {
		writeIndexFile(w, records)
		writeHeadSections(w, roots, walked, base, records, name)
	})
	l.getCache().evictFiles(lockName, name)
	l.ClaimFullCheck(roots, 0) // a build has checked every skill
	snapshot := readHead(file, roots)
	snapshot.attachBase(base)
	return snapshot
}

// findLargestRoot returns the root with the most skills, and those skills. skills must be grouped by root.
func findLargestRoot(skills []*skillLocation) (rootIndex int, largest []*skillLocation) {
	for len(skills) > 0 {
		end := 1
		for end < len(skills) && skills[end].rootIndex == skills[0].rootIndex {
			end++
		}
		if end > len(largest) {
			largest = skills[:end]
			rootIndex = skills[0].rootIndex
		}
		skills = skills[end:]
	}
	return rootIndex, largest
}

// updateBase returns the base called name, which contains stored. It rewrites the base if too many of skills differ
// from stored.
func (l *Loader) updateBase(name, lockName string, skills, stored []*skillLocation) *indexFile {
	unused := make(map[string]*skillLocation, len(stored))
	for _, s := range stored {
		unused[s.paths[0]] = s
	}
	drift := 0
	for _, s := range skills {
		if old := unused[s.paths[0]]; old != nil && old.fingerprint == s.fingerprint && old.symlinks == s.symlinks &&
			s.fingerprint != fingerprint.Unstable {
			s.cachedIn = old.cachedIn
			s.recordIndex = old.recordIndex
		} else {
			drift++
		}
		delete(unused, s.paths[0])
	}
	// An unused skill that is unchanged on disk belongs to another list of roots, and is retained.
	for dir, s := range unused {
		if fingerprint.Compute(s.paths...) != s.fingerprint {
			delete(unused, dir)
			drift++
		}
	}
	if len(stored) > 0 && drift < max(minBaseDrift, len(skills)/8) {
		return stored[0].cachedIn
	}
	skills = slices.AppendSeq(slices.Clone(skills), maps.Values(unused))
	records := l.collectRecords(skills)
	if len(skills) > QuickCheckLimit {
		debug.FreeOSMemory() // release the analyzers' vocabularies before the postings are allocated
	}
	file := l.getCache().storeFile(name, lockName, func(w *mmapfile.Writer) { writeIndexFile(w, records) })
	base := readIndexFile(file)
	for recordIndex, s := range skills {
		s.cachedIn = base
		s.recordIndex = recordIndex
	}
	return base
}

// collectRecords returns a record for each of skills, from the index file that caches it or else by parsing it.
func (l *Loader) collectRecords(skills []*skillLocation) []*record {
	records := make([]*record, len(skills))
	byFile := map[*indexFile][]int{}
	for i, s := range skills {
		byFile[s.cachedIn] = append(byFile[s.cachedIn], i)
	}
	changed := byFile[nil]
	delete(byFile, nil)
	for file, positions := range byFile {
		recordIndexes := make([]int, len(positions))
		for i, position := range positions {
			recordIndexes[i] = skills[position].recordIndex
		}
		for i, r := range file.readRecords(recordIndexes) {
			records[positions[i]] = r
		}
	}
	var done atomic.Int64
	if l.BeforeBuild != nil {
		l.BeforeBuild(len(changed))
	}
	if l.AfterBuild != nil {
		defer l.AfterBuild(len(changed))
	}
	parallel.For(len(changed), 8, func() func(int) {
		analyzer := index.NewAnalyzer(model.Shipped())
		return func(i int) {
			s := skills[changed[i]]
			r := newRecord(loadSkill(s.paths, s.symlinks), analyzer)
			r.symlinks = s.symlinks
			r.fingerprint = s.fingerprint
			r.paths = strings.Join(s.paths, pathSeparator)
			records[changed[i]] = r
			if l.Progress != nil {
				l.Progress(int(done.Add(1)), len(changed))
			}
		}
	})
	return records
}

func loadSkill(paths []string, symlinks symlinkState) *skill.Skill {
	var forbidden []string
	sources := make([]string, len(paths)-1)
	for i, path := range paths[1:] {
		relative, _ := filepath.Rel(paths[0], path)
		sources[i] = filepath.ToSlash(relative)
		if symlinks.isForbidden(i + 1) {
			forbidden = append(forbidden, sources[i])
		}
	}
	return skill.Load(paths[0], sources, forbidden...)
}
