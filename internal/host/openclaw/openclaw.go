// Package openclaw is the adapter for OpenClaw: its agents, roots, requirements, listing, sessions, plugin,
// overrides and MCP servers.
package openclaw

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Describe returns the descriptor of OpenClaw.
func Describe() host.Descriptor {
	return host.Descriptor{
		Name:            "openclaw",
		Title:           "OpenClaw",
		VerifiedVersion: "2026.9.6",
		Executable:      "openclaw",
		Dialect:         frontmatter.ParseOpenClaw,
		NewAdapter:      newAdapter,
		Traits: host.Traits{
			ListsDescriptions:    true,
			LoadsMentionedSkills: true,
			DeduplicatesByName:   true,
			HasOnlyUserSettings:  true,
			HasAgents:            true,
			EnforcesRequirements: true,
			CachesSessionListing: true,
		},
	}
}

type adapter struct {
	*host.Host
	openClawHome string // the home directory, unless OPENCLAW_HOME replaces it
	config       settings.Tree
	configFiles  []configFile // of config, lowest precedence first
	agent        host.Agent
	getDotEnv    func() settings.Tree
	gateway      *host.Gateway // its environment replaces that of this process
}

func newAdapter(h *host.Host) host.Adapter {
	a := &adapter{Host: h, openClawHome: h.GetUserDir("OPENCLAW_HOME")}
	a.getDotEnv = sync.OnceValue(a.readDotEnv)
	h.Dir = a.expandPath(os.Getenv("OPENCLAW_STATE_DIR"))
	if h.Dir == "" {
		h.Dir = selectExistingPath(
			host.JoinPath(a.openClawHome, ".openclaw"),
			host.JoinPath(a.openClawHome, ".clawdbot"),
		)
	}
	h.ConfigFile = a.expandPath(os.Getenv("OPENCLAW_CONFIG_PATH"))
	if h.ConfigFile == "" {
		h.ConfigFile = selectExistingPath(host.JoinPath(h.Dir, "openclaw.json"), host.JoinPath(h.Dir, "clawdbot.json"))
	}
	a.config = a.readConfig()
	// The agent is the one whose workspace most closely contains the working directory.
	agents := a.ListAgents()
	closest := ""
	a.agent = agents[0]
	for _, agent := range agents {
		if fsutil.IsWithin(agent.Workspace, h.WorkDir) && len(agent.Workspace) > len(closest) {
			a.agent = agent
			closest = agent.Workspace
		}
	}
	h.Agent = a.agent.ID
	return a
}

func selectExistingPath(current, former string) string {
	if !fsutil.Exists(current) && fsutil.Exists(former) {
		return former
	}
	return current
}

func (a *adapter) ListRoots() []host.Root {
	open := host.Layout{MaxDepth: 6, AllowsRootSkill: true}
	closed := host.Layout{MaxDepth: 6, AllowsRootSkill: true, ConfinesSymlinks: true}
	bundled := host.Layout{MaxDepth: 6, ConfinesSymlinks: true, HasAllowlist: true}
	managed := a.Dir
	if os.Getenv("OPENCLAW_STATE_DIR") == "" && a.ConfigFile != "" {
		managed = filepath.Dir(a.ConfigFile)
	}
	personal := a.NewRoot(host.JoinPath(a.Home, ".agents", "skills"), catalog.User, open)
	if os.Getenv("OPENCLAW_STATE_DIR") != "" && a.Dir != host.JoinPath(a.openClawHome, ".openclaw") {
		personal.Blocker = &host.Finding{
			Step:          host.StepFound,
			State:         host.Misplaced,
			IsIntentional: true,
			Reason:        "OpenClaw does not read ~/.agents/skills while OPENCLAW_STATE_DIR is set",
			Fix:           "link the skill's directory into " + termtext.Path(host.JoinPath(managed, "skills")),
		}
	}
	roots := []host.Root{
		a.NewRoot(host.JoinPath(a.agent.Workspace, "skills"), catalog.User, closed),
		a.NewRoot(host.JoinPath(a.agent.Workspace, ".agents", "skills"), catalog.User, closed),
		personal,
		a.NewRoot(host.JoinPath(managed, "skills"), catalog.User, open),
		a.NewRoot(
			host.JoinPath(a.Dir, "agents", a.agent.ID, "agent", "workshop-skills"),
			catalog.User,
			host.Layout{MaxDepth: 6, ConfinesSymlinks: true},
		),
	}
	if dir := a.findBundledDir(); dir != "" {
		roots = append(roots, a.NewRoot(dir, catalog.Bundled, bundled))
		if a.agent.ID == cmp.Or(
			a.config.GetString("agents", "defaults", "systemAgent", "agentId"),
			a.ListAgents()[0].ID,
		) {
			roots = append(
				roots,
				a.NewRoot(filepath.Join(filepath.Dir(dir), "custodian-skills"), catalog.Bundled, bundled),
			)
		}
	}
	// OpenClaw links the skills of its enabled plugins here each time that it starts.
	if a.config.Get("plugins", "enabled") != false {
		roots = append(
			roots,
			a.NewRoot(host.JoinPath(managed, "plugin-skills"), catalog.Bundled, host.Layout{MaxDepth: 1}),
		)
	}
	for _, dir := range slices.Backward(a.config.GetStrings("skills", "load", "extraDirs")) {
		extra := a.NewRoot(a.expandPath(dir), catalog.User, closed)
		if filepath.Base(extra.Path) != "skills" {
			extra.MaxDepth = 2
		}
		roots = append(roots, extra)
	}
	return roots
}

// findBundledDir returns the package's skills directory, or "". If no host is selected and the user has never run
// OpenClaw, it does not search PATH.
func (a *adapter) findBundledDir() string {
	if dir := a.expandPath(os.Getenv("OPENCLAW_BUNDLED_SKILLS_DIR")); dir != "" || a.IsAnyHost && !fsutil.IsDir(a.Dir) {
		return dir
	}
	return host.JoinPath(a.FindPackageDir(), "skills")
}

func (a *adapter) IdentifySkill(s *host.Skill) *host.Finding {
	s.Name = cmp.Or(s.Name, s.DirName())
	if len(s.PathSegments) > 1 && s.PathSegments[0] == "skills" {
		deeper := *s.Root
		deeper.MaxDepth = 7 // a directory named skills resets the depth
		s.Root = &deeper
	}
	refuse := func(fix, format string, args ...any) *host.Finding {
		return &host.Finding{
			Step:   host.StepLinked,
			State:  host.SymlinkRejected,
			Reason: fmt.Sprintf(format, args...),
			Fix:    fix,
		}
	}
	containsSkill := func(dir string) bool { return fsutil.IsWithin(fsutil.RealPath(a.expandPath(dir)), s.RealDir) }
	limit := a.config.GetInt(256_000, "skills", "limits", "maxSkillFileBytes")
	switch {
	case s.HasSymlink && s.Root.ConfinesSymlinks && !containsSkill(s.Root.Path) &&
		!slices.ContainsFunc(a.config.GetStrings("skills", "load", "allowSymlinkTargets"), containsSkill):
		return refuse(
			fmt.Sprintf(
				"add %q to skills.load.allowSymlinkTargets in %s, or copy the directory",
				termtext.Path(filepath.Dir(s.RealDir)),
				termtext.Path(a.ConfigFile),
			),
			"its directory is a link to %s, outside %s",
			termtext.Path(s.RealDir),
			termtext.Path(s.Root.Path),
		)
	case s.File.Err != nil:
	case s.File.IsSymlink && !fsutil.IsWithin(fsutil.RealPath(s.Dir()), s.RealPath()):
		return refuse(
			"replace the link with a copy of the file",
			"its SKILL.md is a link to %s, outside its directory",
			termtext.Path(s.RealPath()),
		)
	case host.IsHardLinked(s.File.Info) && s.Root.Scope != catalog.Bundled:
		return refuse("replace it with a copy", "its SKILL.md is a hard link, which OpenClaw rejects")
	case s.File.Size() > int64(limit):
		return host.NewTooLargeFinding(s, limit, "skills.limits.maxSkillFileBytes")
	}
	return nil
}

// Shadows prefers the root with higher precedence, and within one root the last path.
func (*adapter) Shadows(a, b *host.Skill) bool {
	return catalog.PreferLastPath.Compare(
		catalog.Candidate{RootRank: a.Root.Rank, SortKey: host.ComputeCollationKey(a.RelativeDir())},
		catalog.Candidate{RootRank: b.Root.Rank, SortKey: host.ComputeCollationKey(b.RelativeDir())},
	) < 0
}

func (a *adapter) CheckEnabled(s *host.Skill) *host.Finding {
	key := a.getSettingsKey(s.Name, s.Dir(), s.Requirements)
	if stop := a.checkDisabled(s.Name, key, s.Root.HasAllowlist); stop != nil {
		return stop
	}
	if allowed := a.agent.Allowlist; allowed != nil && !slices.Contains(allowed, s.Name) {
		return host.NewDisabledFinding(
			"it is not on the allowlist of the agent "+a.agent.ID,
			fmt.Sprintf("add %q to %s in %s", s.Name, a.agent.AllowlistSetting, termtext.Path(a.ConfigFile)),
		)
	}
	stop := a.checkRequirements(key, s.Requirements)
	if stop != nil && stop.State == host.Unknown {
		s.Uncertainty = stop
		stop = nil
	}
	return stop
}

func (a *adapter) checkDisabled(name, key string, bundled bool) *host.Finding {
	if a.config.Get("skills", "entries", key, "enabled") == false {
		return host.NewDisabledFinding(
			fmt.Sprintf("skills.entries.%s.enabled is false", key),
			"set it to true in "+termtext.Path(a.ConfigFile),
		)
	}
	if allowed := a.config.GetStrings("skills", "allowBundled"); bundled && len(allowed) > 0 &&
		!slices.Contains(allowed, key) &&
		!slices.Contains(allowed, name) {
		return host.NewDisabledFinding(
			"it is bundled, and not in skills.allowBundled",
			fmt.Sprintf("add %q to that list in %s", name, termtext.Path(a.ConfigFile)),
		)
	}
	return nil
}

// ApplyRootLimits applies OpenClaw's limits to the skills of one root.
func (a *adapter) ApplyRootLimits(skills []*host.Skill) {
	maxDirs := a.config.GetInt(300, "skills", "limits", "maxCandidatesPerRoot")
	maxSkillCount := a.config.GetInt(200, "skills", "limits", "maxSkillsLoadedPerSource")
	stop := func(s *host.Skill, setting, reason string) {
		s.Blocker = &host.Finding{
			Step:   host.StepFound,
			State:  host.OverBudget,
			Reason: reason,
			Fix: fmt.Sprintf(
				"raise skills.limits.%s in %s, or move skills to another root",
				setting,
				termtext.Path(a.ConfigFile),
			),
		}
	}
	host.SortByCollation(skills, (*host.Skill).RelativeDir)
	loaded := 0
	entries := min(max(10*maxDirs, 1000), 10_000)
	unordered := slices.ContainsFunc(skills, func(s *host.Skill) bool { return s.SiblingIndex >= entries })
	for _, s := range skills {
		switch {
		case s.Blocker != nil:
		case len(skills[0].PathSegments) == 0 && s != skills[0] && s.Root.AllowsRootSkill &&
			strings.HasSuffix(skills[0].Path, "SKILL.md"):
			s.Blocker = &host.Finding{
				Step:   host.StepFound,
				State:  host.Misplaced,
				Reason: "a SKILL.md lies in the root itself, so OpenClaw takes the whole root for one skill",
				Fix:    "move " + termtext.Path(skills[0].Path) + " into a directory of its own",
			}
		case unordered:
			s.Blocker = host.NewUnknownFinding(
				host.StepFound,
				fmt.Errorf("OpenClaw reads only %d entries of a directory, in the file system's order", entries),
				"keep fewer skills in "+termtext.Path(s.Root.Path),
			)
		case s.SiblingIndex >= maxDirs:
			stop(
				s,
				"maxCandidatesPerRoot and maxSkillsLoadedPerSource",
				fmt.Sprintf("OpenClaw searches only the first %d directories in a directory", maxDirs),
			)
		case loaded >= maxSkillCount:
			stop(
				s,
				"maxSkillsLoadedPerSource",
				fmt.Sprintf("OpenClaw loads only the first %d skills of %s", maxSkillCount, termtext.Path(s.Root.Path)),
			)
		default:
			loaded++
		}
	}
}

// The optional interfaces that the adapter implements.
var (
	_ host.AgentProvider       = (*adapter)(nil)
	_ host.GatewayProvider     = (*adapter)(nil)
	_ host.RequirementChecker  = (*adapter)(nil)
	_ host.RootLimiter         = (*adapter)(nil)
	_ host.SessionStore        = (*adapter)(nil)
	_ connector.HookInstaller  = (*adapter)(nil)
	_ connector.OverrideWriter = (*adapter)(nil)
	_ mcpconfig.Provider       = (*adapter)(nil)
)
