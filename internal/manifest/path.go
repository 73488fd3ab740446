package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// Resolve makes a path written in the manifest absolute. An unset variable remains in the result.
func (f *File) Resolve(written string) string {
	if f.Trusted {
		written, _ = expandVariables(written)
	}
	return userdirs.Expand(filepath.FromSlash(strings.TrimSpace(written)), filepath.Dir(f.Path))
}

// expandVariables replaces $NAME, ${NAME} and ${NAME:-DEFAULT}. It also returns the first variable that has no value.
func expandVariables(written string) (expanded, unset string) {
	expanded = os.Expand(written, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		value := cmp.Or(os.Getenv(name), fallback)
		if value == "" {
			unset = cmp.Or(unset, name)
		}
		return cmp.Or(value, "$"+name)
	})
	return expanded, unset
}

// CheckPath returns an error if the project's path cannot identify a directory, so that it is unknown where the
// entry applies. A well-formed path to a directory that this machine lacks is not an error.
func (p *Project) CheckPath() error {
	if p.Path == "" && (p.node == nil || yamlfile.Lookup(p.node, "path") == nil) {
		return nil
	}
	cause := p.diagnosePath()
	if cause == "" {
		return nil
	}
	line := p.Line
	if p.node != nil {
		line = p.FindLine("path")
	}
	message := fmt.Sprintf("path %q of project %s %s", p.Path, p.Name, cause)
	return &diagnostic.Diagnostic{File: p.File.Path, Line: line, Message: message}
}

func (p *Project) diagnosePath() (cause string) {
	info, err := p.statDir()
	written := strings.TrimSpace(p.Path)
	expanded, unset := expandVariables(written)
	switch {
	case written == "":
		return "is empty; name the project's directory, or remove the key"
	case !p.File.Trusted && !p.File.IsPathAllowed(p.Dir()):
		return "must stay inside its repository"
	case err == nil && !info.IsDir():
		return "is a file; name the project's directory"
	case err == nil:
		return ""
	case !p.File.Trusted && strings.Contains(written, "$"):
		return "has a variable, which a repository's manifest cannot use; write the path from the repository's top"
	case unset != "":
		return fmt.Sprintf("needs the variable %s, which is not set; set it, or write ${%[1]s:-DEFAULT}", unset)
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
		return "cannot be examined: " + cmp.Or(errors.Unwrap(err), err).Error()
	case strings.HasPrefix(written, "%") || strings.Contains(written, "$(") || strings.Contains(written, "{{"):
		return "has a substitution that is not supported; write a variable as $NAME"
	case strings.ContainsAny(written, "*?"):
		return "has a wildcard; name one directory, which includes those below it"
	case strings.Contains(written, `\`) && !os.IsPathSeparator('\\') && !hasDriveLetter(written):
		return "has a backslash; separate directories with /"
	case strings.HasPrefix(userdirs.Expand(expanded, ""), "~"):
		return "starts with a ~ that cannot be expanded; write ~/ with HOME set, or an absolute path"
	}
	return ""
}

func hasDriveLetter(path string) bool { return len(path) > 1 && path[1] == ':' }

// isDirMissing reports whether the project has a path at which nothing exists.
func (p *Project) isDirMissing() bool {
	if p.Path == "" {
		return false
	}
	_, err := p.statDir()
	return err != nil
}

// checkPaths returns an error if an entry with an unusable path may be the one that limits the selected project.
// Ignoring that entry would allow every skill there.
func (s Selection) checkPaths(name string) error {
	for _, candidate := range []struct {
		file     *File
		selected *Project
	}{{s.Set.User, s.User}, {s.Set.Repo, s.Repo}} {
		projects, selected := candidate.file.getProjects(), candidate.selected
		isNamed := selected != nil && strings.EqualFold(selected.Name, name)
		if isNamed || selected.HasSkillList() && !selected.IsDefault() &&
			(selected.Path != "" || candidate.file.Trusted) {
			projects = []*Project{selected}
		}
		for _, p := range projects {
			err := p.CheckPath()
			if err != nil {
				return err
			}
		}
	}
	return nil
}
