package configedit_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/diagnostic"
)

// applyEdit applies "set a.b 1", "append a 1" or "delete a".
func applyEdit(doc configedit.Document, edit string) error {
	words := strings.SplitN(edit, " ", 3)
	switch path := strings.Split(words[1], "."); words[0] {
	case "set":
		return doc.Set(path, json.RawMessage(words[2]))
	case "append":
		return doc.Append(path, json.RawMessage(words[2]))
	default:
		return doc.Delete(path)
	}
}

func parseDocument(t testing.TB, format configedit.Format, text string) configedit.Document {
	t.Helper()
	doc, err := configedit.Parse(format, text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return doc
}

func TestDocument_Edits(t *testing.T) {
	for _, test := range []struct {
		format               configedit.Format
		text, edit, expected string
	}{
		{configedit.JSON, "", `set a.b [1]`, "{\n  \"a\": {\n    \"b\": [\n      1\n    ]\n  }\n}\n"},
		{configedit.JSON, "// only this", `set a 1`, "// only this\n{\n  \"a\": 1\n}\n"},
		{configedit.JSON, `{"z":1}`, `set a.b {"c": "<&>"}`, `{"z":1, "a": {"b": {"c":"<&>"}}}`},
		{configedit.JSON, "{\r\n\t\"z\": 1 // why\r\n}", `append a 2`,
			"{\r\n\t\"z\": 1, // why\r\n\t\"a\": [\r\n\t\t2\r\n\t]\r\n}"},
		{configedit.JSON, "{\"z\": 1 // why\n}", `set a 2`, "{\"z\": 1, // why\n \"a\": 2\n}"},
		{configedit.JSON, `{"a": 1, "a": 2}`, `set a 3`, `{"a": 1, "a": 3}`},
		{configedit.JSON, `{"a": 1, "b": 0, "a": 2}`, `delete a`, `{"b": 0}`},
		{configedit.JSON, "{\n  // about a\n  \"a\": 1,\n  \"b\": 2\n}", `delete a`, "{\n  // about a\n  \"b\": 2\n}"},
		{configedit.JSON, "{\n  \"a\": 1, // one\n  \"b\": 2\n}", `delete b`, "{\n  \"a\": 1 // one\n}"},
		{configedit.JSON5, "{\n  z: 'it\\'s', /* } */\n}", `set a-b.c true`,
			"{\n  z: 'it\\'s', /* } */\n  \"a-b\": {\n    c: true\n  },\n}"},
		{configedit.JSON5, `{l: [{id: 'x'}, {id: '\x79'}], é: +.5}`, `set l.id=y.k 1`,
			`{l: [{id: 'x'}, {id: '\x79', k: 1}], é: +.5}`},
		{configedit.TOML, "a = 1 # one", `set t.u {"k": ["v"]}`, "a = 1 # one\n\n[t.u]\nk = ['v']\n"},
		{configedit.TOML, "[t] # why\r\na = 1\r\n\r\n# next\r\n[u]\r\n", `set t.b false`,
			"[t] # why\r\na = 1\r\nb = false\r\n\r\n# next\r\n[u]\r\n"},
		{configedit.TOML, "[t]\na  =  1  # one\n", `set t.a 2`, "[t]\na  =  2  # one\n"},
		{configedit.TOML, "t.a = 1\n[u]\n", `set t.b 2`, "t.a = 1\nt.b = 2\n[u]\n"},
		{configedit.TOML, "t = {a = 1} # one\n", `set t.b 2`, "t = {a = 1, b = 2} # one\n"},
		{configedit.TOML, "s = '''\n[t]\n'''\n", `set t.b 2`, "s = '''\n[t]\n'''\n\n[t]\nb = 2\n"},
		{configedit.TOML, "[[t.l]]\na = 1\n", `append t.l {"a": 2}`, "[[t.l]]\na = 1\n\n[[t.l]]\na = 2\n"},
		{configedit.TOML, "[t]\nl = [{a = 1}]\n", `append t.l {"a": 2}`, "[t]\nl = [{a = 1}, {a = 2}]\n"},
		{configedit.TOML, "[[l]]\na = 'x'\n\n[[l]]\na = 'y'\n", `delete l.a=y`, "[[l]]\na = 'x'\n"},
		{configedit.TOML, "a = 1\n\n[s.x]\nk = 1\n[s.x.env]\nK = 'v'\n\n# of y\n[s.y]\n", `delete s.x`,
			"a = 1\n\n# of y\n[s.y]\n"},
		{configedit.TOML, "a = [\n  0x1, # one ]\n]", `append a 2`, "a = [\n  0x1, 2, # one ]\n]"},
		{configedit.TOML, `t = {z = "],", l = [ {b=1,a=2}, 3 ]}`, `delete t.l.1`, `t = {z = "],", l = [ {b=1,a=2} ]}`},
		{configedit.Lines, "*.log", `set tmp true`, "*.log\ntmp\n"},
	} {
		doc := parseDocument(t, test.format, test.text)
		if err := applyEdit(doc, test.edit); err != nil || doc.String() != test.expected {
			t.Errorf("%s in %q:\n got %q, %v\nexpected %q", test.edit, test.text, doc.String(), err, test.expected)
		}
	}
}

func TestDocument_InvalidInput(t *testing.T) {
	for _, test := range []struct {
		format configedit.Format
		text   string
		line   int
	}{
		{configedit.JSON, "{\n\"a\": 1\n\"b\": 2}", 3}, {configedit.JSON, "{a: 1}", 1}, {configedit.JSON, "[]", 1},
		{configedit.JSON, "{}\n{}", 2},
		{configedit.JSON, `{"p": "C:\Users"}`, 1}, {configedit.JSON, "{,}", 1}, {configedit.JSON5, "{a: b}", 1},
		{configedit.JSON5, "{\n/* a", 2},
		{configedit.JSON5, "{a:" + strings.Repeat("[", 1e6), 1}, {configedit.TOML, "a = 1\nb =\n", 2},
		{configedit.JSON5, "{a: 01}", 1},
		{configedit.JSON5, `{a: "C:\2027"}`, 1}, {configedit.JSON5, "{// \u2028a: 1\n}", 1},
		{configedit.JSON5, "{a: '\r'}", 1},
		{configedit.TOML, "# '\na = " + strings.Repeat(`["]",`, 1e6), 2},
		{configedit.TOML, strings.Repeat("a.", 1e6) + "a = 1", 1},
	} {
		_, err := configedit.Parse(test.format, test.text)
		if failure, ok := errors.AsType[*diagnostic.Diagnostic](err); !ok || failure.Line != test.line {
			t.Errorf("%.20q: got %v, expected an error on line %d", test.text, err, test.line)
		}
	}
	for _, test := range [][3]string{
		{"json", `{"a": "text"}`, "set a.b 1"}, {"json", `{"a": {}}`, "append a 1"}, {"toml", "a = 1", "set a.b 1"},
		{"toml", "a = {b.c = 1, # one\nb.d = 2}", "delete a.b"},
	} {
		if err := applyEdit(parseDocument(t, configedit.Format(test[0]), test[1]), test[2]); err == nil {
			t.Errorf("%s in %q was accepted", test[2], test[1])
		}
	}
}

func TestDecodeAsWritten_Numbers(t *testing.T) {
	actual, err := configedit.DecodeAsWritten(configedit.JSON5, "[3.10, 123456789012345678, true, null, '1']", nil)
	if expected := []any{json.Number("3.10"), json.Number("123456789012345678"), true, nil, "1"}; err != nil ||
		!cmp.Equal(actual, any(expected)) {
		t.Errorf("got %v, %v", actual, err)
	}
}

var samples = map[configedit.Format]string{
	configedit.JSON: "// c1\n{\n  \"a\": {\"b\": [1 /* c2 */, 2], // c3\n  \"c\": {}},\n  // c4\n  \"b\": [\n  ] " +
		"// c5\n}\n",
	configedit.JSON5: "{ // c1\r\n\ta: {b: [0x1F,], /* c2 */ 'c': {/* c3 */},},\r\n\tb /* c4 */ : [], // c5\r\n}",
	configedit.TOML: "# c1\nb = [1]\nwhen = 2020-01-01\n# c2\n[a]\n# c3\nb = [1, 2]\nc.a = 1\n\n# c4\n[[c.b]]\na = " +
		"{b = 1}\n# c5",
}

// Each added value reads back, preserves the comments, and survives Delete followed by Paste.
func TestDocument_RandomEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, format := range []configedit.Format{configedit.JSON, configedit.JSON5, configedit.TOML} {
		for range 200 {
			doc := parseDocument(t, format, samples[format])
			for range 6 {
				var path []string
				for range 1 + random.IntN(3) {
					path = append(path, []string{"a", "b", "c", "x.y z"}[random.IntN(4)])
				}
				raw := json.RawMessage([]string{`1`, `"a \"#\" // \\ \n"`, `{"a": {"b": true}}`, `["x"]`}[random.IntN(4)])
				if doc.Has(path...) || doc.Set(path, raw) != nil {
					continue
				}
				var expected any
				_ = json.Unmarshal(raw, &expected)
				fragment := doc.Copy(path)
				if err := doc.Delete(path); err != nil || parseDocument(t, format, doc.String()).Has(path...) {
					t.Fatalf("delete %q: %v in\n%s", path, err, doc)
				}
				if err := doc.Paste(path, fragment); err != nil {
					t.Fatalf("paste %q: %v in\n%s", path, err, doc)
				}
				if actual, _ := parseDocument(t, format, doc.String()).Get(path...); !cmp.Equal(actual, expected) {
					t.Fatalf("%q is %v, expected %v in\n%s", path, actual, expected, doc)
				}
			}
			for _, comment := range []string{"c1", "c2", "c3", "c4", "c5"} {
				if !strings.Contains(doc.String(), comment) {
					t.Fatalf("%s is lost from\n%s", comment, doc)
				}
			}
		}
	}
}
