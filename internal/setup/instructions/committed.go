package instructions

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/gitrepo"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/skill"
)

// NewCommittedLookup returns a describe function for Render that reads only the files of the repository, so that every
// member of a team generates the same block.
func NewCommittedLookup(f *manifest.File, dir string) func(name string) (skill.Clauses, bool) {
	var roots []catalog.Root
	for _, ancestor := range gitrepo.ListAncestors(dir) {
		for _, path := range append(catalog.ListHiddenSkillDirs(ancestor), filepath.Join(ancestor, "skills")) {
			roots = append(roots, catalog.Root{Path: path})
		}
	}
	snapshot := new(catalog.Loader).Load(catalog.FilterExistingRoots(roots), nil, catalog.CheckAll)
	top, _ := filepath.EvalSymlinks(f.Repo)
	shared := listCommittedFiles(f)
	return func(name string) (skill.Clauses, bool) {
		for _, e := range snapshot.FindByName(name) {
			resolved, err := filepath.EvalSymlinks(e.Path)
			relative, ok := fsutil.RelativeWithin(top, resolved)
			if err == nil && ok && (shared == nil || shared[filepath.ToSlash(relative)]) {
				return e.Load().Clauses, true
			}
		}
		return skill.Clauses{}, true
	}
}

// listCommittedFiles returns the skills' files that git tracks or, while the manifest itself is not yet
// added, would track. It is nil where git cannot tell, as in an unpacked archive.
func listCommittedFiles(f *manifest.File) map[string]bool {
	list := func(flags ...string) map[string]bool {
		args := slices.Concat([]string{"-C", f.Repo, "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached"}, flags,
			[]string{"--", ":(icase)*" + skill.FileName, filepath.Base(f.Path)})
		output, err := exec.Command("git", args...).Output()
		if err != nil {
			return nil
		}
		files := map[string]bool{}
		for path := range strings.SplitSeq(string(output), "\x00") {
			files[path] = true
		}
		return files
	}
	if tracked := list(); tracked == nil || tracked[filepath.Base(f.Path)] {
		return tracked
	}
	return list("--others", "--exclude-standard")
}
