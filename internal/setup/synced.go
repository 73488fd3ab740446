package setup

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/setup/journal"
)

// getSyncMarkerPath returns the empty file whose mtime is the last sync of project, or of the user's settings for "".
func getSyncMarkerPath(hostName, project string) string {
	return filepath.Join(userdirs.State(), "synced", hostName, fsutil.ComputeShortDigest(project, 16))
}

// MarkSynced records that a host's overrides are up to date.
func MarkSynced(hostName, project string) error {
	path := getSyncMarkerPath(hostName, project)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

// GetLastSync returns when MarkSynced was last called, if it has been.
func GetLastSync(hostName, project string) (_ time.Time, ok bool) {
	info, err := os.Stat(getSyncMarkerPath(hostName, project))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

// DeleteSyncMarkers deletes the markers of a host, after its overrides are reverted.
func DeleteSyncMarkers(hostName string) error {
	if userdirs.State() == "" {
		return nil
	}
	return os.RemoveAll(filepath.Dir(getSyncMarkerPath(hostName, "")))
}

// getManifestMarkerPath returns the file that contains the --manifest with which dir was last synced.
func getManifestMarkerPath(hostName, dir string) string {
	return getSyncMarkerPath(hostName, dir) + ".manifest"
}

// MarkManifest records the manifest that a directory was synced with.
func (s OverridePlanner) MarkManifest(hostName, dir string) error {
	return textfile.Replace(getManifestMarkerPath(hostName, dir), []byte(s.Manifest), 0o600)
}

// IsUnlisted reports whether a directory is to have no overrides but those for dangerous skills.
func (s OverridePlanner) IsUnlisted(hostName, dir string) bool {
	project, err := s.findProjectName(hostName, dir)
	return project == "" && err == nil && s.isSyncedWithManifest(hostName, dir)
}

// isSyncedWithManifest reports whether the overrides in dir, if any, came from s.Manifest. A project that is absent
// from one manifest may be listed in another.
func (s OverridePlanner) isSyncedWithManifest(hostName, dir string) bool {
	manifest, err := os.ReadFile(getManifestMarkerPath(hostName, dir))
	return err != nil || string(manifest) == s.Manifest
}

// IsListingReplaced reports whether sync has disabled the host's own listing in dir, so that the hook must supply one.
func IsListingReplaced(hostName, dir string) bool {
	findOverride := registry.GetTraits(hostName).FindListingOverride
	if findOverride == nil {
		return false
	}
	dirs := slices.DeleteFunc(gitrepo.ListAncestors(fsutil.RealPath(dir)), func(projectDir string) bool {
		return findOverride(projectDir) == ""
	})
	isManaged := func(projectDir string) bool {
		return journal.IsOwner(FormatOwner(PurposeProject, hostName, projectDir), findOverride(projectDir))
	}
	if len(dirs) > 0 && !slices.ContainsFunc(dirs, isManaged) {
		_, _ = FollowProjects(dirs) // doctor reports a corrupt journal
	}
	return slices.ContainsFunc(dirs, isManaged)
}
