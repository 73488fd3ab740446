package mcpimport

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
)

// maxHostFileBytes allows for the history in Claude Code's .claude.json.
const maxHostFileBytes = 256 << 20

// BuildEjectPlan returns the edits that restore the imported servers of owner to the host, as they are configured now.
// A server whose settings the host cannot express stays imported, and is named in Plan.Unfinished.
func BuildEjectPlan(owner string) (setup.Plan, error) {
	_, hostName, dir := setup.ParseOwner(owner)
	h := registry.Open(hostName, userdirs.Home())
	if h == nil || mcpconfig.GetDialect(h) == nil {
		return setup.BuildRevertPlan(owner), nil
	}
	h.Dir = dir // the variable that selected it may be unset now
	m, err := openServerMerge(h, mcpconfig.GetDialect(h), owner)
	if err != nil {
		return newPlan(h, owner), err
	}
	referrer := m.findOtherReferrer()
	keepsFile := referrer != ""
	if keepsFile {
		m.addNote("%s stays, since %s refers to it.", m.formatServersPath(), userdirs.Abbreviate(referrer))
	}
	keepsEntry := false
	for _, name := range slices.Sorted(maps.Keys(m.getImportedServers())) {
		rejection := m.returnServer(name, referrer == "")
		if rejection == "" {
			continue
		}
		m.retainServer(name)
		keepsFile = true
		message := fmt.Sprintf("%s stays in %s: %s", name, m.formatServersPath(), rejection)
		server, _, _ := decodeServer(m.getImportedServers()[name])
		if server.IsDisabled() || m.getHostServers()[name] != nil || len(m.listEntryNames()) == 0 {
			m.addNote("%s.", message)
		} else {
			keepsEntry = true
			m.plan.Unfinished = append(m.plan.Unfinished, message+"; change that, and run eject again")
		}
	}
	m.dropDeletedServers()
	if keepsEntry {
		m.hostFile.retainChanges(m.GetServerPath(mcpconfig.EntryName)...)
	} else {
		m.removeEntries()
	}
	switch {
	case referrer != "":
		m.serversFile.retainChanges()
	case keepsFile:
		for _, key := range []string{"version", "mode", "tools"} {
			m.serversFile.retainChanges(key)
		}
	default:
		m.removeEditedSettings()
	}
	m.plan.Edits = m.orderForReturn()
	return m.plan, m.keepIgnoreRuleIfFileRemains()
}

// returnServer exports the server name from the servers file to the host. It returns why it cannot, or "".
func (m *serverMerge) returnServer(name string, removesFromFile bool) string {
	if allow := m.getToolList("tools", "allow"); allow != nil && !slices.Contains(allow, "*") {
		return "the host has no equivalent of tools.allow"
	}
	written := m.serversFile.getWrittenValue("mcpServers", name)
	current := m.getImportedServers()[name]
	hostValue := m.original.GetTree(m.Keys...)[name]
	deny := m.listUserDenyRules()
	entryEnv := m.getEntryEnv()
	isEdited := !reflect.DeepEqual(written, current)
	exported := exportServer(m.Dialect, name, current, deny, entryEnv)
	if exported.Rejection != "" && (isEdited || len(deny) > 0 || hostValue == nil) {
		return exported.Rejection
	}
	var base any
	if written != nil && hostValue != nil {
		base = toJSONValue(exportServer(m.Dialect, name, written, nil, nil).Definition)
	}
	changes, conflicts := journal.Merge(base, toJSONValue(exported.Definition), hostValue, m.GetServerPath(name)...)
	// The original differs from base only in notation. A definition added to the host since the import is a conflict.
	if len(conflicts) > 0 && !m.isMoved(name) {
		return "the host has another value for " + configedit.FormatPath(conflicts[0].Path)
	}
	for _, change := range slices.Concat(changes, conflicts) {
		m.hostFile.addChanges(change.AsTransfer())
	}
	for _, rule := range exported.DenyRules {
		m.denyEdit.Changes = append(m.denyEdit.Changes, journal.Append(rule, rule, "permissions", "deny").AsTransfer())
	}
	if removesFromFile && (isEdited || m.getServersKey() != "mcpServers") {
		m.serversFile.addChanges(journal.Delete(m.getServersKey(), name).AsTransfer())
	}
	return ""
}

// listUserDenyRules returns the file-wide deny patterns that did not come from the host.
func (m *serverMerge) listUserDenyRules() []string {
	hostRules := slices.DeleteFunc(m.getToolList("permissions", "deny"), func(rule string) bool {
		return !strings.HasPrefix(strings.ToLower(strings.TrimSpace(rule)), "mcp")
	})
	return slices.DeleteFunc(append(hostRules, m.getToolList("tools", "deny")...), func(pattern string) bool {
		hasPattern := func(c journal.RecordedChange) bool { return c.Marker == pattern }
		return slices.ContainsFunc(m.serversFile.recorded, hasPattern)
	})
}

// getEntryEnv returns the literal variables of skillroute's entry.
func (m *serverMerge) getEntryEnv() map[string]string {
	env := map[string]string{}
	for _, entry := range m.listEntryNames() {
		for name, value := range m.getHostServers().GetTree(entry, "env") {
			if text, ok := value.(string); ok && !strings.Contains(text, "${") {
				env[name] = text
			}
		}
	}
	return env
}

// dropDeletedServers prevents the undo from restoring a server that the user has deleted from the servers file.
// If the file is missing or has no list of servers, the originals are restored.
func (m *serverMerge) dropDeletedServers() {
	for _, name := range slices.Sorted(maps.Keys(m.original.GetTree(m.Keys...))) {
		isDeleted := m.findServersKey() != "" && m.getImportedServers()[name] == nil
		if isDeleted && m.isMoved(name) && m.serversFile.findRecorded("mcpServers", name) != nil {
			m.hostFile.addChanges(journal.Delete(m.GetServerPath(name)...).AsTransfer())
			m.addNote("%s is not restored, since you deleted it from %s.", name, m.formatServersPath())
		}
	}
}

// removeEntries removes the edited and renamed forms of skillroute's entry. The undo removes an unedited one.
func (m *serverMerge) removeEntries() {
	for _, name := range m.listEntryNames() {
		if change := m.hostFile.findRecorded(m.GetServerPath(name)...); change == nil || !change.Intact {
			m.hostFile.addChanges(journal.Delete(m.GetServerPath(name)...).AsTransfer())
		}
	}
}

// removeEditedSettings removes the file-wide settings that the undo would leave behind.
func (m *serverMerge) removeEditedSettings() {
	if len(m.listUserDenyRules()) > 0 {
		m.serversFile.addChanges(journal.Delete(findKey(m.serversFile.content, "tools")).AsTransfer())
	}
	if change := m.serversFile.findRecorded("mode"); change != nil && !change.Intact {
		m.serversFile.addChanges(journal.Delete("mode").AsTransfer())
	}
}

func (m *serverMerge) keepIgnoreRuleIfFileRemains() error {
	steps, err := journal.Preview(m.plan.Owner, m.plan.Edits)
	if err != nil || !m.serversFile.exists || slices.ContainsFunc(steps, func(step *journal.Step) bool {
		return step.Path == m.serversFile.Path && step.Action == journal.Remove
	}) {
		return err
	}
	return m.addIgnoreRule()
}

// findOtherReferrer returns a host's file that refers to the servers file other than through skillroute's entry, or "".
func (m *serverMerge) findOtherReferrer() string {
	var files []string
	for _, h := range registry.OpenAll(userdirs.Home()) {
		files = append(files, h.ConfigFile)
		if d := mcpconfig.GetDialect(h); d != nil {
			files = append(files, d.File)
			for _, project := range mcpconfig.ListProjectDirs(m.original.GetTree("projects")) {
				files = append(files, filepath.Join(project, d.ProjectFile))
			}
		}
	}
	for _, file := range files {
		text := fmt.Sprint(m.original["projects"])
		if file != m.File {
			text, _ = textfile.Read(file, maxHostFileBytes) // an unreadable file starts no server
		}
		if setup.MentionsPath(text, m.serversFile.Path) {
			return file
		}
	}
	return ""
}
