// Package connector defines the optional interfaces through which a host's adapter installs the hook and writes
// overrides, and the types and helpers that their implementations share. Package setup calls them.
package connector

import (
	"github.com/skillroute/skillroute/internal/host"
)

// HookInstaller is implemented by the adapter of a host that has a prompt hook.
type HookInstaller interface {
	// PlanHook adds the edits that make the host run program on each prompt.
	PlanHook(plan *Plan, program Program) error
	// ReadHookState returns the state of the hook when the host starts in workDir.
	ReadHookState(workDir string) HookState
	// GetHookFile returns the file that contains the hook's command.
	GetHookFile() string
}

// CommandHookInstaller is a HookInstaller whose hooks are shell commands in a JSON file.
type CommandHookInstaller interface {
	HookInstaller
	GetCommandHooks() CommandHooks
}

// HookRemovalAdvisor is implemented where removing the hook affects the user's other hooks.
type HookRemovalAdvisor interface {
	// DescribeHookRemoval returns a note for the user, or "".
	DescribeHookRemoval() string
}

// OverrideWriter is implemented by the adapter of a host that has settings which hide a skill.
type OverrideWriter interface {
	// PlanProjectOverrides adds the edits that hide skills in policy.ProjectDir.
	PlanProjectOverrides(plan *Plan, policy *Policy) error
	// PlanUserOverrides adds the edits that hide skills in every project.
	PlanUserOverrides(plan *Plan, policy *Policy) error
}

// GetHookInstaller returns the installer of h. A host without one gets the self-routing skill.
func GetHookInstaller(h *host.Host) HookInstaller {
	if installer, ok := h.Adapter.(HookInstaller); ok {
		return installer
	}
	return skillInstaller{h}
}

// GetOverrideWriter returns the writer of h. For a host without one, it only notes the skills that stay visible.
func GetOverrideWriter(h *host.Host) OverrideWriter {
	if writer, ok := h.Adapter.(OverrideWriter); ok {
		return writer
	}
	return noOverrides{}
}

type noOverrides struct{}

func (noOverrides) PlanProjectOverrides(plan *Plan, policy *Policy) error {
	plan.NoteUnhidden(policy.ListHidden(), "it has no setting that hides a skill")
	return nil
}

func (n noOverrides) PlanUserOverrides(plan *Plan, policy *Policy) error {
	return n.PlanProjectOverrides(plan, policy)
}
