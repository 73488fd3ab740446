package instructions

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/testutil"
)

func TestApply_PreservesEncoding(t *testing.T) {
	project := &manifest.Project{File: &manifest.File{Trusted: true}}
	for _, fileEncoding := range []encoding.Encoding{encoding.Nop, unicode.UTF8BOM,
		unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		dir := t.TempDir()
		path := filepath.Join(dir, "CLAUDE.md")
		before, _ := fileEncoding.NewEncoder().Bytes([]byte(Start + "\r\n" + End + "\r\ncafé"))
		expected, _ := fileEncoding.NewEncoder().Bytes([]byte(Start + "\r\n天気\r\n" + End + "\r\ncafé"))
		testutil.Check(t, os.WriteFile(path, before, 0o600))
		plan, err := PlanWrite(project, dir, "天気\n")
		if err != nil || len(plan.Changes) != 1 {
			t.Fatalf("%v: planned %v, %v", fileEncoding, plan, err)
		}
		testutil.Check(t, plan.Changes[0].Apply())
		if actual, _ := os.ReadFile(path); !bytes.Equal(actual, expected) {
			t.Errorf("%v: got %q, expected %q", fileEncoding, actual, expected)
		}
	}
}
