package journal

import (
	"slices"

	"github.com/skillroute/skillroute/internal/configedit"
)

// reconcileEntries merges the owner's requested changes into doc, with the recorded entries as the merge base.
func (s *Step) reconcileEntries(owner string, doc configedit.Document) error {
	e := &editor{Document: doc, createdPaths: slices.Clone(s.next.CreatedPaths), markers: map[string]stringCounts{}}
	if err := s.applyUnrecorded(e, modePatch); err != nil {
		return err
	}
	// Two owners may request one entry, as worktrees do in their shared ignore file. The last one undoes it.
	shared := map[string]entry{}
	for _, en := range s.next.Entries {
		if en.Owner != owner {
			shared[en.computeKey()] = en
		}
	}
	entries, obsolete := s.partitionEntries(owner, e, shared)
	if err := e.revertEntries(obsolete); err != nil {
		return err
	}
	for _, c := range filterByMode(s.edit.Changes, modeRecorded) {
		switch {
		case e.isApplied(c):
			if other, isShared := shared[c.computeKey()]; isShared {
				entries = append(entries, entry{Owner: owner, Change: c, Previous: other.Previous})
				delete(shared, c.computeKey())
			}
		case c.Op == opAdd && e.Has(c.Path...):
			s.Skipped = append(s.Skipped, configedit.FormatPath(c.Path)+" has a value that we did not write")
		default:
			previous, err := e.applyChange(c)
			if err != nil {
				return err
			}
			entries = append(entries, entry{Owner: owner, Change: c, Previous: previous})
			s.Applied = append(s.Applied, c)
		}
	}
	err := s.applyUnrecorded(e, modeTransfer)
	if err == nil && len(s.Applied)+len(s.Reverted) > 0 {
		err = e.pruneCreated()
	}
	s.next.Entries = entries
	s.next.CreatedPaths = e.createdPaths
	return err
}

// partitionEntries returns the entries that remain in the record, and those to undo.
func (s *Step) partitionEntries(owner string, e *editor, shared map[string]entry) (remaining, obsolete []entry) {
	requested := map[string]changeMode{}
	for _, c := range s.edit.Changes {
		if c.mode == modeRecorded || c.mode == modeRetained {
			requested[c.computeKey()] = c.mode
		}
	}
	transfers := filterByMode(s.edit.Changes, modeTransfer)
	retained := filterByMode(s.edit.Changes, modeRetained)
	recorded := map[string]bool{}
	for _, en := range s.next.Entries {
		if en.Owner != owner {
			remaining = append(remaining, en)
			continue
		}
		id := en.computeKey()
		mode, isRequested := requested[id]
		isDeletedByTransfer := slices.ContainsFunc(transfers, func(c Change) bool {
			return c.Op == opDelete && len(c.Path) <= len(en.Path) && slices.Equal(c.Path, en.Path[:len(c.Path)])
		})
		isSuperseded := slices.ContainsFunc(retained, func(c Change) bool {
			return c.Op == en.Op && c.Marker == en.Marker && slices.Equal(c.Path, en.Path)
		})
		switch {
		case mode == modeRetained, isRequested && shared[id].Owner == "" && e.isApplied(en.Change):
			en.Pending = false
			recorded[id] = true
			remaining = append(remaining, en)
		case shared[id].Owner != "", isDeletedByTransfer, isSuperseded:
		case e.isApplied(en.Change):
			obsolete = append(obsolete, en)
			s.Reverted = append(s.Reverted, en.Change)
		case len(requested) == 0 && en.Op != opAppend && e.Has(en.Path...) &&
			(en.Previous == nil || *en.Previous != e.Copy(en.Path)):
			s.Skipped = append(s.Skipped, configedit.FormatPath(en.Path)+" was edited after we wrote it")
		}
	}
	for _, c := range retained {
		if !recorded[c.computeKey()] {
			recorded[c.computeKey()] = true
			remaining = append(remaining, entry{Owner: owner, Change: c})
		}
	}
	return remaining, obsolete
}

// applyUnrecorded applies the requested changes of mode, which is modePatch or modeTransfer.
func (s *Step) applyUnrecorded(e *editor, mode changeMode) error {
	createdCount := len(e.createdPaths)
	for _, c := range filterByMode(s.edit.Changes, mode) {
		if e.isApplied(c) {
			continue
		}
		if _, err := e.applyChange(c); err != nil {
			return err
		}
		s.Applied = append(s.Applied, c)
	}
	e.createdPaths = e.createdPaths[:createdCount]
	return nil
}
