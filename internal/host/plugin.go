package host

import (
	"path/filepath"

	"github.com/skillroute/skillroute/internal/host/settings"
)

// ReadPluginManifest returns the first plugin.json in one of a plugin's directories.
func ReadPluginManifest(dir string, dirNames ...string) settings.Tree {
	for _, dirName := range dirNames {
		if manifest, _ := settings.ReadCached(
			filepath.Join(dir, dirName, "plugin.json"),
			settings.DecodeJSON,
		); manifest != nil {
			return manifest
		}
	}
	return nil
}

// ListPluginSkillDirs returns the directories of skills that a manifest names inside its plugin.
func ListPluginSkillDirs(dir string, manifest settings.Tree) (paths []string) {
	for _, path := range manifest.GetStrings("skills") {
		if filepath.IsLocal(path) {
			paths = append(paths, filepath.Join(dir, path))
		}
	}
	return paths
}

// QualifyName returns "plugin:name", or name if plugin is "".
func QualifyName(plugin, name string) string {
	if plugin == "" {
		return name
	}
	return plugin + ":" + name
}
