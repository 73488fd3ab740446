package technology

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// Limits on what one detection reads and returns.
const (
	maxEntries      = 500 // per directory
	maxFileBytes    = 1 << 20
	maxTechnologies = 200
)

// Detect returns the technologies of the project around workDir, from the file names and dependency files in workDir
// and its ancestors up to the repository root. The result is cached in cacheDir, unless that is "", until one of
// those directories or files changes.
func Detect(workDir, cacheDir string) []string {
	// The cache file has three lines: the fingerprint, the NUL-separated paths that it covers, and the technologies.
	cachePath := filepath.Join(cacheDir, fsutil.ComputeShortDigest(workDir, 20))
	if cacheDir != "" {
		content, _ := textfile.ReadBytes(cachePath, maxFileBytes)
		lines := strings.Split(string(content), "\n")
		if len(lines) == 3 && lines[0] == fmt.Sprint(fingerprint.Compute(strings.Split(lines[1], "\x00")...)) {
			return strings.Fields(lines[2])
		}
	}
	dirs := gitrepo.ListAncestors(workDir)
	names, dependencyFiles := listFiles(dirs)
	watched := slices.Concat(dirs, dependencyFiles)
	watchedFingerprint := fingerprint.ComputeStable(watched...)
	technologies := FromFiles(names)
	for _, path := range dependencyFiles {
		technologies = append(technologies, readDependencies(path)...)
	}
	slices.Sort(technologies)
	technologies = slices.Compact(technologies)
	technologies = technologies[:min(len(technologies), maxTechnologies)]
	// A failed write only means that the next call detects again.
	if cacheDir != "" && os.MkdirAll(cacheDir, 0o700) == nil {
		content := fmt.Sprintf("%d\n%s\n%s", watchedFingerprint, strings.Join(watched, "\x00"),
			strings.Join(technologies, " "))
		_ = os.WriteFile(cachePath, []byte(content), 0o600)
	}
	return technologies
}

// listFiles returns the entry names of dirs, and the paths of their dependency files. It follows no symlink, since a
// cloned repository could point one at any file.
func listFiles(dirs []string) (names, dependencyFiles []string) {
	for _, dir := range dirs {
		handle, err := os.Open(dir)
		if err != nil {
			continue
		}
		entries, _ := handle.ReadDir(maxEntries)
		handle.Close()
		for _, entry := range entries {
			names = append(names, entry.Name())
			if entry.Type().IsRegular() && findDependencyParser(entry.Name()) != nil {
				dependencyFiles = append(dependencyFiles, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return names, dependencyFiles
}

func readDependencies(path string) (technologies []string) {
	text, _ := textfile.Read(path, maxFileBytes)
	for _, dependency := range findDependencyParser(filepath.Base(path))(text) {
		if technology := normalizeDependency(dependency); technology != "" {
			technologies = append(technologies, technology)
		}
	}
	return technologies
}
