// Package cursor is the adapter for Cursor: its roots and MCP servers.
package cursor

import (
	"cmp"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
)

// Describe returns the descriptor of Cursor.
func Describe() host.Descriptor {
	return host.Descriptor{
		Name:       "cursor",
		Title:      "Cursor",
		Executable: "cursor-agent",
		Dialect:    frontmatter.ParseCursor,
		NewAdapter: newAdapter,
	}
}

type adapter struct {
	*host.Host
	host.UnlimitedListing
}

func newAdapter(h *host.Host) host.Adapter {
	h.Dir = host.JoinPath(h.Home, ".cursor")
	return &adapter{Host: h}
}

func (a *adapter) ListRoots() []host.Root {
	search := host.Layout{MaxDepth: host.UnlimitedDepth}
	dirNames := []string{".cursor", ".agents", ".claude", ".codex"}
	roots := a.ListProjectRoots(a.Ancestry, search, dirNames...)
	for _, dirName := range dirNames {
		roots = append(roots, a.NewRoot(host.JoinPath(a.Home, dirName, "skills"), catalog.User, search))
	}
	return host.AssignOwners(roots, "claude", "codex")
}

func (*adapter) IdentifySkill(s *host.Skill) *host.Finding {
	s.Name = cmp.Or(s.Name, s.DirName())
	return nil
}

// Shadows is always false: Cursor documents no precedence.
func (*adapter) Shadows(_, _ *host.Skill) bool { return false }

func (*adapter) CheckEnabled(*host.Skill) *host.Finding { return nil }

// The optional interfaces that the adapter implements.
var (
	_ mcpconfig.Provider = (*adapter)(nil)
)
