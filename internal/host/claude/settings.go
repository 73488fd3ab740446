package claude

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// getStateFile returns the file with Claude Code's projects, skill usage and user-level MCP servers.
func getStateFile() string {
	return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), userdirs.Home()), ".claude.json")
}

// readManagedLayers returns an administrator's settings, highest precedence first: the cached server-managed
// settings in userDir, the operating system's policy store, then the files in managedDir.
func readManagedLayers(userDir, managedDir string) (settings.Layers, error) {
	remote, remoteErr := settings.ReadLayers(filepath.Join(userDir, "remote-settings.json"))
	policies, policyErr := readPolicyStore()
	paths := settings.ListFilesWithSuffix(filepath.Join(managedDir, "managed-settings.d"), ".json")
	slices.Reverse(paths)
	files, err := settings.ReadLayers(append(paths, filepath.Join(managedDir, "managed-settings.json"))...)
	return slices.Concat(remote, policies, files), errors.Join(remoteErr, policyErr, err)
}

// parsePolicy returns the layer for the JSON text from the policy store at source.
func parsePolicy(source, text string) (settings.Layer, error) {
	tree, err := settings.ParseDocument(configedit.JSON, text)
	if err != nil {
		return settings.Layer{}, &fs.PathError{Op: "parse", Path: source, Err: err}
	}
	return settings.Layer{Tree: tree, Path: source}, nil
}

// getManagedDir returns the directory of the settings that an administrator deploys for Claude Code.
func getManagedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// getVariable returns an environment variable as Claude Code resolves it: its settings override the environment.
func (a *adapter) getVariable(name string) string {
	return cmp.Or(a.getLayers().GetString("env", name), os.Getenv(name))
}
