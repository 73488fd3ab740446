package transcript

import (
	"bytes"
	"io"
	"iter"
	"slices"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// Limits that make the cost of ReadTail independent of the transcript's size.
const (
	windowBytes   = 32 << 10 // a longer row is skipped
	maxTailBytes  = 512 << 10
	maxTailEvents = 16
)

// ReadTail returns the last events of a transcript, oldest first. It returns nil if path is not a readable regular
// file.
func ReadTail(path string) (events []Event) {
	file, info, err := textfile.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	for line := range readLinesBackward(file, max(info.Size()-maxTailBytes, 0), info.Size()) {
		events = slices.Insert(events, 0, parseRow(line)...)
		if len(events) >= maxTailEvents {
			break
		}
	}
	return events
}

// readLinesBackward yields the lines that end in (limit, end], last first, except those longer than windowBytes.
// A line is valid until the next one is yielded.
func readLinesBackward(file io.ReaderAt, limit, end int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		buffer := make([]byte, min(windowBytes, end))
		isInLongLine := false
		for end > limit {
			start := max(end-windowBytes, 0)
			window := buffer[:end-start]
			if _, err := file.ReadAt(window, start); err != nil {
				return
			}
			// What precedes the first newline may continue in the previous window.
			firstBreak := bytes.IndexByte(window, '\n')
			if firstBreak < 0 && start > 0 {
				end = start
				isInLongLine = true
				continue
			}
			if start > 0 {
				window = window[firstBreak+1:]
			}
			for _, line := range slices.Backward(bytes.Split(window, []byte{'\n'})) {
				if !isInLongLine && len(line) > 0 && !yield(line) {
					return
				}
				isInLongLine = false
			}
			if start == 0 {
				return
			}
			end = start + int64(firstBreak)
		}
	}
}
