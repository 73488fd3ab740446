package eval

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/manifest"
	"github.com/skillroute/skillroute/internal/router"
	"github.com/skillroute/skillroute/internal/skill"
	"github.com/skillroute/skillroute/internal/termtext"
)

// SplitPaths separates files of test cases from the paths of skills and repositories.
func SplitPaths(args []string) (files, dirs []string, err error) {
	for _, arg := range args {
		info, err := os.Stat(arg)
		switch {
		case err != nil:
			return nil, nil, err
		case info.IsDir() || strings.EqualFold(filepath.Base(arg), skill.FileName):
			dirs = append(dirs, arg)
		default:
			files = append(files, arg)
		}
	}
	return files, dirs, nil
}

// FindOwnerDirs returns the directory of each skill whose evals directory contains one of files.
func FindOwnerDirs(files []string) (dirs []string) {
	for _, file := range files {
		path, _ := filepath.Abs(file)
		dir := filepath.Dir(filepath.Dir(path))
		if entries, _ := os.ReadDir(dir); filepath.Base(filepath.Dir(path)) == EvalsDirName &&
			skill.SelectSources(entries) != nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Sources selects the test cases to replay.
type Sources struct {
	Files         []string // in any format
	PositiveFiles []string // text files of "request => skill" lines
	NegativeFiles []string // text files of requests that should trigger nothing
	Dirs          []string // skills, or repositories of skills
	Skill         string   // the skill that should_trigger cases in Files refer to
	IncludeEvals  bool     // also read the evals directory of each skill
}

// ErrNoCases is returned by DiscoverCases if there is no test case.
var ErrNoCases = errors.New("no phrasings found; name a file, write " + FileName +
	", or keep should_trigger cases in a skill's evals directory")

// collector accumulates test cases, and retains the first error.
type collector struct {
	router  *router.Router
	paths   []string // read, or looked for
	cases   []Case
	visited map[[2]string]bool // by file and project, since two manifests may name one file
	err     error

	symlinks *confine.Policy
}

func (c *collector) readFile(path string, polarity Polarity, owner, project string) {
	if c.visited[[2]string{path, project}] {
		return
	}
	c.paths = append(c.paths, path)
	c.visited[[2]string{path, project}] = true
	err := c.symlinks.CheckPath(path)
	if err != nil {
		c.err = cmp.Or(c.err, fmt.Errorf("%s: %w", termtext.DisplayPath(path), err))
		return
	}
	cases, err := ReadCases(path, polarity, owner)
	for _, testCase := range cases {
		// --project overrides the project that the file names.
		testCase.Project = cmp.Or(c.router.Options().Project, project, testCase.Project)
		c.cases = append(c.cases, testCase)
	}
	c.err = cmp.Or(c.err, err)
}

// readDefaultFile reads the default file of test cases in dir, if it exists.
func (c *collector) readDefaultFile(dir, project string) {
	for _, name := range []string{FileName, "skill-phrasings.yml"} {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			c.readFile(path, AutoDetect, "", project)
		} else {
			c.paths = append(c.paths, path)
		}
	}
}

// DiscoverCases reads the files in sources or, without any, the project's test cases, or else the skills' evals.
// paths lists every file that was read or looked for, even if err is not nil.
func DiscoverCases(r *router.Router, view *router.View, sources Sources) (cases []Case, paths []string, err error) {
	c := &collector{router: r, visited: map[[2]string]bool{}, symlinks: r.NewSymlinkPolicy()}
	for _, path := range sources.Files {
		owner := sources.Skill
		if dirs := FindOwnerDirs([]string{path}); owner == "" && dirs != nil {
			owner = filepath.Base(dirs[0])
		}
		c.readFile(path, AutoDetect, owner, "")
	}
	for _, path := range sources.PositiveFiles {
		c.readFile(path, Positive, "", "")
	}
	for _, path := range sources.NegativeFiles {
		c.readFile(path, Negative, "", "")
	}
	hasFiles := len(c.visited) > 0
	if !hasFiles && len(sources.Dirs) == 0 {
		c.readProjects()
	}
	if sources.IncludeEvals || len(c.visited) == 0 {
		c.readEvals(view)
	}
	for _, dir := range sources.Dirs {
		if !hasFiles {
			c.readDefaultFile(dir, "")
		}
	}
	if c.err == nil && len(c.cases) == 0 {
		c.err = ErrNoCases
	}
	return c.cases, c.paths, c.err
}

// readProjects reads the current project's test cases or, outside all projects, those of each.
func (c *collector) readProjects() {
	set, err := c.router.LoadManifests()
	var current manifest.Selection
	if err == nil {
		current, err = set.Select(c.router.Options().Project)
	}
	if err != nil {
		c.err = err
		return
	}
	for _, entry := range current.Entries() {
		c.readEntry(entry, "")
	}
	if len(c.visited) == 0 && (current.UserDir != "" || c.router.Options().Project == "" || current.User == nil ||
		current.User.Path == "") {
		c.readDefaultFile(cmp.Or(current.UserDir, set.RootDir()), "")
	}
	if len(c.visited) == 0 && c.router.Options().Project == "" &&
		(current.Name() == "" || current.Name() == manifest.Default) {
		for _, file := range set.Files() {
			for _, entry := range file.Projects {
				c.readEntry(entry, entry.Name)
			}
		}
	}
}

func (c *collector) readEntry(entry *manifest.Project, project string) {
	for _, declaredPath := range entry.TestCaseFiles {
		path := entry.File.Resolve(declaredPath)
		if !entry.File.IsPathAllowed(path) {
			c.err = fmt.Errorf("%s: %s is outside the repository",
				diagnostic.FormatLocation(termtext.DisplayPath(entry.File.Path), entry.FindLine("phrasings")),
				declaredPath)
			return
		}
		c.readFile(path, AutoDetect, "", project)
	}
	if entry.TestCaseFiles == nil && entry.Path != "" && entry.File.IsPathAllowed(entry.Dir()) {
		c.readDefaultFile(entry.Dir(), project)
	}
}

func (c *collector) readEvals(view *router.View) {
	for _, e := range view.Snapshot.Entries() {
		if e.Dir() == "" || e.IsDirForbidden() || view.Find(e.Name) != e {
			continue
		}
		c.paths = append(c.paths, filepath.Join(e.Dir(), EvalsDirName))
		for _, path := range FindEvalFiles(e.Dir(), c.symlinks) {
			if block := view.CheckVisibility(e).Block; block == nil || block.Step != router.StepManifest {
				c.readFile(path, AutoDetect, e.Name, "")
			}
		}
	}
}
