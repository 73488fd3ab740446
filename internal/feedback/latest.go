package feedback

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/store"
)

// The latest request, and the latest that got a suggestion, are cached for `feedback --last` as EncodeRequest
// encodes them. Each file is overwritten in place, because truncating or renaming it makes some file systems flush
// it.
const (
	latestRequestFile    = "latest-request"
	latestSuggestionFile = "latest-suggestion"
	latestFileBytes      = 1024
	maxLatestBytes       = 1024 // of the request, which is analysed on every prompt
)

// ErrNoLatestRequest is returned by RecordLatestFeedback if there is no request to correct.
var ErrNoLatestRequest = errors.New("there is no recent request to correct; give the request as QUERY")

// SaveLatest caches a request's term hashes and its suggestions. A failure only disables `feedback --last`.
func (l *Learner) SaveLatest(request string, suggested []Candidate) {
	if l.cacheDir == "" {
		return
	}
	content := make([]byte, latestFileBytes)
	terms := ExtractTerms(request[:min(len(request), maxLatestBytes)])
	copy(content, EncodeRequest(terms, ComputeProbabilities(suggested)))
	names := []string{latestRequestFile}
	if len(suggested) > 0 {
		names = append(names, latestSuggestionFile)
	}
	for _, name := range names {
		if file, err := textfile.OpenPrivate(filepath.Join(l.cacheDir, name), 0); err == nil {
			_, _ = file.Write(content)
			file.Close()
		}
	}
}

// RecordLatestFeedback stores feedback that the latest request needed expected. With the zero Capability, it stores
// that the latest request that got a suggestion needed none.
func (l *Learner) RecordLatestFeedback(ctx context.Context, expected Capability) error {
	name := latestRequestFile
	if expected.Name == "" {
		name = latestSuggestionFile
	}
	content, err := textfile.ReadBytes(filepath.Join(l.cacheDir, name), latestFileBytes)
	if err != nil || l.cacheDir == "" {
		return ErrNoLatestRequest
	}
	terms, probabilities := DecodeRequest(strings.TrimRight(string(content), "\x00"))
	if len(terms) == 0 {
		return ErrNothingToLearn
	}
	return l.saveFeedback(ctx, []store.Example{l.addRecent(expected, store.FromFeedback, terms, probabilities)})
}

// DeleteLatest deletes the files that SaveLatest writes.
func (l *Learner) DeleteLatest() {
	for _, name := range [...]string{latestRequestFile, latestSuggestionFile} {
		if l.cacheDir != "" {
			_ = os.Remove(filepath.Join(l.cacheDir, name))
		}
	}
}
