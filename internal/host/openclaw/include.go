package openclaw

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/termtext"
)

// maxIncludeDepth is OpenClaw's nesting limit for $include.
const maxIncludeDepth = 10

// configFile is one file of OpenClaw's configuration.
type configFile struct {
	file      string
	keyPrefix []string // the keys under which it is included
	content   any      // as written
}

// readConfig returns openclaw.json with its includes expanded, and sets a.configFiles.
func (a *adapter) readConfig() settings.Tree {
	value := a.readConfigFile([]string{a.ConfigFile}, nil)
	config, isObject := value.(map[string]any)
	if value != nil && !isObject {
		a.Settings.RecordError(fmt.Errorf("%s cannot be read: it is not a JSON5 object", termtext.Path(a.ConfigFile)))
	}
	return config
}

// readConfigFile reads the last of a chain of files, each of which includes the next.
func (a *adapter) readConfigFile(chain, keyPath []string) any {
	file := chain[len(chain)-1]
	content := a.Settings.Read(file, func(text []byte, into *settings.Tree) error {
		value, err := configedit.Decode(configedit.JSON5, string(text)) // an included file may contain any value
		*into = settings.Tree{"": value}
		return err
	})[""]
	value := a.expandIncludes(content, chain, keyPath)
	a.configFiles = append(a.configFiles, configFile{file, slices.Clone(keyPath), content})
	return value
}

// expandIncludes replaces each $include under a value.
func (a *adapter) expandIncludes(value any, chain, keyPath []string) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			previousCount := len(a.configFiles)
			items[i] = a.expandIncludes(item, chain, append(keyPath, ""))
			for _, included := range a.configFiles[previousCount:] {
				included.keyPrefix[len(keyPath)] = formatElementKey(items[i], i)
			}
		}
		return items
	case map[string]any:
		var included any
		for _, written := range settings.Tree(value).GetStrings("$include") {
			if path, err := a.resolveInclude(written, chain); err != nil {
				a.Settings.RecordError(err)
			} else {
				included = mergeValues(included, a.readConfigFile(append(slices.Clip(chain), path), keyPath))
			}
		}
		own := make(map[string]any, len(value))
		for key, member := range value {
			if key != "$include" {
				own[key] = a.expandIncludes(member, chain, append(keyPath, key))
			}
		}
		if included != nil && len(own) == 0 {
			return included
		}
		return mergeValues(included, own)
	}
	return value
}

func (a *adapter) resolveInclude(written string, chain []string) (string, error) {
	file := chain[len(chain)-1]
	path := filepath.Clean(written)
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	allowed := append(filepath.SplitList(os.Getenv("OPENCLAW_INCLUDE_ROOTS")), filepath.Dir(a.ConfigFile))
	switch {
	case len(chain) > maxIncludeDepth || slices.Contains(chain, path):
		return "", fmt.Errorf(
			"%s includes files in a circle, or more than %d deep",
			termtext.Path(file),
			maxIncludeDepth,
		)
	case !fsutil.Exists(path):
		return "", fmt.Errorf("%s includes %s, which is missing", termtext.Path(file), termtext.Path(path))
	case !slices.ContainsFunc(allowed, func(dir string) bool { return fsutil.IsWithin(dir, path) }),
		!slices.ContainsFunc(allowed, func(dir string) bool {
			return fsutil.IsWithin(fsutil.RealPath(dir), fsutil.RealPath(path))
		}):
		return "", fmt.Errorf("%s includes %s, which is outside its directory", termtext.Path(file), termtext.Path(path))
	}
	return path, nil
}

// mergeValues merges objects by key and concatenates lists. For any other pair of values it returns over.
func mergeValues(base, over any) any {
	switch base := base.(type) {
	case []any:
		if over, ok := over.([]any); ok {
			return append(slices.Clip(base), over...)
		}
	case map[string]any:
		if over, ok := over.(map[string]any); ok {
			merged := maps.Clone(base)
			for key, value := range over {
				merged[key] = mergeValues(base[key], value)
			}
			return merged
		}
	}
	return over
}

// formatElementKey identifies a list element as package configedit does: by its id, else by its index.
func formatElementKey(element any, position int) string {
	object, _ := element.(map[string]any)
	if id, ok := object["id"].(string); ok {
		return "id=" + id
	}
	return strconv.Itoa(position)
}

// followPath descends the longest prefix of a key path that exists.
func followPath(value any, path []string) (_ any, steps int) {
	for i, step := range path {
		object, _ := value.(map[string]any)
		next, found := object[step]
		if list, isList := value.([]any); isList && strings.HasPrefix(step, "id=") {
			if index := slices.IndexFunc(
				list,
				func(element any) bool { return formatElementKey(element, 0) == step },
			); index >= 0 {
				next = list[index]
				found = true
			}
		}
		if !found {
			return nil, i
		}
		value = next
	}
	return value, len(path)
}

// setting is one key of OpenClaw's configuration.
type setting struct {
	Value any      // with includes expanded; nil if it is not set
	File  string   // that contains it, or should
	Path  []string // within File
}

// findSetting locates the key at path. A new key belongs in an included file, because a sibling of $include prevents
// OpenClaw from saving that section.
func (a *adapter) findSetting(path ...string) (s setting) {
	maxDepth := -1
	s.Value, _ = followPath(map[string]any(a.config), path)
	for _, included := range a.configFiles {
		if len(included.keyPrefix) >= len(path) || !slices.Equal(included.keyPrefix, path[:len(included.keyPrefix)]) {
			continue
		}
		_, steps := followPath(included.content, path[len(included.keyPrefix):])
		if depth := len(included.keyPrefix) + steps; depth > maxDepth || depth == len(path) {
			s.File = included.file
			s.Path = path[len(included.keyPrefix):]
			maxDepth = depth
		}
	}
	return s
}
