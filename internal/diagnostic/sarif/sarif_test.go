package sarif

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skillroute/skillroute/internal/diagnostic"
)

func TestWrite(t *testing.T) {
	base := t.TempDir()
	var out bytes.Buffer
	err := Write(&out, "1.0", base, []Result{
		{Code: "a", Severity: diagnostic.Error,
			Message: "see [this](https://example.invalid)", File: filepath.Join(base, "my skill", "SKILL.md"), Line: 3},
		{Code: "b", Severity: diagnostic.Warning,
			Message: "outside", File: filepath.Join(filepath.Dir(base), "x.md")},
		{Code: "a", Severity: diagnostic.Note,
			Message: "no file"},
	})
	if err != nil {
		t.Fatal(err)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, out.Bytes()); err != nil {
		t.Fatal(err)
	}
	for _, expected := range []string{
		`"uri":"my%20skill/SKILL.md"},"region":{"startLine":3}`,
		`"uri":"file:///`,
		`"region":{"startLine":1}`,
		`"rules":[{"id":"a"},{"id":"b"}]`,
		`"text":"no file"},"ruleId":"a","ruleIndex":0`,
		`[this] (https`,
	} {
		if !strings.Contains(compact.String(), expected) {
			t.Errorf("missing %s in %s", expected, &compact)
		}
	}
}

func TestWrite_NoResults(t *testing.T) {
	var out bytes.Buffer
	if err := Write(&out, "1.0", "", nil); err != nil || !strings.Contains(out.String(), `"results": []`) {
		t.Errorf("got %s, %v", &out, err)
	}
}
