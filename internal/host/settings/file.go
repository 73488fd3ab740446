package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/termtext"
)

// MaxFileBytes limits a settings file. Only ~/.claude.json, which stores history, approaches it.
const MaxFileBytes = 64 << 20

// Decoder fills a Tree. Its error has a line number, and never quotes text, which may contain a secret.
type Decoder func(text []byte, into *Tree) error

// DecodeJSON is the Decoder for strict JSON.
func DecodeJSON(text []byte, into *Tree) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf(
			"line %d is not valid JSON",
			1+bytes.Count(text[:min(int(syntax.Offset), len(text))], []byte("\n")),
		)
	} else if err != nil {
		return errors.New("it is not a JSON object")
	}
	return nil
}

// DecodeJSONC allows comments and trailing commas.
func DecodeJSONC(text []byte, into *Tree) error { return decodeObject(configedit.JSON, text, into) }

// DecodeTOML is the Decoder for TOML.
func DecodeTOML(text []byte, into *Tree) error { return decodeObject(configedit.TOML, text, into) }

func decodeObject(format configedit.Format, text []byte, into *Tree) error {
	value, err := configedit.Decode(format, string(text))
	*into, _ = value.(map[string]any)
	if *into == nil && value != nil {
		return errors.New("it is not a JSON object")
	}
	return err
}

// fileCache maps a path to its decoded content, which is valid while the file's fingerprint is unchanged.
var fileCache sync.Map

type decodedFile struct {
	fingerprint fingerprint.Fingerprint
	tree        Tree
	err         error
}

// ReadCached reads a settings file, which may be missing or empty. Callers must not modify the shared tree.
func ReadCached(path string, decode Decoder) (Tree, error) {
	file := readDecoded(path, decode)
	return file.tree, file.err
}

func readDecoded(path string, decode Decoder) *decodedFile {
	file := &decodedFile{fingerprint: fingerprint.ComputeStable(path)}
	if cached, ok := fileCache.Load(path); ok && cached.(*decodedFile).fingerprint == file.fingerprint &&
		file.fingerprint != fingerprint.Unstable {
		return cached.(*decodedFile)
	}
	var err error
	file.tree, err = decodeFile(path, MaxFileBytes, decode)
	if err != nil {
		file.err = fmt.Errorf("%s cannot be read: %w", termtext.Path(path), err)
	}
	fileCache.Store(path, file)
	return file
}

// decodeFile returns nil for a missing or blank file. Its error does not name path.
func decodeFile(path string, maxBytes int64, decode Decoder) (tree Tree, _ error) {
	text, err := textfile.ReadLossy(path, maxBytes)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if err == nil && strings.TrimSpace(text) != "" {
		err = decode([]byte(text), &tree)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	return tree, nil
}

// maxEditableBytes is the limit of ReadFile, which must accept every file that setup can edit.
const maxEditableBytes = 256 << 20

// ReadFile reads TOML, or JSON with comments, by the extension of path. It bypasses the cache.
func ReadFile(path string) (Tree, error) {
	format := configedit.JSON
	if filepath.Ext(path) == ".toml" {
		format = configedit.TOML
	}
	tree, err := decodeFile(path, maxEditableBytes, func(text []byte, into *Tree) (err error) {
		*into, err = ParseDocument(format, string(text))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tree, nil
}

// ParseDocument decodes text by the rules that apply to a file which setup edits.
func ParseDocument(format configedit.Format, text string) (Tree, error) {
	doc, err := configedit.Parse(format, text)
	if err != nil {
		return nil, err
	}
	value, _ := doc.Get()
	return AsTree(value), nil
}

// ListFilesWithSuffix returns the sorted paths of the entries in dir whose names end with suffix, except dotfiles.
func ListFilesWithSuffix(dir, suffix string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
