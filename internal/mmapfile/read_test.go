package mmapfile

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/skillroute/skillroute/internal/testutil"
)

var (
	numbers = slices.Repeat([]uint32{1, 2, 3}, 2000)
	texts   = []string{"one", "", "three"}
)

func encodeSample() []byte {
	var content bytes.Buffer
	_ = Write(&content, "v1", func(w *Writer) {
		WriteTable(w, len(texts), func(i int) string { return texts[i] })
		WriteArray(w, numbers)
	})
	return content.Bytes()
}

func compareWithSample(f *File) (same bool, err error) {
	err = Guard(func() {
		same = slices.Equal(NextTable(f).Strings(), texts) && slices.Equal(NextArray[uint32](f).All(), numbers)
	})
	return same, err
}

func TestFromBytes_OtherVersion(t *testing.T) {
	if _, err := FromBytes(encodeSample(), "v2"); !errors.Is(err, ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

func TestGuard_TruncatedWhileMapped(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be truncated")
	}
	path := filepath.Join(t.TempDir(), "file")
	testutil.Check(t, os.WriteFile(path, encodeSample(), 0o600))
	file, err := Open(path, "v1")
	if err = errors.Join(err, os.Truncate(path, 0)); err != nil {
		t.Fatal(err)
	}
	if _, err := compareWithSample(file); !errors.Is(err, ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

func FuzzCorruptFile(f *testing.F) {
	f.Add(uint(0), []byte{})
	f.Add(uint(len(encodeSample())-9), []byte{0xff, 1})
	f.Fuzz(func(t *testing.T, offset uint, corruption []byte) {
		content := encodeSample()
		copy(content[offset%uint(len(content)):], corruption)
		file, err := FromBytes(content, "v1")
		same := false
		if err == nil {
			same, err = compareWithSample(file)
		}
		if !same && (len(corruption) == 0 || !errors.Is(err, ErrCorrupt)) {
			t.Fatalf("wrong content, with error %v", err)
		}
	})
}
