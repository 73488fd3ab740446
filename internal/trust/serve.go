package trust

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil"
)

// MaxServedBytes limits the size of a file that Read returns.
const MaxServedBytes = 16 << 20

// Errors from Assessment.Read. A file that is not in ServedFiles gives fs.ErrNotExist.
var (
	ErrBlocked  = errors.New("withheld until the user approves it")
	ErrChanged  = errors.New("changed since it was checked; ask again")
	ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxServedBytes>>20)
)

// ServedFiles lists the files that Read can return. It is empty for a blocked skill, and never includes a credential
// file or a file outside the skill's directory.
func (v Assessment) ServedFiles() (files []File) {
	if !v.IsServable() {
		return nil
	}
	byPath := make(map[string]File, len(v.Files))
	own := slices.DeleteFunc(slices.Clone(v.Files), func(file File) bool { return file.Indirect })
	for _, file := range own {
		byPath[file.Path] = file
	}
	for _, file := range own {
		if target, ok := resolveServedFile(file, func(name string) File { return byPath[name] }); ok {
			target.Path = file.Path
			target.Link = ""
			files = append(files, target)
		}
	}
	return files
}

// resolveServedFile returns file or, if it is a symlink within the skill, its target. It also reports whether the
// result may be served.
func resolveServedFile(file File, find func(name string) File) (File, bool) {
	if file.Hash == "" && file.Link != "" && !path.IsAbs(file.Link) && !hasCredentialName(file) {
		file = find(path.Join(path.Dir(file.Path), file.Link))
	}
	return file, file.Hash != "" && !file.Credential
}

func (v Assessment) findFile(name string) File {
	index := slices.IndexFunc(v.Files, func(f File) bool { return f.Path == name && !f.Indirect })
	if index < 0 && isSkillFile(name) {
		index = slices.IndexFunc(v.Files, func(f File) bool { return isSkillFile(f.Path) && !f.Indirect })
	}
	if index < 0 {
		return File{}
	}
	return v.Files[index]
}

// HasScripts reports whether the skill bundles a script or an executable.
func (v Assessment) HasScripts() bool {
	return slices.ContainsFunc(v.Files, func(f File) bool { return f.Script })
}

// Read returns the content of the file name, a path from ServedFiles. It returns ErrChanged if the content differs from
// what was scanned.
func (v Assessment) Read(name string) ([]byte, error) {
	content, err := v.readVerifiedFile(name)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return content, nil
}

func (v Assessment) readVerifiedFile(name string) ([]byte, error) {
	file, served := resolveServedFile(v.findFile(name), v.findFile)
	switch {
	case !v.IsServable():
		return nil, ErrBlocked
	case !served:
		return nil, fs.ErrNotExist
	case v.dir == "":
		return []byte(v.text), nil
	case file.Size > MaxServedBytes:
		return nil, ErrTooLarge
	}
	root, err := os.OpenRoot(v.dir)
	if err != nil {
		return nil, ErrChanged
	}
	defer root.Close()
	opened, info, err := openSkillFile(root, file)
	if err != nil {
		return nil, ErrChanged
	}
	defer opened.Close()
	content := make([]byte, file.Size)
	if _, err := io.ReadFull(opened, content); err != nil || info.Size() != file.Size ||
		fsutil.ComputeDigest(content) != file.Hash {
		return nil, ErrChanged
	}
	if isCredential(file, content) { // the scan reads only the start of a large file
		return nil, fs.ErrNotExist
	}
	return content, nil
}
