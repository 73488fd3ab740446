package mcpimport

import (
	"cmp"
	"maps"
	"slices"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil/gitignore"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/setup/connector"
)

// CheckImport returns the problems with the servers that have been imported from h.
func CheckImport(h *host.Host) (findings []diagnostic.Diagnostic) {
	addError := func(message, fix string) {
		findings = append(findings, diagnostic.Diagnostic{Severity: diagnostic.Error, Message: message, Fix: fix})
	}
	m, err := openExistingImport(h)
	if err != nil {
		addError("its imported MCP servers cannot be read: "+err.Error(), "correct that file")
	}
	if m == nil {
		return findings
	}
	for _, name := range m.listEntryNames() {
		subject := "the MCP server " + name + " in " + userdirs.Abbreviate(m.File) + " does not start: "
		if command := m.getEntryCommand(name); connector.IsDeadProgram(command) {
			addError(subject+connector.DescribeDeadProgram(command), "run `skillroute setup`")
		}
		if m.findServersKey() == "" {
			addError(subject+m.formatServersPath()+" is missing or has no mcpServers", "run `skillroute setup --mcp`")
		}
	}
	status, err := gitignore.Inspect(m.serversFile.Path)
	if err == nil && m.serversFile.exists && status.InWorkTree() && status.GitErr == nil && !status.Ignored {
		leak, _ := m.findLeak() // fails only if Inspect does
		addError(
			"git can commit the tokens in "+userdirs.Abbreviate(status.Path),
			cmp.Or(leak, "run `skillroute setup`"),
		)
	}
	_, findProtection, err := m.ReadRules(m.original)
	for _, name := range slices.Sorted(maps.Keys(m.getImportedServers())) {
		if err == nil && m.isMoved(name) && findProtection(name) != "" {
			addError("the MCP server "+name+" runs behind skillroute, which bypasses a rule: "+findProtection(name),
				"run `skillroute setup --mcp`, which returns it to the host")
		}
	}
	return findings
}
