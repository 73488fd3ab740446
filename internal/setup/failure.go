package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

	"github.com/skillroute/skillroute/internal/config/userdirs"
	"github.com/skillroute/skillroute/internal/fsutil/textfile"
)

// failureRetention is how long doctor reports the hook's latest failure.
const failureRetention = 3 * 24 * time.Hour

func getFailurePath(hostName string) string {
	return filepath.Join(userdirs.State(), "hook-failures", cmp.Or(hostName, "any"))
}

// RecordFailure stores the hook's latest failure for doctor, since the hook must not print errors.
func RecordFailure(hostName string, failure error) {
	if path := getFailurePath(hostName); userdirs.State() != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, []byte(failure.Error()), 0o600) // the hook cannot report this error
	}
}

// DeleteFailures deletes the recorded failures, after the hook is installed or removed.
func DeleteFailures(hostName string) {
	if userdirs.State() != "" {
		_ = os.Remove(getFailurePath(hostName))
		_ = os.Remove(getFailurePath(""))
	}
}

func readLastFailure(hostName string) (message string, failureTime time.Time) {
	info, err := os.Stat(getFailurePath(hostName))
	if err != nil || time.Since(info.ModTime()) > failureRetention {
		return "", failureTime
	}
	message, _ = textfile.Read(getFailurePath(hostName), 1<<20)
	return message, info.ModTime()
}
