// Package filechange describes what a command did to a file, or would do in a dry run: a status and a diff.
package filechange

import (
	"github.com/aymanbagabas/go-udiff"

	"github.com/skillroute/skillroute/internal/termtext"
)

// Status is the result for one file or project.
type Status string

// The statuses that sync and init report.
const (
	Unchanged Status = "unchanged"
	Written   Status = "written"
	Stale     Status = "stale" // out of date, and not written
	Skipped   Status = "skipped"
	Failed    Status = "failed"
)

// FormatDiff returns a unified diff between two contents of the file at path.
func FormatDiff(path, before, after string) string {
	label := termtext.DisplayPath(path)
	return udiff.Unified(label, label, before, after)
}
