package configedit_test

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"github.com/titanous/json5"

	"github.com/skillroute/skillroute/internal/configedit"
)

// decodeWithLibrary decodes text into the types of encoding/json with an independent library.
func decodeWithLibrary(format configedit.Format, text string) (tree map[string]any, ok bool) {
	raw := []byte(text + "\n")
	var err error
	switch format {
	case configedit.JSON:
		if raw, err = hujson.Standardize(raw); err != nil {
			return nil, false
		}
	case configedit.JSON5:
		err = json5.Unmarshal(raw, &tree)
	case configedit.TOML:
		err = toml.Unmarshal([]byte(text), &tree)
	}
	if err == nil && format != configedit.JSON {
		raw, err = json.Marshal(tree)
	}
	tree = nil
	return tree, err == nil && json.Unmarshal(raw, &tree) == nil && tree != nil
}

// applyRandomEdit makes one edit in doc, and the same in tree. It reports whether the edit only added.
func applyRandomEdit(random *rand.Rand, doc configedit.Document, tree map[string]any) (added bool, err error) {
	var path []string
	parent, key := tree, ""
	for {
		keys := append(slices.Sorted(maps.Keys(parent)), "new", `a "b".c`)
		key = keys[random.IntN(len(keys))]
		path = append(path, key)
		next, isObject := parent[key].(map[string]any)
		if list, _ := parent[key].([]any); len(list) > 0 && random.IntN(2) == 0 {
			index := random.IntN(len(list))
			next, isObject = list[index].(map[string]any)
			if !isObject || random.IntN(2) == 0 {
				parent[key] = slices.Delete(list, index, index+1)
				return false, doc.Delete(append(path, strconv.Itoa(index)))
			}
			path = append(path, strconv.Itoa(index))
		} else if !isObject || random.IntN(3) == 0 {
			break
		}
		parent = next
	}
	raw := json.RawMessage([]string{`1`, `"\"#\" // \\ \n"`, `{"a": {"b": true}}`, `["x"]`}[random.IntN(4)])
	var value any
	_ = json.Unmarshal(raw, &value)
	old, found := parent[key]
	switch list, isList := old.([]any); {
	case found && random.IntN(3) == 0:
		delete(parent, key)
		return false, doc.Delete(path)
	case isList || !found && random.IntN(3) == 0:
		parent[key] = append(list, value)
		return true, doc.Append(path, raw)
	}
	parent[key] = value
	return !found, doc.Set(path, raw)
}

// pruneEmpty omits empty tables and lists, which TOML drops with the last entry that declared them.
func pruneEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		pruned := map[string]any{}
		for key, member := range value {
			member = pruneEmpty(member)
			if !configedit.IsEmpty(member) {
				pruned[key] = member
			}
		}
		return pruned
	case []any:
		pruned := []any{}
		for _, element := range value {
			pruned = append(pruned, pruneEmpty(element))
		}
		return pruned
	}
	return value
}

// fuzzEdits compares configedit with an independent library: both decode the text to the same tree before and after
// each edit, and edits that only add preserve every comment.
func fuzzEdits(f *testing.F, format configedit.Format, seeds ...string) {
	for i, text := range append(seeds, samples[format]) {
		for seed := range 50 {
			f.Add(text, uint64(50*i+seed))
		}
	}
	commentPattern := regexp.MustCompile(`(?:#|//|/\*) c\d`)
	// The libraries do not end a comment at a bare carriage return or a Unicode line separator, and one ends it at a
	// star that no slash follows.
	disputed := regexp.MustCompile(`\r([^\n]|$)|[\x{2028}\x{2029}]|/\*[^*]*\*[^/]`)
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		doc, err := configedit.Parse(format, text)
		expected, ok := decodeWithLibrary(format, text)
		if err == nil && !doc.Empty() && strings.Contains(text, "{") && !strings.HasPrefix(doc.String(), text) {
			t.Fatalf("%q is written back as %q", text, doc)
		}
		if !ok || !utf8.ValidString(text) || strings.Count(text, "[")+strings.Count(text, "{") > 200 ||
			disputed.MatchString(text) {
			return
		}
		if err != nil {
			t.Fatalf("%q is rejected: %v", text, err)
		}
		if actual, _ := doc.Get(); format != configedit.TOML && !cmp.Equal(actual, any(expected)) {
			t.Fatalf("%q is read as %v, expected %v", text, actual, expected)
		}
		random, comments := rand.New(rand.NewPCG(seed, math.MaxUint32)), commentPattern.FindAllString(text, -1)
		for range 5 {
			before := doc.String()
			added, err := applyRandomEdit(random, doc, expected)
			if err != nil && format == configedit.TOML && doc.String() == before {
				return // a TOML edit may be rejected
			}
			actual, ok := decodeWithLibrary(format, doc.String())
			if err != nil || !ok || !cmp.Equal(actual, expected) &&
				(format != configedit.TOML || !cmp.Equal(pruneEmpty(actual), pruneEmpty(expected))) {
				t.Fatalf("%q became %q (%v), expected %v", before, doc, err, expected)
			}
			remaining := commentPattern.FindAllString(doc.String(), -1)
			if added && len(remaining) < len(comments) {
				t.Fatalf("%q became %q, which has lost a comment", before, doc)
			}
			expected = actual
			comments = remaining
		}
	})
}

func FuzzJSON(f *testing.F) {
	fuzzEdits(f, configedit.JSON, `{"a":[{"b":1},2,[]],"a":{"c":null},"\u00e9":"\ud83e\udd80"}`,
		"{\"a\": [1, // c1\r\n 2,], /* c2 */ \"b\": {} // c3\r\n}")
}

func FuzzJSON5(f *testing.F) {
	fuzzEdits(f, configedit.JSON5, "// c1\n{a: 'x\\\ny', $b: [+1, .5, 5., {c: -0xA},], \"d\": {/* c2 */}}")
}

func FuzzTOML(f *testing.F) {
	fuzzEdits(f, configedit.TOML, "a.b = {c = [1, 2]} # c1\r\n[[l]] # c2\r\nx = '''\r\n[y]'''\r\n[l.t]\r\n[[l]]\r\n",
		"l = [\n  1, # c1\n]\n[\"q k\" . z]\nv = {a = 1, # c2\n}")
}
