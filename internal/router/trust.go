package router

import (
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/store"
	"github.com/skillroute/skillroute/internal/trust"
	"github.com/skillroute/skillroute/internal/trust/toolgate"
)

// TrustOptions are the options of the trust gate.
type TrustOptions struct {
	Store         string   // an SQLite file or a postgres:// address; default: the configuration's, else the user's own
	ApprovalFiles []string // exported approvals, besides the configuration's
	// AllowUnapproved is the operator's override. The caller that sets it must log a warning.
	AllowUnapproved trust.State
}

type gate struct {
	store *store.Store
	tools *toolgate.Gate

	mutex   sync.Mutex
	config  *config.Config // from which current was built
	current *trust.Gate
}

func (r *Router) openGate() error {
	location := r.options.Store
	base := r.options.WorkDir
	if location == "" {
		location = r.config.Store
		base = filepath.Dir(r.config.Path)
	}
	if err := store.CheckLocation(location); err != nil {
		return err
	}
	if location != "" && !store.IsAddress(location) {
		location = userdirs.Expand(location, base)
	}
	r.gate.store = store.New(location)
	r.gate.tools = toolgate.New(r.gate.store)
	return nil
}

// ToolGate returns the gate that approves MCP tool definitions.
func (r *Router) ToolGate() *toolgate.Gate { return r.gate.tools }

// Store returns the store of approvals and outcomes. It connects on first use.
func (r *Router) Store() *store.Store { return r.gate.store }

// Gate returns the trust gate for the current configuration.
func (r *Router) Gate() *trust.Gate {
	settings := r.Config()
	g := &r.gate
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.config != settings {
		options := trust.Options{Store: g.store, CacheDir: joinIfSet(userdirs.Cache(), "verdicts"),
			Allow:            r.options.AllowUnapproved,
			OwnDirs:          settings.ResolvePaths(settings.OwnSkills),
			ApprovalFiles:    settings.ResolvePaths(settings.ApprovalFiles),
			NewSymlinkPolicy: r.NewSymlinkPolicy}
		for _, file := range r.options.ApprovalFiles {
			options.ApprovalFiles = append(options.ApprovalFiles, userdirs.Expand(file, r.options.WorkDir))
		}
		g.config = settings
		g.current = trust.NewGate(options)
	}
	return g.current
}

// joinIfSet joins dir and name, or returns "" if dir is "".
func joinIfSet(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// CheckTrust assesses e's current files, whatever the age of the view. The assessment provides the verified bytes.
// It is only one visibility check: call CheckVisibility too before serving anything.
func (v *View) CheckTrust(e *catalog.Entry) trust.Assessment {
	if e.Dir() == "" {
		return v.router.Gate().CheckText(e.Text)
	}
	if e.IsDirForbidden() {
		return trust.NewForbiddenAssessment()
	}
	return v.router.Gate().Check(e.Dir())
}

// CheckUncatalogedTrust is CheckTrust for a result of ListUncataloged.
func (v *View) CheckUncatalogedTrust(s *host.Skill) trust.Assessment {
	if s.IsCommand() {
		return v.router.Gate().CheckFile(s.Path)
	}
	return v.router.Gate().Check(s.Dir())
}

const slowScanThreshold = 700 * time.Millisecond

// checkTrusted allows all tools, because toolgate verifies them before they reach SetTools.
func (v *View) checkTrusted(e *catalog.Entry, visibility *Visibility) *Block {
	if e.Tool != nil {
		visibility.Trust = string(trust.OK)
		return nil
	}
	if recheck := v.router.options.Recheck; v.Scope.Exposure == ExposeHint && recheck != nil {
		// The hook exits at its deadline. Without deferring the scan, a very large skill would delay every prompt.
		defer time.AfterFunc(slowScanThreshold, func() {
			v.router.Gate().DeferScan(e.Dir())
			recheck()
		}).Stop()
	}
	assessment := v.CheckTrust(e)
	if assessment.State == trust.OK && v.Scope.Exposure == ExposeContent && e.Dir() != "" && v.Snapshot.IsEdited(e.ID) {
		// A pinned snapshot has a description that the directory may no longer contain.
		assessment = v.router.Gate().CheckText(e.Description)
	}
	visibility.Trust = string(assessment.State)
	switch {
	case assessment.Overridden:
		visibility.Notes = append(visibility.Notes, "let through by the operator's override; "+assessment.Cause())
	case assessment.IsServable():
	case assessment.IsRoutable() && (v.Scope.Exposure == ExposeName ||
		v.Scope.Exposure == ExposeHint && v.isListedByHost(e)):
		if assessment.ApprovalError != nil {
			visibility.Notes = append(visibility.Notes, assessment.Cause())
		}
	default:
		flags := v.buildLookupFlags(e)
		return &Block{State: "withheld", Reason: assessment.Reason(e.Name, flags...),
			Fix: "in a terminal, `" + trust.ApproveCommand(e.Name, flags...) + "` shows the findings and then asks"}
	}
	return nil
}

// buildLookupFlags returns the flags with which another command would find e.
func (v *View) buildLookupFlags(e *catalog.Entry) (flags []string) {
	if options := v.router.options; len(options.SkillDirs) > 0 && e.Root.Path != "" {
		flags = append(flags, "--skills-dir", e.Root.Path)
	}
	if v.router.options.ConfigFile != "" {
		flags = append(flags, "--config", v.Config.Path)
	}
	if given := v.router.options.Store; given != "" {
		flags = append(flags, "--store", v.router.gate.store.String())
	}
	return flags
}

// isListedByHost reports whether the host discovers e itself, so that naming it reveals nothing new to the agent.
func (v *View) isListedByHost(e *catalog.Entry) bool {
	options := v.router.options
	return e.Root.Scope != catalog.Configured && options.Host != "" ||
		slices.ContainsFunc(registry.ListRoots(options.Host, options.WorkDir),
			func(root catalog.Root) bool { return root.Path == e.Root.Path })
}
