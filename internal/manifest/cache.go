package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/mmapfile"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

const (
	// cacheVersion changes with the layout, and with anything that alters how a manifest is parsed.
	cacheVersion = "manifest 1"
	// minCachedBytes is the manifest size from which parsing is slower than reading the cache.
	minCachedBytes = 512
)

// cachedPolicy is the fields of a project that routing uses.
type cachedPolicy struct {
	Skills    []string // with those of its surfaces
	Proactive *bool
	Triggers  map[string]yamlfile.Strings
	Tools     config.ToolRules
}

// Limits is Load and Set.Select for routing, which runs on every prompt. It reads an unchanged manifest from a cache,
// because YAML parsing takes about 50 µs per project. The entries therefore have only their names, paths and the fields
// of cachedPolicy.
func (s Search) Limits(project string) (Selection, error) {
	s.cacheDir = userdirs.Cache()
	set, err := s.Load()
	if err != nil {
		return Selection{}, err
	}
	selection, err := set.Select(project)
	if err != nil {
		return Selection{}, err
	}
	for _, p := range selection.Entries() {
		if err := p.decodePolicy(); err != nil {
			return Selection{}, err
		}
	}
	return selection, selection.checkPaths(project)
}

func (s Search) readFile(path string) (*File, error) {
	text, err := textfile.Read(path, yamlfile.MaxBytes)
	if err != nil {
		return nil, err
	}
	if s.cacheDir == "" || len(text) < minCachedBytes {
		return Parse(path, text)
	}
	cachePath := filepath.Join(s.cacheDir, "manifests", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(path))))
	content, _ := os.ReadFile(cachePath) // a missing or corrupt file is rebuilt
	if f := decodeCache(content, path, text); f != nil {
		return f, nil
	}
	f, err := Parse(path, text)
	if err == nil {
		_ = textfile.Replace(cachePath, f.encodeCache(text), 0o600) // routing works without it
	}
	return f, err
}

// encodeCache serialises f. It includes text, the manifest's source, so that decodeCache can detect any change.
func (f *File) encodeCache(text string) []byte {
	var content bytes.Buffer
	_ = mmapfile.Write(&content, cacheVersion, func(w *mmapfile.Writer) { // a bytes.Buffer does not fail
		lines := make([]int32, len(f.Projects))
		for i, p := range f.Projects {
			lines[i] = int32(p.Line)
		}
		mmapfile.WriteArray(w, []byte(text))
		mmapfile.WriteArray(w, lines)
		mmapfile.WriteTable(w, len(lines), func(i int) string { return f.Projects[i].Name })
		mmapfile.WriteTable(w, len(lines), func(i int) string { return f.Projects[i].Path })
		mmapfile.WriteTable(w, len(lines), func(i int) []byte {
			p := f.Projects[i]
			policy := cachedPolicy{p.RoutedSkills().Names(), p.Proactive, p.Triggers, p.Tools}
			encoded, _ := json.Marshal(policy) // strings always encode
			return encoded
		})
	})
	return content.Bytes()
}

// decodeCache returns a file whose projects still need decodePolicy, or nil if content is corrupt or was not built from
// text.
func decodeCache(content []byte, path, text string) *File {
	file, err := mmapfile.FromBytes(content, cacheVersion)
	if err != nil || file.Verify() != nil || string(mmapfile.NextArray[byte](file).All()) != text {
		return nil
	}
	lines := mmapfile.NextArray[int32](file).All()
	names := mmapfile.NextTable(file).Strings()
	paths := mmapfile.NextTable(file).Strings()
	encoded := mmapfile.NextTable(file)
	f := &File{Path: path, Trusted: true}
	for i, line := range lines {
		f.addProject(&Project{Name: names[i], Line: int(line), Path: paths[i], encodedPolicy: encoded.Bytes(i)})
	}
	return f
}

func (p *Project) decodePolicy() error {
	if p.encodedPolicy == nil {
		return nil
	}
	var policy cachedPolicy
	err := json.Unmarshal(p.encodedPolicy, &policy)
	p.Proactive = policy.Proactive
	p.Triggers = policy.Triggers
	p.Tools = policy.Tools
	p.encodedPolicy = nil
	for _, name := range policy.Skills {
		p.Skills = append(p.Skills, Item{Name: name, Line: p.Line})
	}
	return err
}
