package catalog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/search/model"
	"github.com/skillroute/skillroute/internal/search/rank"
	"github.com/skillroute/skillroute/internal/testutil"
)

var subjects = strings.Fields("kiln tide invoice roses bicycle chord honey telescope " +
	"cheese kayak clock candle lawn yarn")

type library struct {
	*testing.T
	roots       []Root
	random      *rand.Rand
	loader      *Loader
	parsedCount int
}

func newLibrary(t *testing.T, skills int) *library {
	l := &library{T: t, roots: []Root{{Path: t.TempDir()}, {Path: t.TempDir()}}, random: rand.New(rand.NewPCG(5, 6))}
	var mutex sync.Mutex
	l.loader = &Loader{Dir: t.TempDir(), Progress: func(int, int) {
		mutex.Lock()
		defer mutex.Unlock()
		l.parsedCount++
	}}
	for i := range skills {
		l.writeSkill(1, i)
	}
	l.waitUntilStable()
	return l
}

// waitUntilStable waits until the files written so far are old enough to have stable fingerprints. A fingerprint
// includes the status-change time, which os.Chtimes cannot set.
func (l *library) waitUntilStable() {
	marker := l.TempDir()
	testutil.WaitUntil(l, "fingerprints are stable", func() bool {
		return fingerprint.ComputeStable(marker) != fingerprint.Unstable
	})
}

func (l *library) getSkillDir(root, index int) string {
	return filepath.Join(l.roots[root].Path, fmt.Sprint("skill-", index))
}

func (l *library) writeSkill(root, index int) {
	pickSubject := func() string { return subjects[l.random.IntN(len(subjects))] }
	text := fmt.Sprintf("---\ndescription: Mend a %s or %s. Not for %s.\n---\nOn %s and %s.",
		pickSubject(), pickSubject(), pickSubject(), pickSubject(), pickSubject())
	writeSkillFile(l.T, l.getSkillDir(root, index), text)
}

func writeSkillFile(t *testing.T, dir, text string) {
	t.Helper()
	testutil.WriteFile(t, filepath.Join(dir, "SKILL.md"), text)
}

// describeSnapshot formats everything that a caller can observe of s.
func describeSnapshot(s *Snapshot) string {
	var out strings.Builder
	fmt.Fprintln(&out, s.ID)
	for _, e := range s.Entries() {
		fmt.Fprintln(&out, e.Path, e.Description, s.Entry(e.ActiveID).Path, len(s.FindByName(e.Name)))
	}
	for _, query := range []string{"mend my kiln", "honey and cheese by the tide"} {
		search := rank.NewSearch(s.Library, model.Shipped(), query)
		for _, c := range search.Rank(rank.Scope{}).Candidates {
			fmt.Fprintln(&out, s.Entry(c.ID).Path, c.Logit)
		}
	}
	return out.String()
}

func (l *library) describeUncached() string {
	return describeSnapshot(new(Loader).Load(l.roots, nil, CheckAll))
}

func TestLoad_IncrementalUpdateEqualsFullBuild(t *testing.T) {
	l := newLibrary(t, 100)
	for step := range 25 {
		for range 1 + l.random.IntN(30) {
			root, index := min(l.random.IntN(6), 1), l.random.IntN(130)
			switch l.random.IntN(4) {
			case 0:
				testutil.Check(l, os.RemoveAll(l.getSkillDir(root, index)))
			case 1:
				_ = os.Rename(l.getSkillDir(root, index), l.getSkillDir(1-root, l.random.IntN(130)))
			default:
				l.writeSkill(root, index)
			}
		}
		if step%2 == 0 {
			l.waitUntilStable()
			l.loader.Load(l.roots[1:], nil, CheckQuick) // another project shares the base
		}
		actual := describeSnapshot(l.loader.Load(l.roots, nil, CheckQuick))
		if expected := l.describeUncached(); actual != expected {
			t.Fatalf("step %d:\n%s\nexpected\n%s", step, actual, expected)
		}
	}
	if files, _ := os.ReadDir(l.loader.Dir); len(files) > 5 {
		t.Errorf("the cache has %d files, expected at most 5", len(files))
	}
}

func TestLoad_ParsesOnlyChangedSkills(t *testing.T) {
	l := newLibrary(t, 100)
	for _, step := range []struct {
		change      func()
		roots       []Root
		parsedCount int
	}{
		{func() {}, l.roots, 100},
		{func() {}, l.roots, 0},
		{func() {}, l.roots[1:], 0},
		{func() { l.writeSkill(1, 7) }, l.roots, 1},
		{func() { l.writeSkill(0, 7); testutil.Check(l, os.RemoveAll(l.getSkillDir(1, 8))) }, l.roots, 1},
	} {
		step.change()
		l.waitUntilStable()
		l.parsedCount = 0
		l.loader.Load(step.roots, nil, CheckQuick)
		if l.parsedCount != step.parsedCount {
			t.Fatalf("parsed %d skills, expected %d", l.parsedCount, step.parsedCount)
		}
	}
}

func TestLoad_SharesUnchangedBase(t *testing.T) {
	l := newLibrary(t, 70)
	before := l.loader.Load(l.roots, nil, CheckQuick)
	l.writeSkill(1, 3)
	after := l.loader.Load(l.roots, before, CheckQuick)
	if after.ID == before.ID || after.files[baseSlot] != before.files[baseSlot] {
		t.Error("expected a new snapshot on the same base")
	}
}

func TestLoad_CorruptIndex(t *testing.T) {
	l := newLibrary(t, 70)
	expected := l.describeUncached()
	for trial := range 40 {
		l.loader.Rebuild(l.roots)
		path := l.loader.getCache().getPath([]string{computeHeadName(l.roots), computeBaseName(l.roots[1])}[trial%2])
		content, err := os.ReadFile(path)
		testutil.Check(l, err)
		if offset := l.random.IntN(len(content)); trial%5 == 0 {
			content = content[:offset]
		} else {
			content[offset] ^= 1 << l.random.IntN(8)
		}
		testutil.Check(l, errors.Join(os.Remove(path), os.WriteFile(path, content, 0o600)))
		s := l.loader.Load(l.roots, nil, CheckQuick)
		var actual string
		err = mmapfile.Guard(func() { actual = describeSnapshot(s) })
		if err == nil && actual != expected || err != nil && s.Verify() == nil {
			t.Fatalf("trial %d: %v\n%s", trial, err, actual)
		}
	}
}

func TestLoad_ConcurrentBuilds(t *testing.T) {
	l := newLibrary(t, 70)
	tempFile := l.loader.getCache().getPath(computeHeadName(l.roots) + ".123.tmp")
	testutil.Check(l, os.WriteFile(tempFile, []byte("half a file"), 0o600))
	expected := l.describeUncached()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			if actual := describeSnapshot(l.loader.Load(l.roots, nil, CheckQuick)); actual != expected {
				t.Error("a concurrent build differs")
			}
		})
	}
	all.Wait()
	if _, err := os.Stat(tempFile); err == nil || l.parsedCount != 70 {
		t.Errorf("parsed %d skills; temporary file: %v", l.parsedCount, err)
	}
}

func TestLoad_QuickCheckSkipsEditsInLargeRoot(t *testing.T) {
	l := newLibrary(t, QuickCheckLimit+1)
	s := l.loader.Load(l.roots, nil, CheckQuick)
	l.writeSkill(1, 3)
	if !s.IsLarge() || l.loader.Load(l.roots, s, CheckQuick) != s ||
		!s.IsEdited(s.FindByName("skill-3")[0].ID) || s.IsEdited(s.FindByName("skill-4")[0].ID) {
		t.Fatal("the quick check should pass, and the edited skill alone should differ")
	}
	if l.loader.Load(l.roots, s, CheckAll).ID == s.ID {
		t.Error("the full check missed the edit")
	}
}
