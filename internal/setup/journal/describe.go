package journal

import "github.com/skillroute/skillroute/internal/configedit"

// Text returns the content of a whole file that the step writes, or "" if it is secret or executable.
func (s *Step) Text() string {
	if s.next.Format != "" || s.next.Link || s.edit.Secret || s.edit.Mode != 0 || s.Action == "" {
		return ""
	}
	return string(s.after)
}

// Lines describes each change of the step, for a preview. It shows only the values that skillroute writes, since
// replaced and moved values may be secrets.
func (s *Step) Lines() (lines []string) {
	for _, c := range s.Reverted {
		switch c.Op {
		case opDelete:
			lines = append(lines, "+ "+configedit.FormatPath(c.Path)+", as it was")
		case opAppend:
			lines = append(lines, "- "+configedit.FormatPath(c.Path)+"[]: "+c.Marker)
		default:
			lines = append(lines, "- "+configedit.FormatPath(c.Path))
		}
	}
	for _, c := range s.Applied {
		switch {
		case c.Op == opDelete:
			lines = append(lines, "- "+configedit.FormatPath(c.Path))
		case c.Op == opAppend:
			lines = append(lines, "+ "+configedit.FormatPath(c.Path)+"[]: "+string(c.Value))
		case s.next.Format == configedit.Lines || s.edit.Secret || c.mode == modeTransfer:
			lines = append(lines, "+ "+configedit.FormatPath(c.Path))
		default:
			lines = append(lines, "+ "+configedit.FormatPath(c.Path)+": "+string(c.Value))
		}
	}
	return lines
}

// Result returns the content of the file after the step.
func (s *Step) Result() []byte {
	switch s.Action {
	case "":
		return s.before
	case Remove:
		return nil
	}
	return s.after
}

// ReleasesCreatedFile reports whether the step removes the last managed entry from a settings file that skillroute
// created, and leaves the file because it has other content.
func (s *Step) ReleasesCreatedFile() bool {
	isSettings := s.next.Format != "" && s.next.Format != configedit.Lines
	return isSettings && s.existed && s.next.Backup == "" && s.Action != Remove && len(s.next.Entries) == 0
}
