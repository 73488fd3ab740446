// Package diagnostic defines Diagnostic, the one type for a problem at a location in a file.
package diagnostic

import "strconv"

// Severity is how serious a Diagnostic is. Its values are SARIF's levels.
type Severity string

// The severities, most severe first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Diagnostic is a problem, its location and its fix. A *Diagnostic is an error.
type Diagnostic struct {
	Severity Severity `json:"-"` // "" until a command assigns one
	Code     string   `json:"code"`
	File     string   `json:"file"`           // "" if the problem has no file, or the caller knows it
	Line     int      `json:"line,omitempty"` // 1-based; 0 for the whole file
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	Cause    error    `json:"-"` // the underlying error, or nil
}

// Error returns Message, prefixed with the location.
func (d *Diagnostic) Error() string {
	if d.File == "" && d.Line > 0 {
		return "line " + strconv.Itoa(d.Line) + ": " + d.Message
	}
	return FormatLocation(d.File, d.Line) + ": " + d.Message
}

// Unwrap returns Cause.
func (d *Diagnostic) Unwrap() error { return d.Cause }

// FormatLocation returns "file:line", or file if line is 0.
func FormatLocation(file string, line int) string {
	if line == 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}
