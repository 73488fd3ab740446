// Package diagnose implements why, doctor and snapshot. It explains whether hosts list a skill and, separately,
// whether the router routes it: for one skill, for an installation, and between machines.
package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/router"
)

// inspection is each host's simulated listing and the router's view.
type inspection struct {
	options router.Options
	view    *router.View
	disk    *host.FileCache
	hosts   []*hostState
	digests sync.Map // by *host.File
}

// hostState is a host, or one of OpenClaw's agents, with its sessions.
type hostState struct {
	*host.Simulation
	sessions []*host.Session
}

// chooseHosts returns the hosts named, else the router's, else those installed.
func chooseHosts(options router.Options, names []string) (hosts []*host.Host, err error) {
	if len(names) == 0 && options.Host != "" {
		names = []string{options.Host}
	}
	for _, name := range names {
		if !slices.Contains(registry.Names(), name) {
			return nil, fmt.Errorf("unknown host %q; want one of %s", name, strings.Join(registry.Names(), ", "))
		}
	}
	return slices.DeleteFunc(registry.OpenAll(options.WorkDir), func(h *host.Host) bool {
		if len(names) > 0 {
			return !slices.Contains(names, h.Name)
		}
		return !h.IsInstalled()
	}), nil
}

// expandAgents returns hosts with one entry for each of OpenClaw's agents.
func expandAgents(hosts []*host.Host) (all []*host.Host) {
	for _, h := range hosts {
		all = append(all, h)
		for _, agent := range h.Agents() {
			if agent.ID != h.Agent {
				all = append(all, h.ForAgent(agent.ID))
			}
		}
	}
	return all
}

func inspectHosts(r *router.Router, scope router.Scope, hosts []*host.Host) (s *inspection, err error) {
	s = &inspection{options: r.Options(), disk: &host.FileCache{Symlinks: r.NewSymlinkPolicy()},
		hosts: make([]*hostState, len(hosts))}
	var simulations sync.WaitGroup
	for i, h := range hosts {
		simulations.Go(func() {
			simulation := h.SimulateListing(s.disk, s.options.SkillDirs)
			s.hosts[i] = &hostState{Simulation: simulation}
			if len(s.options.SkillDirs) == 0 {
				s.hosts[i].sessions = simulation.CompareSessions()
			}
		})
	}
	s.view, err = r.View(scope)
	simulations.Wait()
	return s, err
}

// formatHostTitle names a host for people, with its agent where there are several.
func formatHostTitle(h *host.Host) string {
	if len(h.Agents()) > 1 {
		return h.Title + " (" + h.Agent + ")"
	}
	return h.Title
}

// HostVisibility is whether a host's model is told of a skill.
type HostVisibility struct {
	Visible *bool  `json:"visible"` // nil for "cannot tell"
	State   string `json:"state"`
	Reason  string `json:"reason"`
	Fix     string `json:"fix"`
}

const stateVisible = "visible"

func newHiddenVisibility(f *host.Finding) HostVisibility {
	visibility := HostVisibility{State: f.State, Reason: f.Reason, Fix: f.Fix}
	if f.State != host.Unknown {
		visibility.Visible = new(false)
	}
	return visibility
}

// getSkillVisibility returns the visibility of s from files and settings, ignoring sessions.
func getSkillVisibility(s *host.Skill) HostVisibility {
	if s.Blocker != nil {
		return newHiddenVisibility(s.Blocker)
	} else if s.Uncertainty != nil {
		return newHiddenVisibility(s.Uncertainty)
	}
	visibility := HostVisibility{Visible: new(true), State: stateVisible, Reason: "it is listed with its description"}
	for _, state := range []string{host.Disabled, host.Misread, host.NameOnly, host.Truncated, host.NameCollision} {
		if index := slices.IndexFunc(s.Notes, func(f host.Finding) bool { return f.State == state }); index >= 0 {
			visibility.Reason = s.Notes[index].Reason
			visibility.Fix = s.Notes[index].Fix
			break
		}
	}
	return visibility
}

// HostListing is one host's simulated listing, indexed by path.
type HostListing struct {
	Host, Title string
	byPath      map[string]*host.Skill
	byRealPath  map[string]*host.Skill
}

// SimulateListings simulates the listing of options.Host, or else of every installed host.
func SimulateListings(options router.Options) (listings []HostListing) {
	hosts, _ := chooseHosts(options, nil) // router.Open has checked the name
	disk := &host.FileCache{Symlinks: registry.NewSymlinkPolicy(options.WorkDir, nil)}
	for _, h := range hosts {
		listings = append(listings, newHostListing(h.SimulateListing(disk, options.SkillDirs)))
	}
	return listings
}

func newHostListing(simulation *host.Simulation) HostListing {
	c := HostListing{simulation.Name, simulation.Title, map[string]*host.Skill{}, map[string]*host.Skill{}}
	for _, s := range slices.Backward(simulation.Skills) {
		if s.Blocker == nil || s.Blocker.State != host.Duplicate {
			c.byPath[s.Path], c.byRealPath[s.RealPath()] = s, s
		}
	}
	return c
}

// GetVisibility returns the host's result on the SKILL.md at a path.
func (c HostListing) GetVisibility(path string) HostVisibility {
	s := c.byPath[path]
	if s == nil {
		s = c.byRealPath[fsutil.RealPath(path)]
	}
	if s == nil {
		return HostVisibility{Visible: new(false), State: host.Misplaced,
			Reason: "it is in no directory that " + c.Title + " reads"}
	}
	return getSkillVisibility(s)
}
