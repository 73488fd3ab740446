package catalog

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil"
)

// ListHiddenSkillDirs returns the dot-directories in which the repository at dir stores skills, such as .claude/skills
// and skills/.curated. A walk of dir skips them. The order is deterministic.
func ListHiddenSkillDirs(dir string) (dirs []string) {
	addHiddenDirs := func(parent, suffix string) {
		entries, _ := os.ReadDir(parent) // most repositories have no skills directory
		for _, entry := range entries {
			path := filepath.Join(parent, entry.Name(), suffix)
			if !strings.HasPrefix(entry.Name(), ".") || entry.Name() == ".git" {
				continue
			}
			if fsutil.IsDir(path) {
				dirs = append(dirs, path)
			}
		}
	}
	addHiddenDirs(dir, "skills")
	addHiddenDirs(filepath.Join(dir, "skills"), "")
	return dirs
}
