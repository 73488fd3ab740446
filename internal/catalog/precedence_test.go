package catalog

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestPrecedence_Compare(t *testing.T) {
	original := Candidate{RootRank: 1, SortKey: "b"}
	for _, test := range []struct {
		name     string
		other    Candidate
		expected [3]int // of Compare(original, other), by Precedence
	}{
		{"earlier root", Candidate{RootRank: 0, SortKey: "c", IsRenamed: true}, [3]int{1, 1, 1}},
		{"later root", Candidate{RootRank: 2, SortKey: "a"}, [3]int{-1, -1, -1}},
		{"earlier path", Candidate{RootRank: 1, SortKey: "a"}, [3]int{0, 1, -1}},
		{"later path", Candidate{RootRank: 1, SortKey: "c"}, [3]int{0, -1, 1}},
		{"renamed copy", Candidate{RootRank: 1, SortKey: "a", IsRenamed: true}, [3]int{-1, 1, -1}},
		{"equal", original, [3]int{0, 0, 0}},
	} {
		t.Run(test.name, func(t *testing.T) {
			for _, rule := range []Precedence{PreferOriginal, PreferFirstPath, PreferLastPath} {
				testutil.AssertEqual(t, rule.Compare(original, test.other), test.expected[rule])
				testutil.AssertEqual(t, rule.Compare(test.other, original), -test.expected[rule])
			}
		})
	}
}

func TestLoad_Precedence(t *testing.T) {
	const text = "---\nname: qa\ndescription: Test a site.\n---\n"
	const otherText = text + "Other instructions.\n"
	type files = map[string]string // SKILL.md by directory
	for _, test := range []struct {
		name              string
		files             files
		expectedActive    string
		expectedConflicts string
	}{
		{"earlier root", files{"first/qa": text, "second/qa": otherText}, "first/qa", "second/qa"},
		{"identical mirror", files{"first/qa": text, "second/qa": text}, "first/qa", ""},
		{"root before name", files{"first/copy": text, "second/qa": text}, "first/copy", "second/qa"},
		{"original before copy", files{"first/a-copy": text, "first/qa": text}, "first/qa", "first/a-copy"},
		{"shallowest", files{"first/a/qa": text, "first/qa": text}, "first/qa", "first/a/qa"},
		{"first path", files{"first/a/qa": text, "first/b/qa": text}, "first/a/qa", "first/b/qa"},
		{"case", files{"first/QA": "Test a site.", "second/qa": text}, "first/QA", "second/qa"},
		{"invalid skill", files{"first/qa": "", "second/qa": text}, "second/qa", ""},
		{"plugin namespace", files{"first/qa": text, "plugin/qa": otherText}, "first/qa plugin/qa", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := t.TempDir()
			for path, content := range test.files {
				writeSkillFile(t, filepath.Join(dir, path), content)
			}
			snapshot := new(Loader).Load(FilterExistingRoots([]Root{
				{Path: filepath.Join(dir, "first")},
				{Path: filepath.Join(dir, "second")},
				{Path: filepath.Join(dir, "plugin"), Plugin: "web"},
			}), nil, CheckAll)
			formatDirs := func(entries []*Entry) string {
				var dirs []string
				for _, e := range entries {
					dirs = append(dirs, filepath.ToSlash(testutil.Must(filepath.Rel(dir, e.Dir()))))
				}
				return strings.Join(dirs, " ")
			}
			var active []*Entry
			for _, e := range snapshot.Entries() {
				if snapshot.Library.Live[e.ID] {
					active = append(active, e)
				}
			}
			testutil.AssertEqual(t, formatDirs(active), test.expectedActive)
			testutil.AssertEqual(t, formatDirs(snapshot.ListConflicts()), test.expectedConflicts)
		})
	}
}

func TestWith_StoredSkillShadowsItem(t *testing.T) {
	root := t.TempDir()
	writeSkillFile(t, filepath.Join(root, "qa"), "Test a site.")
	items := Prepare([]Item{{Skill: skill.Parse("QA", "Test an app.")}})
	entries := new(Loader).Load([]Root{{Path: root}}, nil, CheckAll).With(items).FindByName("qa")
	if len(entries) != 2 {
		t.Fatalf("found %d entries, expected 2", len(entries))
	}
	testutil.AssertEqual(t, entries[0].Dir(), filepath.Join(root, "qa"))
	testutil.AssertEqual(t, entries[1].ActiveID, entries[0].ID)
}
