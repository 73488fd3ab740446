//go:build unix

package claude

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/skillroute/skillroute/internal/fsutil"
	"github.com/skillroute/skillroute/internal/host/settings"
)

// readPolicyStore returns the settings of a macOS configuration profile. Linux has no policy store.
func readPolicyStore() (layers settings.Layers, err error) {
	if runtime.GOOS != "darwin" {
		return nil, nil
	}
	for _, user := range []string{os.Getenv("USER"), ""} {
		path := filepath.Join("/Library/Managed Preferences", user, "com.anthropic.claudecode.plist")
		if fsutil.IsMissing(path) {
			continue
		}
		text, err := exec.Command("/usr/bin/plutil", "-convert", "json", "-o", "-", "--", path).Output()
		if err != nil {
			return layers, fmt.Errorf("convert %s to JSON: %w", path, err)
		}
		layer, err := parsePolicy(path, string(text))
		if err != nil {
			return layers, err
		}
		layers = append(layers, layer)
	}
	return layers, nil
}
