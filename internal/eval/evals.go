package eval

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// EvalsDirName is where a skill's author keeps its tests.
const EvalsDirName = "evals"

// FindEvalFiles returns the trigger tests in a skill's directory. Other files there test what the skill does.
// It skips whatever policy forbids reading.
func FindEvalFiles(skillDir string, policy *confine.Policy) (paths []string) {
	if policy.CheckBelow(skillDir, filepath.Join(skillDir, EvalsDirName)) != nil {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(skillDir, EvalsDirName)) // most skills have none
	for _, entry := range entries {
		path := filepath.Join(skillDir, EvalsDirName, entry.Name())
		if !strings.EqualFold(filepath.Ext(path), ".json") || policy.CheckBelow(skillDir, path) != nil {
			continue
		}
		// Removing NULs finds the key in UTF-16 without a byte order mark, so that Read reports the encoding.
		text, _ := textfile.ReadLossy(path, maxFileBytes)
		if strings.Contains(strings.ReplaceAll(text, "\x00", ""), `"should_trigger"`) {
			paths = append(paths, path)
		}
	}
	return paths
}
