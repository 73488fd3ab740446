package host

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/parallel"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Simulation is the listing that a host would build now, and the reason for each skill that it would exclude.
type Simulation struct {
	*Host
	Roots      []*Root  // those that exist, highest precedence first
	Skills     []*Skill // all skills under Roots, in the same order
	WalkErrors []WalkError
	Listing    Listing
	Gateway    *Gateway // OpenClaw's, or nil
}

// SimulateListing applies every step to every skill. Any dirs replace the host's roots. From then on, requirements are
// checked in the environment of the host's gateway, if it has one.
func (h *Host) SimulateListing(cache *FileCache, dirs []string) *Simulation {
	v := &Simulation{Host: h}
	if provider, ok := h.Adapter.(GatewayProvider); ok {
		v.Gateway = provider.AttachGateway()
	}
	for i := range h.listAllRoots() {
		if root := &h.listAllRoots()[i]; len(dirs) == 0 && fsutil.IsDir(root.Path) {
			v.Roots = append(v.Roots, root)
		}
	}
	for i, dir := range dirs {
		root := *h.ResolveRoot(catalog.Root{Path: dir, Scope: catalog.Configured})
		root.Rank = i
		v.Roots = append(v.Roots, &root)
	}
	for _, root := range v.Roots {
		skills, walkErrors := h.walkRoot(cache, root, false)
		if limiter, ok := h.Adapter.(RootLimiter); ok {
			limiter.ApplyRootLimits(skills)
		}
		v.Skills = append(v.Skills, skills...)
		v.WalkErrors = append(v.WalkErrors, walkErrors...)
	}
	v.resolveNames()
	parallel.For(len(v.Skills), 64, func() func(int) {
		return func(i int) { h.CheckEligibility(v.Skills[i]) }
	})
	v.applyBudget()
	for _, s := range v.Skills {
		if s.Blocker != nil && s.Blocker.State == OverBudget && s.Blocker.Step == StepFound {
			v.Listing.Omitted++
		}
	}
	return v
}

// resolveNames blocks the skills that are reached a second time, or that another of the same name shadows.
func (v *Simulation) resolveNames() {
	files := make(map[string]*Skill, len(v.Skills))
	named := make(map[string][]*Skill, len(v.Skills))
	byNameAlone := v.Traits.DeduplicatesByName
	for _, s := range v.Skills {
		if s.Blocker != nil {
			continue
		}
		file := s.RealPath()
		if first := files[file]; first != nil && (!byNameAlone || first.Name == s.Name && first.Root != s.Root) {
			s.Blocker = newDuplicateFinding(first)
			continue
		}
		files[file] = s
		named[s.Name] = append(named[s.Name], s)
	}
	for _, candidates := range named {
		active := candidates[0]
		for _, s := range candidates {
			if v.TakesPrecedence(s, active) {
				active = s
			}
		}
		for i, s := range candidates {
			switch isShadowed := v.TakesPrecedence(active, s); {
			case isShadowed && s.RealPath() == active.RealPath():
				s.Blocker = newDuplicateFinding(active)
			case isShadowed:
				s.Blocker = v.NewShadowedFinding(active)
				s.Blocker.IsIntentional = s.File.checksum == active.File.checksum
			case s != active:
				s.AddNote(v.newCollisionFinding(active))
				if i == 1 {
					active.AddNote(v.newCollisionFinding(s))
				}
			}
		}
	}
	// A rejected symlink is harmless if the host reaches the same directory by another path.
	for _, s := range v.Skills {
		if s.Blocker != nil && (s.Blocker.State == SymlinkRejected || s.Blocker.State == Misplaced) &&
			files[s.RealPath()] != nil {
			s.Blocker = newDuplicateFinding(files[s.RealPath()])
		}
	}
}

func newDuplicateFinding(first *Skill) *Finding {
	return &Finding{
		Step:  StepUnique,
		State: Duplicate,
		Reason: fmt.Sprintf(
			"it is the same file as %s, loaded as %s",
			termtext.Path(first.Path),
			termtext.Path(first.Name),
		),
	}
}

func (v *Simulation) newCollisionFinding(other *Skill) Finding {
	consequence := cmp.Or(v.Traits.NameCollisionEffect, "which one "+v.Title+" keeps is not dependable")
	return Finding{
		Step:   StepUnique,
		State:  NameCollision,
		Reason: fmt.Sprintf("%s has the same name: %s", termtext.Path(other.Dir()), consequence),
		Fix:    "rename or remove one of the two",
	}
}

// applyBudget builds the listing twice: with and without the skills whose eligibility is unknown.
func (v *Simulation) applyBudget() {
	admitted := slices.DeleteFunc(slices.Clone(v.Skills), func(s *Skill) bool { return s.Blocker != nil })
	certain := slices.DeleteFunc(slices.Clone(admitted), func(s *Skill) bool { return s.Uncertainty != nil })
	var withUncertain []*Skill
	if len(certain) < len(admitted) {
		for _, s := range admitted {
			withUncertain = append(withUncertain, new(*s))
		}
		v.Adapter.BuildListing(slices.Clone(withUncertain))
	}
	v.Listing = v.Adapter.BuildListing(certain)
	for i, worst := range withUncertain {
		if s := admitted[i]; worst.Blocker != nil && s.Blocker == nil && s.Uncertainty == nil {
			s.Uncertainty = NewUnknownFinding(
				StepListed,
				errors.New("it fits the listing only if skills whose requirements are unknown stay out"),
				worst.Blocker.Fix,
			)
		}
	}
}

// FindUnreachedSkills returns the skills that match and that the simulation does not reach: inside other skills, or in
// additional roots.
func (v *Simulation) FindUnreachedSkills(
	cache *FileCache,
	more []catalog.Root,
	matches func(*Skill) bool,
) (found []*Skill) {
	roots := slices.Clone(v.Roots)
	for _, foreign := range catalog.FilterExistingRoots(more) {
		if !slices.ContainsFunc(roots, func(r *Root) bool { return r.Path == foreign.Path }) {
			root := &Root{Root: foreign, Blocker: &Finding{Step: StepFound, State: Misplaced,
				Reason: fmt.Sprintf("it is in %s, which %s does not read", termtext.Path(foreign.Path), v.Title)}}
			roots = append(roots, root)
		}
	}
	for _, deep := range []bool{false, true} {
		for i, root := range roots {
			if found != nil || !deep && i < len(v.Roots) {
				continue
			}
			skills, _ := v.walkRoot(cache, root, deep)
			found = slices.DeleteFunc(skills, func(s *Skill) bool { return s.Blocker == nil || !matches(s) })
			if len(found) == 0 {
				found = nil
			}
		}
	}
	for _, s := range found {
		if own := v.FindUserRoot(); own != nil && s.Blocker.Fix == "" {
			s.Blocker = new(*s.Blocker)
			s.Blocker.Fix = formatLinkCommand(s.Dir(), own.Path)
		}
	}
	return found
}
