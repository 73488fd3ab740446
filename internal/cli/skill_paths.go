package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/diagnostic/suggest"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host"
	"github.com/skillroute/skillroute/internal/host/registry"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/router"
)

// usePaths makes a command work on an author's skills. Each path is a skill, a file beside its
// SKILL.md, or a repository of skills. Manifests are set aside unless a flag names one.
func (s *sourceOptions) usePaths(paths []string) error {
	for _, path := range paths {
		dir, err := resolveDir(path)
		if err != nil {
			return err
		}
		s.SkillDirs = append(append(s.SkillDirs, dir), catalog.ListHiddenSkillDirs(dir)...)
	}
	if len(paths) > 0 && s.Manifest == "" && s.Project == "" {
		s.Manifest = manifest.None
	}
	return nil
}

// resolveSkillNames replaces each bare word that is no file with the directory of the skill of that name.
func (s *sourceOptions) resolveSkillNames(cmd *cobra.Command, args []string) error {
	isName := func(arg string) bool { _, err := os.Stat(arg); return err != nil && filepath.Base(arg) == arg }
	if !slices.ContainsFunc(args, isName) {
		return nil
	}
	installed := *s
	s.SkillDirs = nil
	installed.Manifest = manifest.None
	installed.Project = ""
	return installed.withView(cmd, func(view *router.View) error {
		for i, arg := range args {
			if !isName(arg) {
				continue
			}
			e := view.Find(arg)
			if e == nil {
				return fmt.Errorf("no file, directory or skill is named %q%s", arg, suggest.Hint(arg, view.ListNames()))
			}
			args[i] = e.Dir()
		}
		return nil
	})
}

func resolveDir(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		path = filepath.Dir(path)
	}
	return filepath.Abs(path)
}

// requireSkills fails if one of the paths given to usePaths contains no skill of view or of uncataloged.
func requireSkills(view *router.View, paths []string, uncataloged ...*host.Skill) error {
	entries := view.Snapshot.Entries()
	for _, path := range paths {
		dir, err := resolveDir(path)
		if err != nil {
			return err
		}
		isDirArg := fsutil.IsSameFile(dir, path)
		isUnderPath := func(file string) bool {
			return filepath.Dir(file) == dir || isDirArg && fsutil.IsWithin(dir, file)
		}
		if !slices.ContainsFunc(entries, func(e *catalog.Entry) bool { return isUnderPath(e.Path) }) &&
			!slices.ContainsFunc(uncataloged, func(s *host.Skill) bool { return isUnderPath(s.Path) }) {
			return fmt.Errorf("%s holds no skill; a skill is a directory with a SKILL.md", path)
		}
	}
	return nil
}

// checkSymlinks returns an error if a file that a flag names is reached through a symlink that leaves a repository.
// An empty path passes.
func checkSymlinks(path string) error {
	workDir, err := os.Getwd()
	if err != nil {
		return err
	}
	err = registry.NewSymlinkPolicy(workDir, nil).CheckPath(path)
	if err != nil {
		return fmt.Errorf("%s: %w; name its target instead", path, err)
	}
	return nil
}
