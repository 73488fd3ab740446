package host

import (
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
)

// Descriptor is the static description of a host, which its package returns from Describe.
type Descriptor struct {
	Name            string // as --for accepts it
	Title           string
	VerifiedVersion string // the release that the adapter was tested against; "" if it follows the documentation
	Executable      string
	Traits          Traits
	Dialect         frontmatter.Dialect

	// NewAdapter sets h.Dir and h.ConfigFile. Every request may call it, so it should defer reading files.
	NewAdapter func(h *Host) Adapter
}

// Adapter is the behaviour of a host that depends on its settings. An adapter may also implement the optional
// interfaces in this file, those of package connector, and mcpconfig.Provider.
type Adapter interface {
	// ListRoots returns the directories that the host searches, highest precedence first.
	ListRoots() []Root
	// IdentifySkill sets the name of a parsed skill, and applies the host's rules on symlinks and file sizes.
	IdentifySkill(*Skill) *Finding
	// Shadows reports whether the host loads first instead of second, which has the same name.
	Shadows(first, second *Skill) bool
	// CheckEnabled applies the host's overrides and the skill's requirements.
	CheckEnabled(*Skill) *Finding
	// BuildListing applies the host's budget to the enabled skills.
	BuildListing([]*Skill) Listing
}

// Traits are the properties of a host that do not depend on its settings.
type Traits struct {
	// SkillTool is the tool that loads a skill, or "" if the agent reads the file.
	SkillTool string
	// CompactionMarker is the transcript text that shows a compaction, for a host that has no event for one.
	CompactionMarker string
	// NameCollisionEffect describes what happens to two skills of which neither shadows the other. It may be "".
	NameCollisionEffect string
	// FindListingOverride returns the settings file that disables the whole listing in projectDir, or "".
	// It is nil for a host whose listing the hook never replaces.
	FindListingOverride func(projectDir string) string
	NamesOnlyListing    NamesOnlyListing

	ListsDescriptions      bool // by default, the listing includes descriptions
	LoadsMentionedSkills   bool // the host itself loads a skill that a prompt mentions as $name
	RejectsManualOnlyLoads bool // SkillTool fails for a skill with disable-model-invocation
	LoadsDuplicateNames    bool // it lists every skill of a name, and its overrides identify a skill by path
	DeduplicatesByName     bool // a file that is reached twice is a duplicate only under one name, from two roots
	HidesByName            bool // its overrides name each hidden skill, so a new skill is visible until sync
	HasOnlyUserSettings    bool // projects have no settings or skill directories of their own
	HasAgents              bool // the adapter is an AgentProvider
	EnforcesRequirements   bool // the adapter is a RequirementChecker
	CachesSessionListing   bool // a session's stored listing decides what its model sees
	PromptsForFlaggedTools bool // it asks the user before a direct call of an MCP tool that requires interaction
}

// NamesOnlyListing is a host's support for a listing without descriptions.
type NamesOnlyListing uint8

// The values of NamesOnlyListing.
const (
	NamesOnlyUnsupported NamesOnlyListing = iota
	NamesOnlyConfigurable
	NamesOnlyByDefault
)

// RootLimiter is implemented where a host loads a limited number of skills from one root.
type RootLimiter interface {
	// ApplyRootLimits blocks those of one root's skills that exceed a limit.
	ApplyRootLimits([]*Skill)
}

// SubdirectoryLoader is implemented where a host also loads skills from a project's subdirectories.
type SubdirectoryLoader interface {
	ListSubdirectoryRoots(projectDirs []string) []*Root
}

// BuiltInProvider is implemented where a host's executable contains skills.
type BuiltInProvider interface{ HasBuiltInSkill(name string) bool }

// SessionStore is implemented where a host stores each session's listing.
type SessionStore interface {
	// ListSessions returns the latest sessions that have a listing, newest first.
	ListSessions() []*Session
}

// TranscriptStore is implemented where a host writes transcripts that package transcript can read.
type TranscriptStore interface {
	// GetTranscriptPattern returns the glob of the main conversations' transcripts, relative to Host.Dir.
	GetTranscriptPattern() string
}

// RequirementChecker is implemented where a host loads a skill only if its requirements are met.
type RequirementChecker interface {
	// CheckEntryRequirements returns the unmet requirements of a skill in any root. For a skill in the host's own
	// roots, it first returns the override that disables it.
	CheckEntryRequirements(*catalog.Entry) *Finding
}

// GatewayProvider is implemented where a long-running process serves a host's agents.
type GatewayProvider interface {
	// AttachGateway returns the gateway, or nil if none is running or installed as a service. Later requirement
	// checks use its environment.
	AttachGateway() *Gateway
}

// Gateway is the process that serves a host's agents. It checks requirements in its own environment, and caches
// its listing in memory.
type Gateway struct {
	Started       time.Time       // zero unless it is running on this machine
	UnknownReason string          // why its environment is unknown; "" if it is known
	Path          string          // its PATH variable
	Variables     map[string]bool // the names that are set; values are never retained
}

// AgentProvider is implemented where a host has several agents, each with its own skills.
type AgentProvider interface {
	// ListAgents returns the agents, the default one first.
	ListAgents() []Agent
	// SelectAgent selects the agent whose settings apply. It is called before any other method.
	SelectAgent(agent Agent)
}

// Agent is one of a host's agents.
type Agent struct {
	ID               string
	Workspace        string
	Allowlist        []string      // nil allows every skill, and an empty list none
	AllowlistSetting string        // names the setting that Allowlist comes from, for messages
	SkillsKey        []string      // the key path of the agent's own allowlist, whether or not it is set
	Config           settings.Tree // the agent's entry in the settings
}

// Agents returns the host's agents, the default one first, or nil if it has none.
func (h *Host) Agents() []Agent {
	if provider, ok := h.Adapter.(AgentProvider); ok {
		return provider.ListAgents()
	}
	return nil
}

// ForAgent returns a new Host for the agent id, or nil if there is no such agent.
func (h *Host) ForAgent(id string) *Host {
	for _, agent := range h.Agents() {
		if !strings.EqualFold(agent.ID, id) {
			continue
		}
		other := New(h.Descriptor, h.Environment)
		if provider, ok := other.Adapter.(AgentProvider); ok {
			provider.SelectAgent(agent)
		}
		return other
	}
	return nil
}

// IsBuiltIn reports whether the host's executable contains a skill called name.
func (h *Host) IsBuiltIn(name string) bool {
	provider, ok := h.Adapter.(BuiltInProvider)
	return ok && provider.HasBuiltInSkill(name)
}

// CheckRequirements calls the adapter's RequirementChecker. It returns nil if there is none.
func (h *Host) CheckRequirements(e *catalog.Entry) *Finding {
	if checker, ok := h.Adapter.(RequirementChecker); ok {
		return checker.CheckEntryRequirements(e)
	}
	return nil
}
