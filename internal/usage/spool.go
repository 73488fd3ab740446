package usage

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skillroute/skillroute/internal/fsutil/textfile"
	"github.com/skillroute/skillroute/internal/store"
)

// The spool lets a short-lived command record outcomes without opening the store. Each line has tab-separated
// fields: the format version, an Outcome's fields, and a "." that marks the line as complete.
const (
	spoolVersion       = "1"
	spoolFields        = 10
	activeSpoolName    = "open"
	claimedSpoolPrefix = "taken-"

	drainAtBytes  = 32 << 10
	maxSpoolBytes = 16 << 20
)

// Limits on the age and the number of stored outcomes.
const (
	RetentionDays = 180
	maxOutcomes   = 2_000_000
)

// appendToSpool reports whether the append took the file past a multiple of drainAtBytes. Only that append requests
// a drain, so an unavailable store does not start a process for every prompt.
func (r *Recorder) appendToSpool(outcomes []store.Outcome) (needsDrain bool) {
	if len(outcomes) == 0 || r.options.SpoolDir == "" {
		return false
	}
	// The leading newline terminates a partial line from a killed writer or a full disk.
	lines := []byte{'\n'}
	for _, o := range outcomes {
		fields := []string{
			spoolVersion, strconv.FormatInt(int64(o.ID), 10), o.Event, o.Kind, o.Capability, o.Class,
			strconv.FormatInt(o.Micros, 10), o.Project, o.SearchID,
		}
		for _, field := range fields {
			field = strings.ReplaceAll(strings.ReplaceAll(field, "\t", " "), "\n", " ")
			lines = append(append(lines, field...), '\t')
		}
		lines = append(lines, ".\n"...)
	}
	file, err := textfile.OpenPrivate(filepath.Join(r.options.SpoolDir, activeSpoolName), os.O_APPEND)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() >= maxSpoolBytes {
		return err == nil && rand.N(100) == 0
	}
	written, _ := file.Write(lines)
	return (info.Size()+int64(written))/drainAtBytes > info.Size()/drainAtBytes
}

func parseSpool(text string) (outcomes []store.Outcome) {
	for line := range strings.SplitSeq(text, "\n") {
		fields := strings.Split(line, "\t")
		if len(fields) != spoolFields || fields[0] != spoolVersion || fields[spoolFields-1] != "." {
			continue
		}
		id, idErr := strconv.ParseInt(fields[1], 10, 64)
		micros, microsErr := strconv.ParseInt(fields[6], 10, 64)
		if idErr == nil && microsErr == nil {
			outcomes = append(outcomes, store.Outcome{
				ID: store.ID(id), Event: fields[2], Kind: fields[3], Capability: fields[4], Class: fields[5],
				Micros: micros, Project: fields[7], SearchID: fields[8],
			})
		}
	}
	return outcomes
}

// IsDrainDue reports whether the spool has reached drainAtBytes.
func (r *Recorder) IsDrainDue() bool {
	info, err := os.Stat(filepath.Join(r.options.SpoolDir, activeSpoolName))
	return r.options.SpoolDir != "" && err == nil && info.Size() >= drainAtBytes
}

// Drain moves the spool into the store, deletes old outcomes, and calls Options.AfterDrain. Any number of processes
// may drain concurrently, and may be killed while they do.
func (r *Recorder) Drain(ctx context.Context) error { return r.drainSpool(ctx, lateAppendGrace) }

// DrainCompletely is Drain without a grace period, so that no file remains to restore rows that are then deleted.
func (r *Recorder) DrainCompletely(ctx context.Context) error { return r.drainSpool(ctx, 0) }

// lateAppendGrace is how long a claimed file is retained and read again: a writer that opened it before it was
// renamed may still append.
const lateAppendGrace = 10 * time.Second

func (r *Recorder) drainSpool(ctx context.Context, gracePeriod time.Duration) error {
	if dir := r.options.SpoolDir; dir != "" {
		// Files from earlier drains come first, so that they do not accumulate while the store is unavailable.
		if err := r.drainClaimed(ctx, gracePeriod); err != nil {
			return err
		}
		claimedPath := filepath.Join(dir, fmt.Sprint(claimedSpoolPrefix, store.NewID()))
		if os.Rename(filepath.Join(dir, activeSpoolName), claimedPath) == nil {
			if err := r.drainClaimed(ctx, gracePeriod); err != nil {
				return err
			}
		}
	}
	if err := r.options.Store.Prune(ctx, time.Now().AddDate(0, 0, -RetentionDays), maxOutcomes); err != nil {
		return err
	}
	if r.options.AfterDrain == nil {
		return nil
	}
	return r.options.AfterDrain(ctx)
}

func (r *Recorder) drainClaimed(ctx context.Context, gracePeriod time.Duration) error {
	entries, _ := os.ReadDir(r.options.SpoolDir)
	for _, entry := range entries {
		claimedAt, err := strconv.ParseInt(strings.TrimPrefix(entry.Name(), claimedSpoolPrefix), 10, 64)
		if err != nil {
			continue
		}
		isExpired := time.Since(store.ID(claimedAt).Time()).Abs() >= gracePeriod
		path := filepath.Join(r.options.SpoolDir, entry.Name())
		text, err := textfile.ReadLossy(path, 2*maxSpoolBytes)
		if err != nil {
			continue
		}
		for batch := range slices.Chunk(parseSpool(strings.ReplaceAll(text, "\x00", "")), maxPending) {
			if err := r.options.Store.AddOutcomes(ctx, batch); err != nil {
				return err
			}
		}
		if isExpired {
			_ = os.Remove(path)
		}
	}
	return nil
}
