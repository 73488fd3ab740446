package transcript

import (
	"bufio"
	"bytes"
	"errors"
	"iter"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// maxRowBytes bounds the memory of Scan. Longer rows contain images or whole files, and are skipped.
const maxRowBytes = 1 << 20

// Scan yields every event of a transcript, oldest first. It yields nothing if path is not a readable regular file.
func Scan(path string) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		file, info, err := textfile.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		reader := bufio.NewReaderSize(file, int(min(info.Size()+1, maxRowBytes)))
		isInLongRow := false
		for {
			line, err := reader.ReadSlice('\n')
			isTruncated := errors.Is(err, bufio.ErrBufferFull)
			if !isInLongRow && !isTruncated {
				for _, event := range append(parseRow(line), parseSuggestions(line)...) {
					if !yield(event) {
						return
					}
				}
			}
			isInLongRow = isTruncated
			if err != nil && !isTruncated {
				return
			}
		}
	}
}

// parseSuggestions finds the hook's own text in a row. Each host wraps it differently, and none changes it.
func parseSuggestions(line []byte) (events []Event) {
	_, text, found := bytes.Cut(line, []byte("skillroute: th"))
	for found {
		_, text, found = bytes.Cut(text, []byte(`\n- `))
		name, rest, _ := bytes.Cut(text, []byte(" "))
		found = found && bytes.HasPrefix(rest, []byte("("))
		if found {
			events = append(events, Event{Kind: Suggestion, Text: string(name)})
		}
	}
	return events
}
