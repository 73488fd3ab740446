// Package scaffold implements init: it generates a routing.yaml from each skill's frontmatter.
package scaffold

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/filechange"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/skill/rules"
	"github.com/skillroute/skillroute/internal/trust"
)

// Generator writes routing files for the skills of View.
type Generator struct {
	View   *router.View
	Gate   *trust.Gate
	Force  bool // replace existing rules, after backing up their file
	DryRun bool
}

// Result is the result for one skill.
type Result struct {
	Skill  string            `json:"skill"`
	Path   string            `json:"path"`
	Status filechange.Status `json:"status"`
	Reason string            `json:"reason,omitempty"`
	Backup string            `json:"backup,omitempty"`
	Diff   string            `json:"diff,omitempty"`
}

// GenerateFiles writes a routing file for each skill in names, or for every skill if names is empty. It returns an
// error only for an unknown name; other failures are in the results.
func (g *Generator) GenerateFiles(ctx context.Context, names []string) ([]Result, error) {
	var entries []*catalog.Entry
	for _, name := range names {
		e, err := g.View.RequireSkill(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(entries, e) {
			entries = append(entries, e)
		}
	}
	if len(names) == 0 {
		entries = g.View.Snapshot.Entries()
	}
	results := make([]Result, len(entries))
	parallel.For(len(entries), 16, func() func(int) {
		return func(i int) { results[i] = g.generateFile(ctx, entries[i]) }
	})
	return results, nil
}

func (g *Generator) generateFile(ctx context.Context, e *catalog.Entry) Result {
	name := rules.FileName
	if e.FindFatalProblem() != nil {
		return Result{Skill: e.Name, Path: filepath.Join(e.Dir(), name), Status: filechange.Skipped,
			Reason: "it cannot load: " + e.FindFatalProblem().Message}
	}
	files, _ := os.ReadDir(e.Dir()) // an unreadable directory is a fatal problem
	for _, source := range skill.SelectSources(files) {
		if strings.HasPrefix(strings.ToLower(source), "routing.") {
			name = source
		}
	}
	result := Result{Skill: e.Name, Path: filepath.Join(e.Dir(), name)}
	withStatus := func(status filechange.Status, reason string) Result {
		result.Status = status
		result.Reason = reason
		return result
	}
	info, err := os.Lstat(result.Path)
	exists := err == nil
	switch {
	case (exists || e.Rules != nil) && !g.Force:
		return withStatus(filechange.Unchanged, "it has rules already; --force replaces them")
	case exists && !info.Mode().IsRegular():
		return withStatus(filechange.Failed, name+" is a symlink or a directory, and may be shared; remove it first")
	}
	old, err := textfile.ReadBytes(result.Path, skill.MaxFileBytes)
	if err != nil && exists {
		return withStatus(filechange.Failed, err.Error())
	}
	content := skill.Load(e.Dir(), []string{filepath.Base(e.Path)}).GenerateRoutingFile()
	switch {
	case textfile.Decode(old) == content:
		return withStatus(filechange.Unchanged, "its rules are up to date")
	case g.DryRun && !g.View.IsListed(e):
		return withStatus(filechange.Stale,
			"its text is not shown, because it is not on the list of project "+g.View.ProjectPolicy().Project)
	case g.DryRun && !g.View.CheckTrust(e).IsRoutable():
		return withStatus(filechange.Stale, "its text is not shown; "+g.View.CheckTrust(e).Reason(e.Name))
	case g.DryRun:
		result.Diff = filechange.FormatDiff(result.Path, textfile.Decode(old), content)
		return withStatus(filechange.Stale, "")
	case exists:
		result.Backup = findUnusedPath(result.Path + ".bak")
		err = g.Gate.WriteSkillFile(ctx, e.Name, e.Dir(), filepath.Base(result.Backup), old)
	default:
		err = nil
	}
	if err == nil {
		err = g.Gate.WriteSkillFile(ctx, e.Name, e.Dir(), name, []byte(content))
	}
	if err != nil {
		return withStatus(filechange.Failed, err.Error())
	}
	return withStatus(filechange.Written, "")
}

// findUnusedPath appends a number to path if it exists, so that a backup never replaces an earlier one.
func findUnusedPath(path string) string {
	candidate := path
	for suffix := 2; ; suffix++ {
		if _, err := os.Lstat(candidate); err != nil {
			return candidate
		}
		candidate = fmt.Sprintf("%s.%d", path, suffix)
	}
}
