package setup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

// ListSyncedDirs returns the project directories in which the journal has changes.
func ListSyncedDirs() (dirs []string) {
	owners, _ := journal.ListOwners() // each plan reports a corrupt journal
	for _, owner := range owners {
		purpose, _, dir := ParseOwner(owner)
		if (purpose == PurposeProject || purpose == PurposeBlock) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Relocation is a synced project that has been moved or copied.
type Relocation struct{ OldDir, NewDir string }

// Relocations is the result of FollowProjects.
type Relocations []Relocation

// FollowProjects transfers the journal's records to projects that have been moved or copied since their
// last sync. It searches knownDirs, which have their symlinks resolved, and the neighbours of each missing
// project. The next journal.Apply saves the transfer.
func FollowProjects(knownDirs []string) (relocations Relocations, err error) {
	syncedDirs := ListSyncedDirs()
	// A missing project is a better match than an existing one with the same overrides.
	for _, isCopy := range []bool{false, true} {
		for _, oldDir := range slices.Clone(syncedDirs) {
			owners := listProjectOwners(oldDir)
			if hasIntactSettings(owners, oldDir) != isCopy {
				continue
			}
			candidates := knownDirs
			if !isCopy {
				candidates = slices.Concat([]string{fsutil.RealPath(oldDir)}, knownDirs, listRenameCandidates(oldDir))
			}
			for _, newDir := range candidates {
				relocation := Relocation{oldDir, newDir}
				if slices.Contains(syncedDirs, newDir) || !relocation.hasMatchingOverrides(owners, isCopy) {
					continue
				}
				if err := relocation.transferRecords(owners, isCopy); err != nil {
					return nil, err
				}
				relocations = append(relocations, relocation)
				syncedDirs = append(syncedDirs, newDir)
				if !isCopy {
					break
				}
			}
		}
	}
	return relocations, nil
}

func listProjectOwners(dir string) []string {
	owners, _ := journal.ListOwners() // Relocate reports a corrupt journal
	return slices.DeleteFunc(owners, func(owner string) bool {
		purpose, _, ownerDir := ParseOwner(owner)
		return ownerDir != dir || purpose != PurposeProject && purpose != PurposeBlock
	})
}

// hasIntactSettings is false if dir is missing, or has been replaced by a symlink or by a directory without the managed
// overrides.
func hasIntactSettings(owners []string, dir string) bool {
	if fsutil.RealPath(dir) != dir {
		return false
	}
	settings, _ := Relocation{dir, dir}.countMatches(owners)
	return settings.Intact > 0 || settings.Recorded == 0 && !fsutil.IsMissing(dir)
}

// listRenameCandidates returns the paths that dir has if it, or its first missing ancestor, was renamed.
func listRenameCandidates(dir string) (candidates []string) {
	renamed := dir
	for fsutil.IsMissing(filepath.Dir(renamed)) && renamed != filepath.Dir(renamed) {
		renamed = filepath.Dir(renamed)
	}
	neighbours, _ := os.ReadDir(filepath.Dir(renamed))
	for _, entry := range neighbours {
		if entry.IsDir() {
			neighbour := filepath.Join(filepath.Dir(renamed), entry.Name())
			candidates = append(candidates, neighbour+strings.TrimPrefix(dir, renamed))
		}
	}
	return candidates
}

// hasMatchingOverrides reports whether the overrides in NewDir are those that sync wrote in OldDir. A user may have
// written equal ones manually, so a repository must also have the ignore rule that sync added.
func (r Relocation) hasMatchingOverrides(owners []string, isCopy bool) bool {
	settings, ignoreRules := r.countMatches(owners)
	switch {
	case settings.Intact == 0:
		return false
	case isCopy:
		return ignoreRules.Intact > 0 && settings.Intact == settings.Recorded
	case ignoreRules.Recorded > 0:
		return ignoreRules.Intact > 0
	}
	return 2*settings.Intact >= settings.Recorded
}

func (r Relocation) countMatches(owners []string) (settings, ignoreRules journal.Match) {
	for _, owner := range owners {
		ownSettings, ownRules, _ := journal.MatchFiles(owner, r.mapProjectPath) // Relocate reports a corrupt journal
		settings.Recorded += ownSettings.Recorded
		settings.Intact += ownSettings.Intact
		ignoreRules.Recorded += ownRules.Recorded
		ignoreRules.Intact += ownRules.Intact
	}
	return settings, ignoreRules
}

// mapProjectPath returns the new location of a path in the project or in its git directory, and "" for any other.
func (r Relocation) mapProjectPath(path string) string {
	if fsutil.IsWithin(r.OldDir, path) {
		return r.NewDir + strings.TrimPrefix(path, r.OldDir)
	}
	gitDir := strings.TrimSuffix(path, filepath.FromSlash("/info/exclude"))
	switch top := gitrepo.FindRoot(r.NewDir); {
	case filepath.Base(gitDir) != ".git":
		return ""
	case fsutil.IsWithin(filepath.Dir(gitDir), r.OldDir) && fsutil.IsDir(filepath.Join(top, ".git")):
		return filepath.Join(top, ".git") + strings.TrimPrefix(path, gitDir)
	case top != "" && !fsutil.IsDir(filepath.Join(top, ".git")):
		return path // a worktree shares the git directory of its main checkout
	}
	return filepath.Join(r.NewDir, ".git") + strings.TrimPrefix(path, gitDir)
}

// transferRecords leaves the entries in user-level files at their paths, and gives them only to a moved project.
func (r Relocation) transferRecords(owners []string, isCopy bool) error {
	mapPath := func(path string) string {
		if mapped := r.mapProjectPath(path); mapped != "" || isCopy {
			return mapped
		}
		return path
	}
	for _, owner := range owners {
		purpose, hostName, _ := ParseOwner(owner)
		if err := journal.Relocate(owner, FormatOwner(purpose, hostName, r.NewDir), mapPath, isCopy); err != nil {
			return err
		}
	}
	return nil
}

// CopyMarkers gives each new directory the old one's record of the manifest that it was synced with.
func (all Relocations) CopyMarkers() error {
	for _, r := range all {
		for _, hostName := range registry.Names() {
			content, err := os.ReadFile(getManifestMarkerPath(hostName, r.OldDir))
			if err == nil {
				err = textfile.Replace(getManifestMarkerPath(hostName, r.NewDir), content, 0o600)
			}
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
