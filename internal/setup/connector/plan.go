package connector

import (
	"fmt"
	"slices"

	"github.com/skillroute/skillroute/internal/catalog"
	"github.com/skillroute/skillroute/internal/setup/journal"
	"github.com/skillroute/skillroute/internal/termtext"
)

// Plan is the complete set of edits of one owner. Applying it reverts the owner's earlier changes that it lacks.
type Plan struct {
	Owner        string
	Title        string
	Edits        []journal.Edit
	Notes        []string // messages for the user
	NoteOnChange string   // an additional note, shown only if a file changes
	// Unfinished names what Edits leave undone. Each item fails the command after Edits have been applied.
	Unfinished []string
}

// AddNote appends a formatted note.
func (p *Plan) AddNote(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// NoteUnhidden notes that entries stay visible because of reason.
func (p *Plan) NoteUnhidden(entries []*catalog.Entry, reason string) {
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	slices.Sort(names)
	if len(names) > 0 {
		p.AddNote("Cannot hide %s: %s.", termtext.SummarizeList(slices.Compact(names)), reason)
	}
}
