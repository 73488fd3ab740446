// Package registry lists the supported hosts, opens them by name, and merges their roots.
package registry

import (
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/claude"
	"github.com/skillroute/skillroute/internal/host/codex"
	"github.com/skillroute/skillroute/internal/host/cursor"
	"github.com/skillroute/skillroute/internal/host/gemini"
	"github.com/skillroute/skillroute/internal/host/openclaw"
	"github.com/skillroute/skillroute/internal/host/opencode"
)

// ListDescriptors is the list of hosts. Without --for, the roots of an earlier host take precedence.
// It is a function, so that the package has no initialization.
func ListDescriptors() []host.Descriptor {
	return []host.Descriptor{
		claude.Describe(),
		openclaw.Describe(),
		codex.Describe(),
		gemini.Describe(),
		opencode.Describe(),
		cursor.Describe(),
	}
}

// Names returns the hosts' names, as --for accepts them.
func Names() []string {
	descriptors := ListDescriptors()
	names := make([]string, len(descriptors))
	for i := range descriptors {
		names[i] = descriptors[i].Name
	}
	return names
}

// Find returns the first descriptor for which matches is true, or the zero value.
func Find(matches func(host.Descriptor) bool) host.Descriptor {
	for _, descriptor := range ListDescriptors() {
		if matches(descriptor) {
			return descriptor
		}
	}
	return host.Descriptor{}
}

func findByName(name string) host.Descriptor {
	return Find(func(d host.Descriptor) bool { return d.Name == name })
}

// GetTraits returns the traits of the host name without reading any file. They are zero for an unknown name.
func GetTraits(name string) host.Traits { return findByName(name).Traits }

// Open returns the host name for workDir, or nil if name is not among Names.
func Open(name, workDir string) *host.Host {
	descriptor := findByName(name)
	if descriptor.Name == "" {
		return nil
	}
	return host.New(descriptor, newEnvironment(workDir))
}

// OpenAll returns every host for workDir, whether or not it is installed.
func OpenAll(workDir string) []*host.Host { return openAllIn(newEnvironment(workDir)) }

func openAllIn(environment host.Environment) (hosts []*host.Host) {
	for _, descriptor := range ListDescriptors() {
		hosts = append(hosts, host.New(descriptor, environment))
	}
	return hosts
}

func newEnvironment(workDir string) host.Environment {
	return host.Environment{
		WorkDir: workDir, Home: userdirs.Home(), Ancestry: gitrepo.ListAncestors(workDir), HostNames: Names(),
	}
}
