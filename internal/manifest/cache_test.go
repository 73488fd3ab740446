package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillroute/skillroute/internal/testutil"
)

// extractPolicy returns the values that the router reads from s.
func extractPolicy(s Selection) []any {
	skills, _ := s.Skills(strings.ToLower)
	all := []any{s.Name(), skills, s.Triggers(), s.IsExplicitOnly()}
	for _, p := range s.Entries() {
		all = append(all, p.Path, p.Line, p.Tools.Allow, strings.Join(p.Tools.Deny, ","))
	}
	return all
}

func TestLimits_CacheInvalidation(t *testing.T) {
	home := t.TempDir()
	t.Setenv("SKILLROUTE_HOME", home)
	long := "#" + strings.Repeat("-", minCachedBytes) + "\n" + version1
	path := writeManifest(t, long)
	search := NewSearch(path, home)
	assertMatchesLoad := func(when string) {
		t.Helper()
		set, err := search.Load()
		if err != nil {
			t.Fatal(err)
		}
		for _, project := range []string{"blog", ""} {
			expected, _ := set.Select(project)
			actual, err := search.Limits(project)
			if diff := cmp.Diff(extractPolicy(expected), extractPolicy(actual)); diff != "" || err != nil {
				t.Errorf("%s, project %q: %v\n%s", when, project, err, diff)
			}
		}
	}
	assertMatchesLoad("at first")
	if actual, _ := search.Limits("blog"); actual.User.node != nil {
		t.Error("the manifest was parsed again")
	}
	testutil.WriteFile(t, path, strings.Replace(long, "review, qa]", "review, zz]", 1))
	assertMatchesLoad("after an edit of the same length")
	cachePaths, _ := filepath.Glob(filepath.Join(home, "cache", "manifests", "*"))
	content, _ := os.ReadFile(cachePaths[0])
	testutil.WriteFile(t, cachePaths[0], strings.Replace(string(content), `"zz"`, `"yy"`, 1))
	assertMatchesLoad("after corruption")
	testutil.WriteFile(t, path, long+"projects: [")
	if _, err := search.Limits("blog"); err == nil {
		t.Error("the cache was used for an invalid manifest")
	}
}

// FuzzCache requires the same limits from the cache as from the text.
func FuzzCache(f *testing.F) {
	f.Add(version1)
	f.Add("surfaces: {all: '*'}\nprojects:\n  a: {surfaces: all, tools: {allow: []}}\n  b:\n")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse("m", text)
		if err != nil || strings.Contains(text, "binary") { // !!binary can encode invalid UTF-8
			return
		}
		for i, p := range decodeCache(parsed.encodeCache(text), "m", text).Projects {
			err := p.decodePolicy()
			diff := cmp.Diff(extractPolicy(Selection{User: parsed.Projects[i]}), extractPolicy(Selection{User: p}))
			if diff != "" || err != nil {
				t.Errorf("%q: %v\n%s", text, err, diff)
			}
		}
	})
}
