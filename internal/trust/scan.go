package trust

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/fingerprint"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/trust/detect"
	"github.com/skillroute/skillroute/internal/trust/pyc"
)

// Limits for one skill. Text beyond the first two is hashed but not scanned, and is a finding. A directory that exceeds
// any of the others has no digest.
const (
	maxScannedPerFile  = 1 << 20
	maxScannedPerSkill = 8 << 20
	maxHashed          = 2 << 30
	maxEntries         = 50_000
	maxDepth           = 40
	maxPathBytes       = 1000
)

var errTooLarge = fmt.Errorf("more than %d files, %d GiB, %d levels or %d bytes in a path", maxEntries, maxHashed>>30,
	maxDepth, maxPathBytes)

var errForbiddenDirectory = errors.New("a symlink to a directory outside the repository")

// scanState is shared by the scan of a skill and the scans of the directories that its symlinks resolve to.
type scanState struct {
	policy                    *confine.Policy
	bytecode                  pyc.Verifier
	visitedDirs               map[string]bool // resolved
	scannedBytes, hashedBytes int64
	entryCount, gitEntryCount int
	references                []string // the text of documents and scripts, in lower case
	undecodedReferences       [][]byte // most skills have no metadata, so decoding is deferred
}

// directoryScan is one pass over a skill's directory.
type directoryScan struct {
	Report
	*scanState
	dir, resolvedDir string
	root             *os.Root
	fingerprints     []pathFingerprint
	isCacheable      bool // false after an error that may be transient

	// These are the input and the result of scanIndirect.
	symlinks, indirect        []File
	gitEntries, metadataFiles []string
}

func scanSkill(dir string, policy *confine.Policy) *directoryScan {
	s := &directoryScan{dir: dir, isCacheable: true,
		scanState: &scanState{policy: policy, visitedDirs: map[string]bool{}}}
	defer s.bytecode.Close()
	err := s.scanDirectory()
	directDigest := computeSkillDigest(s.Files)
	s.Files = append(s.Files, s.indirect...)
	switch {
	case errors.Is(err, errTooLarge):
		s.addFinding(detect.Incomplete, ".", err.Error())
	case err == nil && s.root != nil:
		s.Digest = computeSkillDigest(s.Files)
		s.DirectDigest = directDigest
	}
	slices.SortStableFunc(s.Findings, func(a, b Finding) int { return cmp.Compare(a.Level, b.Level) })
	return s
}

// scanDirectory returns an error if the directory cannot have a digest. It leaves s.root nil if it cannot be opened.
func (s *directoryScan) scanDirectory() error {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		s.addUnreadableFinding(".", err)
		s.isCacheable = false
		return nil
	}
	defer root.Close()
	s.root = root
	err = s.walkDirectory(".")
	if err != nil {
		return err
	}
	if len(s.symlinks)+len(s.gitEntries) > 0 {
		s.resolvedDir, _ = filepath.EvalSymlinks(s.dir) // it was just opened
		s.visitedDirs[s.resolvedDir] = true
	}
	return s.scanIndirect()
}

func computeSkillDigest(files []File) string {
	sum := sha256.New()
	fmt.Fprintln(sum, "skillroute digest 1")
	for _, file := range files {
		fmt.Fprintf(sum, "%d:%s %o %d %s %d:%s\n", len(file.Path), file.Path, file.Mode, file.Size, file.Hash,
			len(file.Link), file.Link)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (s *directoryScan) addFinding(rule detect.Rule, file, text string) {
	s.Findings = append(s.Findings, newFinding(rule, file, 0, text))
}

func (s *directoryScan) addUnreadableFinding(file string, err error) {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	s.isCacheable = s.isCacheable && errors.Is(err, fs.ErrPermission)
	s.addFinding(ruleUnreadable, file, err.Error())
}

// recordFingerprint records the fingerprint of name, or of its target if it is a symlink. It must be called before name
// is read. Replacing a symlink changes the fingerprint of its directory.
func (s *directoryScan) recordFingerprint(name string) {
	current := fingerprint.ComputeStable(filepath.Join(s.dir, name))
	s.fingerprints = append(s.fingerprints, pathFingerprint{name, current})
}

func (s *directoryScan) walkDirectory(name string) error {
	s.recordFingerprint(name)
	entries, err := s.listEntries(name)
	if err != nil {
		s.addUnreadableFinding(name, err)
		s.Files = append(s.Files, File{Path: name})
	}
	for _, entry := range entries {
		child := path.Join(name, entry.Name())
		s.entryCount++
		switch {
		case s.entryCount > maxEntries, s.hashedBytes > maxHashed,
			len(child) > maxPathBytes, strings.Count(child, "/") > maxDepth:
			return errTooLarge
		case entry.Name() == ".git":
			s.gitEntries = append(s.gitEntries, child)
		case entry.IsDir():
			if err := s.walkDirectory(child); err != nil {
				return err
			}
		default:
			if entry.Type()&fs.ModeSymlink == 0 || isSkillFile(child) {
				s.recordFingerprint(child)
			}
			s.scanEntry(child)
		}
	}
	if s.hashedBytes > maxHashed {
		return errTooLarge
	}
	return nil
}

func (s *directoryScan) listEntries(name string) ([]fs.DirEntry, error) {
	dir, err := s.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	var entries []fs.DirEntry
	for err == nil && len(entries) <= maxEntries {
		var more []fs.DirEntry
		more, err = dir.ReadDir(maxEntries)
		entries = append(entries, more...)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int {
		return cmp.Or(getScanOrder(a)-getScanOrder(b), cmp.Compare(a.Name(), b.Name()))
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}

// getScanOrder sorts files before directories, and dependency directories last, so that the byte budget is spent on the
// skill's own files first. The digest depends on this order, so it must not change.
func getScanOrder(entry fs.DirEntry) int {
	switch {
	case !entry.IsDir():
		return 0
	case slices.Contains([]string{"node_modules", ".venv", "venv", "vendor"}, entry.Name()):
		return 2
	}
	return 1
}

func isSkillFile(name string) bool { return strings.EqualFold(name, "SKILL.md") }

func (s *directoryScan) scanEntry(name string) {
	file := File{Path: name}
	info, err := s.root.Lstat(name)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		file.Link, err = s.root.Readlink(name)
	}
	switch {
	case err != nil:
		s.addUnreadableFinding(name, err)
	case file.Link != "" && (!isSkillFile(name) || s.policy.CheckSymlink(filepath.Join(s.dir, name)) != nil):
		s.addFinding(ruleLink, name, "-> "+file.Link)
		s.symlinks = append(s.symlinks, file)
	case file.Link == "" && !info.Mode().IsRegular():
		file.Mode = uint32(info.Mode())
		s.addFinding(ruleUnsupported, name, "not a regular file")
	default:
		if file.Link != "" {
			s.addFinding(ruleLinkedSkill, name, "-> "+file.Link)
		}
		head, err := s.readAndHash(&file)
		if errors.Is(err, errTooLarge) {
			return
		} else if err != nil {
			file.Size = info.Size()
			s.addUnreadableFinding(name, err)
		} else if !s.scanOwnFile(&file, head) {
			return
		}
	}
	s.Files = append(s.Files, file)
}

// openSkillFile opens a regular file within root or, if file.Link is set, the target of that symlink.
func openSkillFile(root *os.Root, file File) (*os.File, fs.FileInfo, error) {
	if file.Link != "" {
		return textfile.Open(filepath.Join(root.Name(), file.Path))
	}
	opened, err := root.OpenFile(file.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := opened.Stat()
	if err != nil || !info.Mode().IsRegular() {
		opened.Close()
		return nil, nil, cmp.Or(err, textfile.ErrNotRegular)
	}
	return opened, info, nil
}

// readAndHash sets the mode, size and hash of file, and returns the prefix to scan. Both come from the same read.
func (s *directoryScan) readAndHash(file *File) ([]byte, error) {
	opened, info, err := openSkillFile(s.root, *file)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if info.Size() > maxHashed-s.hashedBytes {
		s.hashedBytes += info.Size()
		return nil, errTooLarge
	}
	const minHeadBytes = 512
	budget := int64(maxScannedPerFile)
	if !isSkillFile(file.Path) {
		budget = max(min(budget, maxScannedPerSkill-s.scannedBytes), minHeadBytes)
	}
	sum := sha256.New()
	head := make([]byte, min(info.Size(), budget))
	if _, err := io.ReadFull(io.TeeReader(opened, sum), head); err != nil {
		return nil, err
	}
	if _, err := io.CopyN(sum, opened, info.Size()-int64(len(head))); err != nil {
		return nil, err
	}
	s.hashedBytes += info.Size()
	// The group write bit is excluded, because it depends on the umask and approvals are shared between machines.
	const modeMask = 0o757 | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
	file.Mode = uint32(info.Mode() & modeMask)
	file.Size = info.Size()
	file.Hash = hex.EncodeToString(sum.Sum(nil))
	if runtime.GOOS == "windows" {
		file.Mode = 0o644
	}
	return head, nil
}

// scanOwnFile records the findings of a file in the skill's directory, and reports whether it is one of the
// skill's own files.
func (s *directoryScan) scanOwnFile(file *File, head []byte) bool {
	name := file.Path
	source, isBytecode := s.findBytecodeSource(name, head)
	if isBytecode && file.Mode&0o111 == 0 {
		if int64(len(head)) < file.Size || !s.bytecode.Verify(path.Base(name), head, source) {
			s.addFinding(ruleBytecode, name, "")
			s.addIndirect(*file)
		}
		return false
	}
	found := s.scanContent(file, head)
	if isMetadataFile(name, head) && !file.Script && len(found) == 0 {
		if len(head) > 0 && !hasMetadataSignature(head) {
			s.metadataFiles = append(s.metadataFiles, name)
		}
		return false
	}
	s.recordReferences(name, file.Script, head)
	s.recordFindings(file, head, found)
	return true
}

// scanContent sets file.Script, and returns the findings in the text head.
func (s *directoryScan) scanContent(file *File, head []byte) []Finding {
	start := textfile.Decode(head[:min(len(head), 256)])
	// Markdown is exempt because some file systems mark every file as executable.
	file.Script = detect.IsScript(file.Path, start) || file.Mode&0o111 != 0 && !isMarkdown(file.Path)
	if isMedia(file.Path, head) {
		return nil
	}
	s.scannedBytes += int64(len(head))
	return scanBytes(file.Path, head)
}

// recordFindings sets file.Credential, and records found and the findings about the file as a whole.
func (s *directoryScan) recordFindings(file *File, head []byte, found []Finding) {
	name := file.Path
	file.Credential = isCredential(*file, head)
	// MaskSecrets does not recognise every secret, so no line of a credential file is quoted. Instructions and scripts
	// that merely contain a token must remain reviewable.
	if file.Credential && (hasCredentialName(*file) || !file.Script && !isMarkdown(name)) {
		for i := range found {
			found[i].Text = ""
		}
	}
	switch {
	case file.Script:
		s.addFinding(ruleScript, name, "")
	case isBinary(head) && !isMedia(name, head):
		s.addFinding(ruleUnsupported, name, "")
	}
	if int64(len(head)) < file.Size && !isBinary(head) {
		s.addFinding(detect.Incomplete, name, "")
	}
	s.Findings = append(s.Findings, found...)
}

// scanBytes returns the findings in content. Text with a few NUL bytes is scanned, and not skipped as binary.
func scanBytes(name string, content []byte) (findings []Finding) {
	if isBinary(content) && !isSkillFile(name) && bytes.Count(content, []byte{0}) > len(content)/100+4 {
		return nil
	}
	for _, hit := range detect.ScanFile(name, strings.ReplaceAll(textfile.Decode(content), "\x00", "")) {
		findings = append(findings, newFinding(hit.Rule, name, hit.Line, hit.Text))
	}
	return findings
}
