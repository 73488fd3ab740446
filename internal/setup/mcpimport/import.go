package mcpimport

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/skillroute/skillroute/internal/config"
	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
)

func getOwner(h *host.Host) string { return setup.FormatOwner(setup.PurposeMCP, h.Name, h.Dir) }

// openExistingImport returns nil if no server of h has been imported.
func openExistingImport(h *host.Host) (*serverMerge, error) {
	paths, err := journal.ListFiles(getOwner(h))
	if len(paths) == 0 {
		return nil, err
	}
	return openServerMerge(h, mcpconfig.GetDialect(h), getOwner(h))
}

// BuildRepairPlan returns the edits that point an earlier import's entry at program. They move no server.
func BuildRepairPlan(h *host.Host, program setup.Program) (setup.Plan, error) {
	m, err := openExistingImport(h)
	if m == nil {
		return newPlan(h, getOwner(h)), err
	}
	m.serversFile.retainChanges()
	written := settings.AsTree(m.hostFile.getWrittenValue(m.GetServerPath(mcpconfig.EntryName)...))
	if written == nil || len(m.listEntryNames()) == 0 {
		m.hostFile.retainChanges()
	} else {
		for _, change := range m.hostFile.recorded {
			if !slices.Equal(change.Path, m.GetServerPath(mcpconfig.EntryName)) {
				m.hostFile.addChanges(change.AsRetained())
			}
		}
		written["command"] = program.Path
		m.updateEntry(map[string]any(written))
	}
	if m.serversFile.exists {
		err = m.addIgnoreRule()
	}
	m.plan.Edits = append(m.plan.Edits, m.serversFile.Edit, m.hostFile.Edit)
	return m.plan, err
}

// BuildImportPlan returns the edits that move a host's servers into the servers file, and replace them with
// skillroute's entry. The user's edits to both files are preserved.
func BuildImportPlan(h *host.Host, program setup.Program) (setup.Plan, error) {
	plan := newPlan(h, getOwner(h))
	d := mcpconfig.GetDialect(h)
	if d == nil {
		plan.Notes = []string{
			"Its servers stay as they are: skillroute imports those of " + formatSupportedHosts() + ".",
		}
		return plan, nil
	}
	m, err := openServerMerge(h, d, plan.Owner)
	if err != nil {
		return plan, err
	}
	if m.getHostServers()[mcpconfig.EntryName] != nil && !slices.Contains(m.listEntryNames(), mcpconfig.EntryName) {
		return plan, fmt.Errorf("%s already has a server named %s; remove it, and run this again",
			userdirs.Abbreviate(m.File), mcpconfig.EntryName)
	}
	if len(m.original.GetTree(m.Keys...)) == 0 && len(m.hostFile.recorded) == 0 {
		m.noteProjectServers()
		m.addNote("No server of %s can be moved, since it has none.", userdirs.Abbreviate(m.File))
		return m.plan, nil
	}
	deny, findProtection, err := m.ReadRules(m.original)
	if err != nil {
		return plan, err
	}
	leak, err := m.findLeak()
	if err != nil {
		return plan, err
	}
	p, returnedCount := m.importServers(findProtection, leak)
	m.noteProjectServers()
	if len(p.Servers) == 0 && (returnedCount > 0 || len(m.listEntryNames()) == 0) {
		m.addNote("No server of %s can be moved, so it keeps them all.", userdirs.Abbreviate(m.File))
		if len(m.hostFile.recorded) == 0 {
			return m.plan, nil
		}
		ejection, err := BuildEjectPlan(plan.Owner)
		ejection.Notes = m.plan.Notes
		return ejection, err
	}
	m.updateSettings(deny)
	m.updateEntry(buildHostEntry(m.Dialect, p, m.serversFile.Path, program, h.Name))
	if m.InheritsEnv {
		m.addNote("A moved server gets only the variables that its entry in %s names. "+
			"Add any that it took from your shell.",
			m.formatServersPath())
	}
	m.addNote("%s", m.Tradeoffs)
	// A server is written to its destination before it is removed from its source, so that an interruption loses none.
	edits := []journal.Edit{m.serversFile.Edit, m.hostFile.Edit}
	if returnedCount > 0 {
		edits = m.orderForReturn()
	}
	err = m.addIgnoreRule()
	m.plan.Edits = append(m.plan.Edits, edits...)
	return m.plan, err
}

// orderForReturn returns the edits of a run that returns servers to the host, and therefore imports none.
func (m *serverMerge) orderForReturn() []journal.Edit {
	return []journal.Edit{m.denyEdit, m.hostFile.Edit, m.serversFile.Edit}
}

// importServers decides where each of the host's servers runs. It returns those that run behind skillroute's entry, and
// the number that go back to the host because a protection now applies to them.
func (m *serverMerge) importServers(
	findProtection func(string) string,
	leak string,
) (p *mcpconfig.ImportSet, returnedCount int) {
	p = &mcpconfig.ImportSet{Servers: map[string]config.Server{}}
	for name, value := range m.getImportedServers() {
		p.Servers[name], _, _ = decodeServer(value) // the proxy reports an invalid server
	}
	originals := m.original.GetTree(m.Keys...)
	var candidates []string
	for _, name := range slices.Sorted(maps.Keys(originals)) {
		switch {
		case slices.Contains(m.listEntryNames(), name):
		case !m.isMoved(name) || m.findServersKey() == "":
			candidates = append(candidates, name)
		case findProtection(name) == "" || m.getImportedServers()[name] == nil:
			m.retainServer(name)
			p.Timeout = max(p.Timeout, importServer(m.Dialect, name, originals[name]).Timeout)
		case m.returnServer(name, true) != "":
			m.retainServer(name)
			m.addNote("%s bypasses a rule behind skillroute: %s.", name, findProtection(name))
		default:
			m.addNote("%s goes back to the host: %s.", name, findProtection(name))
			delete(p.Servers, name)
			returnedCount++
		}
	}
	for _, name := range candidates {
		e := importServer(m.Dialect, name, originals[name])
		rejection := cmp.Or(findProtection(name), e.Rejection, leak)
		if rejection == "" && returnedCount > 0 {
			rejection = "other servers go back first; run this again to move it"
		}
		if rejection == "" {
			rejection = m.moveServer(name, e.Server)
		}
		if rejection == "" {
			p.Servers[name] = e.Server
			p.Timeout = max(p.Timeout, e.Timeout)
			continue
		}
		m.addNote("%s stays: %s.", name, rejection)
		if change := m.serversFile.findRecorded("mcpServers", name); change != nil && change.Intact {
			delete(p.Servers, name) // the host's definition replaces the unedited imported copy
		} else {
			m.serversFile.retainChanges("mcpServers", name)
		}
	}
	for name := range m.getImportedServers() {
		if originals[name] == nil {
			m.serversFile.retainChanges("mcpServers", name)
		}
	}
	return p, returnedCount
}

func (m *serverMerge) retainServer(name string) {
	m.hostFile.retainChanges(m.GetServerPath(name)...)
	m.serversFile.retainChanges("mcpServers", name)
}

// moveServer moves the server name out of the host's file. It returns the conflict that prevents this, or "".
func (m *serverMerge) moveServer(name string, server config.Server) string {
	change := journal.Put(server, m.getServersKey(), name)
	written := m.serversFile.getWrittenValue("mcpServers", name)
	current := m.getImportedServers()[name]
	if current == nil || reflect.DeepEqual(current, written) {
		m.serversFile.addChanges(change)
	} else {
		patches, conflicts := journal.Merge(written, change.DecodeValue(), current, change.Path...)
		if len(conflicts) > 0 {
			return fmt.Sprintf("%s has another value for %s; remove one of the two",
				m.formatServersPath(), configedit.FormatPath(conflicts[0].Path))
		}
		m.serversFile.addChanges(change.AsRetained())
		for _, patch := range patches {
			m.serversFile.addChanges(patch.AsPatch())
		}
	}
	m.hostFile.addChanges(journal.Delete(m.GetServerPath(name)...))
	return ""
}

// updateSettings puts the file-wide settings and the host's deny rules before the servers. One that the user
// has since edited or removed is not written again.
func (m *serverMerge) updateSettings(deny []string) {
	changes := []journal.Change{journal.Add(config.Version, "version"), journal.Add(config.ModeSearch, "mode")}
	for _, rule := range deny {
		changes = append(changes, journal.Append(rule, rule, "tools", "deny"))
	}
	for i, change := range changes {
		isEdited := func(recorded journal.RecordedChange) bool {
			return !recorded.Intact && recorded.Marker == change.Marker && slices.Equal(recorded.Path, change.Path)
		}
		if m.findServersKey() != "" && slices.ContainsFunc(m.serversFile.recorded, isEdited) {
			changes[i] = change.AsRetained()
		}
	}
	m.serversFile.Changes = append(changes, m.serversFile.Changes...)
}

func (m *serverMerge) noteProjectServers() {
	for _, dir := range mcpconfig.ListProjectDirs(nil) {
		shared := filepath.Join(dir, m.ProjectFile)
		if m.ProjectFile == "" || shared == m.File {
			continue
		}
		if document, _ := mcpconfig.ReadRuleFile(shared); len(document.GetTree(m.Keys...)) > 0 {
			m.addNote("The servers in %s stay, since a team may share that file.", userdirs.Abbreviate(shared))
		}
	}
}

// formatSupportedHosts returns the titles of the hosts whose servers can be imported, as an English list.
func formatSupportedHosts() string {
	var titles []string
	for _, h := range registry.OpenAll(userdirs.Home()) {
		if mcpconfig.GetDialect(h) != nil {
			titles = append(titles, h.Title)
		}
	}
	slices.Sort(titles)
	return host.JoinWithAnd(titles)
}
