package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/fsutil/confine"
	"github.com/skillroute/skillroute/internal/skill/frontmatter"
	"github.com/skillroute/skillroute/internal/termtext"
)

// The steps by which a host loads a skill into its listing, in order.
const (
	StepFound     = "in a root"
	StepLinked    = "link allowed"
	StepParsed    = "parsed"
	StepUnique    = "not shadowed"
	StepEnabled   = "enabled"
	StepEligible  = "requirements met"
	StepAutomatic = "not manual-only"
	StepListed    = "listed"
)

// Steps returns the steps, in order.
func Steps() []string {
	return []string{StepFound, StepLinked, StepParsed, StepUnique, StepEnabled, StepEligible, StepAutomatic, StepListed}
}

// The states of a Finding.
const (
	Misplaced       = "misplaced"
	SymlinkRejected = "link-refused"
	Invalid         = frontmatter.CodeInvalid
	Shadowed        = "shadowed"
	Duplicate       = "duplicate" // the same directory, reached a second time
	Disabled        = "disabled"
	Ineligible      = "ineligible"
	Conditional     = frontmatter.CodeConditional
	ManualOnly      = frontmatter.CodeManualOnly
	OverBudget      = "over-budget"
	Unknown         = frontmatter.CodeUnknown

	// These states do not exclude a skill.
	Misread       = frontmatter.CodeMisread
	NameCollision = "name-clash"
	Truncated     = "description-cut"
	NameOnly      = "name-only"
)

// Finding is a reason why a host excludes a skill from its listing, or a change that it makes to the skill.
type Finding struct {
	Step          string
	State         string
	Reason        string // never quotes the skill's text
	Fix           string
	Line          int  // of the skill's file, or 0
	IsIntentional bool // the user's settings or the host's defaults request it
}

// NewUnknownFinding returns the finding for a step whose result cannot be determined because of cause.
func NewUnknownFinding(step string, cause error, fix string) *Finding {
	return &Finding{Step: step, State: Unknown, Reason: "cannot tell, because " + cause.Error(), Fix: fix}
}

// Skill is one skill's file as a host sees it.
type Skill struct {
	Header
	Path              string // with symlinks unresolved
	Root              *Root
	File              *File
	Blocker           *Finding // the first step that it fails; nil if it has passed all so far
	Uncertainty       *Finding // a step whose result is unknown
	ListedDescription string   // the description in the simulated listing

	PathSegments []string // the directory names from the root to the skill
	RealDir      string
	HasSymlink   bool   // a directory below the root is a symlink
	Plugin       string // whose manifest lies between the root and the skill
	SiblingIndex int    // the highest index among siblings of any directory on its path
	DirIndex     int    // of its directory among all under the root, shallowest first
	HasNoSubdirs bool   // its directory is known to have no subdirectories
	IsNameOnly   bool
	sortKey      string
}

// Dir returns the skill's directory.
func (s *Skill) Dir() string { return filepath.Dir(s.Path) }

// DirName returns the name of the skill's directory, or of a loose file without its extension.
func (s *Skill) DirName() string {
	if name := filepath.Base(s.Path); !strings.EqualFold(name, "SKILL.md") {
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	return filepath.Base(s.Dir())
}

// IsForbidden reports whether the symlink policy prevented reading the skill's file.
func (s *Skill) IsForbidden() bool { return errors.Is(s.File.Err, confine.ErrForbiddenTarget) }

// IsCommand reports whether it is one of Claude Code's commands, which share the skills' listing.
func (s *Skill) IsCommand() bool { return s.Root.HasCommands }

// Alias returns another name that the host accepts for the skill, or "".
func (s *Skill) Alias() string { return s.AliasName }

// HasRequirements reports whether the skill declares requirements that the host checks.
func (s *Skill) HasRequirements() bool {
	return s.Requirements != nil && len(s.Requirements.Bins)+len(s.Requirements.AnyBins)+len(s.Requirements.Env) > 0
}

// RealPath returns the skill's file with symlinks resolved.
func (s *Skill) RealPath() string {
	if s.File.IsSymlink {
		return fsutil.RealPath(s.Path)
	}
	return s.RealDir + string(filepath.Separator) + filepath.Base(s.Path)
}

// AddNote appends f to s.Notes without modifying a slice that copies of s share.
func (s *Skill) AddNote(f Finding) { s.Notes = append(s.Notes[:len(s.Notes):len(s.Notes)], f) }

// InspectSkill loads one skill as the host would, stopping before duplicate names are resolved. The caller has applied
// the symlink policy to path.
func (h *Host) InspectSkill(root catalog.Root, path string) *Skill {
	s := &Skill{Path: path, Root: h.ResolveRoot(root), File: readFile(path, nil), RealDir: filepath.Dir(path)}
	below := s.Root.Path
	if relative, err := filepath.Rel(below, s.Dir()); err == nil && relative != "." {
		s.PathSegments = strings.Split(relative, string(filepath.Separator))
	}
	for _, dirName := range s.PathSegments {
		below = filepath.Join(below, dirName)
		if info, err := os.Lstat(below); err == nil && !info.IsDir() {
			s.HasSymlink = true
			s.RealDir = fsutil.RealPath(s.Dir())
		}
	}
	h.loadSkill(s)
	return s
}

func (h *Host) loadSkill(s *Skill) {
	var unparsed *Finding
	if s.File.Err == nil {
		s.Header, unparsed = h.parseFrontmatter(s.File)
	} else {
		unparsed = newUnreadableFinding(s)
	}
	refused := h.Adapter.IdentifySkill(s)
	if !s.Root.HasCommands {
		s.Blocker = h.checkLocation(s)
	}
	s.Blocker = cmp.Or(s.Root.Blocker, s.Blocker, refused, unparsed)
}

func newUnreadableFinding(s *Skill) *Finding {
	if errors.Is(s.File.Err, confine.ErrForbiddenTarget) {
		return newForbiddenFinding()
	}
	if errors.Is(s.File.Err, fs.ErrNotExist) {
		return &Finding{
			Step:   StepLinked,
			State:  SymlinkRejected,
			Reason: "it is a dead link",
			Fix:    "point " + termtext.Path(s.Path) + " at a file, or remove it",
		}
	}
	cause := s.File.Err
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	return NewInvalidFinding(0, fmt.Sprintf("the file cannot be read: %v", cause), "make it a readable text file")
}

// TakesPrecedence reports whether the host loads a instead of b.
func (h *Host) TakesPrecedence(a, b *Skill) bool {
	return a.Blocker == nil && a.Path != b.Path && a.Name == b.Name && h.Adapter.Shadows(a, b)
}

// NewShadowedFinding returns the finding for a skill that active shadows.
func (h *Host) NewShadowedFinding(active *Skill) *Finding {
	return &Finding{
		Step:   StepUnique,
		State:  Shadowed,
		Reason: fmt.Sprintf("shadowed by %s, which %s prefers", termtext.Path(active.Dir()), h.Title),
		Fix:    "rename or remove one of the two",
	}
}

// CheckEligibility applies the host's overrides and the skill's requirements to s, unless s is already blocked.
func (h *Host) CheckEligibility(s *Skill) {
	if s.Blocker != nil {
		return
	}
	s.Blocker = h.Adapter.CheckEnabled(s)
	if err := h.Err(); err != nil {
		s.Blocker = nil
		s.Uncertainty = NewUnknownFinding(StepEnabled, err, "correct that file")
	}
	if s.Blocker == nil {
		s.Blocker = s.Restriction
	}
}

// RankPrecedence is the usual precedence: the root with the lower rank, then the lexically first path.
type RankPrecedence struct{}

// Shadows implements Adapter.
func (RankPrecedence) Shadows(a, b *Skill) bool {
	return catalog.PreferFirstPath.Compare(
		catalog.Candidate{RootRank: a.Root.Rank, SortKey: a.Path},
		catalog.Candidate{RootRank: b.Root.Rank, SortKey: b.Path},
	) < 0
}

// NewDisabledFinding returns the finding for a skill that a setting disables.
func NewDisabledFinding(reason, fix string) *Finding {
	return &Finding{Step: StepEnabled, State: Disabled, Reason: reason, Fix: fix}
}

// NewManualOnlyFinding returns the finding for a skill that the setting cause restricts to manual invocation.
func NewManualOnlyFinding(cause, fix string) *Finding {
	return &Finding{Step: StepAutomatic, State: ManualOnly, Reason: "it is manual-only (" + cause + ")", Fix: fix}
}

// FindAllowedPath returns s, whose symlink is rejected, as the host loads it from another root. Otherwise it returns s.
func (h *Host) FindAllowedPath(s *Skill) *Skill {
	for _, root := range h.listAllRoots() {
		for _, dir := range []string{
			filepath.Join(root.Path, filepath.Base(s.RealDir)),
			filepath.Join(root.Path, s.DirName()),
		} {
			if root.Blocker == nil && dir != s.Dir() && fsutil.RealPath(dir) == s.RealDir {
				if other := h.InspectSkill(root.Root, filepath.Join(dir, filepath.Base(s.Path))); other.Blocker == nil {
					return other
				}
			}
		}
	}
	return s
}

// newForbiddenFinding describes a path that the symlink policy forbids reading. The host has no such policy.
func newForbiddenFinding() *Finding {
	return NewUnknownFinding(StepLinked, confine.ErrForbiddenTarget, confine.Fix)
}

// NewTooLargeFinding returns the finding for a file of more than limit bytes. setting raises the limit, or is "".
func NewTooLargeFinding(s *Skill, limit int, setting string) *Finding {
	stop := NewInvalidFinding(
		0,
		fmt.Sprintf("the file has %d bytes, over the limit of %d", s.File.Size(), limit),
		"move detail into other files",
	)
	if setting != "" {
		stop.Fix += ", or raise " + setting
	}
	return stop
}

// JoinWithAnd returns its argument as an English list. The argument must not be empty.
func JoinWithAnd(things []string) string {
	if last := len(things) - 1; last > 0 {
		return strings.Join(things[:last], ", ") + " and " + things[last]
	}
	return things[0]
}
