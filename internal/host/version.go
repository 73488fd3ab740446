package host

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// CompareVersions orders dotted versions by their numbers, with a pre-release before its release.
func CompareVersions(a, b string) int {
	coreA, preA, _ := strings.Cut(a, "-")
	coreB, preB, _ := strings.Cut(b, "-")
	order := slices.CompareFunc(strings.Split(coreA, "."), strings.Split(coreB, "."), func(a, b string) int {
		numberA, errA := strconv.Atoi(a)
		numberB, errB := strconv.Atoi(b)
		if errA != nil || errB != nil {
			return strings.Compare(a, b)
		}
		return cmp.Compare(numberA, numberB)
	})
	return cmp.Or(order, strings.Compare(cmp.Or(preA, "~"), cmp.Or(preB, "~")))
}

// Version returns the installed version, or "" if the host's files do not record it.
func (h *Host) Version() string {
	dir := h.FindPackageDir()
	if dir == "" {
		return ""
	}
	manifest, _ := settings.ReadCached(filepath.Join(dir, "package.json"), settings.DecodeJSON)
	return manifest.GetString("version")
}

// FindPackageDir returns the npm package that contains the host's executable, or "".
func (h *Host) FindPackageDir() string {
	program := h.programPath()
	if program == "" {
		return ""
	}
	dir := filepath.Dir(program)
	// The last two are where npm on Windows and pnpm put the package beside a wrapper script.
	for _, dir := range []string{
		dir,
		filepath.Dir(dir),
		filepath.Join(dir, "node_modules", h.Executable),
		filepath.Join(dir, "global", "5", "node_modules", h.Executable),
	} {
		if fsutil.Exists(filepath.Join(dir, "package.json")) {
			return fsutil.RealPath(dir)
		}
	}
	return ""
}
