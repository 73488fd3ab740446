package instructions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/gitignore"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/manifest"
)

// The instruction files that hosts read and that users do not commit.
const (
	claudeLocalFile = "CLAUDE.local.md"
	// codexLocalFile replaces AGENTS.md, so it gets the block only if the user has created it.
	codexLocalFile = "AGENTS.override.md"
)

// target is one instruction file to edit.
type target struct {
	path       string
	preamble   string // precedes the block's body
	ignoreRule gitignore.Rule
	isObsolete bool // its block is to be removed
}

func buildTargets(dir string, names []string) (targets []target) {
	for _, name := range names {
		targets = append(targets, target{path: userdirs.Expand(filepath.FromSlash(name), dir)})
	}
	return targets
}

func filterExisting(dir string, names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !pathExists(filepath.Join(dir, name)) })
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// listDefaultNames returns the instruction files in dir. Some hosts read CLAUDE.md only without an
// AGENTS.md and others the reverse, so creating one beside the other would hide the user's text.
func listDefaultNames(dir string) []string {
	names := filterExisting(dir, "CLAUDE.md", "AGENTS.md")
	if len(names) == 0 {
		names = []string{"CLAUDE.md", "AGENTS.md"}
	}
	return append(names, filterExisting(dir, "GEMINI.md")...)
}

// listLocalBlocks returns the local instruction files in dir that contain a block, as obsolete targets.
func listLocalBlocks(dir string) (targets []target) {
	for _, t := range buildTargets(dir, []string{claudeLocalFile, codexLocalFile}) {
		if hasMarkers(t.path) && !isSymlink(t.path) {
			t.isObsolete = true
			targets = append(targets, t)
		}
	}
	return targets
}

// HasLocalBlock reports whether a local instruction file in dir contains a block.
func HasLocalBlock(dir string) bool { return len(listLocalBlocks(dir)) > 0 }

// hasMarkers reports whether the file at path has a marker outside code.
func hasMarkers(path string) bool {
	text, _ := textfile.Read(path, maxFileBytes)
	markers, _ := findMarkers(text)
	return len(markers) > 0
}

// selectTargets returns the files for the block of p, and the names of those that a personal manifest skips.
func selectTargets(p *manifest.Project, dir string) (targets []target, sharedFiles []string, err error) {
	switch {
	case p.Files != nil:
		targets, err = selectNamedTargets(p, dir)
		return targets, nil, err
	case p.File.Repo != "":
		return buildTargets(dir, listDefaultNames(dir)), nil, nil
	}
	return selectPersonalTargets(p, dir)
}

// selectNamedTargets returns the files that the manifest names. Those with a local name get ignored.
func selectNamedTargets(p *manifest.Project, dir string) ([]target, error) {
	targets := buildTargets(dir, p.Files)
	for i, t := range targets {
		if !isLocalName(filepath.Base(t.path)) {
			continue
		}
		status, err := inspectConfined(p, dir, t.path)
		if err == nil && (!status.Tracked || isSymlink(t.path)) {
			targets[i].ignoreRule, err = status.SelectRule()
		}
		if err != nil {
			return nil, err
		}
	}
	if p.File.Repo == "" {
		targets = append(targets, listLocalBlocks(dir)...)
	}
	return targets, nil
}

func inspectConfined(p *manifest.Project, dir, path string) (*gitignore.Status, error) {
	if _, err := resolveConfined(p, dir, path); err != nil {
		return nil, err
	}
	return gitignore.Inspect(path)
}

// selectPersonalTargets keeps a personal block out of every file that git can commit, unless it has the markers.
func selectPersonalTargets(p *manifest.Project, dir string) (targets []target, sharedFiles []string, _ error) {
	for _, t := range buildTargets(dir, listDefaultNames(dir)) {
		status, err := inspectConfined(p, dir, t.path)
		if err != nil {
			return nil, nil, err
		}
		if !status.InWorkTree() || pathExists(t.path) && status.Ignored || hasMarkers(t.path) {
			targets = append(targets, t)
		} else {
			sharedFiles = append(sharedFiles, filepath.Base(t.path))
		}
	}
	hasClaudeFile := pathExists(filepath.Join(dir, "CLAUDE.md")) || pathExists(filepath.Join(dir, ".claude", "CLAUDE.md"))
	var localTargets []target
	if slices.Contains(sharedFiles, "CLAUDE.md") ||
		slices.Contains(sharedFiles, "AGENTS.md") && !pathExists(filepath.Join(dir, "CLAUDE.md")) {
		t := target{path: filepath.Join(dir, claudeLocalFile)}
		if !hasClaudeFile && pathExists(filepath.Join(dir, "AGENTS.md")) && !hasTextOutsideBlock(t.path) {
			t.preamble = "@AGENTS.md\n\n" // Claude Code stops reading AGENTS.md once CLAUDE.local.md exists
		}
		localTargets = append(localTargets, t)
	}
	if len(sharedFiles) > 0 {
		localTargets = append(localTargets, buildTargets(dir, filterExisting(dir, codexLocalFile))...)
	}
	for _, t := range localTargets {
		status, err := inspectConfined(p, dir, t.path)
		if err != nil {
			return nil, nil, err
		}
		if status.Tracked && !hasMarkers(t.path) || status.GitErr != nil && pathExists(t.path) && !hasMarkers(t.path) {
			sharedFiles = append(sharedFiles, filepath.Base(t.path))
			continue
		}
		if !status.Tracked {
			t.ignoreRule, err = status.SelectRule()
		}
		if err != nil {
			return nil, nil, fmt.Errorf("the block names your own skills, and %w", err)
		}
		targets = append(targets, t)
	}
	return append(targets, listLocalBlocks(dir)...), filterExisting(dir, sharedFiles...), nil
}

func hasTextOutsideBlock(path string) bool {
	text, _ := textfile.Read(path, maxFileBytes)
	rest, _ := Remove(text) // PlanWrite reports invalid markers
	return strings.TrimSpace(rest) != ""
}

// ListLocalFiles returns the local instruction files that exist in dir.
func ListLocalFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if isLocalName(entry.Name()) && isDocument(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func isLocalName(name string) bool {
	return name == codexLocalFile || strings.Contains(strings.ToLower(name), ".local.")
}
