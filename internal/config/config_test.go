package config

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/testutil"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

func loadText(t *testing.T, text string) (*Config, error) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	testutil.WriteFile(t, path, text)
	return Load(path)
}

// Every later release must read this as this one does.
const version1 = `version: 1
skill_sources: ~/skills
router: {cutoff: "0.3"}
record: no
listing: Names
Mode: FIVE
mcpServers:
  files: {command: serve, args: --here}
tools:
  allow:
    # - github
  deny: delete_*, drop_*
`

func TestLoad_Version1Encodings(t *testing.T) {
	expected := &Config{Version: 1, SkillSources: []string{"~/skills"}, Router: Router{Cutoff: new(0.3)},
		Record: new(false), Listing: ListingNames, Mode: ModeSearch,
		Servers: map[string]Server{"files": {Command: "serve", Args: []string{"--here"}}},
		Tools:   ToolRules{Allow: []string{}, Deny: []string{"delete_*", "drop_*"}}}
	for _, text := range []string{version1, "\ufeff" + strings.ReplaceAll(version1, "\n", "\r\n"),
		"---\n# mine\n---\n" + version1 + "---\n"} {
		actual, err := loadText(t, text)
		if err != nil {
			t.Fatal(err)
		}
		expected.Path = actual.Path
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestLoad_ErrorLineAndCause(t *testing.T) {
	for text, expected := range map[string]string{
		"link: true\n---\ntools: {deny: [git]}": ":2: a second YAML document",
		"later: true\nversion: 2":               ":2: written for a newer skillroute",
		"listing: short":                        ":1: listing must be full or names",
		"\nmode: [five]":                        ":2: mode must be transparent or five",
		"tools: [git]":                          ":1: expected an allow: or a deny: list",
		"router:\n  cutof: 1":                   `:2: unknown key "cutof" (did you mean "cutoff"?)`,
		"router:\n  cutoff: 0,3":                ":2: expected a number",
	} {
		if _, err := loadText(t, text); err == nil || !strings.Contains(err.Error(), "config.yaml"+expected) {
			t.Errorf("%q: got %v, expected %s", text, err, expected)
		}
	}
}

// FuzzLoad checks that each error names its file, and that CRLF and a byte order mark do not affect the result.
func FuzzLoad(f *testing.F) {
	f.Add(version1)
	f.Add("mcpServers: {a: &a {url: x, enabledTools: [b]}, c: {<<: *a}}\nrouter: {weights: {keyword: 1}}")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		read := func(text string) string {
			var config Config
			if _, err := yamlfile.Decode("config.yaml", textfile.Decode([]byte(text)), Version, &config); err != nil {
				if !strings.HasPrefix(err.Error(), "config.yaml:") {
					t.Errorf("the error names no file: %v", err)
				}
				return err.Error()
			}
			written, _ := json.Marshal(config)
			return string(written)
		}
		if plain, saved := read(text), read("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")); plain != saved {
			t.Errorf("%q reads as %s, but from Windows as %s", text, plain, saved)
		}
	})
}
