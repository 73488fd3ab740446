// Package mcpconfig defines the optional interface through which a host's adapter describes its MCP server settings,
// and the translation helpers that its implementations share. Package mcpimport calls it.
package mcpconfig

import (
	"maps"
	"os"
	"slices"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// Provider is implemented by the adapter of a host whose MCP servers can be imported.
type Provider interface{ GetMCPDialect() *Dialect }

// GetDialect returns a new copy of the dialect of h, or nil if its servers cannot be imported.
func GetDialect(h *host.Host) *Dialect {
	if provider, ok := h.Adapter.(Provider); ok {
		return provider.GetMCPDialect()
	}
	return nil
}

// Dialect is the location and the format of one host's MCP server definitions.
type Dialect struct {
	// File has the user's servers, as an object at Keys. ProjectFile, relative to a project, has the same format.
	File, ProjectFile string
	Format            configedit.Format
	Keys              []string
	// Tradeoffs tells the user what an import gains and loses in this host.
	Tradeoffs string
	// InheritsEnv is true if the host passes its whole environment to servers.
	InheritsEnv bool
	// VariableListKey is the key of a definition that lists the variables to pass to the server, or "".
	VariableListKey string

	// Import translates the host-specific keys of a definition, and removes each from Importer.Fields.
	Import func(*Importer)
	// ReadRules returns the host's deny rules as tool patterns, and a function that returns why a server must stay
	// with the host, or "". document is the content of File.
	ReadRules func(document settings.Tree) (deny []string, findProtection func(server string) string, err error)
	// CompleteEntry adds the variables and the timeout that imported needs to skillroute's entry in the host's file.
	CompleteEntry func(hostEntry settings.Tree, env map[string]string, imported *ImportSet)

	// Export is the inverse of Import.
	Export func(*Exporter)
	// FormatVariable returns a variable reference in the host's notation, or "" if the host has none.
	FormatVariable func(name, fallback string, hasFallback bool) string
	// DenyFile has the host's permissions.deny, in which FormatDenyRule names tools. It is "" for a host
	// that lists disabled tools in a server's definition.
	DenyFile       string
	FormatDenyRule func(server, tool string) string
}

// ImportSet is the servers that run behind skillroute's entry.
type ImportSet struct {
	Servers map[string]config.Server
	// Timeout is the longest call timeout among the host's definitions, in the host's unit.
	Timeout float64
}

// EntryName is the name of skillroute's entry among a host's servers.
const EntryName = "skillroute"

// GetServerPath returns the key path of server in d.File.
func (d *Dialect) GetServerPath(server string) []string { return append(slices.Clip(d.Keys), server) }

// ListVariables returns the names of the environment variables that servers reference. Those with a default value are
// omitted unless optional is true.
func ListVariables(optional bool, servers ...config.Server) (names []string) {
	for _, server := range servers {
		texts := slices.Concat([]string{server.Command, server.URL, server.Cwd, server.EnvFile}, server.Args)
		for _, text := range slices.AppendSeq(slices.AppendSeq(texts, maps.Values(server.Env)), maps.Values(server.Headers)) {
			config.ExpandVariables(text, func(name, _ string, hasFallback bool) string {
				if name != "userHome" && (optional || !hasFallback) {
					names = append(names, name)
				}
				return ""
			})
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ListVariables calls ListVariables for the servers of the set.
func (p *ImportSet) ListVariables(optional bool) []string {
	return ListVariables(optional, slices.Collect(maps.Values(p.Servers))...)
}

// AsList returns the items of a list, or any other value as one item.
func AsList(value any) []any {
	if items, isList := value.([]any); isList {
		return items
	}
	return []any{value}
}

// AsStrings returns a string, or the strings of a list.
func AsStrings(value any) (found []string) {
	for _, item := range AsList(value) {
		if text, ok := item.(string); ok {
			found = append(found, text)
		}
	}
	return found
}

// ListProjectDirs returns a host's known project directories, and those of the working directory's ancestry.
func ListProjectDirs(known settings.Tree) []string {
	dir, _ := os.Getwd()
	dirs := slices.AppendSeq(gitrepo.ListAncestors(dir), maps.Keys(known))
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// ForwardVariables adds each variable that the imported servers need to skillroute's entry, in the host's notation.
func ForwardVariables(env map[string]string, imported *ImportSet, notation string) {
	for _, name := range imported.ListVariables(false) {
		env[name] = "${" + notation + name + "}"
	}
}
