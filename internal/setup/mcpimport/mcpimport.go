// Package mcpimport plans the import of a host's MCP servers behind skillroute's entry, and its reversal.
//
// A server is imported only if all of the host's settings and rules for it are known to be preserved.
package mcpimport

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/mcpserver/backend"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
)

// getServersFileName returns a distinct name for each configuration directory of a host.
func getServersFileName(h *host.Host) string {
	if h.Dir == filepath.Join(userdirs.Home(), "."+h.Name) {
		return h.Name + ".json"
	}
	return h.Name + "-" + fsutil.ComputeShortDigest(h.Dir, 8) + ".json"
}

// importServer translates the host's definition of a server. The entry's obstacle is set if it cannot move.
func importServer(d *mcpconfig.Dialect, name string, definition any) *mcpconfig.Importer {
	e := &mcpconfig.Importer{Fields: maps.Clone(settings.AsTree(definition))}
	e.ImportSharedFields()
	d.Import(e)
	e.Validate()
	if d.InheritsEnv {
		addInheritedVariables(e, name)
	}
	return e
}

// buildHostEntry returns skillroute's entry among the host's servers, decoded as JSON.
func buildHostEntry(
	d *mcpconfig.Dialect,
	p *mcpconfig.ImportSet,
	serversFile string,
	program setup.Program,
	hostName string,
) any {
	args := append([]string{"mcp", "--for", hostName, "--servers", serversFile}, program.Flags...)
	hostEntry := settings.Tree{"command": program.Path, "args": args}
	env := map[string]string{}
	if program.Home != "" {
		env["SKILLROUTE_HOME"] = program.Home
	}
	d.CompleteEntry(hostEntry, env, p)
	if len(env) > 0 {
		hostEntry["env"] = env
	}
	return toJSONValue(hostEntry)
}

// toJSONValue returns value in the types that encoding/json decodes to.
func toJSONValue(value any) any { return journal.Put(value).DecodeValue() }

// addInheritedVariables declares the variables that a server probably inherited from the host, since skillroute
// forwards only declared ones: those that its arguments mention, and those that start with its name.
func addInheritedVariables(e *mcpconfig.Importer, server string) {
	for _, name := range mcpconfig.ListVariables(false, e.Server) {
		if _, set := os.LookupEnv(name); !set {
			e.Reject("it uses ${%s}, which is not set here", name)
		}
	}
	if e.Command == "" {
		return
	}
	isWord := func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	mentioned := strings.FieldsFunc(strings.Join(e.Args, " "), func(r rune) bool { return !isWord(r) })
	stems := strings.FieldsFunc(strings.ToUpper(server), func(r rune) bool { return r == '_' || !isWord(r) })
	stems = slices.DeleteFunc(
		stems,
		func(stem string) bool { return len(stem) < 3 || stem == "MCP" || stem == "SERVER" },
	)
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		stem, _, _ := strings.Cut(name, "_")
		if _, set := e.Env[name]; !set && !backend.IsInherited(name) &&
			(slices.Contains(mentioned, name) || slices.Contains(stems, stem)) {
			e.Env[name] = "${" + name + ":-}"
		}
	}
}
