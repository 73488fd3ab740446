package trust

import (
	"context"
	"encoding/json"
	"path/filepath"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/store"
)

// Change is one difference from the version that was last approved.
type Change struct {
	Kind string // added, removed, edited or mode changed
	Path string
}

// ListChanges compares a skill with its last approved version. It returns nil if there was none.
func (g *Gate) ListChanges(ctx context.Context, skill NamedAssessment) ([]Change, error) {
	last, err := g.options.Store.FindLastApproval(ctx, store.Skill, skill.Name)
	if last == nil {
		return nil, err
	}
	var before []File
	if err := json.Unmarshal([]byte(last.Detail), &before); err != nil {
		return nil, err
	}
	return compareFiles(before, skill.Files), nil
}

func compareFiles(before, after []File) (changes []Change) {
	// A symlink and its target have the same path. Stored names have been through JSON, which replaces bytes that
	// are not UTF-8.
	type fileKey struct {
		path       string
		isIndirect bool
	}
	getKey := func(file File) fileKey { return fileKey{string([]rune(file.Path)), file.Indirect} }
	old := map[fileKey]File{}
	for _, file := range before {
		old[getKey(file)] = file
	}
	for _, file := range after {
		key := getKey(file)
		switch previous, existed := old[key]; {
		case !existed:
			changes = append(changes, Change{"added", key.path})
		case previous.Hash != file.Hash || previous.Link != string([]rune(file.Link)) || previous.Size != file.Size:
			changes = append(changes, Change{"edited", key.path})
		case previous.Mode != file.Mode:
			changes = append(changes, Change{"mode changed", key.path})
		}
		delete(old, key)
	}
	for _, file := range before {
		if _, isRemoved := old[getKey(file)]; isRemoved {
			changes = append(changes, Change{"removed", file.Path})
		}
	}
	return changes
}

// WriteSkillFile writes a generated file, such as routing.yaml, into the skill directory dir. An existing approval is
// renewed if content is the only change and does not raise the skill's state to Danger.
func (g *Gate) WriteSkillFile(ctx context.Context, name, dir, file string, content []byte) error {
	before := g.Rescan(dir)
	if err := textfile.Replace(filepath.Join(dir, file), content, 0o644); err != nil || before.State != Approved {
		return err
	}
	after := g.Rescan(dir)
	changes := compareFiles(before.Files, after.Files)
	isOnlyChange := len(changes) == 1 && changes[0].Path == file &&
		after.findFile(file).Hash == fsutil.ComputeDigest(content)
	addsDanger := ComputeState(scanBytes(file, content)) == Danger && ComputeState(before.Findings) != Danger
	if !isOnlyChange || addsDanger {
		return nil
	}
	return g.Approve(ctx, NamedAssessment{name, after})
}
