// Package userdirs locates the user's configuration, state and cache directories for skillroute.
//
// Config, State and Cache return "" if there is no home directory to derive the path from.
package userdirs

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Config returns the directory of config.yaml and the user's manifest.
func Config() string { return resolveDir("", os.UserConfigDir, "XDG_CONFIG_HOME", ".config") }

// State returns the directory of persistent data: approvals, outcomes and backups.
func State() string { return resolveDir("state", os.UserConfigDir, "XDG_STATE_HOME", ".local/state") }

// Cache returns the directory of data that can be rebuilt.
func Cache() string { return resolveDir("cache", os.UserCacheDir, "XDG_CACHE_HOME", ".cache") }

// Home returns the user's home directory, or "".
func Home() string {
	home, _ := os.UserHomeDir()
	return home
}

// Expand replaces a leading ~ and makes a relative path relative to base.
func Expand(path, base string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && Home() != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(Home(), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Abbreviate replaces the home directory at the start of path with ~, for display.
func Abbreviate(path string) string {
	if rest, ok := strings.CutPrefix(path, Home()+string(filepath.Separator)); ok && Home() != "" {
		return filepath.Join("~", rest)
	}
	return path
}

// resolveDir returns the subdirectory underOverride of $SKILLROUTE_HOME if that is set. Otherwise the base is the
// result of native on macOS and Windows, and elsewhere the XDG variable or its default, underHome.
func resolveDir(underOverride string, native func() (string, error), variable, underHome string) string {
	if override := os.Getenv("SKILLROUTE_HOME"); override != "" {
		workDir, _ := os.Getwd()
		return filepath.Join(Expand(override, workDir), underOverride)
	}
	base := os.Getenv(variable)
	switch {
	case runtime.GOOS == "darwin" || runtime.GOOS == "windows":
		base, _ = native()
	case !filepath.IsAbs(base):
		// XDG says to ignore a relative path. os.UserConfigDir fails on one, which would lose the manifest.
		base = filepath.Join(Home(), underHome)
	}
	if !filepath.IsAbs(base) {
		return ""
	}
	return filepath.Join(base, "skillroute")
}
