package trust

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/trust/detect"
)

// An indirect file is one that an agent can run or read through the skill, but that is not one of the skill's own
// files: the target of a symlink, unverified bytecode, or content among git's or a file manager's metadata. The
// digest covers it, and it is never served.

// scanIndirect runs after the skill's own files have been scanned, because it depends on the paths that they name.
func (s *directoryScan) scanIndirect() error {
	for _, name := range s.metadataFiles {
		if s.isReferenced(path.Base(name)) {
			s.scanIndirectFile(File{Path: name})
		}
	}
	for _, name := range s.gitEntries {
		err := s.scanGitEntry(name, path.Base(name))
		if err != nil {
			return err
		}
	}
	for _, symlink := range s.symlinks {
		err := s.scanTarget(symlink)
		if err != nil {
			return err
		}
	}
	if s.hashedBytes > maxHashed {
		return errTooLarge
	}
	return nil
}

// recordReferences retains a document or script that may name a metadata file.
func (s *directoryScan) recordReferences(name string, isScript bool, content []byte) {
	if isScript || isMarkdown(name) {
		s.undecodedReferences = append(s.undecodedReferences, content)
	}
}

// isReferenced reports whether one document or script contains all of substrings, in any letter case.
func (s *directoryScan) isReferenced(substrings ...string) bool {
	for _, content := range s.undecodedReferences {
		s.references = append(s.references, strings.ToLower(strings.ReplaceAll(textfile.Decode(content), `\`, "/")))
	}
	s.undecodedReferences = nil
	return slices.ContainsFunc(s.references, func(text string) bool {
		return !slices.ContainsFunc(substrings, func(substring string) bool {
			return !strings.Contains(text, strings.ToLower(substring))
		})
	})
}

func (s *directoryScan) addIndirect(file File) {
	file.Indirect = true
	s.indirect = append(s.indirect, file)
	s.IndirectChangedAt = max(s.IndirectChangedAt,
		fingerprint.ReadChangeTime(filepath.Join(s.dir, file.Path)).UnixMilli())
}

// scanIndirectFile hashes and scans a regular file or, if file.Link is set, the target of a symlink.
func (s *directoryScan) scanIndirectFile(file File) {
	head, err := s.readAndHash(&file)
	if err == nil {
		s.recordFindings(&file, head, s.scanContent(&file, head))
	} else if !errors.Is(err, errTooLarge) {
		s.addUnreadableFinding(file.Path, err)
	}
	s.addIndirect(file)
}

// scanGitEntry scans the entry name, whose path from the .git directory's parent is gitPath. Git rewrites its own
// files at every fetch, so a file is covered only if the skill names it, or it is a script or has a finding.
func (s *directoryScan) scanGitEntry(name, gitPath string) error {
	info, err := s.root.Lstat(name)
	if err != nil {
		return nil //nolint:nilerr // git removed a lock file meanwhile
	}
	s.gitEntryCount++
	if s.gitEntryCount > maxEntries || len(name) > maxPathBytes {
		return errTooLarge
	}
	base := path.Base(name)
	switch {
	case info.IsDir() && slices.Contains([]string{"objects", "refs", "logs"}, base) &&
		!s.isReferenced(".git", base+"/"):
	case info.IsDir():
		s.recordFingerprint(name)
		entries, err := s.listEntries(name)
		if err != nil {
			s.addUnreadableFinding(name, err)
		}
		for _, entry := range entries {
			err := s.scanGitEntry(path.Join(name, entry.Name()), path.Join(gitPath, entry.Name()))
			if err != nil {
				return err
			}
		}
	case info.Mode()&fs.ModeSymlink != 0:
		if gitPath == ".git" && s.isReferenced(".git/") || gitPath != ".git" && s.isReferenced(".git", base) {
			target, _ := s.root.Readlink(name)
			s.addFinding(ruleLink, name, "-> "+target)
			s.symlinks = append(s.symlinks, File{Path: name, Link: target})
		}
	case info.Mode().IsRegular():
		s.recordFingerprint(name)
		if gitPath != ".git" && s.isGitPathReferenced(gitPath) || s.isForeignGitFile(name) {
			s.scanIndirectFile(File{Path: name})
		}
	}
	return nil
}

// isGitPathReferenced reports whether the skill names gitPath, whole or, as in "cd .git && sh setup", by its
// components. The latter does not apply to the files that git writes, whose names are common words.
func (s *directoryScan) isGitPathReferenced(gitPath string) bool {
	components := strings.Split(gitPath, "/")
	gitNames := strings.Fields("config config.worktree index description packed-refs shallow commondir gitdir " +
		"exclude sparse-checkout gc.log hooks refs logs")
	isWrittenByGit := slices.ContainsFunc(components, func(component string) bool {
		return slices.Contains(gitNames, component) || strings.HasSuffix(component, "HEAD")
	})
	return s.isReferenced(gitPath) || !isWrittenByGit && s.isReferenced(components...)
}

// isForeignGitFile reports whether a file under .git has content that git and its hook managers do not write.
func (s *directoryScan) isForeignGitFile(name string) bool {
	base := path.Base(name)
	if strings.HasSuffix(base, "MSG") { // a commit message may describe an attack
		return s.isReferenced(".git", base)
	}
	content, err := textfile.ReadBytes(filepath.Join(s.dir, name), maxScannedPerFile)
	isHook := path.Base(path.Dir(name)) == "hooks" && (path.Ext(base) == "" || path.Ext(base) == ".sample")
	isProgram := detect.IsScript(name, string(content)) || hasAnySignature(content, "\x7fELF")
	if isProgram && (!isHook || s.isReferenced(".git", "hooks", base)) {
		return true
	}
	return err == nil && utf8.Valid(content) && len(scanBytes(name, content)) > 0
}

// scanTarget covers what symlink resolves to, unless the skill's own files include it.
func (s *directoryScan) scanTarget(symlink File) error {
	name, absolute := symlink.Path, filepath.Join(s.dir, symlink.Path)
	s.recordFingerprint(name)
	info, err := os.Stat(absolute)
	if err != nil {
		s.addIndirect(symlink) // dangling; the digest changes when the target appears
		return nil             //nolint:nilerr // the symlink is already a finding
	}
	target, _ := filepath.EvalSymlinks(absolute) // the policy forbids a symlink that cannot be resolved
	switch {
	case s.isOwnFile(target, info):
	case s.isForbidden(name):
		if info.IsDir() {
			s.isCacheable = false
			return errForbiddenDirectory
		}
		// The target's fingerprint replaces the hash of its content, which must not be read.
		symlink.Hash = "stat:" + formatFingerprint(fingerprint.Compute(absolute))
		s.addIndirect(symlink)
	case info.Mode().IsRegular():
		s.scanIndirectFile(symlink)
	case info.IsDir() && confine.ContainsHome(target):
		return errTooLarge
	case info.IsDir():
		return s.scanTargetDirectory(name, target)
	}
	return nil
}

// isForbidden applies the symlink policy to the symlink name, and adds a finding if it must not be followed.
func (s *directoryScan) isForbidden(name string) bool {
	err := s.policy.CheckSymlink(filepath.Join(s.dir, name))
	if err != nil {
		s.addFinding(ruleExternalLink, name, "")
	}
	return err != nil
}

// isOwnFile reports whether the resolved path target was scanned as part of the skill's directory.
func (s *directoryScan) isOwnFile(target string, info fs.FileInfo) bool {
	relative, ok := fsutil.RelativeWithin(s.resolvedDir, target)
	if !ok {
		return false
	}
	relative = filepath.ToSlash(relative)
	if info.IsDir() {
		return !slices.Contains(strings.Split(relative, "/"), ".git")
	}
	return slices.ContainsFunc(s.Files, func(file File) bool { return file.Path == relative })
}

// scanTargetDirectory scans target, which the symlink name resolves to, within the same limits as the skill.
func (s *directoryScan) scanTargetDirectory(name, target string) error {
	if s.visitedDirs[target] {
		return nil
	}
	child := &directoryScan{dir: target, isCacheable: true, scanState: s.scanState}
	err := child.scanDirectory()
	for _, file := range slices.Concat(child.Files, child.indirect) {
		file.Path = path.Join(name, file.Path)
		s.addIndirect(file)
	}
	for _, finding := range child.Findings {
		finding.File = path.Join(name, finding.File)
		s.Findings = append(s.Findings, finding)
	}
	for _, recorded := range child.fingerprints {
		s.fingerprints = append(s.fingerprints, pathFingerprint{path.Join(name, recorded.name), recorded.fingerprint})
	}
	s.isCacheable = s.isCacheable && child.isCacheable
	return err
}
