package journal

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/testutil"
)

// createSettingsFile returns the path of a file with text, or of a missing file if text is "".
func createSettingsFile(t *testing.T, text string) string {
	t.Setenv("SKILLROUTE_HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), "host", "settings")
	if text != "" {
		testutil.Check(t, textfile.Replace(path, []byte(text), 0o600))
	}
	return path
}

func readText(path string) string {
	raw, _ := os.ReadFile(path)
	return string(raw)
}

func replaceInFile(t *testing.T, path, from, to string) {
	t.Helper()
	if !strings.Contains(readText(path), from) {
		t.Fatalf("no %q in\n%s", from, readText(path))
	}
	testutil.Check(t, os.WriteFile(path, []byte(strings.Replace(readText(path), from, to, 1)), 0o600))
}

func assertContent(t *testing.T, path, text string) {
	t.Helper()
	if actual := readText(path); actual != text {
		t.Fatalf("got\n%s\nexpected\n%s", actual, text)
	}
}

func buildEdits(path string, format configedit.Format, all ...Change) []Edit {
	return []Edit{{Path: path, Format: format, Changes: all}}
}

func buildAllChangeKinds() []Change {
	return []Change{Put(2, "n"), Delete("servers", "old"), Add("off", "new", "key"),
		Append(map[string]string{"run": "us"}, "us", "new", "list")}
}

var originals = map[configedit.Format]string{
	configedit.JSON: "\ufeff{\r\n  \"servers\": {\"old\": {\"k\": /* secret */ 1}, \"b\": 1},\r\n  \"n\": 1 // mine\r\n}",
	configedit.TOML: "n = 1 # mine\n\n[servers.old]\nk = 1 # secret\n\n[servers.b]\nk = 2",
}

func TestUndo_UnmodifiedFileIsRestoredExactly(t *testing.T) {
	for format, original := range originals {
		path := createSettingsFile(t, original)
		testutil.Check(t, Apply("one", buildEdits(path, format, buildAllChangeKinds()...)))
		testutil.Check(t, Apply("two", buildEdits(path, format, Add(1, "new", "other"))))
		if steps, err := Preview("one", buildEdits(path, format, buildAllChangeKinds()...)); len(steps) > 0 || err != nil {
			t.Fatalf("a rerun would do %v, %v", steps, err)
		}
		if before, err := ReadOriginal("one", path, format); err != nil || !before.Has("servers", "old") ||
			!before.Has("new", "other") {
			t.Fatalf("before: %v, %v", before, err)
		}
		testutil.Check(t, Apply("one", nil))
		testutil.Check(t, Apply("two", nil))
		assertContent(t, path, original)
		if owners, _ := ListOwners(); len(owners) > 0 {
			t.Errorf("%v remain", owners)
		}
	}
}

func TestUndo_EditedFileLosesOnlyManagedEntries(t *testing.T) {
	for format, undone := range map[configedit.Format]string{
		configedit.JSON: "\ufeff{\r\n  \"servers\": {\"b\": 1, \"old\": {\"k\": /* secret */ 1}},\r\n  \"n\": 1 // " +
			"edited\r\n}",
		configedit.TOML: "n = 1 # edited\n\n[servers.b]\nk = 2\n\n[servers.old]\nk = 1 # secret\n",
	} {
		path := createSettingsFile(t, originals[format])
		testutil.Check(t, Apply("one", buildEdits(path, format, buildAllChangeKinds()...)))
		replaceInFile(t, path, "mine", "edited")
		testutil.Check(t, Apply("one", nil))
		assertContent(t, path, undone)
	}
}

func TestUndo_PreservesUnmanagedValues(t *testing.T) {
	path := createSettingsFile(t, `{"a": "on", "b": "off"}`)
	group := map[string]any{"hooks": []any{map[string]any{"run": "us", "timeout": 1}}}
	testutil.Check(t, Apply("one", buildEdits(path, configedit.JSON, Add("off", "a"), Add("off", "b"), Add("off", "c"),
		Append(group, "us", "list"))))
	replaceInFile(t, path, `"c": "off"`, `"c": "on"`)
	replaceInFile(t, path, `"timeout":1}`, `"timeout":9},{"run":"theirs"}`)
	testutil.Check(t, Apply("one", nil))
	assertContent(t, path, `{"a": "on", "b": "off", "c": "on", "list": [{"hooks":[{"run":"theirs"}]}]}`)
}

func TestUndo_RemovesCreatedFiles(t *testing.T) {
	path := createSettingsFile(t, "")
	edits := append(buildEdits(path, configedit.JSON, Add(1, "a", "b")),
		Edit{Path: path + ".d/plugin.js", Content: []byte("x")}, Edit{Path: path + ".link", Link: path})
	testutil.Check(t, Apply("one", edits))
	replaceInFile(t, path, "\n", "\n\n")
	testutil.Check(t, Apply("one", nil))
	if _, err := os.Lstat(filepath.Dir(path)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the directory remains: %v", err)
	}
}

func TestApply_ConcurrentWrite(t *testing.T) {
	path := createSettingsFile(t, `{"host": 1}`)
	edits := buildEdits(path, configedit.JSON, Add(1, "managed"))
	step, err := planStep("one", edits[0])
	testutil.Check(t, err)
	replaceInFile(t, path, "1", "2")
	if err := step.commitFile(nil); !errors.Is(err, textfile.ErrChanged) {
		t.Fatalf("got %v", err)
	}
	testutil.Check(t, Apply("one", edits))
	testutil.Check(t, Apply("one", nil))
	assertContent(t, path, `{"host": 2}`)
}

// After a kill just before or after the write, the next run can either complete or revert the edit.
func TestApply_InterruptedWrite(t *testing.T) {
	for format, original := range originals {
		for choices := range 8 {
			undoing := choices&1 != 0
			written := choices&2 != 0
			redo := choices&4 != 0
			path := createSettingsFile(t, original)
			requested := buildEdits(path, format, buildAllChangeKinds()...)
			interrupted := requested[0]
			if undoing {
				testutil.Check(t, Apply("one", requested))
				interrupted.Changes = nil
			}
			step, err := planStep("one", interrupted)
			testutil.Check(t, errors.Join(err, step.backUpFile(), step.buildPendingRecord().saveRecord()))
			if written {
				testutil.Check(t, step.writeTarget(path))
			}
			if redo {
				testutil.Check(t, Apply("one", requested))
				if doc, err := Read(path, format); err != nil || !doc.Has("new", "key") || doc.Has("servers", "old") {
					t.Fatalf("%v in\n%s", err, readText(path))
				}
			}
			testutil.Check(t, Apply("one", nil))
			assertContent(t, path, original)
		}
	}
}

func TestApply_SymlinkOutOfBoundary(t *testing.T) {
	outside, project := createSettingsFile(t, "{}"), t.TempDir()
	testutil.Check(t, os.Symlink(filepath.Dir(outside), filepath.Join(project, ".host")))
	edits := buildEdits(filepath.Join(project, ".host", "settings"), configedit.JSON, Add(1, "a"))
	edits[0].BoundaryDir = project
	if Apply("one", edits) == nil {
		t.Error("no error")
	}
	assertContent(t, outside, "{}")
}

func TestLoadRecord_Versions(t *testing.T) {
	path := createSettingsFile(t, `{"n": 2, "new": {"key": "off", "list": [{"run": "us"}]}, "servers": {}}`)
	first := strings.ReplaceAll(readText("testdata/record-1.json"), `"FILE"`, string(encodeJSON(path)))
	testutil.Check(t, textfile.Replace(getRecordPath(path), []byte(first), 0o600))
	testutil.Check(t, Apply("one", nil))
	assertContent(t, path, `{"n": 1, "servers": {"old": true}}`)

	testutil.Check(t, textfile.Replace(getRecordPath(path), []byte(`{"version": 2}`), 0o600))
	if err := Apply("one", nil); err == nil || !strings.Contains(err.Error(), "newer skillroute") {
		t.Errorf("got %v", err)
	}
}

// BenchmarkManyOverrides applies and reverts as many overrides as a very large library needs.
func BenchmarkManyOverrides(b *testing.B) {
	for name, change := range map[string]func(string) Change{
		"keys": func(key string) Change { return Add("off", "overrides", key) },
		"list": func(key string) Change { return Append(key, key, "disabled") },
	} {
		b.Run(name, func(b *testing.B) {
			b.Setenv("SKILLROUTE_HOME", b.TempDir())
			edits := buildEdits(filepath.Join(b.TempDir(), "settings.json"), configedit.JSON)
			for i := range 14_000 {
				edits[0].Changes = append(edits[0].Changes, change("skill-"+strconv.Itoa(i)))
			}
			for b.Loop() {
				testutil.Check(b, errors.Join(Apply("one", edits), Apply("one", nil)))
			}
		})
	}
}

func TestUndo_SharedEntry(t *testing.T) {
	path := createSettingsFile(t, "*.log")
	for _, owner := range []string{"one", "two", "one"} {
		testutil.Check(t, Apply(owner, buildEdits(path, configedit.Lines, Add(true, "/personal"))))
	}
	testutil.Check(t, Apply("one", nil))
	assertContent(t, path, "*.log\n/personal\n")
	testutil.Check(t, Apply("two", nil))
	assertContent(t, path, "*.log")
}
