package skill

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillroute/skillroute/internal/diagnostic"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/skill/rules"
	"github.com/skillroute/skillroute/internal/yamlfile"
)

// CodexFile contains Codex's settings for a skill.
const (
	CodexDir  = "agents"
	CodexFile = CodexDir + "/openai.yaml"
)

// maxSidecarBytes limits routing.yaml and Codex's file.
const maxSidecarBytes = 256 << 10

// SelectSources returns the files that Load reads, given a directory's entries: SKILL.md, then any sidecar files. It
// returns nil if the directory is not a skill.
func SelectSources(entries []fs.DirEntry) []string {
	var main, routing, codex string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() && name != CodexDir:
		case strings.EqualFold(name, FileName) && main != FileName:
			main = name
		case (strings.EqualFold(name, rules.FileName) || strings.EqualFold(name, "routing.yml")) &&
			routing != rules.FileName:
			routing = name
		case name == CodexDir:
			codex = CodexFile
		}
	}
	if main == "" {
		return nil
	}
	sources := []string{main}
	for _, name := range []string{routing, codex} {
		if name != "" {
			sources = append(sources, name)
		}
	}
	return sources
}

// Load reads the skill in dir from sources, the result of SelectSources. A skill that cannot be read has a fatal
// problem. The sources named in forbidden are reported as confine.ErrForbiddenTarget and not read.
func Load(dir string, sources []string, forbidden ...string) *Skill {
	readSource := func(name string, limit int64) (string, error) {
		if slices.Contains(forbidden, name) {
			return "", confine.ErrForbiddenTarget
		}
		return textfile.Read(filepath.Join(dir, name), limit)
	}
	text, err := readSource(sources[0], MaxFileBytes)
	s := Parse(filepath.Base(dir), text)
	invalid, isEncodingError := errors.AsType[*textfile.EncodingError](err)
	switch {
	case isEncodingError && (!invalid.HasNUL || s.Frontmatter != nil):
		// Hosts replace the invalid bytes and load the skill, so it stays routable.
		s.Problems = append(s.Problems, newReadProblem(FileName, err))
	case err != nil:
		s.Problems = []Problem{newReadProblem(FileName, err)}
		s.Problems[0].Fatal = true
	}
	if sources[0] != FileName {
		s.addProblem("file-name", 0, "hosts load this file only when it is spelt "+FileName, "rename it to "+FileName)
		for i := range s.Problems {
			s.Problems[i].File = sources[0]
		}
	}
	for _, name := range sources[1:] {
		text, err := readSource(name, maxSidecarBytes)
		_, isEncodingError := errors.AsType[*textfile.EncodingError](err)
		if isEncodingError || errors.Is(err, confine.ErrForbiddenTarget) || err != nil && name != CodexFile {
			s.Problems = append(s.Problems, newReadProblem(name, err))
		}
		if name == CodexFile {
			s.readCodexFile(text) // also when it is decoded lossily, since it can make the skill manual-only
		} else if err == nil {
			s.ReadRules(name, text)
		}
	}
	return s
}

func newReadProblem(file string, err error) Problem {
	if invalid, ok := errors.AsType[*textfile.EncodingError](err); ok {
		return Problem{Code: "encoding", File: file, Line: invalid.Line,
			Message: invalid.Cause(), Fix: "save it as UTF-8"}
	}
	cause := err
	fix := "make it a readable text file"
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		cause = pathError.Err
	}
	switch {
	case errors.Is(err, confine.ErrForbiddenTarget):
		fix = confine.Fix
	case errors.Is(err, textfile.ErrTooLarge):
		fix = "move detail into other files"
	case errors.Is(err, fs.ErrNotExist):
		cause = errors.New("it is a dead link")
		fix = "point the link at a file, or remove it"
	}
	return Problem{Code: "unreadable", File: file, Message: "cannot be read: " + cause.Error(), Fix: fix}
}

func (s *Skill) addToDigest(texts ...string) {
	hash := sha256.New()
	hash.Write(s.Digest[:])
	for _, text := range texts {
		_, _ = io.WriteString(hash, text)
		hash.Write([]byte{0})
	}
	hash.Sum(s.Digest[:0])
}

// parseSidecar reads a YAML file beside SKILL.md, and reports it if it does not parse.
func (s *Skill) parseSidecar(file, text, consequence string) *yaml.Node {
	s.addToDigest(text)
	node, err := frontmatter.ParseMapping(text)
	if err != nil {
		cause := yamlfile.Diagnose(file, text, err)
		s.Problems = append(s.Problems, Problem{Code: "invalid-yaml", File: file, Line: cause.Line,
			Message: "not valid YAML (" + cause.Message + "), so " + consequence,
			Fix:     "correct the YAML; patterns need single quotes"})
	}
	return node
}

func (s *Skill) readCodexFile(text string) {
	settings := s.parseSidecar(CodexFile, text, "its policy is not applied")
	if isFalse(yamlfile.Lookup(settings, "policy", "allow_implicit_invocation")) && s.ManualOnly == "" {
		s.ManualOnly = "allow_implicit_invocation: false"
	}
}

// ReadRules applies the text of a routing.yaml, which replaces any rules in the frontmatter.
func (s *Skill) ReadRules(file, text string) {
	node := s.parseSidecar(file, text, "its rules are not applied")
	if node == nil {
		return
	}
	description := joinScalars(yamlfile.Lookup(node, "description"))
	if description != "" && description != s.Description {
		s.Statements = append(s.Statements, ParseClauses(description, s.Name).Statements...)
	}
	if nested := yamlfile.Lookup(node, "routing"); nested != nil {
		node = nested
	}
	s.setRules(file, node)
}

func (s *Skill) setRules(file string, node *yaml.Node) {
	if node.Kind != yaml.MappingNode && file != FileName && joinScalars(node) != "" {
		s.Problems = append(s.Problems, Problem{Code: "invalid-rule", File: file, Line: node.Line,
			Message: "routing is not a set of keys and values, so its rules are not applied",
			Fix:     "put each rule on an indented line, with a plain space after its colon"})
	}
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		return
	}
	var ruleErrors []diagnostic.Diagnostic
	s.Rules, ruleErrors = rules.Parse(node)
	s.markGeneratedItems()
	for _, ruleError := range ruleErrors {
		ruleError.File = file
		s.Problems = append(s.Problems, Problem{Diagnostic: ruleError})
	}
}
