// Package host defines the Adapter interface that each agent host implements, and the logic that all hosts share:
// loading a skill, resolving duplicate names, simulating a listing and comparing sessions. It writes no files.
//
// Each subdirectory named after a host has its adapter, and package registry lists them.
package host

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// Host is one host as it is configured on this machine, for one working directory. It reads its settings on first
// use, and is safe for concurrent use.
type Host struct {
	Descriptor
	Environment
	Dir        string // its directory in the user's home; "" if there is no home directory
	ConfigFile string // the user's settings
	Agent      string // the selected agent's ID, if the adapter is an AgentProvider
	Adapter    Adapter
	Settings   settings.Reader

	listAllRoots func() []Root
}

// Environment is the location in which a host starts.
type Environment struct {
	WorkDir, Home string
	Ancestry      []string // WorkDir and its parents, up to the top of the checkout
	HostNames     []string // of all registered hosts
	IsAnyHost     bool     // the caller has not selected a host
}

// New returns the host that descriptor describes, in environment.
func New(descriptor Descriptor, environment Environment) *Host {
	h := &Host{Descriptor: descriptor, Environment: environment}
	h.Adapter = descriptor.NewAdapter(h)
	h.Settings.ProjectDir = environment.Ancestry[len(environment.Ancestry)-1]
	h.Settings.UserDir = h.Dir
	h.listAllRoots = sync.OnceValue(func() []Root { return rankRoots(h.Adapter.ListRoots()) })
	return h
}

// GetUserDir returns the directory in the environment variable, else inHome under the home directory, else "".
func (p *Environment) GetUserDir(variable string, inHome ...string) string {
	if dir := os.Getenv(variable); dir != "" {
		return userdirs.Expand(dir, p.WorkDir)
	}
	return JoinPath(p.Home, inHome...)
}

// JoinPath joins base and names. It returns "" if base is "".
func JoinPath(base string, names ...string) string {
	if base == "" {
		return ""
	}
	return filepath.Join(base, filepath.Join(names...))
}

// IsInstalled reports whether the host's user directory exists, or its executable is on PATH.
func (h *Host) IsInstalled() bool { return fsutil.IsDir(h.Dir) || h.programPath() != "" }

// programPath returns the host's executable with symlinks resolved, or "".
func (h *Host) programPath() string {
	path, err := exec.LookPath(h.Executable)
	if err != nil {
		return ""
	}
	return fsutil.RealPath(path)
}

// Err returns the first error from reading the host's settings.
func (h *Host) Err() error { return h.Settings.Err() }

// HasChanged reports whether any settings file has changed since it was read.
func (h *Host) HasChanged() bool { return h.Settings.HasChanged() }

// GetSkillKey returns the name that identifies a skill in the host's listing and settings.
func (h *Host) GetSkillKey(e *catalog.Entry) string {
	if e.Path == "" || e.IsForbidden(e.Path) {
		return e.Name
	}
	return cmp.Or(h.InspectSkill(e.Root, e.Path).Name, e.Name)
}

// ListCatalogRoots returns the roots that routing indexes: all but the blocked ones and those of commands.
func (h *Host) ListCatalogRoots() (roots []catalog.Root) {
	for _, root := range h.listAllRoots() {
		if root.Blocker == nil && !root.HasCommands {
			roots = append(roots, root.Root)
		}
	}
	return roots
}
