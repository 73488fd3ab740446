package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/testutil"
)

var encodedSamples = map[string]string{
	"plain":    "é\nb\n",
	"bom":      "\xef\xbb\xbfé\nb\n",
	"crlf":     "é\r\nb\r\n",
	"cr":       "é\rb\r",
	"utf-16le": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\r\x00\n\x00",
	"utf-16be": "\xfe\xff\x00\xe9\x00\n\x00b\x00\n",
}

func TestEncodings_RoundTrip(t *testing.T) {
	for name, raw := range encodedSamples {
		if actual, err := DecodeStrict([]byte(raw)); actual != "é\nb\n" || err != nil {
			t.Errorf("%s: decoded to %q, error %v", name, actual, err)
		}
		file := NewEditable([]byte(raw))
		if actual := file.Encode(file.Text); !bytes.Equal(actual, []byte(raw)) {
			t.Errorf("%s: encoded back to %q", name, actual)
		}
	}
}

func TestDecodeStrict_UnsupportedEncodings(t *testing.T) {
	for name, testCase := range map[string]struct {
		raw      string
		expected EncodingError
	}{
		"windows-1252":        {"a\r\nb\rcaf\xe9\n", EncodingError{Line: 3}},
		"after U+FFFD":        {"\uFFFD\n\xe9", EncodingError{Line: 2}},
		"after a UTF-8 BOM":   {"\uFEFFcaf\xe9", EncodingError{Line: 1}},
		"truncated sequence":  {"a\ncaf\xc3", EncodingError{Line: 2}},
		"UTF-16LE, no BOM":    {"\xe9\x00\n\x00", EncodingError{Line: 1, HasNUL: true}},
		"UTF-16BE, no BOM":    {"\x00a\x00\n", EncodingError{Line: 1, HasNUL: true}},
		"UTF-32LE with a BOM": {"\xff\xfe\x00\x00a\x00\x00\x00", EncodingError{Line: 1, HasNUL: true}},
		"appended UTF-16":     {"a\nb\x00\n\x00", EncodingError{Line: 2, HasNUL: true}},
	} {
		_, err := DecodeStrict([]byte(testCase.raw))
		if actual, ok := errors.AsType[*EncodingError](err); !ok || *actual != testCase.expected {
			t.Errorf("%s: got %v, expected %v", name, err, &testCase.expected)
		}
	}
}

func TestRead_LargeFileOrDirectory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big")
	testutil.Check(t, os.WriteFile(path, make([]byte, 11), 0o600))
	if _, err := Read(path, 10); !errors.Is(err, ErrTooLarge) {
		t.Errorf("large file: %v", err)
	}
	if _, err := Read(t.TempDir(), 10); !errors.Is(err, ErrNotRegular) {
		t.Errorf("directory: %v", err)
	}
}

func TestReplaceIfUnchanged_ThroughSymlink(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "sub", "target")
	if err := os.Symlink("sub/target", link); err != nil {
		t.Skip(err)
	}
	testutil.Check(t, ReplaceIfUnchanged(link, nil, []byte("one"), 0o640))
	for _, stale := range []string{"", "two", "longer"} {
		if err := ReplaceIfUnchanged(link, []byte(stale), []byte("lost"), 0o600); !errors.Is(err, ErrChanged) {
			t.Errorf("after reading %q: %v", stale, err)
		}
	}
	testutil.Check(t, ReplaceIfUnchanged(link, []byte("one"), []byte("three"), 0o600))
	content, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	if string(content) != "three" || info.Mode().Perm() != 0o640 {
		t.Errorf("target contains %q with mode %v", content, info.Mode())
	}
}

func FuzzEncodings(f *testing.F) {
	for _, raw := range []string{"", "a\r\n😀\n", "caf\xe9", "\uFEFFcaf\xe9", "\uFEFF\uFEFF", "\xff\xfea"} {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(Decode([]byte(text))) {
			t.Fatalf("%q decodes to invalid UTF-8", text)
		}
		if strict, _ := DecodeStrict([]byte(text)); strict != Decode([]byte(text)) {
			t.Fatalf("DecodeStrict(%q) = %q, which differs from Decode", text, strict)
		}
		forms := [][]byte{[]byte("\uFEFF" + text)}
		if utf8.ValidString(text) {
			for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
				raw, _ := binary.Append(nil, order, utf16.Encode([]rune("\uFEFF"+text)))
				forms = append(forms, raw)
			}
		}
		for _, raw := range forms {
			if file := NewEditable(raw); file.Text != text || !bytes.Equal(file.Encode(text), raw) {
				t.Fatalf("%q is edited as %q and saved as %q", raw, file.Text, file.Encode(file.Text))
			}
			if !utf8.ValidString(text) {
				continue
			}
			if actual := Decode(raw); actual != strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) {
				t.Fatalf("%q decodes to %q", raw, actual)
			}
			if actual, _ := io.ReadAll(NewReader(bytes.NewReader(raw))); string(actual) != text {
				t.Fatalf("%q streams as %q", raw, actual)
			}
		}
	})
}

func TestReplace_ConcurrentWriters(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("n", 250))
	testutil.Check(t, os.WriteFile(filepath.Join(filepath.Dir(path), getTempPrefix(path)+"killed"), nil, 0o600))
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if err := Replace(path, bytes.Repeat(fmt.Append(nil, i), 1<<16), 0o600); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if content, _ := os.ReadFile(path); len(content) == 0 || bytes.Count(content, content[:1]) != 1<<16 {
		t.Error("the file is torn")
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("the directory contains %v", files)
	}
}

func TestReplace_SymlinkLoop(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink("missing/../link", link); err != nil {
		t.Skip(err)
	}
	if err := Replace(link, nil, 0o600); err == nil {
		t.Error("it was written")
	}
}
