// Package setup plans the changes to each host's settings: the hook, and the overrides that hide skills.
// The hosts' adapters supply the edits, and package journal applies them.
package setup

import (
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
)

// FormatOwner names a purpose, a host and the directory that it concerns, for the journal. A project's
// directory has its symlinks resolved, so that it has one owner however it is reached.
func FormatOwner(purpose, hostName, dir string) string { return purpose + " " + hostName + " " + dir }

// ParseOwner is the inverse of FormatOwner.
func ParseOwner(owner string) (purpose, hostName, dir string) {
	purpose, rest, _ := strings.Cut(owner, " ")
	hostName, dir, _ = strings.Cut(rest, " ")
	return purpose, hostName, dir
}

// The purposes.
const (
	PurposeHook    = "hook"
	PurposeProject = "project"
	PurposeUser    = "user"
	PurposeProgram = "program"
	PurposeMCP     = "mcp"
	PurposeBlock   = "block" // the ignore rules of a project's local instruction files
)

// Plan is the set of edits of one owner.
type Plan = connector.Plan

// Program is the command with which a host starts skillroute.
type Program = connector.Program

// BuildHookPlan returns the plan that installs the hook in h.
func BuildHookPlan(h *host.Host, program Program) (Plan, error) {
	plan := Plan{Owner: FormatOwner(PurposeHook, h.Name, h.Dir), Title: h.Title}
	err := connector.GetHookInstaller(h).PlanHook(&plan, program)
	return plan, err
}

// BuildRevertPlan returns the plan that reverts every change of owner.
func BuildRevertPlan(owner string) Plan {
	plan := Plan{Owner: owner, Title: "skillroute's own files"}
	purpose, hostName, dir := ParseOwner(owner)
	h := registry.Open(hostName, userdirs.Home())
	switch {
	case purpose == PurposeBlock:
		plan.Title = "Local instruction files, in " + termtext.Path(dir)
	case h == nil:
	case purpose == PurposeProject:
		plan.Title = formatProjectTitle(h, dir)
	default:
		plan.Title = h.Title
		if advisor, ok := h.Adapter.(connector.HookRemovalAdvisor); ok && purpose == PurposeHook {
			plan.NoteOnChange = advisor.DescribeHookRemoval()
		}
	}
	return plan
}

// FindUnmanagedHook returns the file in which h runs a skillroute hook that the journal has no record of, or "".
func FindUnmanagedHook(h *host.Host) string {
	installer, ok := h.Adapter.(connector.CommandHookInstaller)
	if !ok {
		return ""
	}
	hooks := installer.GetCommandHooks()
	before, err := journal.ReadOriginal(FormatOwner(PurposeHook, h.Name, h.Dir), hooks.File, configedit.JSON)
	if err != nil || hooks.FindPromptHandler(before) == nil {
		return ""
	}
	return hooks.File
}

func formatProjectTitle(h *host.Host, dir string) string {
	return h.Title + ", in " + termtext.Path(dir)
}
