package mcpimport

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/configedit"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitignore"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/settings"
	"github.com/skillroute/skillroute/internal/setup"
	"github.com/skillroute/skillroute/internal/setup/connector"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/setup/mcpconfig"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// trackedFile is a file's current content, the changes that earlier runs made to it, and those of this run.
type trackedFile struct {
	journal.Edit
	exists   bool
	content  settings.Tree
	recorded []journal.RecordedChange
}

func openTrackedFile(owner string, edit journal.Edit) (*trackedFile, error) {
	doc, err := journal.Read(edit.Path, edit.Format)
	if err != nil {
		return nil, err
	}
	// Decoding would replace invalid bytes, and copy the altered value to the other file.
	err = textfile.Validate([]byte(doc.String()))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", edit.Path, err)
	}
	content, _ := doc.Get()
	recorded, err := journal.ListChanges(owner, edit.Path, doc)
	return &trackedFile{edit, !fsutil.IsMissing(fsutil.RealPath(edit.Path)), settings.AsTree(content), recorded}, err
}

// findRecorded returns the latest recorded change at path, or nil.
func (f *trackedFile) findRecorded(path ...string) *journal.RecordedChange {
	for _, change := range slices.Backward(f.recorded) {
		if slices.Equal(change.Path, path) {
			return &change
		}
	}
	return nil
}

// getWrittenValue returns the value that an earlier run wrote at path, or nil.
func (f *trackedFile) getWrittenValue(path ...string) any {
	if change := f.findRecorded(path...); change != nil {
		return change.DecodeValue()
	}
	return nil
}

func (f *trackedFile) addChanges(changes ...journal.Change) {
	f.Changes = append(f.Changes, changes...)
}

// retainChanges leaves the recorded changes at or below path as they are.
func (f *trackedFile) retainChanges(path ...string) {
	for _, change := range f.recorded {
		if len(change.Path) >= len(path) && slices.Equal(change.Path[:len(path)], path) {
			f.addChanges(change.AsRetained())
		}
	}
}

// serverMerge is a three-way merge of a host's MCP servers, the servers file, and the journal's record of both.
type serverMerge struct {
	*mcpconfig.Dialect
	plan                  setup.Plan
	hostFile, serversFile *trackedFile
	denyEdit              journal.Edit
	original              settings.Tree // the host's file without the recorded changes
}

// openServerMerge reads the files that owner has changed or, before the first import, the default ones of h.
func openServerMerge(h *host.Host, d *mcpconfig.Dialect, owner string) (*serverMerge, error) {
	serversPath := filepath.Join(userdirs.Config(), "servers", getServersFileName(h))
	paths, err := journal.ListFiles(owner)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if filepath.Base(filepath.Dir(path)) == "servers" && filepath.Ext(path) == ".json" {
			serversPath = path
		} else if filepath.Base(path) != ".gitignore" {
			d.File = path
		}
	}
	m := &serverMerge{Dialect: d, plan: newPlan(h, owner)}
	m.denyEdit = journal.Edit{Path: d.DenyFile, Format: configedit.JSON}
	m.hostFile, err = openTrackedFile(owner, journal.Edit{Path: d.File, Format: d.Format, Mode: 0o600})
	if err != nil {
		return nil, err
	}
	serversEdit := journal.Edit{Path: serversPath, Format: configedit.JSON, Mode: 0o600, Secret: true}
	m.serversFile, err = openTrackedFile(owner, serversEdit)
	if err != nil {
		return nil, err
	}
	before, err := journal.ReadOriginal(owner, d.File, d.Format)
	if err != nil {
		return nil, err
	}
	original, _ := before.Get()
	m.original = settings.AsTree(original)
	return m, nil
}

func newPlan(h *host.Host, owner string) setup.Plan {
	return setup.Plan{Owner: owner, Title: h.Title + ", MCP servers"}
}

func (m *serverMerge) addNote(format string, args ...any) {
	m.plan.Notes = append(m.plan.Notes, fmt.Sprintf(format, args...))
}

func (m *serverMerge) formatServersPath() string { return userdirs.Abbreviate(m.serversFile.Path) }

func (m *serverMerge) getHostServers() settings.Tree { return m.hostFile.content.GetTree(m.Keys...) }

// findKey returns the key of o that the proxy reads as name, or "".
func findKey(o settings.Tree, name string) string {
	for key := range o {
		if yamlfile.FoldKey(key) == yamlfile.FoldKey(name) {
			return key
		}
	}
	return ""
}

// findServersKey returns the key of the servers in the servers file, or "" if the file is missing or has lost its
// content.
func (m *serverMerge) findServersKey() string {
	return cmp.Or(findKey(m.serversFile.content, "mcpServers"), findKey(m.serversFile.content, "servers"))
}

func (m *serverMerge) getServersKey() string { return cmp.Or(m.findServersKey(), "mcpServers") }

func (m *serverMerge) getImportedServers() settings.Tree {
	return m.serversFile.content.GetTree(m.getServersKey())
}

// getToolList returns the file-wide list under section and key, which is nil only if it is absent.
func (m *serverMerge) getToolList(section, key string) []string {
	lists := m.serversFile.content.GetTree(findKey(m.serversFile.content, section))
	if findKey(lists, key) == "" {
		return nil
	}
	return append([]string{}, mcpconfig.AsStrings(lists[findKey(lists, key)])...)
}

// isMoved reports whether an earlier run removed the server name from the host, and it is still absent there.
func (m *serverMerge) isMoved(name string) bool {
	change := m.hostFile.findRecorded(m.GetServerPath(name)...)
	return change != nil && change.Value == nil && change.Intact
}

// listEntryNames returns the names of the host's servers that run the servers file. The user may have renamed
// skillroute's entry.
func (m *serverMerge) listEntryNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.getHostServers())), func(name string) bool {
		return !setup.MentionsPath(fmt.Sprint(m.getHostServers()[name]), m.serversFile.Path)
	})
}

func (m *serverMerge) getEntryCommand(name string) string {
	command, _ := m.getHostServers().GetTree(name)["command"].(string)
	return command
}

// updateEntry sets skillroute's entry in the host's file to generated, except for the fields that the user has edited.
func (m *serverMerge) updateEntry(generated any) {
	path := m.GetServerPath(mcpconfig.EntryName)
	change := journal.Put(generated, path...)
	written := m.hostFile.getWrittenValue(path...)
	current := m.getHostServers()[mcpconfig.EntryName]
	names := m.listEntryNames()
	if current == nil && len(names) == 0 || current != nil && reflect.DeepEqual(current, written) {
		m.hostFile.addChanges(change)
		names = slices.DeleteFunc(names, func(name string) bool { return name == mcpconfig.EntryName })
	} else {
		m.hostFile.addChanges(change.AsRetained())
	}
	for _, name := range names {
		m.patchEntry(name, settings.AsTree(written), settings.AsTree(generated))
	}
}

func (m *serverMerge) patchEntry(name string, written, generated settings.Tree) {
	current := m.getHostServers().GetTree(name)
	base := maps.Clone(written)
	if base == nil {
		base = settings.Tree{}
	}
	next := maps.Clone(generated)
	if connector.IsDeadProgram(m.getEntryCommand(name)) {
		base["command"] = current["command"]
	}
	// A list of variables is a set, so additions on both sides do not conflict.
	key := m.VariableListKey
	if key != "" && len(mcpconfig.AsStrings(current[key]))+len(mcpconfig.AsStrings(next[key])) > 0 {
		added := slices.DeleteFunc(mcpconfig.AsStrings(next[key]), func(variable string) bool {
			return slices.Contains(
				slices.Concat(mcpconfig.AsStrings(base[key]), mcpconfig.AsStrings(current[key])),
				variable,
			)
		})
		base[key] = current[key]
		next[key] = toJSONValue(slices.Concat(mcpconfig.AsStrings(current[key]), added))
	}
	patches, conflicts := journal.Merge(
		toJSONValue(base),
		toJSONValue(next),
		toJSONValue(current),
		m.GetServerPath(name)...)
	for _, patch := range patches {
		m.hostFile.addChanges(patch.AsPatch())
	}
	for _, conflict := range conflicts {
		m.addNote("%s keeps your value.", configedit.FormatPath(conflict.Path))
	}
}

// addIgnoreRule makes git ignore the servers file, which contains tokens, in any work tree that contains it.
func (m *serverMerge) addIgnoreRule() error {
	target, err := fsutil.ResolveWriteTarget(m.serversFile.Path)
	if err == nil {
		m.plan.AddIgnoreRule(gitignore.BuildAdjacentRule(target))
	}
	return err
}

// findLeak returns why git could commit a token in the servers file in spite of addIgnoreRule, or "".
func (m *serverMerge) findLeak() (string, error) {
	status, err := gitignore.Inspect(m.serversFile.Path)
	if err != nil {
		return "", err
	}
	ignoreFile := gitignore.BuildAdjacentRule(status.Path).File
	isSymlink := !fsutil.IsMissing(ignoreFile) && fsutil.RealPath(ignoreFile) != ignoreFile
	switch {
	case status.Tracked:
		return userdirs.Abbreviate(status.Path) + " is tracked by git; run `git rm --cached` on it", nil
	case status.InWorkTree() && !status.Ignored && isSymlink:
		return userdirs.Abbreviate(ignoreFile) + " is a symlink, which git does not read", nil
	}
	return "", nil
}
