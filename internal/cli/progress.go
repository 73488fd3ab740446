package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// newProgressBar returns a progress callback that draws a bar on out, if out is a terminal and the build is slow.
func newProgressBar(out io.Writer) func(done, total int) {
	const (
		width         = 30
		initialDelay  = 200 * time.Millisecond
		frameInterval = 50 * time.Millisecond
	)
	var mutex sync.Mutex
	var nextFrame time.Time
	isDrawn := false
	return func(done, total int) {
		mutex.Lock()
		defer mutex.Unlock()
		switch now := time.Now(); {
		case done == total && isDrawn:
			fmt.Fprint(out, "\r\x1b[K")
			nextFrame = time.Time{}
			isDrawn = false
		case nextFrame.IsZero():
			nextFrame = now.Add(initialDelay)
		case done < total && now.After(nextFrame):
			nextFrame = now.Add(frameInterval)
			if isTerminal(out) {
				filled := width * done / total
				bar := strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
				fmt.Fprintf(out, "\rIndexing skills %s %d/%d", bar, done, total)
				isDrawn = true
			}
		}
	}
}
