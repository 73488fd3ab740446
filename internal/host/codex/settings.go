package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
)

func getProjectFile(dir string) string { return filepath.Join(dir, ".codex", "config.toml") }

// getSystemDir returns the directory of the settings that an administrator deploys.
func getSystemDir() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), "OpenAI", "Codex")
	}
	return "/etc/codex"
}

// listManagedFiles returns the files that override the settings in userDir, highest precedence first.
func listManagedFiles(userDir string) []string {
	managedDir := getSystemDir()
	if runtime.GOOS == "windows" {
		managedDir = userDir
	}
	return []string{
		filepath.Join(getSystemDir(), "requirements.toml"),
		filepath.Join(managedDir, "managed_config.toml"),
	}
}
