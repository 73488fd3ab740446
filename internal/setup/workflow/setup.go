package workflow

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/mcpimport"
)

// SetupOptions selects what setup installs.
type SetupOptions struct {
	Host       string   // "" selects every installed host
	SkillDirs  []string // directories to install the self-routing skill into
	ImportMCP  bool
	ConfigFile string
	Manifest   string
}

// Setup is the plans that connect hosts to skillroute.
type Setup struct {
	Batch
	// HasNoTarget is true if no host or directory was found or given. The skill then goes into ~/.agents/skills.
	HasNoTarget bool
}

// PlanSetup plans the hooks, MCP imports and self-routing skills that options selects. It writes nothing.
func PlanSetup(options SetupOptions) (*Setup, error) {
	flags, err := options.buildHookFlags()
	if err != nil {
		return nil, err
	}
	program, copyPlan, err := setup.LocateProgram(flags)
	if err != nil {
		return nil, err
	}
	s := &Setup{}
	// An earlier copy stays until eject, since a host that this run does not touch may refer to it.
	if len(copyPlan.Edits) > 0 {
		s.addPlan(copyPlan, nil)
		if len(s.Failures) > 0 {
			return nil, s.Failures[0]
		}
	}
	var hosts []*host.Host
	if len(options.SkillDirs) == 0 || options.Host != "" {
		hosts = listTargetHosts(options.Host)
	}
	for _, h := range hosts {
		program := program.InheritFlags(h)
		s.addPlan(setup.BuildHookPlan(h, program))
		if options.ImportMCP {
			s.addPlan(mcpimport.BuildImportPlan(h, program))
		} else {
			s.addPlan(mcpimport.BuildRepairPlan(h, program))
		}
	}
	for _, skillDir := range options.SkillDirs {
		dir, err := filepath.Abs(userdirs.Expand(skillDir, ""))
		if err != nil {
			return nil, err
		}
		s.addPlan(setup.BuildSkillPlan(dir, program, "--skills-dir", dir))
	}
	if len(hosts)+len(options.SkillDirs) == 0 {
		s.HasNoTarget = true
		s.addPlan(setup.BuildSkillPlan(filepath.Join(userdirs.Home(), ".agents", "skills"), program))
	}
	for _, dir := range setup.ListDeadSkillDirs() {
		plan, err := setup.BuildSkillRepair(dir, program)
		if !s.hasOwner(plan.Owner) {
			s.addPlan(plan, err)
		}
	}
	return s, nil
}

// Apply applies the plans, and calls onHookInstalled for each host whose hook plan succeeds.
func (s *Setup) Apply(onHookInstalled func(hostName string)) {
	s.applyPlans(func(plan PreviewedPlan) error {
		purpose, hostName, _ := setup.ParseOwner(plan.Owner)
		if purpose == setup.PurposeHook && slices.Contains(registry.Names(), hostName) {
			setup.DeleteFailures(hostName)
			onHookInstalled(hostName)
		}
		return nil
	})
}

// buildHookFlags validates ConfigFile and Manifest, and returns them as flags with absolute paths.
func (o SetupOptions) buildHookFlags() (flags []string, err error) {
	if userdirs.Home() == "" {
		return nil, errors.New("there is no home directory to find agent hosts in")
	}
	for _, flag := range [][2]string{{"--config", o.ConfigFile}, {"--manifest", o.Manifest}} {
		if flag[1] != "" {
			path, _ := filepath.Abs(flag[1])
			if _, err := os.Stat(path); err != nil {
				return nil, err
			}
			flags = append(flags, flag[0], path)
		}
	}
	_, err = config.Load(o.ConfigFile)
	return flags, err
}

// listTargetHosts returns the host called hostName or, if hostName is "", every installed host.
func listTargetHosts(hostName string) (hosts []*host.Host) {
	for _, name := range registry.Names() {
		if h := registry.Open(name, userdirs.Home()); name == hostName || hostName == "" && h.IsInstalled() {
			hosts = append(hosts, h)
		}
	}
	return hosts
}
