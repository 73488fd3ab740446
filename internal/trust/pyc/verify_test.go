package pyc

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const source = `"""A module with each kind of constant."""
LIMITS = (1, -2**70, 0.5, 3j, b"bytes", "café", ..., None)

class Greeter:
    def greet(self, name):
        try:
            return [word[1:3] for word in name if word in {"a", "b", "c"}]
        except ValueError:
            assert name, "approved"
`

// importModule returns the name and content of the bytecode that Python writes when it imports text.
func importModule(t *testing.T, text string, flags ...string) (string, []byte) {
	t.Helper()
	_, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("python3 is not installed")
	}
	dir := t.TempDir()
	err = os.WriteFile(filepath.Join(dir, "module.py"), []byte(text), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	script := "import sys; sys.path.append(sys.argv[1]); import module; print(module.__spec__.cached, end='')"
	path, err := exec.Command("python3", append(flags, "-I", "-c", script, dir)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	bytecode, err := os.ReadFile(string(path))
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Base(string(path)), bytecode
}

func TestVerify(t *testing.T) {
	var verifier Verifier
	defer verifier.Close()
	optimizedName, optimized := importModule(t, source, "-OO")
	name, bytecode := importModule(t, source)
	if !verifier.Verify(name, bytecode, []byte(source)) || !verifier.Verify(optimizedName, optimized, []byte(source)) {
		t.Error("bytecode that Python wrote was rejected")
	}
	_, otherOperator := importModule(t,
		string(bytes.Replace([]byte(source), []byte("word in {"), []byte("word not in {"), 1)))
	for change, forged := range map[string][]byte{
		"constant":     bytes.Replace(bytecode, []byte("approved"), []byte("replaced"), 1),
		"instruction":  otherOperator,
		"optimization": optimized,
		"truncation":   bytecode[:len(bytecode)-1],
		"suffix":       append(bytes.Clone(bytecode), 'N'),
	} {
		if verifier.Verify(name, forged, []byte(source)) {
			t.Errorf("a changed %s was accepted", change)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if new(Verifier).Verify(name, bytecode, []byte(source)) {
		t.Error("bytecode was accepted without an interpreter")
	}
}

// FuzzComputeCanonicalDigest checks that no prefix of valid data is valid.
func FuzzComputeCanonicalDigest(f *testing.F) {
	f.Add([]byte("\xa9\x03\xfa\x01ar\x01\x00\x00\x00>\x01\x00\x00\x00l\xff\xff\xff\xff\x01\x00"))
	f.Add([]byte("\xa9\x01r\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := computeCanonicalDigest(data, 13)
		if err != nil {
			return
		}
		_, err = computeCanonicalDigest(data[:len(data)-1], 13)
		if err == nil {
			t.Error("truncated data was accepted")
		}
	})
}
