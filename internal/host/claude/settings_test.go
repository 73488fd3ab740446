package claude

import (
	"path/filepath"
	"testing"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

func TestReadManagedLayers_DropInPrecedence(t *testing.T) {
	managedDir := t.TempDir()
	writeFile := func(name, text string) {
		if err := textfile.Replace(filepath.Join(managedDir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	writeFile("managed-settings.json", `{"base": "main", "shared": "main"}`)
	writeFile("managed-settings.d/10-first.json", `{"shared": "first"}`)
	writeFile("managed-settings.d/20-last.json", "\ufeff{\"shared\": \"last\"}\r\n")
	writeFile("managed-settings.d/30-notes.txt", "not JSON")
	layers, err := readManagedLayers(t.TempDir(), managedDir)
	if err != nil {
		t.Fatal(err)
	}
	for key, expected := range map[string]string{"base": "main", "shared": "last"} {
		if actual := layers.Get(key); actual != expected {
			t.Errorf("%s = %v, expected %s", key, actual, expected)
		}
	}
	writeFile("managed-settings.d/40-invalid.json", "{")
	if _, err := readManagedLayers(t.TempDir(), managedDir); err == nil {
		t.Error("an invalid drop-in file returned no error")
	}
}
